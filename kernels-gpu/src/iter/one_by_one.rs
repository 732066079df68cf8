//! An adapter for closures that walk through memory of their own, such as a row of a sparse matrix.
//!
//! Their loads coalesce best when neighbouring threads have neighbouring positions, and their waits
//! are hidden only by many threads. So such a pipeline has runs of one, and is not unrolled.

use super::{Columns, Pipeline, RunOf, Runs, Widths};
use crate::simt::run::RunLen;

/// Yields the items of `P`.
pub struct OneByOne<P>(pub P);

/// A column of no memory, which asks for runs of one.
#[derive(Clone, Copy)]
pub struct Single;

impl Runs for Single {
    const WIDTHS: Widths = Widths::ONE_BY_ONE;

    #[inline(always)]
    fn blank() -> Self {
        Self
    }
}

impl Columns for Single {
    type Run = Self;

    #[inline(always)]
    fn window(self, _start: usize, _len: usize) -> Self {
        self
    }

    #[inline(always)]
    fn has_runs<L: RunLen>(self) -> bool {
        false
    }
}

impl<P: Pipeline> Pipeline for OneByOne<P> {
    type Columns = (P::Columns, Single);
    type Item<'run> = P::Item<'run>;
    type Density = P::Density;

    #[inline(always)]
    fn columns(&self) -> Self::Columns {
        (self.0.columns(), Single)
    }

    #[inline(always)]
    fn item<'run>(&self, run: &'run mut RunOf<Self>, k: usize) -> Option<Self::Item<'run>> {
        self.0.item(&mut run.0, k)
    }
}
