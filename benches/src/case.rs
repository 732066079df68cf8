//! One operation at one size, ready to be checked and timed.

use crate::Clock;
use crate::peer::Lacking;
use anyhow::{Result, ensure};
use host::Stream;
use host::reference::{Cores, Verdict};
use std::time::Duration;

/// Who does the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// This library.
    Ours,
    /// What it is measured against.
    Peer,
    /// The CPU reference.
    Cpu(Cores),
}

/// The least that one call must do, in the unit of whatever limits it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// Bytes of device memory, with each input read once and each output written once.
    Bytes(usize),
    /// Bytes from the host to the device.
    Uploaded(usize),
    /// Floating-point operations.
    Flops(usize),
    /// Steps, for work with no measured ceiling.
    Steps(usize),
}

/// An operation with its inputs in place and its outputs allocated.
pub trait Case {
    /// The bytes of the inputs and outputs on the device, if repeated calls can find them in L2.
    fn footprint(&self) -> Option<usize>;

    /// One call. On the device it may only queue the work.
    fn run(&mut self, runner: Runner) -> Result<()>;

    /// Spoils the outputs, runs [`Runner::Ours`] or [`Runner::Peer`], and checks the result.
    fn validate(&mut self, runner: Runner) -> Result<()>;

    /// Whether [`Self::reset`] must come before every call.
    fn needs_reset(&self) -> bool {
        false
    }

    /// Undoes a call, untimed.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    /// The clock for [`Runner::Ours`] and [`Runner::Peer`].
    fn clock(&self) -> Clock {
        Clock::Device
    }
}

impl dyn Case + '_ {
    /// Validates the peer. Returns false if its CCCL is too old for this work.
    pub fn validate_peer(&mut self) -> Result<bool> {
        match self.validate(Runner::Peer) {
            Err(error) if error.is::<Lacking>() => Ok(false),
            checked => checked.map(|()| true),
        }
    }

    /// The time of `calls` calls back to back.
    pub fn time(&mut self, stream: &Stream, runner: Runner, calls: usize) -> Result<Duration> {
        let clock = match runner {
            Runner::Ours | Runner::Peer => self.clock(),
            Runner::Cpu(_) => Clock::Host,
        };
        let reset = self.needs_reset().then_some(Self::reset);
        clock.time(stream, self, calls, |case| case.run(runner), reset)
    }
}

/// Fails unless the validator found every element right.
pub fn accept(verdict: &Verdict) -> Result<()> {
    ensure!(verdict.verified(), "{verdict}");
    Ok(())
}

impl Work {
    /// The number, whatever its unit.
    pub fn amount(self) -> usize {
        match self {
            Self::Bytes(amount)
            | Self::Uploaded(amount)
            | Self::Flops(amount)
            | Self::Steps(amount) => amount,
        }
    }

    /// The unit of a rate, in billions a second.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Bytes(_) | Self::Uploaded(_) => "GB/s",
            Self::Flops(_) => "GFLOP/s",
            Self::Steps(_) => "G/s",
        }
    }
}
