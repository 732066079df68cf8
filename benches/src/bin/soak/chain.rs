//! Work that shares its memory and streams with other work, unlike the command line's jobs.

use anyhow::Result;
use benches::accept;
use fastrand::Rng;
use host::ops::{self, Keep, Order};
use host::reference::cpu::{self, Bounds};
use host::reference::{Cores, validate};
use host::{Buffer, Device, Stream};

const MIDDLE: u32 = 1 << 31;
const LOWER_HALF: Bounds<u32> = Bounds {
    below: Some(MIDDLE),
    above: None,
};

/// Random numbers that every thread reads, on the host and on the device.
pub struct Chain {
    values: Vec<u32>,
    buffer: Buffer<u32>,
}

impl Chain {
    pub fn new(device: &Device, most: usize) -> Result<Self> {
        let values = benches::random(most, 0);
        let buffer = device.stream()?.upload(&values)?;
        Ok(Self { values, buffer })
    }

    /// The largest length.
    pub fn most(&self) -> usize {
        self.values.len()
    }

    /// Streams to keep, so that their scratch is used again at other lengths and after errors.
    pub fn streams(&self) -> Result<[Stream; 2]> {
        let device = self.buffer.device();
        Ok([device.stream()?, device.stream()?])
    }

    /// Passes misaligned data through one operation after another, each on either stream.
    pub fn on_streams(&self, streams: &[Stream; 2], len: usize, rng: &mut Rng) -> Result<()> {
        let (start, factor) = (rng.usize(..=self.most() - len), rng.u32(..));
        let (values, x) = (
            &self.values[start..][..len],
            self.buffer.slice(start..start + len)?,
        );
        let mut any = || &streams[rng.usize(..2)];
        let device = self.buffer.device();
        let (mut y, mut keys, mut kept) =
            (device.alloc(len)?, device.alloc(len)?, device.alloc(len)?);
        let (mut total, mut count, mut counts) =
            (device.alloc(1)?, device.alloc(1)?, device.alloc(100)?);

        ops::multiply(any(), x, x, &mut y)?;
        ops::axpy_in_place(any(), factor, x, &mut y)?;
        ops::scale_in_place(any(), factor, &mut y)?;
        ops::subtract_in_place(any(), &mut y, x)?;
        ops::inclusive_scan(any(), &y, &mut keys)?;
        ops::select(
            any(),
            &keys,
            Keep::all().below(MIDDLE),
            &mut kept,
            &mut count,
        )?;
        ops::sort_pairs(any(), &mut keys, &mut y, Order::Ascending)?;
        ops::histogram(any(), &keys, 0..MIDDLE, &mut counts)?;
        ops::dot(any(), &y, x, &mut total)?;

        let map = |x: &u32| {
            x.wrapping_add(factor)
                .wrapping_mul(*x)
                .wrapping_mul(factor)
                .wrapping_sub(*x)
        };
        let (mapped, mut sums): (Vec<_>, _) = (values.iter().map(map).collect(), vec![0; len]);
        cpu::scan(Cores::One, &mapped, false, &mut sums);
        let count = any().download(&count)?[0] as usize;
        accept(&validate::select(
            &sums,
            LOWER_HALF,
            &any().download(kept.slice(..count)?)?,
        ))?;
        accept(&validate::histogram(
            &sums,
            0..MIDDLE,
            &any().download(&counts)?,
        ))?;
        let mut pairs: Vec<_> = sums.into_iter().zip(mapped).collect();
        pairs.sort_by_key(|(key, _)| *key);
        let (sorted_keys, sorted_values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        accept(&validate::equal(&any().download(&keys)?, &sorted_keys))?;
        accept(&validate::equal(&any().download(&y)?, &sorted_values))?;
        accept(&validate::dot(
            &sorted_values,
            values,
            any().download(&total)?[0],
            0,
        ))
    }

    /// Makes and drops temporaries on either stream, and replays a graph of such steps in between.
    pub fn with_temporaries(&self, streams: &[Stream; 2], len: usize, rng: &mut Rng) -> Result<()> {
        let (start, steps, replays) = (
            rng.usize(..=self.most() - len),
            rng.usize(1..6),
            rng.usize(1..4),
        );
        let (values, x) = (
            &self.values[start..][..len],
            self.buffer.slice(start..start + len)?,
        );
        let mut any = || &streams[rng.usize(..2)];
        let (mut state, recorder) = (any().duplicate(x)?, any());
        let (graph, ()) = recorder.capture(|| {
            let mut u = recorder.duplicate(&state)?;
            for _ in 0..steps {
                u = recorder.add(&recorder.inclusive_scan(&u)?, x)?;
            }
            recorder.copy(&u, &mut state)
        })?;
        for _ in 0..replays {
            any().replay(&graph)?;
            let sums = any().inclusive_scan(&state)?;
            let next = any().add(&sums, x)?;
            drop(sums);
            any().copy(&next, &mut state)?;
        }
        drop(graph);

        let (mut expected, mut sums) = (values.to_vec(), vec![0; len]);
        for _ in 0..replays * (steps + 1) {
            cpu::scan(Cores::One, &expected, false, &mut sums);
            cpu::add(Cores::One, &sums, values, &mut expected);
        }
        accept(&validate::equal(&any().download(&state)?, &expected))
    }

    /// Calls on plain slices, which share the device's staging memory among the threads.
    pub fn on_slices(&self, len: usize, rng: &mut Rng) -> Result<()> {
        let [a, b] = [(); 2].map(|()| &self.values[rng.usize(..=self.most() - len)..][..len]);
        let device = self.buffer.device();
        accept(&validate::add(a, b, &device.add(a, b)?))?;
        accept(&validate::sum(a, device.sum(a)?, 0))?;
        accept(&validate::dot(a, b, device.dot(a, b)?, 0))?;
        accept(&validate::scan(a, false, &device.inclusive_scan(a)?, 0))?;
        accept(&validate::select(
            a,
            LOWER_HALF,
            &device.select(a, Keep::all().below(MIDDLE))?,
        ))
    }
}
