//! Scan, select, histogram and sort on seeded lengths, alignments and patterns, and their scratch.

use fastrand::Rng;
use host::ops::{self, Keep, Order};
use host::{Device, Stream};
use tests::*;

on_both!(any_input_matches_the_cpu);

/// Random, sorted, reversed, constant or few distinct values, by turns.
fn pattern(case: u64, len: usize, rng: &mut Rng) -> Vec<i32> {
    let mut data = random::<i32>(len, rng.u64(..));
    match case % 5 {
        0 => (),
        1 => data.sort_unstable(),
        2 => data.sort_unstable_by(|a, b| b.cmp(a)),
        3 => data.fill(rng.i32(..)),
        _ => data.iter_mut().for_each(|x| *x &= !0 << 29),
    }
    data
}

fn any_input_matches_the_cpu(stream: &Stream) -> Outcome {
    let (cases, most_bits) = if stream.device().is_gpu() {
        (60, 21)
    } else {
        (10, 15)
    };
    for case in 0..cases {
        let mut rng = Rng::with_seed(case);
        let most = 1 << rng.u32(most_bits / 2..=most_bits);
        let (len, at) = (rng.usize(..most), rng.usize(..4));
        let data = pattern(case, len, &mut rng);
        let (mut input, mut output) = (upload_at(stream, at, &data)?, poisoned(stream, len)?);

        ops::inclusive_scan(stream, input.slice(at..)?, &mut output)?;
        let sums = data.iter().scan(0, |sum, x| {
            *sum = x.wrapping_add(*sum);
            Some(*sum)
        });
        assert_same(
            &stream.download(&output)?,
            &Vec::from_iter(sums),
            ("scan", case),
        );

        let bound = rng.i32(..);
        let count = scalar(stream, |count| {
            ops::select(
                stream,
                input.slice(at..)?,
                Keep::all().above(bound),
                &mut output,
                count,
            )
        })?;
        let kept = Vec::from_iter(data.iter().copied().filter(|&x| x > bound));
        assert_same(
            &stream.download(output.slice(..count as usize)?)?,
            &kept,
            ("select", case),
        );

        let (range, bins) = (rng.i32(..0)..rng.i32(1..), rng.usize(1..=most / 2));
        let (mut counts, mut expected) = (poisoned(stream, bins)?, vec![0u64; bins]);
        ops::histogram(stream, input.slice(at..)?, range.clone(), &mut counts)?;
        let above_low = |x: i32| x.abs_diff(range.start) as usize;
        for &x in data.iter().filter(|x| range.contains(x)) {
            expected[above_low(x) * bins / above_low(range.end)] += 1;
        }
        assert_same(&stream.download(&counts)?, &expected, ("histogram", case));

        ops::sort(stream, input.slice_mut(at..)?, Order::Ascending)?;
        let mut sorted = data;
        sorted.sort_unstable();
        assert_same(
            &stream.download(input.slice(at..)?)?,
            &sorted,
            ("sort", case),
        );
    }
    Ok(())
}

#[test]
fn scratch_is_small_and_reused() -> Outcome {
    const BYTES: usize = 1 << 20;
    let device = Device::emulator_with(Default::default());
    let stream = device.stream()?;
    let mut data = stream.upload(&random::<u32>(BYTES / 4, 1))?;
    let (mut output, mut count) = (device.alloc(data.len())?, device.alloc(1)?);
    let buffers = device.allocated_bytes();
    let check = |most: usize, call: &mut dyn FnMut() -> Outcome| -> Outcome {
        stream.release_scratch();
        call()?;
        let scratch = device.allocated_bytes() - buffers;
        call()?;
        assert!((1..=most).contains(&scratch), "{scratch} of {most}");
        assert_eq!(device.allocated_bytes() - buffers, scratch);
        Ok(())
    };
    check(BYTES / 100, &mut || {
        ops::inclusive_scan(&stream, &data, &mut output)
    })?;
    check(BYTES / 100, &mut || {
        ops::select(&stream, &data, Keep::all(), &mut output, &mut count)
    })?;
    check(BYTES + BYTES / 10, &mut || {
        ops::sort(&stream, &mut data, Order::Ascending)
    })
}
