//! What all rows share, so that data is made once and large host memory is mapped once.

use crate::{Peer, Random, Row, Runner, Size, random};
use anyhow::{Context, Result};
use elsa::FrozenVec;
use host::{Buffer, Pinned, Pod, Slice, Stream};
use rayon::prelude::*;
use std::any::Any;
use std::cell::{RefCell, RefMut};

/// A stream, its peer, and the random inputs made so far.
pub struct Lab<'s> {
    /// Where all work goes.
    pub stream: &'s Stream,
    peer: Option<Peer<'s>>,
    sources: FrozenVec<Box<dyn Any>>,
    landing: RefCell<Option<Pinned<u64>>>,
    workspace: RefCell<Vec<u64>>,
}

/// The same random elements in both memories.
#[derive(Clone, Copy)]
pub struct Input<'a, T> {
    /// In pageable memory.
    pub host: &'a [T],
    /// On the device.
    pub device: Slice<'a, T>,
}

/// Inputs of any smaller length are its prefixes.
struct Source<T> {
    seed: u64,
    host: Vec<T>,
    device: Buffer<T>,
}

impl<'s> Lab<'s> {
    /// On a GPU this loads the peer, or says on standard error why there is none.
    pub fn new(stream: &'s Stream) -> Self {
        let peer = stream.device().is_gpu().then(|| Peer::new(stream));
        if let Some(Err(error)) = &peer {
            eprintln!("timing without CUB and cuBLAS: {error:#}");
        }
        Self {
            peer: peer.and_then(Result::ok),
            ..Self::without_peer(stream)
        }
    }

    /// A lab that runs only our side and the CPU's.
    pub fn without_peer(stream: &'s Stream) -> Self {
        Self {
            stream,
            peer: None,
            sources: FrozenVec::new(),
            landing: RefCell::default(),
            workspace: RefCell::default(),
        }
    }

    /// Whether `runner` is here, and takes part in `row` at `size`.
    pub fn runs(&self, row: &Row, runner: Runner, size: Size) -> bool {
        match runner {
            Runner::Ours => true,
            Runner::Peer => self.peer.is_some(),
            Runner::Cpu(cores) => size.steps() <= row.most_cpu_steps(cores),
        }
    }

    /// The version of the peer's CCCL, if there is a peer.
    pub fn cccl_version(&self) -> Option<String> {
        self.peer.as_ref()?.cccl_version().ok()
    }

    /// `len` random elements.
    pub fn input<T: Random>(&self, seed: u64, len: usize) -> Result<Input<'_, T>> {
        let serves = |source: &&Source<T>| source.seed == seed && source.host.len() >= len;
        let find = || (self.sources.iter().filter_map(<dyn Any>::downcast_ref)).find(serves);
        if find().is_none() {
            let host = random::<T>(len.next_power_of_two(), seed);
            let device = self.stream.upload(&host)?;
            self.sources.push(Box::new(Source { seed, host, device }));
        }
        let source = find().expect("it was just made");
        Ok(Input {
            host: &source.host[..len],
            device: source.device.slice(..len)?,
        })
    }

    pub(crate) fn peer(&self) -> Result<&Peer<'s>> {
        self.peer.as_ref().context("there is no peer")
    }

    /// Fills `output` with NaN or the largest integer, so that an unwritten element shows.
    pub(crate) fn spoil<T: Pod>(&self, output: &mut Buffer<T>) -> Result<()> {
        Ok(self.stream.fill_bytes(output, 0xff)?)
    }

    /// Downloads `buffer` into pinned memory, which is on loan until the result is dropped.
    pub(crate) fn fetch<T: Pod>(&self, buffer: &Buffer<T>) -> Result<RefMut<'_, [T]>> {
        let (mut landing, words) = (self.landing.borrow_mut(), words::<T>(buffer.len()));
        let pinned = match landing.take().filter(|pinned| pinned.len() >= words) {
            Some(pinned) => pinned,
            // The slack saves pinning anew for an output that has a count at its end.
            None => self.stream.device().pinned(words + 64)?,
        };
        let mut values = RefMut::map(landing, |slot| first(slot.insert(pinned), buffer.len()));
        self.stream.read(buffer, &mut values)?;
        Ok(values)
    }

    /// Mapped host memory with any values, which is on loan until the result is dropped.
    pub(crate) fn workspace<T: Pod>(&self, len: usize) -> RefMut<'_, [T]> {
        let (mut workspace, words) = (self.workspace.borrow_mut(), words::<T>(len));
        if workspace.len() < words {
            *workspace = rayon::iter::repeat_n(1, words + 64).collect();
        }
        RefMut::map(workspace, |workspace| first(workspace, len))
    }
}

fn words<T>(len: usize) -> usize {
    (len * size_of::<T>()).div_ceil(size_of::<u64>())
}

fn first<T: Pod>(words: &mut [u64], len: usize) -> &mut [T] {
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
    bytemuck::cast_slice_mut(&mut bytes[..len * size_of::<T>()])
}
