//! The words of the reports about memory.

use super::Kind;
use crate::plan::Plan;
use crate::{Problem, Report};
use kernels_gpu::machine::{Background, Signal, Site, Space};
use kernels_gpu::{Dim3, WARP_SIZE};

/// One thread's access.
#[derive(Clone, Copy)]
pub(super) struct Actor {
    pub kind: Kind,
    /// What ends it, if it goes on in the background.
    pub signal: Option<Signal>,
    pub block: usize,
    pub rank: usize,
    pub site: Option<Site>,
}

impl Actor {
    fn who(self, plan: &Plan) -> (Dim3, Dim3) {
        plan.who(self.block, self.rank)
    }

    /// What it does, and what it did.
    fn verbs(self) -> (&'static str, &'static str) {
        match self.kind {
            _ if self.signal == Some(Signal::Group(Background::Products)) => (
                "starts a product that reads",
                "started a product that reads",
            ),
            Kind::Read if self.signal.is_some() => ("starts a copy from", "started a copy from"),
            Kind::Write if self.signal.is_some() => ("starts a copy to", "started a copy to"),
            Kind::Read => ("reads", "read"),
            Kind::Write => ("writes", "wrote"),
            Kind::AtomicRead => ("atomically reads", "atomically read"),
            Kind::AtomicWrite => ("atomically writes", "atomically wrote"),
            Kind::AtomicUpdate => ("atomically updates", "atomically updated"),
        }
    }
}

/// The parameter and index at an address, and how to say so.
fn element(plan: &Plan, space: Space, address: u64) -> (Option<(&'static str, usize)>, String) {
    let memory = if space == Space::Shared {
        "shared"
    } else {
        "global"
    };
    let address = plan.in_first_block(space, address);
    let Some(array) = plan.array_at(space, address) else {
        return (None, format!("{memory} memory"));
    };
    let name = array.param.name;
    let index = (address - array.address) as usize / array.param.element_bytes.max(1);
    (
        Some((name, index)),
        format!("`{name}[{index}]` in {memory} memory"),
    )
}

#[cold]
pub(super) fn race(
    plan: &Plan,
    space: Space,
    address: u64,
    now: Actor,
    earlier: Actor,
) -> Box<Report> {
    let (element, place) = element(plan, space, address);
    let (scope, help) = if now.block != earlier.block {
        (
            "two blocks",
            "blocks run in any order: use atomics, a release and an acquire, or a second launch",
        )
    } else if now.rank / WARP_SIZE == earlier.rank / WARP_SIZE {
        (
            "two lanes of a warp",
            "lanes do not run in lockstep: put `thread.sync_threads()` or `warp.sync()` between \
             the two accesses, or make both atomic",
        )
    } else {
        (
            "two threads of a block",
            "put `thread.sync_threads()` between the two accesses, or make both atomic",
        )
    };
    let (summary, help) = match earlier.signal {
        None => (format!("{scope} use {place} in no fixed order"), help),
        Some(Signal::Group(Background::Copies)) => (
            format!("{place} is used before its copy is known to have landed"),
            "the thread that copies must call `commit_copies()` and `wait_for_copies()`, and any other \
             needs `thread.sync_threads()` after that",
        ),
        Some(Signal::Barrier(_)) => (
            format!("{place} is used before its copy is known to have landed"),
            "wait for the phase of the barrier to which the copy counts",
        ),
        Some(Signal::Group(Background::Products)) => (
            format!("{place} is overwritten while a product may still read it"),
            "each warp must wait for its product, and then pass a barrier that the writer waits at",
        ),
        Some(Signal::Group(Background::Stores)) => (
            format!("{place} is overwritten while a copy may still read it"),
            "wait for the copy before its place is used again",
        ),
    };
    Report::new(Problem::DataRace, summary)
        .about(element)
        .label(
            now.who(plan),
            now.site,
            format!("{} it here", now.verbs().0),
        )
        .label(
            earlier.who(plan),
            earlier.site,
            format!("{} it here", earlier.verbs().1),
        )
        .help(help)
}

#[cold]
pub(super) fn unwritten(plan: &Plan, space: Space, address: u64, reader: Actor) -> Box<Report> {
    let (element, place) = element(plan, space, address);
    Report::new(
        Problem::UninitializedRead,
        format!("nothing has written {place}"),
    )
    .about(element)
    .label(
        reader.who(plan),
        reader.site,
        format!("{} it here", reader.verbs().0),
    )
    .help(match space {
        Space::Shared => "shared memory starts with unspecified contents: write it first",
        _ => "fill the buffer before the launch, or write the element before reading it",
    })
}
