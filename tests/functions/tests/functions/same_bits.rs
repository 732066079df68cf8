//! A function's floats have the bits of the shipped operations, wherever its data is.

use crate::lengths;
use host::prelude::*;
use tests::*;

on_both!(
    sums_and_scans_match_the_operations,
    float_methods_match_the_cpu,
    references_to_floats_have_the_same_methods,
    chunks_change_no_bit,
    a_gpu_matches_the_emulator
);

#[gpu(T = Number)]
fn sum<T: Number>(x: &[T]) -> T {
    x.gpu_iter().sum()
}

#[gpu(T = [f32, f64])]
fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    (a, b).gpu_iter().map(|(a, b)| a * b).sum()
}

#[gpu]
fn running_sum(x: &[f32]) -> Buffer<f32> {
    x.gpu_iter().inclusive_scan(-0.0, |a, b| a + b)
}

#[gpu]
fn in_order(x: &[f32], y: &[f64]) -> (f32, f64) {
    (x, y)
        .gpu_iter()
        .reduce((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
}

fn sums_and_scans_match_the_operations(stream: &Stream) -> Outcome {
    for len in lengths(stream) {
        let (x, y) = (
            upload_at(stream, 1, &random::<f32>(len, 1))?,
            stream.upload(&random::<f64>(len, 2))?,
        );
        let (x, aligned) = (x.slice(1..)?, stream.duplicate(x.slice(1..)?)?);
        assert_same(
            &[sum(stream, x)?, sum(stream, &aligned)?],
            &[stream.sum(x)?; 2],
            len,
        );
        assert_same(
            &[sum(stream, &y)?, dot(stream, &y, &y)?],
            &[stream.sum(&y)?, stream.dot(&y, &y)?],
            len,
        );
        assert_same(&[dot(stream, x, &aligned)?], &[stream.dot(x, x)?], len);
        assert_same(
            &stream.download(&running_sum(stream, x)?)?,
            &stream.download(&stream.inclusive_scan(x)?)?,
            len,
        );
        assert_eq!(in_order(stream, x, &y)?, in_order(stream, &aligned, &y)?);
    }
    Ok(())
}

#[gpu]
fn curves(x: &mut [f32], power: f64) -> Buffer<[f64; 4]> {
    let curves = x.gpu_iter().map(|x| {
        let wide = f64::from(x.abs());
        [
            x.exp().into(),
            f32::sin(*x).into(),
            wide.powf(power).ln(),
            x.erf().mul_add(2.0, x.sqrt()).into(),
        ]
    });
    curves.collect()
}

fn float_methods_match_the_cpu(stream: &Stream) -> Outcome {
    let mut x: Vec<_> = random::<f32>(3000, 1).iter().map(|x| x * 20.0).collect();
    let expected = x.iter().flat_map(|&x| {
        let wide = Float::ln(Float::powf(f64::from(x.abs()), 1.7));
        [
            Float::exp(x).into(),
            Float::sin(x).into(),
            wide,
            Float::erf(x).mul_add(2.0, x.sqrt()).into(),
        ]
    });
    let expected: Vec<f64> = expected.collect();
    assert_same(
        stream
            .download(&curves(stream, &mut x, 1.7)?)?
            .as_flattened(),
        &expected,
        "curves",
    );
    Ok(())
}

#[gpu]
fn through_references(x: &mut [f32]) -> Buffer<[f32; 3]> {
    let each = x.gpu_iter().map(|x| {
        let (of_mutable, twice, thrice) = (&x, &&*x, &&&*x);
        [of_mutable.exp(), twice.exp(), thrice.exp()]
    });
    each.collect()
}

fn references_to_floats_have_the_same_methods(stream: &Stream) -> Outcome {
    let mut x = random::<f32>(3000, 1);
    assert!(x.iter().any(|&x| x.exp() != Float::exp(x)));
    let expected: Vec<_> = x.iter().map(|&x| [Float::exp(x); 3]).collect();
    assert!(stream.download(&through_references(stream, &mut x)?)? == expected);
    Ok(())
}

#[gpu]
fn weigh(x: &mut [f32], keys: &[u8], weights: &[f32], y: &[f64]) -> f64 {
    let weighed = (x, keys, y).gpu_iter().enumerate().map(|(i, (x, key, y))| {
        *x *= weights[usize::from(key)];
        f64::from(*x) + y * i as f64
    });
    weighed.sum::<f64>() / y.len() as f64
}

#[gpu]
fn positive(x: &[f32]) -> (Buffer<usize>, Buffer<f32>) {
    x.gpu_iter().enumerate().filter(|&(_, x)| x > 0.0).unzip()
}

#[gpu]
fn negated(x: &[f32]) -> Buffer<f32> {
    x.gpu_iter().map(|x| -x).collect()
}

/// The budget is the device's, and the other tests' host slices fit in this one too.
fn chunks_change_no_bit(stream: &Stream) -> Outcome {
    let (device, len) = (
        stream.device(),
        if stream.device().is_gpu() {
            3_000_001
        } else {
            50_001
        },
    );
    device.set_memory_budget(len * 3);
    let (reports, log) = std::sync::mpsc::channel();
    let stream = &device
        .with_progress(move |done, _| reports.send(done).unwrap())
        .stream()?;
    let (mut x, y, weights) = (
        random::<f32>(len, 1),
        random::<f64>(len, 2),
        random::<f32>(256, 3),
    );
    let keys: Vec<u8> = y.iter().map(|y| y.to_bits() as u8).collect();
    let (mut on_device, y_on_device) = (stream.upload(&x)?, stream.upload(&y)?);

    let whole = weigh(
        stream,
        &mut on_device,
        &stream.upload(&keys)?,
        &weights,
        &y_on_device,
    )?;
    assert_same(
        &[weigh(stream, &mut x, &keys, &weights, &y_on_device)?],
        &[whole],
        "weigh",
    );
    assert!(log.try_iter().count() > 3, "it went in chunks");
    assert_same(&x, &stream.download(&on_device)?, "in place");
    assert_eq!(
        in_order(stream, &x, &y)?,
        in_order(stream, &on_device, &y_on_device)?
    );
    for (chunked, whole) in [
        (running_sum(stream, &x)?, running_sum(stream, &on_device)?),
        (negated(stream, &x)?, negated(stream, &on_device)?),
        (positive(stream, &x)?.1, positive(stream, &on_device)?.1),
    ] {
        assert_same(
            &stream.download(&chunked)?,
            &stream.download(&whole)?,
            "buffers",
        );
    }
    let (mut indices, mut count) = (stream.zeros(len)?, Scalar::new(stream, 0)?);
    positive::queue_into(stream, &x, (&mut indices, &mut on_device, &mut count))?;
    let found = stream.download(indices.slice(..count.get(stream)?)?)?;
    assert!(found.into_iter().eq((0..len).filter(|&i| x[i] > 0.0)));
    Ok(())
}

fn a_gpu_matches_the_emulator(stream: &Stream) -> Outcome {
    let emulator = &Device::emulator_with(host::emulator::Options::default().seed(5)).stream()?;
    let (x, y) = (random::<f32>(70_001, 1), random::<f64>(70_001, 2));
    assert_eq!(in_order(stream, &x, &y)?, in_order(emulator, &x, &y)?);
    assert_eq!(dot(stream, &y, &y)?, dot(emulator, &y, &y)?);
    Ok(())
}
