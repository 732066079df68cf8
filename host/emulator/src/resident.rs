//! Runs the threads of a live block on fibers.

use crate::block::{Activity, Block};
use crate::fiber::{Fiber, Resume, Stacks, Suspend};
use crate::panics::{self, Panic};
use crate::thread::run_threads;
use crate::{Problem, Report};
use std::rc::Rc;

/// A block, and the fibers of its suspended threads.
pub(crate) struct Resident {
    pub block: Rc<Block>,
    /// See `Schedule::lag`.
    pub lag: u8,
    fibers: Vec<Option<Fiber>>,
}

impl Resident {
    pub fn new(block: Block, lag: u8) -> Self {
        Self {
            block: Rc::new(block),
            lag,
            fibers: Vec::new(),
        }
    }

    /// Ends the threads that are still suspended.
    pub fn abandon(self, stacks: &mut Stacks) {
        self.fibers
            .into_iter()
            .flatten()
            .for_each(|fiber| fiber.retire(stacks));
    }

    /// Runs the block's threads until the round ends.
    pub fn run_round(&mut self, stacks: &mut Stacks) -> Result<Activity, Box<Report>> {
        let Self { block, fibers, .. } = self;
        if !block.threads.borrow_mut().start_round() {
            return Err(block.stuck());
        }
        let pick = || block.threads.borrow_mut().pick();
        while let Some(rank) = pick() {
            let mut fiber = match fibers.get_mut(rank).and_then(Option::take) {
                Some(fiber) => fiber,
                None => {
                    let block = Rc::clone(block);
                    Fiber::new(stacks, move |yielder| run_threads(&block, rank, yielder))?
                }
            };
            let outcome = panics::catch(|| fiber.resume(Resume::Run));
            // The fiber may have gone on to other threads.
            let rank = block.threads.borrow().current;
            if let Ok(Some(Suspend::Wait)) = outcome {
                if fibers.is_empty() {
                    fibers.resize_with(block.plan.block_threads(), || None);
                }
                fibers[rank] = Some(fiber);
                continue;
            }
            fiber.retire(stacks);
            let panic = match outcome {
                Ok(Some(Suspend::Fail(report))) => return Err(report),
                Ok(Some(Suspend::Stranded)) => Panic::uncaught(),
                Ok(_) => continue,
                Err(panic) => panic,
            };
            let report = Report::new(Problem::Panic, panic.message);
            return Err(report.label(block.who(rank), panic.source, "panics here"));
        }
        Ok(std::mem::take(&mut block.threads.borrow_mut().activity))
    }
}
