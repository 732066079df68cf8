//! The case of an operation that reads its inputs and writes one buffer.

use crate::case::accept;
use crate::{Case, Lab, Peer, Runner};
use anyhow::Result;
use host::reference::{Cores, Verdict};
use host::{Buffer, Pod};
use std::hint::black_box;

/// A prepared case, or why there is none.
pub type Prepared<'a> = Result<Box<dyn Case + 'a>>;

/// NVIDIA documents no order for its sums, so they are held to this many roundings in a row.
pub const PEER_DEPTH: usize = 1024;

/// The longest chain of roundings that `runner`'s sum may have.
pub fn depth(runner: Runner, ours: usize) -> usize {
    match runner {
        Runner::Peer => PEER_DEPTH,
        _ => ours,
    }
}

struct OnBuffers<'a, T, Ours, Theirs, Cpu, Check> {
    lab: &'a Lab<'a>,
    input_bytes: usize,
    output: Buffer<T>,
    calls: (Ours, Theirs, Cpu),
    check: Check,
}

/// `ours`, `peer` and `cpu` each write an output of `output_len` elements, and `check` judges one.
pub fn on_buffers<'a, T: Pod>(
    lab: &'a Lab,
    (input_bytes, output_len): (usize, usize),
    ours: impl Fn(&mut Buffer<T>) -> host::Result<()> + 'a,
    peer: impl Fn(&Peer, &mut Buffer<T>) -> Result<()> + 'a,
    cpu: impl Fn(Cores, &mut [T]) + 'a,
    check: impl FnMut(Runner, &[T]) -> Verdict + 'a,
) -> Prepared<'a> {
    Ok(Box::new(OnBuffers {
        lab,
        input_bytes,
        output: lab.stream.device().alloc(output_len)?,
        calls: (ours, peer, cpu),
        check,
    }))
}

impl<T: Pod, Ours, Theirs, Cpu, Check> Case for OnBuffers<'_, T, Ours, Theirs, Cpu, Check>
where
    Ours: Fn(&mut Buffer<T>) -> host::Result<()>,
    Theirs: Fn(&Peer, &mut Buffer<T>) -> Result<()>,
    Cpu: Fn(Cores, &mut [T]),
    Check: FnMut(Runner, &[T]) -> Verdict,
{
    fn footprint(&self) -> Option<usize> {
        (self.input_bytes > 0).then(|| self.input_bytes + self.output.len() * size_of::<T>())
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        let (ours, peer, cpu) = &self.calls;
        match runner {
            Runner::Ours => ours(&mut self.output)?,
            Runner::Peer => peer(self.lab.peer()?, &mut self.output)?,
            Runner::Cpu(cores) => cpu(cores, black_box(&mut self.lab.workspace(self.output.len()))),
        }
        Ok(())
    }

    fn validate(&mut self, runner: Runner) -> Result<()> {
        // Mapped now, so that the CPU's first call is not charged for it.
        self.lab.workspace::<T>(self.output.len());
        self.lab.spoil(&mut self.output)?;
        self.run(runner)?;
        accept(&(self.check)(runner, &self.lab.fetch(&self.output)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use host::reference::validate;

    #[test]
    fn an_output_left_from_an_earlier_call_does_not_pass() -> Result<()> {
        let stream = host::Device::emulator().stream()?;
        let (lab, writes) = (Lab::new(&stream), std::cell::Cell::new(true));
        let mut case = on_buffers::<f32>(
            &lab,
            (0, 3),
            |output| match writes.replace(false) {
                true => stream.clear(output),
                false => Ok(()),
            },
            |_, _| unreachable!(),
            |_, _| unreachable!(),
            |_, output| validate::equal(output, &[0.0; 3]),
        )?;
        case.validate(Runner::Ours)?;
        let error = case.validate(Runner::Ours).unwrap_err();
        assert!(error.to_string().contains("3 of 3"), "{error}");
        Ok(())
    }
}
