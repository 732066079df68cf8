//! The cases that time the runtime more than the kernels: temporaries, graphs and a lone call.

use super::on_buffers::{Prepared, depth};
use super::vector::pair;
use crate::case::accept;
use crate::lab::Input;
use crate::peer::PeerGraph;
use crate::{Case, Clock, Lab, Runner, Size};
use anyhow::{Result, bail};
use host::reference::validate;
use host::{Buffer, Graph, ops};
use kernels_gpu::reduce;

/// The steps of `u = (u·a + a)·c` in one call.
pub const STEPS: usize = 200;
/// The sums in one graph.
pub const SUMS: usize = 1000;
/// The elements that are checked on the CPU, whose steps are slow.
const CHECKED: usize = 1 << 16;

struct Temporaries<'a> {
    lab: &'a Lab<'a>,
    a: Input<'a, f32>,
    c: Input<'a, f32>,
    /// `u`, and the two buffers that the peer uses again.
    buffers: [Buffer<f32>; 3],
}

pub fn temporaries<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (a, c) = pair(lab, size.steps())?;
    let new = || lab.stream.zeros(size.steps());
    Ok(Box::new(Temporaries {
        lab,
        a,
        c,
        buffers: [new()?, new()?, new()?],
    }))
}

impl Case for Temporaries<'_> {
    fn footprint(&self) -> Option<usize> {
        Some(5 * size_of_val(self.a.host))
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        let (stream, a, c) = (self.lab.stream, self.a.device, self.c.device);
        let [u, product, sum] = &mut self.buffers;
        for _ in 0..STEPS {
            match runner {
                Runner::Ours => {
                    *u = stream.multiply(&stream.add(&stream.multiply(&*u, a)?, a)?, c)?
                }
                Runner::Peer => {
                    ops::multiply(stream, &*u, a, &mut *product)?;
                    ops::add(stream, &*product, a, &mut *sum)?;
                    ops::multiply(stream, &*sum, c, &mut *u)?;
                }
                Runner::Cpu(_) => bail!("this row has no CPU time"),
            }
        }
        Ok(())
    }

    fn validate(&mut self, runner: Runner) -> Result<()> {
        self.lab.stream.clear(&mut self.buffers[0])?;
        self.run(runner)?;
        let first = self.a.host.len().saturating_sub(CHECKED);
        let step = |(a, c): (&f32, &f32)| (0..STEPS).fold(0.0, |u, _| (u * a + a) * c);
        let expected: Vec<_> = self.a.host[first..]
            .iter()
            .zip(&self.c.host[first..])
            .map(step)
            .collect();
        accept(&validate::equal(
            &self.lab.stream.download(self.buffers[0].slice(first..)?)?,
            &expected,
        ))
    }
}

struct Sums<'a> {
    lab: &'a Lab<'a>,
    input: Input<'a, f32>,
    total: Buffer<f32>,
    /// With none, a call is one sum and the wait for it.
    graph: Option<Graph>,
    /// Recorded at the peer's first call.
    peer_graph: Option<PeerGraph<'a>>,
}

pub fn lone_sum<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (input, total) = (lab.input(0, size.steps())?, lab.stream.zeros(1)?);
    Ok(Box::new(Sums {
        lab,
        input,
        total,
        graph: None,
        peer_graph: None,
    }))
}

pub fn graph_sum<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (input, mut total) = (lab.input(0, size.steps())?, lab.stream.zeros(1)?);
    // The emulator would take minutes over as many as a GPU gets.
    let sums = if lab.stream.device().is_gpu() {
        SUMS
    } else {
        2
    };
    let record = || (0..sums).try_for_each(|_| ops::sum(lab.stream, input.device, &mut total));
    let graph = Some(lab.stream.capture(record)?.0);
    Ok(Box::new(Sums {
        lab,
        input,
        total,
        graph,
        peer_graph: None,
    }))
}

impl Case for Sums<'_> {
    fn footprint(&self) -> Option<usize> {
        Some(size_of_val(self.input.host))
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        let (stream, input, total) = (self.lab.stream, self.input.device, &mut self.total);
        match (runner, &self.graph) {
            (Runner::Ours, Some(graph)) => return Ok(stream.replay(graph)?),
            (Runner::Peer, Some(_)) => {
                let peer = self.lab.peer()?;
                let graph = match self.peer_graph.take() {
                    Some(graph) => graph,
                    // SAFETY: the case holds both buffers, and cases run one at a time.
                    None => unsafe { peer.capture(SUMS, || peer.sum(input, &mut *total))? },
                };
                return self.peer_graph.insert(graph).replay();
            }
            (Runner::Ours, None) => ops::sum(stream, input, total)?,
            (Runner::Peer, None) => self.lab.peer()?.sum(input, total)?,
            (Runner::Cpu(_), _) => bail!("this row has no CPU time"),
        }
        Ok(stream.synchronize()?)
    }

    fn validate(&mut self, runner: Runner) -> Result<()> {
        self.lab.spoil(&mut self.total)?;
        self.run(runner)?;
        let depth = depth(runner, reduce::depth::<f32>(self.input.host.len()));
        accept(&validate::sum(
            self.input.host,
            self.lab.stream.get(&self.total, 0)?,
            depth,
        ))
    }

    fn clock(&self) -> Clock {
        if self.graph.is_some() {
            Clock::Device
        } else {
            Clock::Host
        }
    }
}
