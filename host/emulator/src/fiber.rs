//! Fibers, and the stacks that all launches in the process share.

use crate::{Problem, Report, panics};
use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult};
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Three times a GPU's limit on a thread's local memory, since unoptimised code keeps many copies of
/// a value. Only the pages in use take up memory, as long as this is less than a huge page.
const STACK_BYTES: usize = 1536 << 10;
/// Each stack takes two memory mappings, of which Linux allows a process 65,530.
pub(crate) const MAX_STACKS: usize = 16384;

/// Why a fiber hands control back before its end.
pub(crate) enum Suspend {
    /// Its thread waits in one of the block's queues.
    Wait,
    /// Its thread has failed the launch.
    Fail(Box<Report>),
    /// It was unwinding, and a destructor began an operation. It never runs again.
    Stranded,
}

/// What a suspended fiber does next.
pub(crate) enum Resume {
    Run,
    Unwind,
}

pub(crate) type Yielder = corosensei::Yielder<Resume, Suspend>;

/// Hands control back to the worker.
#[inline]
pub(crate) fn suspend(yielder: &Yielder, why: Suspend) {
    if let Resume::Unwind = yielder.suspend(why) {
        panics::unwind();
    }
}

pub(crate) struct Fiber {
    coroutine: Coroutine<Resume, Suspend, (), DefaultStack>,
    /// The lowest address of its stack, guard page included, and the highest.
    addresses: Range<usize>,
}

impl Fiber {
    pub fn new(
        stacks: &mut Stacks,
        run: impl FnOnce(&Yielder) + 'static,
    ) -> Result<Self, Box<Report>> {
        let stack = stacks.take()?;
        Ok(Self {
            addresses: stack.limit().get()..stack.base().get(),
            coroutine: Coroutine::with_stack(stack, |yielder, _| run(yielder)),
        })
    }

    /// Runs the fiber until it suspends, or returns `None` at its end.
    #[inline]
    pub fn resume(&mut self, next: Resume) -> Option<Suspend> {
        match self.coroutine.resume(next) {
            CoroutineResult::Yield(why) => Some(why),
            CoroutineResult::Return(()) => None,
        }
    }

    /// Ends the fiber wherever it is, and keeps its stack if it can be unwound.
    pub fn retire(mut self, stacks: &mut Stacks) {
        // Once a fiber is stranded, this CPU thread is panicking for good and can unwind no other.
        if !self.coroutine.done() && cfg!(panic = "unwind") && !std::thread::panicking() {
            let _ = panics::catch(|| self.resume(Resume::Unwind));
        }
        match self.coroutine.done() {
            true => stacks.0.push(self.coroutine.into_stack()),
            false => self.leak(),
        }
    }

    /// Gives up the stack, since values that were never dropped may be pinned on it.
    fn leak(self) {
        let Range { start, end } = self.addresses;
        std::mem::forget(self.coroutine);
        // Without their guard pages, leaked stacks merge and do not use up the process's mappings.
        #[cfg(unix)]
        // SAFETY: the range is one mapping that nothing runs on again, and it only gains access.
        unsafe {
            libc::mprotect(start as _, end - start, libc::PROT_READ | libc::PROT_WRITE);
        }
        #[cfg(not(unix))]
        let _ = (start, end);
    }
}

struct Pool {
    stacks: Vec<DefaultStack>,
    reserved: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    stacks: Vec::new(),
    reserved: 0,
});
static RESERVATION_ENDED: Condvar = Condvar::new();

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One worker's spare stacks. They go back to the pool when it is dropped.
#[derive(Default)]
pub(crate) struct Stacks(Vec<DefaultStack>);

impl Stacks {
    fn take(&mut self) -> Result<DefaultStack, Box<Report>> {
        let spare = self.0.pop().or_else(|| pool().stacks.pop());
        spare
            .map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)
            .map_err(|error| {
                Report::new(
                    Problem::OutOfMemory,
                    format!("no stack for another thread: {error}"),
                )
            })
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let stacks = &mut pool().stacks;
        stacks.append(&mut self.0);
        stacks.truncate(MAX_STACKS);
    }
}

/// A launch's share of [`MAX_STACKS`], which makes launches queue instead of running out.
pub(crate) struct Reservation(usize);

impl Reservation {
    pub fn wait_for(stacks: usize) -> Self {
        let stacks = stacks.min(MAX_STACKS);
        let full = |pool: &mut Pool| pool.reserved + stacks > MAX_STACKS;
        let pool = RESERVATION_ENDED.wait_while(pool(), full);
        pool.unwrap_or_else(PoisonError::into_inner).reserved += stacks;
        Self(stacks)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        pool().reserved -= self.0;
        RESERVATION_ENDED.notify_all();
    }
}
