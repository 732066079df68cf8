//! Large and small rows are summed up apart, since a small row mostly times its launch.

use super::Score;
use crate::Size;
use crate::race::median;
use std::fmt;

/// Whether a row is large or small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Over 2^20 elements, or a product of over 2^20 multiply-adds.
    Large,
    /// All others.
    Small,
}

impl Scale {
    /// Both, in the order in which they are shown.
    pub const ALL: [Self; 2] = [Self::Large, Self::Small];

    /// The scale of a row at `size`.
    pub fn of(size: Size) -> Self {
        match size.steps() > 1 << 20 {
            true => Self::Large,
            false => Self::Small,
        }
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Large => "over 2^20 elements",
            Self::Small => "up to 2^20 elements",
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
