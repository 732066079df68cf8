//! Threads that move the pieces of a staged copy, and sleep between copies.
//!
//! A lane is a stream and a part of the pinned memory. The caller works in lane 0 whenever it would
//! otherwise wait, and each thread has one of the others.

use crate::backend::{Queue, lock};
use crate::runtime::{allocation::Region, device::Device};
use crate::{Error, Result};
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How long a thread looks for more before it sleeps. Waking it would take about as long.
const LINGER: Duration = Duration::from_micros(200);

#[derive(Default)]
pub struct Copier {
    board: Arc<Board>,
    own_queue: Option<Box<dyn Queue>>,
    threads: Vec<JoinHandle<()>>,
}

/// What the threads share.
#[derive(Default)]
struct Board {
    state: Mutex<State>,
    changed: Condvar,
    /// The pieces that nobody has taken, and those that are not done.
    waiting: AtomicUsize,
    unfinished: AtomicUsize,
}

#[derive(Default)]
struct State {
    pieces: VecDeque<Piece>,
    /// The lanes that have pinned memory now.
    lanes: usize,
    is_closed: bool,
}

struct Piece {
    host: *mut u8,
    device: u64,
    bytes: usize,
    is_upload: bool,
    /// Lane `n` has `stride` bytes at `pinned + n * stride`.
    pinned: *mut u8,
    stride: usize,
    batch: Batch,
}

// SAFETY: the `Copies` that made a piece borrows its memory, and outlasts the piece.
unsafe impl Send for Piece {}

/// Copies to wait for together.
#[derive(Clone, Default)]
pub struct Batch(Arc<Progress>);

#[derive(Default)]
struct Progress {
    left: AtomicUsize,
    failure: OnceLock<Error>,
}

/// Starts copies to and from one region of device memory, which are taken in the order given.
pub struct Copies<'c, 'a> {
    board: &'c Board,
    queue: &'c dyn Queue,
    pinned: *mut u8,
    piece_bytes: usize,
    memory: Region<'a>,
    /// Invariant, so that host memory is borrowed for all of the scope.
    host: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl Copier {
    /// Runs `work` with a lane for each `piece_bytes` of `pinned`, and returns when none is copying.
    pub fn scope<'a>(
        &mut self,
        device: &Device,
        memory: Region<'a>,
        pinned: &mut [u8],
        piece_bytes: usize,
        work: impl FnOnce(&mut Copies<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        let new_queue = || device.with_room(|| device.state().backend.queue());
        let lanes = pinned.len() / piece_bytes;
        for lane in self.threads.len() + 1..lanes {
            let (board, queue) = (self.board.clone(), new_queue()?);
            let builder = thread::Builder::new().name(format!("host-copy-{lane}"));
            let thread = builder.spawn(move || board.serve(lane, &*queue));
            self.threads.push(thread.map_err(|cause| Error::Thread {
                cause: cause.to_string(),
            })?);
        }
        let queue = self.own_queue.take().map_or_else(new_queue, Ok)?;
        lock(&self.board.state).lanes = lanes;
        work(&mut Copies {
            board: &self.board,
            queue: &**self.own_queue.insert(queue),
            pinned: pinned.as_mut_ptr(),
            piece_bytes,
            memory,
            host: PhantomData,
        })
    }
}

impl Drop for Copier {
    fn drop(&mut self) {
        lock(&self.board.state).is_closed = true;
        self.board.changed.notify_all();
        for thread in self.threads.drain(..) {
            // A thread's panic has been reported through its batch.
            let _ = thread.join();
        }
    }
}

impl Board {
    /// The life of a thread.
    fn serve(&self, lane: usize, queue: &dyn Queue) {
        loop {
            let is_idle = |state: &mut State| {
                !state.is_closed && (state.pieces.is_empty() || lane >= state.lanes)
            };
            let state = self.changed.wait_while(lock(&self.state), is_idle);
            if state.unwrap_or_else(PoisonError::into_inner).is_closed {
                return;
            }
            let mut last_busy = Instant::now();
            while last_busy.elapsed() < LINGER {
                match self.copy_next(lane, queue) {
                    true => last_busy = Instant::now(),
                    false => thread::yield_now(),
                }
            }
        }
    }

