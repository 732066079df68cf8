//! One emulated thread: the machine that a kernel's operations call.

use crate::block::{Activity, Block, State};
use crate::check::{Kind, Operation};
use crate::fiber::{self, Suspend, Yielder};
use crate::fingerprint::{fingerprint, without_trace};
use crate::memory::word_of;
use crate::phases::Phases;
use crate::plan::Plan;
use crate::spin::{Lap, MIXER, Pace, Recurrence, Sight, SpinDetector};
use crate::{Memory, Problem, Report};
use kernels_gpu::machine::{Access, Background, Machine, Signal, Site, Space, WarpOp};
use kernels_gpu::{Dim3, Ordering, WARP_SIZE};
use std::cell::{Cell, RefCell};
use std::thread::panicking;
use std::{fmt, ptr, sync::atomic};

struct Thread<'a> {
    block: &'a Block,
    plan: &'a Plan,
    rank: usize,
    yielder: &'a Yielder,
    spin: RefCell<SpinDetector>,
    recurrence: RefCell<Recurrence>,
    /// The groups that it has ended, for each kind of `Background` work.
    groups: [Cell<u32>; 3],
}

/// The body of a fiber. It goes on to the next thread for as long as threads run straight through.
pub(crate) fn run_threads(block: &Block, first: usize, yielder: &Yielder) {
    let mut next = Some(first);
    while let Some(rank) = next {
        let thread = Thread {
            block,
            plan: &block.plan,
            rank,
            yielder,
            spin: RefCell::default(),
            recurrence: RefCell::default(),
            groups: Default::default(),
        };
        // SAFETY: `Plan::new` refuses any block but the entry's own, if it fixes one.
        unsafe { (block.plan.entry.0.emulate)(&thread) };
        block.threads.borrow_mut().exit();
        thread.open_meetings();
        next = block.threads.borrow_mut().pick_unstarted();
    }
}

