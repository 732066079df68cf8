//! The scoreboard: every row against its peer, the CPU and the card's ceiling.

mod ceiling;
mod clock_check;
mod json;
mod markdown;
mod plot;
mod score;
mod summary;

pub use ceiling::Ceilings;
pub use clock_check::ClockCheck;
pub use score::{Pair, Score, Timed};
pub use summary::{Summary, Timing};

use crate::Work;
use crate::rows::Kind;
use host::DeviceInfo;

/// The results of one run.
pub struct Board {
    /// The GPU.
    pub device: DeviceInfo,
    /// The compiler that made the PTX.
    pub compiler: &'static str,
    /// The version of the CCCL that the peer was built with.
    pub cccl: Option<String>,
    /// The threads of the parallel CPU column.
    pub cpu_threads: usize,
    /// The card's bandwidths.
    pub ceilings: Ceilings,
    /// The check of the clock, if it ran.
    pub clock_check: Option<ClockCheck>,
    /// One for each row and size.
    pub scores: Vec<Score>,
}

impl Board {
    /// Our rate as a share of the best that the card was seen to do.
    pub fn share_of_ceiling(&self, score: &Score) -> Option<f64> {
        let timed = score.timed.as_ref().ok()?;
        let ceiling = match timed.work {
            Work::Bytes(_) => self.ceilings.copy,
            Work::Uploaded(_) => self.ceilings.upload,
            Work::Flops(_) => self.best_flops(score.row.element)?,
            Work::Steps(_) => return None,
        };
        Some(timed.work.amount() as f64 / timed.ours / ceiling)
    }

    /// The most operations a second on `element`, by us or the peer, at any size.
    pub fn best_flops(&self, element: &str) -> Option<f64> {
        let alike = (self.scores.iter()).filter(|score| score.row.element == element);
        let rates = alike.filter_map(|score| {
            let timed = score.timed.as_ref().ok()?;
            let peer = timed.peer.map_or(f64::INFINITY, |peer| peer.seconds);
            matches!(timed.work, Work::Flops(_))
                .then(|| timed.work.amount() as f64 / timed.ours.min(peer))
        });
        rates.max_by(f64::total_cmp)
    }

    /// The ratios of the operations on device buffers that are compared by `timing`, if any.
    pub fn summary(&self, timing: Timing) -> Option<Summary<'_>> {
        Summary::of(self.ratios(timing))
    }

    /// Whether every result was right, and the clock sound.
    pub fn is_sound(&self) -> bool {
        self.scores.iter().all(|score| score.timed.is_ok())
            && self.clock_check.is_none_or(|check| check.passes())
    }

    /// The scores that the means are over.
    fn ratios(&self, timing: Timing) -> impl Iterator<Item = (&Score, f64)> {
        let suited = (self.of_kind(Kind::Buffers)).filter(move |score| timing.suits(score.size));
        suited.filter_map(move |score| Some((score, score.pair(timing)?.ratio())))
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Score> {
        (self.scores.iter()).filter(move |score| score.row.kind == kind)
    }
}
