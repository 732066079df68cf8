//! Functions in a `no_std` library, which is compiled whole, by either compiler.

use crate::lengths;
use host::{Device, Stream};
use std::cmp::Reverse;
use test_kernels::{blocks::compose, functions::*};
use tests::*;

on_both!(
    values_are_those_of_iterators,
    buffers_are_those_of_iterators,
    groups_are_those_of_iterators,
    orders_are_those_of_iterators,
);
on_gpu!(floats_have_the_bits_of_the_emulator);

fn inputs(stream: &Stream) -> impl Iterator<Item = Vec<u32>> {
    let is_quick = |len: &usize| stream.device().is_gpu() || *len < 10_000;
    let lengths = lengths(stream).into_iter().filter(is_quick);
    lengths.map(|len| random(len, len as u64))
}

fn total(x: &[u32]) -> u64 {
    x.iter().copied().map(u64::from).sum()
}

fn values_are_those_of_iterators(stream: &Stream) -> Outcome {
    for x in inputs(stream) {
        let composed = x.iter().map(|&x| [x | 1, x]).fold([1, 0], compose);
        assert_eq!(composition(stream, &x)?, composed);
        let least = (0..x.len()).min_by_key(|&i| x[i]);
        assert_eq!(place_of_least(stream, &x)?, least);
    }
    assert_eq!(flagged_length(stream, &[3.0, 9.0, 4.0], &[1, 0, 2])?, 5.0);
    assert_eq!(total_of_windows(stream, &[1.0; 3000])?, 8997.0);
    Ok(())
}

fn buffers_are_those_of_iterators(stream: &Stream) -> Outcome {
    for x in inputs(stream) {
        let halves = Vec::from_iter(x.iter().filter(|&x| x % 2 == 0).map(|x| x / 2));
        let found = stream.download(&halved_evens(stream, &x)?)?;
        assert_same(&found, &halves, x.len());

        let composed = x.iter().scan([1, 0], |so_far, &x| {
            *so_far = compose(*so_far, [x | 1, x]);
            Some(*so_far)
        });
        let found = stream.download(&compositions(stream, &x)?)?;
        assert!(composed.eq(found), "{}", x.len());
    }
    Ok(())
}

fn groups_are_those_of_iterators(stream: &Stream) -> Outcome {
    for x in inputs(stream) {
        let squares = (0..x.len().isqrt()).map(|i| i * i);
        let offsets = Vec::from_iter(squares.chain([x.len()]).map(|i| i as u64));
        let segments = offsets.windows(2);
        let totals = segments.map(|ends| total(&x[ends[0] as usize..ends[1] as usize]));
        let found = stream.download(&segment_totals(stream, &x, &offsets)?)?;
        assert_same(&found, &Vec::from_iter(totals), x.len());

        let mut parities = x.clone();
        for i in (0..x.len()).filter(|i| i % 100 != 0) {
            parities[i] ^= parities[i - 1];
        }
        let found = stream.download(&chunk_parities(stream, &x, 100)?)?;
        assert_same(&found, &parities, x.len());

        let mut totals = [0; GROUPS];
        for &x in &x {
            totals[x as usize % GROUPS] += u64::from(x);
        }
        let found = stream.download(&totals_by_remainder(stream, &x)?)?;
        assert_same(&found, &totals, x.len());

        let runs = x.chunk_by(|a, b| a >> 31 == b >> 31);
        let expected: (Vec<_>, Vec<_>) = runs.map(|run| (run[0] >> 31, total(run))).unzip();
        let (keys, totals) = totals_by_top_bit(stream, &x)?;
        assert_same(&stream.download(&keys)?, &expected.0, x.len());
        assert_same(&stream.download(&totals)?, &expected.1, x.len());
    }
    Ok(())
}

fn orders_are_those_of_iterators(stream: &Stream) -> Outcome {
    for x in inputs(stream) {
        let expected: (Vec<u32>, Vec<_>) = x.iter().partition(|&x| x % 2 == 0);
        let (evens, odds) = evens_and_odds(stream, &x)?;
        assert_same(&stream.download(&evens)?, &expected.0, x.len());
        assert_same(&stream.download(&odds)?, &expected.1, x.len());

        let (mut found, mut last) = ([0; 256], [0; 256]);
        last_by_low_byte(stream, &x, &mut found)?;
        x.iter().for_each(|&x| last[x as usize & 0xff] = x);
        assert_eq!(found, last);

        let (mut sorted, k) = (x.clone(), x.len().min(70));
        sorted.sort_by_key(|x| x & 0xff);
        let found = stream.download(&by_low_byte(stream, &x)?)?;
        assert_same(&found, &sorted, x.len());

        sorted.sort_by_key(|x| Reverse(x & 0xff));
        let found = stream.download(&top_low_bytes(stream, &x, k)?)?;
        assert_same(&found, &sorted[..k], x.len());
    }
    Ok(())
}

fn floats_have_the_bits_of_the_emulator(stream: &Stream) -> Outcome {
    let flags = Vec::from_iter((0..100_003).map(|i| u8::from(i % 3 != 0)));
    let results = |stream: &Stream| -> host::Result<_> {
        let mut x = random::<f32>(flags.len(), 1);
        softplus(stream, &mut x)?;
        x.push(flagged_length(stream, &x, &flags)?);
        x.push(total_of_windows(stream, &x)?);
        Ok(x)
    };
    let emulated = results(&Device::emulator().stream()?)?;
    assert_same(&results(stream)?, &emulated, "floats");
    Ok(())
}