impl Thread<'_> {
    #[cold]
    fn stop(&self, why: Suspend) -> ! {
        fiber::suspend(self.yielder, why);
        unreachable!("a stopped thread never runs on")
    }

    #[cold]
    fn fail(&self, report: Box<Report>) -> ! {
        self.stop(match panicking() {
            true => Suspend::Stranded,
            false => Suspend::Fail(report),
        })
    }

    /// Carries out one of the kernel's operations. A GPU runs no destructors after a fault, so a
    /// thread that is unwinding ends here, before it can have an effect, wait or fault again.
    #[inline(always)]
    fn operation<R>(&self, run: impl FnOnce() -> R) -> R {
        if panicking() {
            self.stop(Suspend::Stranded);
        }
        if self.block.probe.get() == 0 {
            return run();
        }
        without_trace(|| {
            // SAFETY: a `Thread` holds pointers, is a local of `run_threads`, and is not `Sync`,
            // so this runs on the same stack.
            self.sample(unsafe { fingerprint(ptr::from_ref(self).addr()) });
            run()
        })
    }

    /// Tells the probe whether the thread, which is in `state`, still moves on.
    #[inline(never)]
    fn sample(&self, state: Option<u64>) {
        let (probe, mut recurrence) = (self.block.probe.get(), self.recurrence.borrow_mut());
        if recurrence.probe != probe {
            *recurrence = Recurrence::new(probe);
        }
        // A loop may keep its counter in memory.
        let latest = self.spin.borrow().latest;
        let motion = recurrence.observe(state.map(|state| state ^ latest));
        let activity = &mut self.block.threads.borrow_mut().activity;
        activity.motion = activity.motion.max(motion);
    }

    #[inline]
    fn open_meetings(&self) {
        self.block
            .open_meetings()
            .unwrap_or_else(|report| self.fail(report));
    }

    #[inline]
    fn check(&self, kind: Kind, access: Access, bytes: usize, ordering: Ordering) {
        self.check_until(None, kind, access, bytes, ordering);
    }

    /// Checks an access that may go on `until` a signal for a group or phase of that number.
    #[inline]
    fn check_until(
        &self,
        until: Option<(Signal, u32)>,
        kind: Kind,
        access: Access,
        bytes: usize,
        ordering: Ordering,
    ) {
        if let Some(checker) = &self.block.checker {
            let operation = Operation {
                kind,
                access,
                bytes,
                ordering,
                until,
            };
            let checked = checker.borrow_mut().access(self.plan, self.rank, operation);
            checked.unwrap_or_else(|report| self.fail(report));
        }
    }

    fn with_barrier<R>(&self, address: u64, site: Site, work: impl FnOnce(&mut Phases) -> R) -> R {
        let result = self.block.barriers.borrow_mut().get_mut(&address).map(work);
        result.unwrap_or_else(|| {
            let report = Report::new(
                Problem::UninitializedRead,
                "nothing has set up this barrier",
            );
            self.fail(report.label(self.block.who(self.rank), Some(site), "uses it here"))
        })
    }

    /// See [`Phases::count`].
    fn count(&self, address: u64, site: Site, arrivals: isize, bytes: isize) {
        let count = |phases: &mut Phases| phases.count(arrivals, bytes).then_some(phases.ended);
        if let Some(ended) = self.with_barrier(address, site, count) {
            self.block.threads.borrow_mut().activity.progressed = true;
            if let Some(checker) = &self.block.checker {
                checker.borrow_mut().end_phase(address, ended);
            }
        }
    }

    /// Notes an operation, and gives way if the thread is spinning or has had its turn.
    #[inline]
    fn pace(&self, site: Site, address: u64, value: u64, sight: Sight) {
        let place = address ^ (ptr::from_ref(site).addr() as u64).rotate_left(24);
        let operation = place.wrapping_mul(MIXER).wrapping_add(value);
        let pace = self.spin.borrow_mut().observe(operation, sight);
        match pace {
            Pace::Continue => {}
            Pace::Worked => {
                self.block.threads.borrow_mut().activity.progressed = true;
                self.give_way(State::Runnable);
            }
            Pace::Spun(lap) => self.spun(site, lap),
        }
    }

    fn spun(&self, site: Site, lap: Lap) {
        self.block.threads.borrow_mut().activity.add(Activity {
            spins: lap.weight(),
            polls: lap.polls(),
            ..Activity::default()
        });
        self.give_way(State::Spinning(site));
    }

    fn give_way(&self, state: State) {
        self.block.threads.borrow_mut().give_way(state);
        fiber::suspend(self.yielder, Suspend::Wait);
    }

    #[inline]
    fn global(&self, address: u64) -> (&Memory, usize) {
        let (buffer, offset) = Plan::locate(address);
        (&self.plan.buffers[buffer].memory, offset)
    }

    fn atomic(
        &self,
        kind: Kind,
        access: Access,
        bytes: usize,
        ordering: Ordering,
        update: impl Fn(u64) -> Option<u64>,
    ) -> u64 {
        self.operation(|| {
            // The order of atomics decides what a kernel does, so a seed varies it.
            if self.block.threads.borrow_mut().should_give_way() {
                self.give_way(State::Runnable);
            }
            self.check(kind, access, bytes, ordering);
            let old = if access.space == Space::Shared {
                let mut shared = self.block.shared.borrow_mut();
                let word = &mut shared[access.address as usize..][..bytes];
                let old = word_of(word);
                if let Some(new) = update(old) {
                    copy(word, &new.to_le_bytes()[..bytes]);
                }
                old
            } else {
                let (memory, offset) = self.global(access.address);
                memory.update(offset, bytes, update)
            };
            self.pace(access.site, access.address, old, Sight::Atomic);
            old
        })
    }
}