    /// Copies a piece, if there is one for this lane.
    fn copy_next(&self, lane: usize, queue: &dyn Queue) -> bool {
        if self.waiting.load(Relaxed) == 0 {
            return false;
        }
        let mut state = lock(&self.state);
        let Some(piece) = (lane < state.lanes)
            .then(|| state.pieces.pop_front())
            .flatten()
        else {
            return false;
        };
        self.waiting.store(state.pieces.len(), Relaxed);
        drop(state);
        let taken = Taken { board: self, piece };
        if let Err(error) = taken.piece.copy(lane, queue) {
            taken.piece.batch.0.failure.get_or_init(|| error);
        }
        true
    }
}

/// Counts a piece as done when dropped, so that a panic leaves nobody waiting.
struct Taken<'a> {
    board: &'a Board,
    piece: Piece,
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        let Progress { left, failure } = &*self.piece.batch.0;
        if thread::panicking() {
            failure.get_or_init(|| Error::invalid("a thread panicked while it copied"));
        }
        left.fetch_sub(1, Release);
        self.board.unfinished.fetch_sub(1, Release);
    }
}

impl Piece {
    fn copy(&self, lane: usize, queue: &dyn Queue) -> Result<()> {
        // SAFETY: the lane's pinned memory is this thread's alone, and holds a piece. The `Copies`
        // checked the device address, and borrows all three memories until the piece is done.
        unsafe {
            let pinned = self.pinned.add(lane * self.stride);
            if self.is_upload {
                pinned.copy_from_nonoverlapping(self.host, self.bytes);
                queue.upload(pinned, self.device, self.bytes)?;
                queue.wait()
            } else {
                queue.download(self.device, pinned, self.bytes)?;
                queue
                    .wait()
                    .map(|()| pinned.copy_to_nonoverlapping(self.host, self.bytes))
            }
        }
    }
}

impl<'a> Copies<'_, 'a> {
    /// Starts copying `source` to `offset`, as part of `batch`.
    pub fn upload(&mut self, batch: &Batch, source: &'a [u8], offset: usize) {
        self.start(
            batch,
            source.as_ptr().cast_mut(),
            source.len(),
            offset,
            true,
        );
    }

    /// Starts copying from `offset` to `target`, as part of `batch`.
    pub fn download(&mut self, batch: &Batch, offset: usize, target: &'a mut [u8]) {
        self.start(batch, target.as_mut_ptr(), target.len(), offset, false);
    }

    /// Uploads `data` to `offset` and waits, and so can hand it back.
    pub fn upload_now(&mut self, data: &[u8], offset: usize) -> Result<()> {
        let batch = Batch::default();
        self.start(&batch, data.as_ptr().cast_mut(), data.len(), offset, true);
        self.wait(&batch)
    }

    /// Helps until all of `batch` is done.
    pub fn wait(&mut self, batch: &Batch) -> Result<()> {
        let Progress { left, failure } = &*batch.0;
        while left.load(Acquire) != 0 {
            if !self.board.copy_next(0, self.queue) {
                thread::yield_now();
            }
        }
        failure.get().cloned().map_or(Ok(()), Err)
    }

    fn start(
        &mut self,
        batch: &Batch,
        host: *mut u8,
        bytes: usize,
        offset: usize,
        is_upload: bool,
    ) {
        assert!(
            offset + bytes <= self.memory.len,
            "a copy stays in its region"
        );
        if bytes == 0 {
            return;
        }
        let starts = (0..bytes).step_by(self.piece_bytes);
        batch.0.left.fetch_add(starts.len(), Relaxed);
        self.board.unfinished.fetch_add(starts.len(), Relaxed);
        let mut state = lock(&self.board.state);
        state.pieces.extend(starts.map(|start| Piece {
            host: host.wrapping_add(start),
            device: self.memory.address + (offset + start) as u64,
            bytes: self.piece_bytes.min(bytes - start),
            is_upload,
            pinned: self.pinned,
            stride: self.piece_bytes,
            batch: batch.clone(),
        }));
        self.board.waiting.store(state.pieces.len(), Relaxed);
        drop(state);
        self.board.changed.notify_all();
    }
}

impl Drop for Copies<'_, '_> {
    /// Only a job that has failed leaves pieces behind. Those under way must end while their
    /// memory is borrowed.
    fn drop(&mut self) {
        let abandoned = lock(&self.board.state).pieces.drain(..).count();
        self.board.waiting.store(0, Relaxed);
        self.board.unfinished.fetch_sub(abandoned, Relaxed);
        while self.board.unfinished.load(Acquire) != 0 {
            thread::yield_now();
        }
    }
}
