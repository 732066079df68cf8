//! Prefix sums.

use host::ops::{self, Mode, Scan};
use host::{Device, Number, Pod, Stream};
use kernels_gpu::scan;
use test_kernels::{blocks::compose, operators};
use tests::*;

on_both!(
    zeros_keep_their_sign,
    a_running_maximum_cures_a_falling_sum,
    scans_match_the_cpu,
    an_operator_need_not_commute,
    a_carry_joins_chunks,
    bits_depend_on_neither_device_nor_alignment,
);
on_gpu!(
    float_scans_stay_accurate_large,
    scan_reaches_past_2_to_the_32
);

fn tile<T: Pod>() -> usize {
    scan::plan::<T>(0).unwrap().chunk_unit()
}

/// The exclusive scan, followed by the total.
fn running<T: Copy>(data: &[T], start: T, op: impl Fn(T, T) -> T) -> Vec<T> {
    let mut totals = vec![start];
    data.iter()
        .for_each(|&x| totals.push(op(totals[totals.len() - 1], x)));
    totals
}

fn check<T: Number>(stream: &Stream, n: usize) -> Outcome {
    let mut data = random::<T>(n, n as u64);
    if T::TYPE.is_float() {
        // Small whole numbers add up exactly in any order.
        data.iter_mut()
            .for_each(|x| *x = T::from_f64((x.to_f64() * 4.0).floor()));
    }
    let (expected, from, to) = (running(&data, T::ZERO, T::wrapping_add), n % 3, n % 2);
    let (mut input, mut output) = (
        upload_at(stream, from, &data)?,
        poisoned(stream, to + n + 1)?,
    );
    let poison = stream.download(output.slice(..1)?)?;
    ops::inclusive_scan(stream, input.slice(from..)?, output.slice_mut(to..to + n)?)?;
    assert_same(
        &stream.download(output.slice(to..)?)?,
        &[&expected[1..], &poison].concat(),
        "inclusive",
    );
    ops::exclusive_scan_in_place(stream, input.slice_mut(from..)?)?;
    assert_same(
        &stream.download(input.slice(from..)?)?,
        &expected[..n],
        "exclusive in place",
    );
    Ok(())
}

fn scans_match_the_cpu(stream: &Stream) -> Outcome {
    fn sizes<T: Number>(stream: &Stream) -> Outcome {
        let tile = tile::<T>();
        around(&[128, tile / 8, tile, 2 * tile])
            .into_iter()
            .try_for_each(|n| check::<T>(stream, n))
    }
    for_each_type!(sizes(stream));
    check::<u64>(stream, 33 * tile::<u64>() + 1)?;
    if stream.device().is_gpu() {
        for tiles in [32, 64, 1024, 1056] {
            around(&[tiles * tile::<u32>()])
                .into_iter()
                .try_for_each(|n| check::<u32>(stream, n))?;
        }
    }
    Ok(())
}

#[test]
fn every_schedule_is_clean() -> Outcome {
    schedules(10).try_for_each(|stream| check::<u64>(&stream, 6 * tile::<u64>() + 5))
}

fn an_operator_need_not_commute(stream: &Stream) -> Outcome {
    let n = tile::<[u32; 2]>() * if stream.device().is_gpu() { 1100 } else { 34 } + 7;
    let data: Vec<_> = random::<u32>(n, 1)
        .iter()
        .map(|&word| [word | 1, word >> 3])
        .collect();
    let (mut buffer, mut carry) = (stream.upload(&data)?, stream.upload(&[[3, 5]])?);
    let job = Scan::new(Mode::EXCLUSIVE, &mut buffer).carry(&mut carry);
    ops::scan_with(stream, operators::compositions::kernel(), job)?;
    let actual = [stream.download(&buffer)?, stream.download(&carry)?].concat();
    assert_same::<u32>(
        actual.as_flattened(),
        running(&data, [3, 5], compose).as_flattened(),
        n,
    );
    Ok(())
}