impl Machine for Thread<'_> {
    fn thread_idx(&self) -> Dim3 {
        self.plan.thread_positions[self.rank]
    }

    fn block_idx(&self) -> Dim3 {
        self.plan.block_position(self.block.position, self.rank)
    }

    fn block_dim(&self) -> Dim3 {
        self.plan.shape.block
    }

    fn grid_dim(&self) -> Dim3 {
        self.plan.shape.grid
    }

    fn shared_base(&self, block: Option<usize>) -> u64 {
        (self.plan).shared_base(block.unwrap_or_else(|| self.plan.block_in_cluster(self.rank)))
    }

    fn argument(&self, index: usize) -> &[u8] {
        &self.plan.arguments[index]
    }

    fn load(&self, access: Access, into: &mut [u8]) {
        self.operation(|| {
            let (start, len) = (access.address as usize, into.len());
            self.check(Kind::Read, access, len, Ordering::Relaxed);
            match access.space {
                Space::Shared => copy(into, &self.block.shared.borrow()[start..][..len]),
                Space::Constant => copy(into, &self.plan.constants[start..][..len]),
                Space::ReadOnly | Space::Global => {
                    let (memory, offset) = self.global(access.address);
                    memory.load(offset, into);
                }
            }
            let sight = match access.space {
                Space::Shared | Space::Global => Sight::PlainRead,
                Space::ReadOnly | Space::Constant => Sight::Nothing,
            };
            self.pace(access.site, access.address, word_of(into), sight);
        })
    }

    fn peek(&self, address: u64, into: &mut [u8]) {
        let (memory, offset) = self.global(address);
        memory.load(offset, into);
    }

    fn input(&self, address: u64) -> &[u8] {
        self.plan.buffers[Plan::locate(address).0].snapshot()
    }

    fn store(&self, access: Access, from: &[u8]) {
        self.operation(|| {
            self.check(Kind::Write, access, from.len(), Ordering::Relaxed);
            if access.space == Space::Shared {
                let mut shared = self.block.shared.borrow_mut();
                copy(&mut shared[access.address as usize..][..from.len()], from);
            } else {
                let (memory, offset) = self.global(access.address);
                memory.store(offset, from);
            }
            self.pace(access.site, access.address, word_of(from), Sight::Nothing);
        })
    }

    fn atomic_load(&self, access: Access, bytes: usize, order: Ordering) -> u64 {
        self.atomic(Kind::AtomicRead, access, bytes, order, |_| None)
    }

    fn atomic_store(&self, access: Access, bytes: usize, order: Ordering, value: u64) {
        self.atomic(Kind::AtomicWrite, access, bytes, order, |_| Some(value));
    }

    fn atomic_update(
        &self,
        access: Access,
        bytes: usize,
        order: Ordering,
        update: &dyn Fn(u64) -> u64,
    ) -> u64 {
        self.atomic(Kind::AtomicUpdate, access, bytes, order, |old| {
            Some(update(old))
        })
    }

    fn fence(&self, _: Site) {
        self.operation(|| match &self.block.checker {
            Some(checker) => checker.borrow_mut().fence(self.rank),
            None => atomic::fence(Ordering::SeqCst),
        })
    }

    fn load_in_background(&self, work: Background, access: Access, into: &mut [u8]) {
        self.operation(|| {
            // All lanes read the whole of a product's tiles, so one stands for them.
            if work != Background::Products || self.rank.is_multiple_of(WARP_SIZE) {
                let until = (Signal::Group(work), self.groups[work as usize].get());
                self.check_until(
                    Some(until),
                    Kind::Read,
                    access,
                    into.len(),
                    Ordering::Relaxed,
                );
            }
            into.copy_from_slice(
                &self.block.shared.borrow()[access.address as usize..][..into.len()],
            );
        })
    }

    fn store_in_background(&self, signal: Signal, access: Access, from: &[u8]) {
        self.operation(|| {
            let number = match signal {
                Signal::Group(work) => self.groups[work as usize].get(),
                Signal::Barrier(address) => {
                    self.with_barrier(address, access.site, |phases| phases.ended)
                }
            };
            self.check_until(
                Some((signal, number)),
                Kind::Write,
                access,
                from.len(),
                Ordering::Relaxed,
            );
            self.block.shared.borrow_mut()[access.address as usize..][..from.len()]
                .copy_from_slice(from);
            if let Signal::Barrier(address) = signal {
                self.count(address, access.site, 0, -(from.len() as isize));
            }
        })
    }

    fn commit(&self, work: Background) {
        self.groups[work as usize].update(|groups| groups + 1);
    }

    fn wait_for_groups(&self, work: Background, pending: usize) {
        self.operation(|| {
            if let Some(checker) = &self.block.checker {
                let done = self.groups[work as usize]
                    .get()
                    .saturating_sub(pending as u32);
                checker.borrow_mut().wait_for_groups(self.rank, work, done);
            }
        })
    }

    fn barrier_init(&self, barrier: Access, arrivals: usize) {
        self.store(barrier, &[0; 8]);
        let mut barriers = self.block.barriers.borrow_mut();
        barriers.insert(barrier.address, Phases::new(arrivals));
    }

    fn barrier_arrive(&self, barrier: Access, bytes: usize) {
        self.operation(|| {
            self.check(Kind::AtomicRead, barrier, 8, Ordering::Relaxed);
            if let Some(checker) = &self.block.checker {
                checker.borrow_mut().arrive(self.rank, barrier.address);
            }
            self.count(barrier.address, barrier.site, 1, bytes as isize);
        })
    }

    fn barrier_wait(&self, barrier: Access, parity: u32) {
        self.operation(|| self.check(Kind::AtomicRead, barrier, 8, Ordering::Relaxed));
        while self.with_barrier(barrier.address, barrier.site, |phases| {
            phases.ended % 2 == parity
        }) {
            self.pause(barrier.site);
        }
        if let Some(checker) = &self.block.checker {
            checker.borrow_mut().pass_phase(self.rank, barrier.address);
        }
    }

    fn sync_threads(&self, site: Site) {
        self.operation(|| {
            self.pace(site, 0, 0, Sight::Nothing);
            self.block.threads.borrow_mut().arrive_at_barrier(site);
            self.open_meetings();
            fiber::suspend(self.yielder, Suspend::Wait);
        })
    }

    fn meet_warp(&self, op: WarpOp, value: u64, site: Site) -> [u64; 32] {
        self.operation(|| {
            self.pace(site, 0, value, Sight::Nothing);
            self.block
                .threads
                .borrow_mut()
                .arrive_at_warp(op, value, site);
            self.open_meetings();
            fiber::suspend(self.yielder, Suspend::Wait);
            self.block.threads.borrow().exchanged()
        })
    }

    fn pause(&self, site: Site) {
        self.operation(|| {
            self.spin.borrow_mut().paused();
            self.recurrence.borrow_mut().paused();
            let (sight, len) = (Sight::Atomic, 1);
            self.spun(site, Lap { sight, len });
        })
    }

    fn out_of_bounds(&self, view: Access, index: usize, len: usize) -> ! {
        let address = self.plan.in_first_block(view.space, view.address);
        let array = self.plan.array_at(view.space, address);
        let whole = array.filter(|array| array.address == address && array.len == len);
        let name = match (whole, array) {
            (Some(array), _) => format!("`{}`", array.param.name),
            (None, Some(array)) => format!("a view of `{}`", array.param.name),
            (None, None) => "a view".to_owned(),
        };
        let summary = format!("index {index} is outside {name}, whose length is {len}");
        let action = format!("uses index {index} here");
        self.fail(
            Report::new(Problem::OutOfBounds, summary)
                .about(array.map(|array| (array.param.name, index)))
                .label(self.block.who(self.rank), Some(view.site), action),
        )
    }

    fn print(&self, line: fmt::Arguments<'_>) {
        self.operation(|| {
            println!("{line}");
        })
    }
}

/// Copies, without a call for the usual sizes.
#[inline]
fn copy(into: &mut [u8], from: &[u8]) {
    match from.len() {
        4 => into[..4].copy_from_slice(&from[..4]),
        8 => into[..8].copy_from_slice(&from[..8]),
        16 => into[..16].copy_from_slice(&from[..16]),
        _ => into.copy_from_slice(from),
    }
}
