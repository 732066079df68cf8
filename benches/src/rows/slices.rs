//! The cases that start from pageable slices and end with a new `Vec` or a number.
//!
//! The peer's device buffers are allocated beforehand. Freeing a result is outside the time.

use super::on_buffers::{Prepared, depth};
use super::vector::pair;
use crate::case::accept;
use crate::{Case, Clock, Lab, Runner, Size};
use anyhow::Result;
use host::Buffer;
use host::reference::{Cores, cpu, validate};
use kernels_gpu::reduce;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Sum,
    Dot,
}

struct OnSlices<'a> {
    lab: &'a Lab<'a>,
    operation: Operation,
    inputs: [&'a [f32]; 2],
    /// The peer's two inputs and its output.
    buffers: [Buffer<f32>; 3],
    result: Vec<f32>,
}

pub fn add<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    prepare(lab, Operation::Add, size.steps())
}

pub fn sum<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    prepare(lab, Operation::Sum, size.steps())
}

pub fn dot<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    prepare(lab, Operation::Dot, size.steps())
}

fn prepare<'a>(lab: &'a Lab, operation: Operation, len: usize) -> Prepared<'a> {
    let ((a, b), device) = (pair(lab, len)?, lab.stream.device());
    let output_len = if operation == Operation::Add { len } else { 1 };
    Ok(Box::new(OnSlices {
        lab,
        operation,
        inputs: [a.host, b.host],
        buffers: [
            device.alloc(len)?,
            device.alloc(len)?,
            device.alloc(output_len)?,
        ],
        result: Vec::new(),
    }))
}

impl OnSlices<'_> {
    fn ours(&self) -> host::Result<Vec<f32>> {
        let (device, [a, b]) = (self.lab.stream.device(), self.inputs);
        Ok(match self.operation {
            Operation::Add => device.add(a, b)?,
            Operation::Sum => vec![device.sum(a)?],
            Operation::Dot => vec![device.dot(a, b)?],
        })
    }

    fn peer(&mut self) -> Result<Vec<f32>> {
        let (peer, [a, b, output]) = (self.lab.peer()?, &mut self.buffers);
        peer.upload(self.inputs[0], &mut *a)?;
        if self.operation != Operation::Sum {
            peer.upload(self.inputs[1], &mut *b)?;
        }
        match self.operation {
            Operation::Add => peer.add(&*a, &*b, &mut *output)?,
            Operation::Sum => peer.sum(&*a, &mut *output)?,
            Operation::Dot => peer.dot(&*a, &*b, &mut *output)?,
        }
        let mut result = vec![0.0; output.len()];
        peer.download(&*output, &mut result)?;
        Ok(result)
    }

    fn cpu(&self, cores: Cores) -> Vec<f32> {
        let ([a, b], mut result) = (self.inputs, vec![0.0; self.buffers[2].len()]);
        match self.operation {
            Operation::Add => cpu::add(cores, a, b, &mut result),
            Operation::Sum => result[0] = cpu::sum(cores, a),
            Operation::Dot => result[0] = cpu::dot(cores, a, b),
        }
        result
    }
}

impl Case for OnSlices<'_> {
    fn footprint(&self) -> Option<usize> {
        None
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        self.result = match runner {
            Runner::Ours => self.ours()?,
            Runner::Peer => self.peer()?,
            Runner::Cpu(cores) => self.cpu(cores),
        };
        Ok(())
    }

    fn validate(&mut self, runner: Runner) -> Result<()> {
        self.lab.spoil(&mut self.buffers[2])?;
        self.run(runner)?;
        let [a, b] = self.inputs;
        let depth = depth(runner, reduce::depth::<f32>(a.len()));
        accept(&match self.operation {
            Operation::Add => validate::add(a, b, &self.result),
            Operation::Sum => validate::sum(a, self.result[0], depth),
            Operation::Dot => validate::dot(a, b, self.result[0], depth),
        })
    }

    fn needs_reset(&self) -> bool {
        true
    }

    fn reset(&mut self) -> Result<()> {
        self.result = Vec::new();
        Ok(())
    }

    fn clock(&self) -> Clock {
        Clock::Host
    }
}
