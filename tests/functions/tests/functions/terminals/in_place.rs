//! Pipelines that change their sources.

use super::{Table, tables};
use host::prelude::*;
use tests::*;

on_both!(elements_change_in_place);

#[gpu]
fn mix(a: &mut [u32], b: &mut [u8], c: &[i64]) {
    (a, b, c)
        .gpu_iter()
        .filter(|(_, _, c)| *c > 0)
        .for_each(|(a, b, c)| {
            *a ^= u32::from(*b);
            *b = (c >> 8) as u8;
        });
}

/// Each closure call leaves a mark, so a second call on an element would show.
#[gpu]
fn bump_and_keep_odd(a: &mut [u32]) -> Buffer<u32> {
    let bumped = a.gpu_iter().map(|a| {
        *a = a.wrapping_add(1);
        *a
    });
    bumped.filter(|a| a % 2 == 1).collect()
}

#[gpu]
fn halve_and_sum(a: &mut [u32]) -> u64 {
    a.gpu_iter().map(|a| core::mem::replace(a, *a / 2)).sum()
}

#[gpu]
fn number(out: &mut [[u8; 3]]) {
    out.gpu_iter()
        .enumerate()
        .for_each(|(i, out)| *out = [i as u8; 3]);
}

fn elements_change_in_place(stream: &Stream) -> Outcome {
    for Table {
        host: (mut a, mut b, c),
        mut device,
        offset,
    } in tables(stream)
    {
        let (mut x, y) = (device.0.slice_mut(offset..)?, device.1.slice_mut(offset..)?);
        mix(stream, &mut x, y, device.2.slice(offset..)?)?;
        for ((a, b), c) in a.iter_mut().zip(&mut b).zip(c).filter(|(_, c)| *c > 0) {
            (*a, *b) = (*a ^ u32::from(*b), (c >> 8) as u8);
        }
        a.iter_mut().for_each(|a| *a = a.wrapping_add(1));
        let odd = stream.download(&bump_and_keep_odd(stream, &mut x)?)?;
        assert!(odd.iter().eq(a.iter().filter(|a| *a % 2 == 1)));
        assert_eq!(
            halve_and_sum(stream, &mut x)?,
            a.iter().map(|&a| u64::from(a)).sum::<u64>()
        );
        assert!(stream.download(&x)?.into_iter().eq(a.iter().map(|a| a / 2)));
        assert!(stream.download(device.1.slice(offset..)?)? == b);

        // Nothing has written this memory, and the checks let a closure overwrite it.
        let mut fresh = stream.device().alloc(a.len())?;
        number(stream, &mut fresh)?;
        assert!(
            stream
                .download(&fresh)?
                .into_iter()
                .eq((0..a.len()).map(|i| [i as u8; 3]))
        );
    }
    Ok(())
}
