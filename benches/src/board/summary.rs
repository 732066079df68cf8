//! Large and small rows are summed up apart, since a small row mostly times its launch.

use super::Score;
use crate::Size;
use crate::race::median;
use std::fmt;

/// How both sides' calls are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// Back to back on a stream. Only large rows are compared so, as our launches overlap.
    Queued,
    /// Back to back in a graph.
    Graph,
    /// One at a time, each with its wait, by the host's clock.
    Lone,
}

impl Timing {
    /// All, in the order in which they are shown.
    pub const ALL: [Self; 3] = [Self::Queued, Self::Graph, Self::Lone];

    /// Whether rows of this size are compared so. Large ones have over 2^20 elements or multiply-adds.
    pub fn suits(self, size: Size) -> bool {
        (size.steps() > 1 << 20) == (self == Self::Queued)
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Queued => "over 2^20 elements",
            Self::Graph => "up to 2^20 elements, in a graph",
            Self::Lone => "up to 2^20 elements, as lone calls",
        })
    }
}

/// The peer's time over ours, across some rows.
pub struct Summary<'a> {
    /// How many rows there are.
    pub rows: usize,
    /// The geometric mean of their ratios.
    pub geometric_mean: f64,
    /// The median, which a few huge ratios do not move.
    pub median: f64,
    /// The row with the least ratio, and that ratio.
    pub worst: (&'a Score, f64),
}

impl<'a> Summary<'a> {
    pub(super) fn of(scores: impl Iterator<Item = (&'a Score, f64)>) -> Option<Self> {
        let scores: Vec<_> = scores.collect();
        let worst = *scores.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let ratios: Vec<_> = scores.iter().map(|(_, ratio)| *ratio).collect();
        let logarithms: f64 = ratios.iter().map(|ratio| ratio.ln()).sum();
        Some(Self {
            rows: ratios.len(),
            geometric_mean: (logarithms / ratios.len() as f64).exp(),
            median: median(&ratios),
            worst,
        })
    }
}
