//! Copies between ordinary host memory and the device, by way of pinned memory that is kept.
//!
//! One core fills pinned memory far more slowly than the link empties it. So a large copy is cut
//! into pieces for a crew of threads, each with a stream and a part of the pinned memory.

use crate::allocation::Region;
use crate::backend::Queue;
use crate::{Device, Error, Pinned, Result};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

/// Below this many bytes, starting threads costs more than it gains.
pub const CREW_BYTES: usize = 16 << 20;
/// The bytes that a thread of the crew moves at a time. With less, they queue up in the driver.
pub const PIECE_BYTES: usize = 4 << 20;
/// The most threads in a crew.
const MOST_THREADS: usize = 15;

/// Pinned memory, and the streams of a crew.
pub struct Staging {
    /// The most pinned memory to hold.
    pub limit: usize,
    device: Device,
    pinned: Option<Pinned<u8>>,
    queues: Vec<Box<dyn Queue>>,
}

/// Threads that copy to and from one region of device memory, taking pieces in the order given.
pub struct Crew<'a> {
    pieces: Sender<(Piece<'a>, Sender<Error>)>,
    piece_bytes: usize,
    memory: Region<'a>,
}

/// Host memory, and the device address that it goes to or comes from.
enum Piece<'a> {
    Up(&'a [u8], u64),
    Down(&'a mut [u8], u64),
}

/// Copies to wait for together. Each of their pieces holds a sender until it is done.
pub struct Copies(Sender<Error>, Receiver<Error>);

impl Staging {
    pub fn new(device: Device) -> Self {
        Self {
            limit: 0,
            device,
            pinned: None,
            queues: Vec::new(),
        }
    }

    pub fn pinned_bytes(&self) -> usize {
        self.pinned.as_ref().map_or(0, |pinned| pinned.len())
    }

    /// So many bytes of pinned memory, for the caller's own copies.
    pub fn pinned(&mut self, bytes: usize) -> Result<&mut [u8]> {
        reserve(&mut self.pinned, &self.device, bytes, self.limit)
    }

    /// Runs `work` with a crew to suit `bytes` of copying, and waits for all its copies.
    ///
    /// `memory` is in bytes. The crew's streams are ordered with no others: the caller waits.
    pub fn with_crew<'a>(
        &mut self,
        memory: Region<'a>,
        bytes: usize,
        work: impl FnOnce(&Crew<'a>) -> Result<()>,
    ) -> Result<()> {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
        let threads = (bytes / PIECE_BYTES).clamp(2, CORES.clamp(2, MOST_THREADS));
        let piece_bytes = (self.limit / threads).clamp(1, PIECE_BYTES);
        while self.queues.len() < threads {
            self.queues.push(self.device.0.backend.queue()?);
        }
        let pinned = reserve(
            &mut self.pinned,
            &self.device,
            threads * piece_bytes,
            self.limit,
        )?;

        let (pieces, waiting) = channel();
        let waiting = Arc::new(Mutex::new(waiting));
        thread::scope(|scope| {
            for (queue, pinned) in self.queues.iter().zip(pinned.chunks_mut(piece_bytes)) {
                let waiting = waiting.clone();
                thread::Builder::new()
                    .spawn_scoped(scope, move || serve(&waiting, &**queue, pinned))
                    .map_err(|cause| Error::Thread {
                        cause: cause.to_string(),
                    })?;
            }
            drop(waiting);
            // Dropping the crew, even in a panic, is what ends its threads.
            work(&Crew {
                pieces,
                piece_bytes,
                memory,
            })
        })
    }
}

/// The first `bytes` of `pinned`, which grows by doubling up to `limit`.
fn reserve<'a>(
    pinned: &'a mut Option<Pinned<u8>>,
    device: &Device,
    bytes: usize,
    limit: usize,
) -> Result<&'a mut [u8]> {
    let doubled = pinned.as_ref().map_or(0, |kept| 2 * kept.len());
    let kept = pinned.take().filter(|kept| kept.len() >= bytes);
    let enough = match kept {
        Some(kept) => kept,
        None => device.pinned(doubled.min(limit).max(bytes))?,
    };
    Ok(&mut pinned.insert(enough)[..bytes])
}

/// The life of a thread of the crew.
fn serve(waiting: &Mutex<Receiver<(Piece, Sender<Error>)>>, queue: &dyn Queue, pinned: &mut [u8]) {
    let next = || waiting.lock().ok()?.recv().ok();
    while let Some((piece, failures)) = next() {
        if let Err(error) = piece.copy(queue, pinned) {
            // Nobody listens if the job has failed already.
            let _ = failures.send(error);
        }
    }
}

impl Piece<'_> {
    fn copy(self, queue: &dyn Queue, pinned: &mut [u8]) -> Result<()> {
        match self {
            Self::Up(source, target) => {
                pinned[..source.len()].copy_from_slice(source);
                // SAFETY: the crew checked the address and borrows its memory, and the wait ends
                // the copy while `pinned` is borrowed.
                unsafe { queue.upload(pinned.as_ptr(), target, source.len())? };
                queue.wait()
            }
            Self::Down(target, source) => {
                let pinned = &mut pinned[..target.len()];
                // SAFETY: as above.
                unsafe { queue.download(source, pinned.as_mut_ptr(), pinned.len())? };
                queue.wait().map(|()| target.copy_from_slice(pinned))
            }
        }
    }
}

impl<'a> Crew<'a> {
    /// Starts copying `source` to `offset`, as one of `copies`.
    pub fn upload(&self, copies: &Copies, source: &'a [u8], offset: usize) {
        let addresses = self.addresses(offset, source.len());
        for (part, address) in source.chunks(self.piece_bytes).zip(addresses) {
            self.send(copies, Piece::Up(part, address));
        }
    }

    /// Starts copying from `offset` to `target`, as one of `copies`.
    pub fn download(&self, copies: &Copies, offset: usize, target: &'a mut [u8]) {
        let addresses = self.addresses(offset, target.len());
        for (part, address) in target.chunks_mut(self.piece_bytes).zip(addresses) {
            self.send(copies, Piece::Down(part, address));
        }
    }

    fn addresses(&self, offset: usize, bytes: usize) -> impl Iterator<Item = u64> + use<> {
        assert!(
            offset + bytes <= self.memory.len,
            "a copy stays in its region"
        );
        (self.memory.address + offset as u64..).step_by(self.piece_bytes)
    }

    fn send(&self, copies: &Copies, piece: Piece<'a>) {
        // This fails only if every thread has panicked, which the end of their scope passes on.
        let _ = self.pieces.send((piece, copies.0.clone()));
    }
}

impl Copies {
    pub fn new() -> Self {
        let (failures, failed) = channel();
        Self(failures, failed)
    }

    /// Waits until all are done or one has failed.
    pub fn wait(self) -> Result<()> {
        drop(self.0);
        self.1.recv().map_or(Ok(()), Err)
    }
}