fn a_carry_joins_chunks(stream: &Stream) -> Outcome {
    let data = random::<i32>(20_000, 2);
    let (input, mut output, mut carry) = (
        stream.upload(&data)?,
        poisoned(stream, data.len())?,
        stream.zeros(1)?,
    );
    for chunk in [0..1, 1..1, 1..9001, 9001..20_000] {
        let job = Scan::new(Mode::INCLUSIVE, output.slice_mut(chunk.clone())?);
        ops::scan(stream, job.input(input.slice(chunk)?).carry(&mut carry))?;
    }
    assert_same(
        &stream.download(&output)?,
        &running(&data, 0, i32::wrapping_add)[1..],
        "chunks",
    );
    Ok(())
}

fn scanned<T: Number>(stream: &Stream, data: &[T], offset: usize) -> host::Result<Vec<T>> {
    let mut buffer = upload_at(stream, offset, data)?;
    ops::inclusive_scan_in_place(stream, buffer.slice_mut(offset..)?)?;
    stream.download(buffer.slice(offset..)?)
}

fn bits_depend_on_neither_device_nor_alignment(stream: &Stream) -> Outcome {
    let data = random::<f32>(35 * tile::<f32>() + 3, 3);
    let expected = scanned(
        &Device::emulator_with(Default::default()).stream()?,
        &data,
        0,
    )?;
    for offset in [0, 1] {
        assert_same(&scanned(stream, &data, offset)?, &expected, offset);
    }
    Ok(())
}

fn float_scans_stay_accurate_large(stream: &Stream) -> Outcome {
    let data = random::<f32>(1 << 20, 4)
        .iter()
        .map(|x| x.abs())
        .collect::<Vec<_>>()
        .repeat(256);
    let sums = scanned(stream, &data, 0)?;
    let (mut exact, mut worst) = (0.0, 0f64);
    for (&x, &sum) in data.iter().zip(&sums) {
        exact += f64::from(x);
        worst = worst.max((f64::from(sum) - exact).abs() / exact);
    }
    assert!(
        worst < 1e-6
            && worst <= scan::depth::<f32>(data.len()) as f64 * f64::from(f32::EPSILON) / 2.0,
        "{worst}"
    );
    assert_same(&scanned(stream, &data, 0)?, &sums, "a second run");
    Ok(())
}

fn scan_reaches_past_2_to_the_32(stream: &Stream) -> Outcome {
    let (_alone, n) = (whole_gpu(), (1 << 32) + 20_001);
    let mut data = stream.device().alloc::<u32>(n)?;
    stream.fill_bytes(&mut data, 1)?;
    ops::exclusive_scan_in_place(stream, &mut data)?;
    for start in (0..n - 30_000).step_by(100_000_007).chain([n - 30_000]) {
        let expected: Vec<_> = (start..start + 30_000)
            .map(|i| (i as u32).wrapping_mul(0x0101_0101))
            .collect();
        assert_same(
            &stream.download(data.slice(start..start + 30_000)?)?,
            &expected,
            start,
        );
    }
    Ok(())
}

fn zeros_keep_their_sign(stream: &Stream) -> Outcome {
    let input = stream.upload(&[-0.0f32, -0.0, 2.0])?;
    assert_same(
        &stream.download(&stream.inclusive_scan(&input)?)?,
        &[-0.0, -0.0, 2.0],
        "inclusive",
    );
    assert_same(
        &stream.download(&stream.exclusive_scan(&input)?)?,
        &[0.0, -0.0, -0.0],
        "exclusive",
    );
    let zeros = vec![-0.0f64; 20_000];
    assert_same(
        &stream.device().inclusive_scan(&zeros)?,
        &zeros,
        "many tiles",
    );
    assert_same(
        &[stream.device().sum(&zeros)?, stream.device().sum(&[])?],
        &[-0.0, 0.0],
        "sums",
    );
    Ok(())
}

fn a_running_maximum_cures_a_falling_sum(stream: &Stream) -> Outcome {
    let weights = [vec![0.1f32; 38], vec![0.0; 5000]].concat();
    let mut sums = stream.inclusive_scan(&stream.upload(&weights)?)?;
    let kernel = test_kernels::operators::running_max::kernel();
    ops::scan_with(stream, kernel, Scan::new(Mode::INCLUSIVE, &mut sums))?;
    let sums = stream.download(&sums)?;
    assert!(sums.is_sorted() && (sums[5000] - 3.8).abs() < 1e-5);
    Ok(())
}
