//! A range as a source.

use super::{Columns, Dense, Pipeline, Runs, Widths};
use crate::simt::run::{MAX_RUN, Run, RunLen};
use crate::unroll;

/// Yields the numbers from this one on.
#[derive(Clone, Copy)]
pub struct Counting(pub usize);

/// A run that takes no memory.
#[derive(Clone, Copy)]
pub struct Numbers(Run<usize>);

impl Runs for Numbers {
    const WIDTHS: Widths = Widths::of(0);

    #[inline(always)]
    fn blank() -> Self {
        Self([0; MAX_RUN])
    }
}

impl Columns for Counting {
    type Run = Numbers;

    #[inline(always)]
    fn window(self, start: usize, _len: usize) -> Self {
        Self(self.0.wrapping_add(start))
    }

    #[inline(always)]
    fn has_runs<L: RunLen>(self) -> bool {
        true
    }

    #[inline(always)]
    fn load<L: RunLen>(self, index: usize) -> Numbers {
        let mut run = Numbers::blank();
        unroll!(k in 0..L::LEN => { self.load_one(index * L::LEN + k, &mut run, k) });
        run
    }

    #[inline(always)]
    fn load_one(self, index: usize, run: &mut Numbers, k: usize) {
        run.0[k] = self.0.wrapping_add(index);
    }
}

impl Pipeline for Counting {
    type Columns = Self;
    type Item<'run> = usize;
    type Density = Dense;

    #[inline(always)]
    fn columns(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn item(&self, run: &mut Numbers, k: usize) -> Option<usize> {
        Some(run.0[k])
    }
}
