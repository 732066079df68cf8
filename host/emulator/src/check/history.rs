//! The accesses that are known to have happened, as passed on by releases and acquires.
//!
//! Joining two histories only links them. The links are folded into a [`Clock`] when a thread
//! first asks about an access, so ordered atomics that guard nothing cost constant time.

use super::clock::Clock;
use kernels_gpu::WARP_SIZE;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::mem;
use std::rc::Rc;

/// A moment in one thread, by its block's time. Time 0 stands for no moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    pub block: u32,
    pub time: u32,
    pub rank: u16,
    /// A number from `Sites`.
    pub site: u16,
}

impl Stamp {
    pub fn exists(self) -> bool {
        self.time != 0
    }

    pub fn warp(self) -> usize {
        usize::from(self.rank) / WARP_SIZE
    }

    /// The clock's keys for its block, its warp and its thread.
    fn keys(self) -> [u64; 3] {
        [
            0,
            1 << 10 | self.warp() as u64,
            2 << 10 | u64::from(self.rank),
        ]
        .map(|scope| u64::from(self.block) << 12 | scope)
    }
}

#[derive(Clone, Default)]
pub(super) struct History(Option<Rc<Link>>);

struct Link {
    content: RefCell<Content>,
    /// Whether an earlier fold came through here.
    visited: Cell<bool>,
}

enum Content {
    /// All that a thread's block, its warp and the thread itself did before these three times.
    Before(Stamp, [u32; 3]),
    Both([History; 2]),
    Folded(Clock),
}

impl History {
    pub fn before(thread: Stamp, times: [u32; 3]) -> Self {
        Self::of(Content::Before(thread, times))
    }

    fn of(content: Content) -> Self {
        Self(Some(Rc::new(Link {
            content: RefCell::new(content),
            visited: Cell::new(false),
        })))
    }

    pub fn add(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (_, None) => {}
            (None, _) => *self = other.clone(),
            (Some(own), Some(new)) if own.begins_with(new) => {}
            (Some(own), Some(new)) if new.begins_with(own) => *self = other.clone(),
            _ => *self = Self::of(Content::Both([mem::take(self), other.clone()])),
        }
    }

    pub fn includes(&self, access: Stamp) -> bool {
        self.0.as_ref().is_some_and(|link| {
            let clock = link.fold(true);
            access
                .keys()
                .into_iter()
                .any(|key| access.time < clock.get(key))
        })
    }
}

impl Link {
    /// A quick test that this holds all of `other`, which may miss.
    fn begins_with(self: &Rc<Self>, other: &Rc<Self>) -> bool {
        let is_other = |link: &Rc<Self>| Rc::ptr_eq(link, other);
        is_other(self)
            || matches!(&*self.content.borrow(), Content::Both(parts)
                if parts.iter().flat_map(|part| &part.0).any(is_other))
    }

    /// Replaces the links below this one with a clock. With `keep_shared`, a link that an earlier
    /// fold also reached is folded too, since more threads are likely to come that way.
    fn fold(self: &Rc<Self>, keep_shared: bool) -> Clock {
        if let Content::Folded(clock) = &*self.content.borrow() {
            return clock.clone();
        }
        let mut clock = Clock::default();
        let (mut to_visit, mut seen) = (vec![Rc::clone(self)], HashSet::new());
        while let Some(link) = to_visit.pop() {
            if !seen.insert(Rc::as_ptr(&link)) {
                continue;
            }
            if link.visited.replace(true) && keep_shared {
                link.fold(false);
            }
            match &*link.content.borrow() {
                Content::Folded(folded) => clock = clock.join(folded),
                Content::Both(parts) => {
                    to_visit.extend(parts.iter().filter_map(|part| part.0.clone()))
                }
                Content::Before(thread, times) => {
                    for (key, &time) in thread.keys().into_iter().zip(times) {
                        clock = clock.join(&Clock::single(key, time));
                    }
                }
            }
        }
        self.content.replace(Content::Folded(clock.clone()));
        clock
    }

    /// Takes out the links that only this one keeps alive.
    fn detach(&mut self, orphans: &mut Vec<Link>) {
        if let Content::Both(parts) = self.content.get_mut() {
            orphans.extend(
                parts
                    .iter_mut()
                    .filter_map(|part| Rc::into_inner(part.0.take()?)),
            );
        }
    }
}

/// A chain may be as long as the grid, which is too deep to drop by recursion.
impl Drop for Link {
    fn drop(&mut self) {
        let mut orphans = Vec::new();
        self.detach(&mut orphans);
        while let Some(mut link) = orphans.pop() {
            link.detach(&mut orphans);
        }
    }
}
