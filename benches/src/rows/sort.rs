//! The cases of the sorts. Every call gets unsorted random keys, copied in outside its time.

use super::on_buffers::Prepared;
use crate::peer::Sorted;
use crate::{Case, Input, Lab, Runner, Size};
use anyhow::{Result, ensure};
use host::Buffer;
use host::ops::{self, Order};
use host::reference::{Cores, cpu};
use rayon::prelude::*;
use std::hint::black_box;

/// An array that is sorted, and the peer's spare for it.
type Both = [Buffer<u32>; 2];

struct Sort<'a> {
    lab: &'a Lab<'a>,
    input: Input<'a, u32>,
    keys: Both,
    /// Each key's first position, which shows whether the sort is stable.
    values: Option<Both>,
    /// Which of the two buffers the latest call left its result in.
    side: usize,
}

pub fn keys<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    prepare(lab, size.steps(), false)
}

pub fn pairs<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    prepare(lab, size.steps(), true)
}

fn prepare<'a>(lab: &'a Lab, len: usize, with_values: bool) -> Prepared<'a> {
    let (device, input) = (lab.stream.device(), lab.input(0, len)?);
    let both = || anyhow::Ok([device.alloc(len)?, device.alloc(len)?]);
    Ok(Box::new(Sort {
        lab,
        input,
        keys: both()?,
        values: with_values.then(both).transpose()?,
        side: 0,
    }))
}

fn pack(key: u32, value: u32) -> u64 {
    u64::from(key) << 32 | u64::from(value)
}

/// A stable sort of pairs on the CPU, as single numbers.
fn sort_packed(cores: Cores, keys: &[u32], pairs: &mut [u64]) {
    let fill = |(i, pair): (usize, &mut u64)| *pair = pack(keys[i], i as u32);
    if cores == Cores::One {
        pairs.iter_mut().enumerate().for_each(fill);
        pairs.sort_unstable();
    } else {
        pairs.par_iter_mut().enumerate().for_each(fill);
        pairs.par_sort_unstable();
    }
}

/// Checks that `sorted` rises and has the elements of `input`, by a 64-bit fingerprint of each.
/// Sorting the largest inputs again on the CPU would take longer than all the rest of a run.
fn check(
    len: usize,
    input: impl Fn(usize) -> u64 + Sync,
    sorted: impl Fn(usize) -> u64 + Sync,
) -> Result<()> {
    let falls = (1..len).into_par_iter().any(|i| sorted(i - 1) > sorted(i));
    ensure!(!falls, "the result is out of order");
    let hash = |element| fastrand::Rng::with_seed(element).u64(..);
    let gaps = (0..len)
        .into_par_iter()
        .map(|i| hash(input(i)).wrapping_sub(hash(sorted(i))));
    ensure!(
        gaps.reduce(|| 0, u64::wrapping_add) == 0,
        "the result has other elements than the input"
    );
    Ok(())
}

impl Case for Sort<'_> {
    fn footprint(&self) -> Option<usize> {
        let arrays = if self.values.is_some() { 4 } else { 2 };
        Some(arrays * size_of_val(self.input.host))
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        let (lab, len, [keys, spare_keys]) = (self.lab, self.input.host.len(), &mut self.keys);
        let mut place = Sorted::InPlace;
        match (runner, &mut self.values) {
            (Runner::Ours, None) => ops::sort(lab.stream, keys, Order::Ascending)?,
            (Runner::Ours, Some([values, _])) => {
                ops::sort_pairs(lab.stream, keys, values, Order::Ascending)?
            }
            (Runner::Peer, None) => place = lab.peer()?.sort(keys, spare_keys)?,
            (Runner::Peer, Some([values, spare])) => {
                place = lab.peer()?.sort_pairs(keys, spare_keys, values, spare)?
            }
            (Runner::Cpu(cores), None) => {
                cpu::sort(cores, self.input.host, black_box(&mut lab.workspace(len)))
            }
            (Runner::Cpu(cores), Some(_)) => {
                sort_packed(cores, self.input.host, black_box(&mut lab.workspace(len)))
            }
        }
        self.side = usize::from(place == Sorted::InSpare);
        Ok(())
    }

    fn validate(&mut self, runner: Runner) -> Result<()> {
        let (lab, input) = (self.lab, self.input.host);
        let mut values = lab.workspace::<u32>(input.len());
        self.reset()?;
        lab.spoil(&mut self.keys[1])?;
        if let Some([buffer, spare]) = &mut self.values {
            let positions = values.par_iter_mut().enumerate();
            positions.for_each(|(i, value)| *value = i as u32);
            lab.stream.write(&values, buffer)?;
            lab.spoil(spare)?;
        }
        self.run(runner)?;

        let keys = &*lab.fetch(&self.keys[self.side])?;
        let Some(buffers) = &self.values else {
            return check(input.len(), |i| input[i].into(), |i| keys[i].into());
        };
        lab.stream.read(&buffers[self.side], &mut values)?;
        let values = &*values;
        check(
            input.len(),
            |i| pack(input[i], i as u32),
            |i| pack(keys[i], values[i]),
        )
    }

    fn needs_reset(&self) -> bool {
        true
    }

    /// The values stay as they were left, since a sort's time does not depend on them.
    fn reset(&mut self) -> Result<()> {
        Ok(self.lab.stream.copy(self.input.device, &mut self.keys[0])?)
    }
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn only_the_sorted_input_passes() {
        let passes = |sorted: [u64; 4]| check(4, |i| [3, 1, 4, 1][i], |i| sorted[i]).is_ok();
        assert!(passes([1, 1, 3, 4]));
        assert!(!passes([1, 3, 1, 4]) && !passes([1, 3, 3, 4]) && !passes([1, 2, 2, 4]));
    }
}
