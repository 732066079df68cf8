//! What a validator found.

use super::Element;
use super::total::Total;
use std::fmt;

/// The outcome of checking every element of a result. It prints as one line.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The elements checked.
    pub checked: usize,
    /// How many of them are wrong.
    pub mismatches: usize,
    /// The first that is wrong.
    pub first: Option<Mismatch>,
    /// How many integers wrapped, or float sums overflowed, as they may.
    pub overflowed: usize,
    /// For float sums, the element that came nearest to its bound. Other results are exact.
    pub rounding: Option<Rounding>,
}

/// One wrong element.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Its index in the output, row by row.
    pub index: usize,
    /// What the device gave.
    pub actual: String,
    /// What the CPU expects.
    pub expected: String,
}

/// How far a float sum is from the reference.
#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    /// The distance.
    pub error: f64,
    /// The most that rounding can explain.
    pub bound: f64,
    /// The sum of the terms' absolute values.
    pub magnitude: f64,
}

impl Rounding {
    #[inline]
    fn share(self) -> f64 {
        match self.error {
            0.0 => 0.0,
            error => error / self.bound,
        }
    }
}

/// Whether the bits are the same, NaN payloads aside.
#[inline]
fn same<T: Element>(a: T, b: T) -> bool {
    a.order(&b).is_eq() || (a.is_nan() && b.is_nan())
}

impl Verdict {
    /// Whether every element is right.
    pub fn verified(&self) -> bool {
        self.mismatches == 0
    }

    /// The verdict on an output of the wrong length.
    pub(crate) fn wrong_length(actual: usize, expected: usize) -> Self {
        let mut verdict = Self {
            checked: expected,
            ..Self::default()
        };
        verdict.reject(
            actual.min(expected),
            &format_args!("an output of {actual} elements"),
            &format_args!("one of {expected}"),
        );
        verdict.mismatches = actual.abs_diff(expected);
        verdict
    }

    #[inline]
    pub(crate) fn compare<T: Element>(&mut self, index: usize, actual: T, expected: T) {
        self.checked += 1;
        if !same(actual, expected) {
            self.reject(index, &{ actual }, &{ expected });
        }
    }

    #[inline]
    pub(crate) fn judge<T: Element>(
        &mut self,
        index: usize,
        actual: T,
        total: &T::Total,
        depth: usize,
    ) {
        let judgement = total.judge(actual, depth);
        self.checked += 1;
        self.overflowed += usize::from(judgement.overflowed);
        self.note(judgement.rounding);
        if !judgement.right {
            self.reject(index, &actual, &total.expected());
        }
    }

    #[inline]
    pub(crate) fn note(&mut self, rounding: Option<Rounding>) {
        if let Some(new) = rounding
            && self.rounding.is_none_or(|old| new.share() >= old.share())
        {
            self.rounding = rounding;
        }
    }

    #[cold]
    pub(crate) fn reject(
        &mut self,
        index: usize,
        actual: &dyn fmt::Debug,
        expected: &dyn fmt::Debug,
    ) {
        self.mismatches += 1;
        if self.first.as_ref().is_none_or(|first| index < first.index) {
            self.first = Some(Mismatch {
                index,
                actual: format!("{actual:?}"),
                expected: format!("{expected:?}"),
            });
        }
    }

    /// The verdict on consecutive parts of one output.
    pub(crate) fn of_parts(parts: Vec<Self>) -> Self {
        parts.into_iter().fold(Self::default(), |mut whole, part| {
            whole.checked += part.checked;
            whole.mismatches += part.mismatches;
            whole.overflowed += part.overflowed;
            whole.note(part.rounding);
            whole.first = whole.first.or(part.first);
            whole
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let checked = self.checked;
        match (&self.first, checked) {
            (Some(first), _) => write!(
                f,
                "MISMATCH in {} of {checked} elements; the first, at index {}, is {} but should be {}",
                self.mismatches, first.index, first.actual, first.expected
            )?,
            (None, 0) => f.write_str("verified: the output is empty, as on the CPU")?,
            (None, 1) => f.write_str("verified: the result matches the CPU")?,
            (None, _) => write!(f, "verified: all {checked} elements match the CPU")?,
        }
        match self.rounding {
            Some(Rounding { error, bound, .. }) => {
                let worst = if checked > 1 { "worst " } else { "" };
                write!(f, " ({worst}error {error:.2e}, bound {bound:.2e})")
            }
            None => Ok(()),
        }
    }
}
