//! Fragments, copies in the background, and the targets that they need.

use host::{Device, Number, Shape, Stream, bf16, emulator::Options, f16};
use kernels_gpu::fragment::{Bf16, F16, Factor};
use test_kernels::fragments::*;
use tests::*;

on_both!(fragments_multiply_on_every_target);

fn fragments_multiply_on_every_target(stream: &Stream) -> Outcome {
    // The 16-bit factors are small whole numbers, whose sums are exact in any order.
    let whole = |x: f64| (x * 9.0).round();
    check(stream, |x| x, |x| x)?;
    check(stream, whole, |x| F16::from_f32(x as f32))?;
    check(stream, whole, |x| Bf16::from_f32(x as f32))
}

fn check<T: Factor>(stream: &Stream, value: fn(f64) -> f64, element: fn(f64) -> T) -> Outcome {
    let values = |len, seed| Vec::from_iter(random(len, seed).into_iter().map(value));
    let (a, b, c) = (values(16 * INNER, 1), values(INNER * 8, 2), values(128, 3));
    let sum = |i: usize| {
        (0..INNER).fold(c[i], |sum, k| {
            a[i / 8 * INNER + k].mul_add(b[k * 8 + i % 8], sum)
        })
    };
    let expected = Vec::from_iter((0..128).map(sum).map(T::Sum::from_f64));
    let upload =
        |values: &[f64]| stream.upload(&Vec::from_iter(values.iter().copied().map(element)));
    let kernels = [
        fragments_on_turing::kernel::<T>(),
        fragments_on_ampere::kernel::<T>(),
        fragments_on_hopper::kernel::<T>(),
    ];
    for (index, kernel) in kernels.into_iter().enumerate() {
        if index == 0 || stream.device().can_run(kernel) {
            let mut c = stream.upload(&Vec::from_iter(c.iter().copied().map(T::Sum::from_f64)))?;
            stream.launch(
                kernel,
                Shape::new(1, 32),
                (&upload(&a)?, &upload(&b)?, &mut c),
            )?;
            assert_same(&stream.download(&c)?, &expected, kernel);
        }
    }
    Ok(())
}

#[test]
fn a_kernel_for_a_later_gpu_is_refused() -> Outcome {
    let stream = Device::emulator_with(Options::default().compute_capability(8, 6)).stream()?;
    let (a, mut c) = (stream.zeros(16 * INNER)?, stream.zeros(128)?);
    let kernel = fragments_on_hopper::kernel::<f64>();
    let text = error_text(stream.launch(kernel, Shape::new(1, 32), (&a, &a, &mut c)));
    assert!(
        text.contains("for sm_90, but the device runs only kernels up to sm_80"),
        "{text}"
    );
    assert!(
        stream
            .device()
            .can_run(fragments_on_ampere::kernel::<f64>())
    );
    Ok(())
}

#[test]
fn the_16_bit_floats_convert_as_the_half_crate_does() {
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    for bits in 0..=u16::MAX {
        assert!(
            same(F16::from_bits(bits).to_f32(), f16::from_bits(bits).to_f32()),
            "{bits:x}"
        );
        // Among these are the ties of both formats, and their neighbours.
        for low in [
            0, 1, 0x0fff, 0x1000, 0x1001, 0x3000, 0x4000, 0x7fff, 0x8000, 0x8001, 0xffff,
        ] {
            let x = f32::from_bits(u32::from(bits) << 16 | low);
            assert!(
                same(F16::from_f32(x).to_f32(), f16::from_f32(x).to_f32()),
                "{x:e}"
            );
            assert!(
                same(Bf16::from_f32(x).to_f32(), bf16::from_f32(x).to_f32()),
                "{x:e}"
            );
        }
    }
}
