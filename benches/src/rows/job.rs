//! The case of a job with up to two inputs and one output of words, which a CPU version checks.

use super::functions::on;
use super::on_buffers::Prepared;
use crate::{Case, Lab, Runner};
use anyhow::{Result, ensure};
use host::reference::Cores;
use host::{Buffer, Pod, Slice, SliceMut, Stream};
use rayon::prelude::*;
use std::hint::black_box;

/// An input: the lab's random elements, or others that were made for the job.
pub enum Words<'a> {
    Random(&'a [u32], Slice<'a, u32>),
    Made(Vec<u32>, Buffer<u32>),
}

impl<'a> Words<'a> {
    /// `len` floats from 0 to 1.
    pub fn floats(lab: &'a Lab, seed: u64, len: usize) -> Result<Self> {
        let input = lab.input::<f32>(seed, len)?;
        Ok(Self::Random(
            bytemuck::cast_slice(input.host),
            input.device.cast()?,
        ))
    }

    pub fn made(lab: &Lab, words: Vec<u32>) -> Result<Self> {
        let device = lab.stream.upload(&words)?;
        Ok(Self::Made(words, device))
    }

    pub fn none(lab: &Lab) -> Result<Self> {
        Self::made(lab, Vec::new())
    }

    pub fn host(&self) -> &[u32] {
        match self {
            Self::Random(host, _) => host,
            Self::Made(host, _) => host,
        }
    }

    fn device(&self) -> Slice<'_, u32> {
        match self {
            Self::Random(_, device) => *device,
            Self::Made(_, device) => device.as_slice(),
        }
    }
}

type OnDevice = fn(&Stream, [Slice<u32>; 2], SliceMut<u32>, usize) -> host::Result<()>;

/// Each function gets the second of the peer's sizes as its last argument.
pub struct Job<'a> {
    pub inputs: [Words<'a>; 2],
    pub output_len: usize,
    /// The peer's `JOB`, and its sizes, which must be within the inputs and the output.
    pub peer: (&'static str, [usize; 2]),
    pub ours: OnDevice,
    pub cpu: fn([&[u32]; 2], usize) -> Vec<u32>,
    /// Whether a runner's output agrees with the CPU's.
    pub agrees: fn(Runner, &[u32], &[u32], usize) -> bool,
}

struct Running<'a> {
    lab: &'a Lab<'a>,
    job: Job<'a>,
    output: Buffer<u32>,
    expected: Option<Vec<u32>>,
    /// Whether ours works in place, on a copy of the first input.
    is_in_place: bool,
}

impl<'a> Job<'a> {
    pub fn prepare(self, lab: &'a Lab, is_in_place: bool) -> Prepared<'a> {
        let output = lab.stream.zeros(self.output_len)?;
        Ok(Box::new(Running {
            lab,
            job: self,
            output,
            expected: None,
            is_in_place,
        }))
    }

    fn on_cpu(&self, cores: Cores) -> Vec<u32> {
        let (cpu, inputs, other) = (
            self.cpu,
            self.inputs.each_ref().map(Words::host),
            self.peer.1[1],
        );
        on(cores, || cpu(inputs, other))
    }
}

impl Case for Running<'_> {
    fn footprint(&self) -> Option<usize> {
        Some(
            4 * (self
                .job
                .inputs
                .iter()
                .map(|input| input.host().len())
                .sum::<usize>()
                + self.output.len()),
        )
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        let (inputs, (name, sizes)) =
            (self.job.inputs.each_ref().map(Words::device), self.job.peer);
        match runner {
            Runner::Ours => (self.job.ours)(
                self.lab.stream,
                inputs,
                self.output.as_slice_mut(),
                sizes[1],
            )?,
            Runner::Peer => {
                let addresses = [inputs[0], inputs[1], self.output.as_slice()]
                    .map(|words| words.device_address());
                // SAFETY: each job is made with the memory for its peer's sizes.
                unsafe { self.lab.peer()?.job(name, addresses, sizes)? }
            }
            Runner::Cpu(cores) => drop(black_box(self.job.on_cpu(cores))),
        }
        Ok(())
    }

    fn validate(&mut self, runner: Runner) -> Result<()> {
        self.lab.spoil(&mut self.output)?;
        if runner == Runner::Ours {
            self.reset()?;
        }
        self.run(runner)?;
        let expected = self
            .expected
            .get_or_insert_with(|| self.job.on_cpu(Cores::All));
        let agrees = (self.job.agrees)(
            runner,
            &self.lab.fetch(&self.output)?,
            expected,
            self.job.peer.1[1],
        );
        ensure!(agrees, "the result differs from the CPU's");
        Ok(())
    }

    fn needs_reset(&self) -> bool {
        self.is_in_place
    }

    fn reset(&mut self) -> Result<()> {
        if self.is_in_place {
            self.lab
                .stream
                .copy(self.job.inputs[0].device(), &mut self.output)?;
        }
        Ok(())
    }
}

/// The same words as elements of another type.
pub fn view<T: Pod>(words: &[u32]) -> &[T] {
    bytemuck::cast_slice(words)
}

/// Whether `found` begins with the words that are `expected`.
pub fn same(found: &[u32], expected: &[u32]) -> bool {
    (found[..expected.len()]
        .par_chunks(1 << 16)
        .zip(expected.par_chunks(1 << 16)))
    .all(|(a, b)| a == b)
}

/// The same for sums of floats that are not negative, which may be added in any order.
pub fn near(found: &[u32], expected: &[u32]) -> bool {
    let pairs = view::<f32>(&found[..expected.len()])
        .par_iter()
        .zip(view::<f32>(expected));
    pairs.all(|(found, expected)| (found - expected).abs() <= 2e-4 * expected)
}

/// The sum of some floats' words, as the word of the nearest float.
pub fn sum<'a>(words: impl IntoIterator<Item = &'a u32>) -> u32 {
    (words
        .into_iter()
        .fold(0.0, |sum, &word| sum + f64::from(f32::from_bits(word))) as f32)
        .to_bits()
}
