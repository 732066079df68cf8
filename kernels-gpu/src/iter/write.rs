//! A mutable slice as a source. Its items borrow the thread's own copy of a run, which is stored after.

use super::{Columns, Dense, Pipeline, Read, Runs};
use crate::simt::run::{Run, RunLen};
use crate::{Out, Pod};

/// Yields `&mut T` for the elements of an output, with their old values if it `LOADS`.
#[derive(Clone, Copy)]
pub struct Write<'a, T, const LOADS: bool = false>(pub Out<'a, T>);

/// Yields `&mut T` for elements that keep their values unless they are changed.
pub type Update<'a, T> = Write<'a, T, true>;

impl<T: Pod, const LOADS: bool> Columns for Write<'_, T, LOADS> {
    type Run = Run<T>;

    #[inline(always)]
    fn window(self, start: usize, len: usize) -> Self {
        Self(self.0.slice(start, len))
    }

    #[inline(always)]
    fn has_runs<L: RunLen>(self) -> bool {
        self.0.has_runs::<L>()
    }

    #[inline(always)]
    fn load<L: RunLen>(self, index: usize) -> Run<T> {
        match LOADS {
            true => Read(self.0.maybe_blank()).load::<L>(index),
            false => Runs::blank(),
        }
    }

    #[inline(always)]
    fn load_one(self, index: usize, run: &mut Run<T>, k: usize) {
        if LOADS {
            Read(self.0.maybe_blank()).load_one(index, run, k);
        }
    }

    #[inline(always)]
    fn store<L: RunLen>(self, index: usize, run: &Run<T>) {
        self.0.set_run::<L>(index, run);
    }

    #[inline(always)]
    fn store_one(self, index: usize, run: &Run<T>, k: usize) {
        self.0.set(index, run[k]);
    }
}

impl<T: Pod, const LOADS: bool> Pipeline for Write<'_, T, LOADS> {
    type Columns = Self;
    type Item<'run> = &'run mut T;
    type Density = Dense;

    #[inline(always)]
    fn columns(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn item<'run>(&self, run: &'run mut Run<T>, k: usize) -> Option<&'run mut T> {
        Some(&mut run[k])
    }
}
