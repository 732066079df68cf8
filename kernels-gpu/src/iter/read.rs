//! A slice as a source.

use super::{Columns, Dense, Pipeline};
use crate::simt::run::{Run, RunLen};
use crate::view::{Readable, View};
use crate::{Pod, unroll};

/// Yields the elements of a view.
#[derive(Clone, Copy)]
pub struct Read<'a, T, M>(pub View<'a, T, M>);

impl<T: Pod, M: Readable> Columns for Read<'_, T, M> {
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
        self.0.get_run::<L>(index)
    }

    #[inline(always)]
    fn load_one(self, index: usize, run: &mut Run<T>, k: usize) {
        run[k] = self.0.get(index);
    }

    #[inline(always)]
    fn prefetch(self, (start, len): (usize, usize), (rank, threads): (usize, usize)) {
        let line = (128 / size_of::<T>()).max(1);
        unroll!(round in 0..2 => {
            let i = (rank + round * threads) * line;
            if i < len {
                self.0.prefetch(start + i);
            }
        });
    }
}

impl<T: Pod, M: Readable> Pipeline for Read<'_, T, M> {
    type Columns = Self;
    type Item<'run> = T;
    type Density = Dense;

    #[inline(always)]
    fn columns(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn item(&self, run: &mut Run<T>, k: usize) -> Option<T> {
        Some(run[k])
    }
}
