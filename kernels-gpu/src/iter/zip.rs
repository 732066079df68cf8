//! Several pipelines side by side, which is also what `enumerate` is.

use super::{Columns, Dense, Pipeline, RunOf, Runs, Widths};
use crate::simt::run::RunLen;

/// Yields a tuple of the items of a tuple of pipelines, all of them dense.
pub struct Zip<T>(pub T);

macro_rules! tuples {
    ($(($($T:ident $i:tt)+))*) => {$(
        impl<$($T: Runs),+> Runs for ($($T,)+) {
            const WIDTHS: Widths = Widths::of(0)$(.and($T::WIDTHS))+;

            #[inline(always)]
            fn blank() -> Self {
                ($($T::blank(),)+)
            }
        }

        impl<$($T: Columns),+> Columns for ($($T,)+) {
            type Run = ($($T::Run,)+);

            #[inline(always)]
            fn window(self, start: usize, len: usize) -> Self {
                ($(self.$i.window(start, len),)+)
            }

            #[inline(always)]
            fn has_runs<L: RunLen>(self) -> bool {
                $(self.$i.has_runs::<L>())&+
            }

            #[inline(always)]
            fn load<L: RunLen>(self, index: usize) -> Self::Run {
                ($(self.$i.load::<L>(index),)+)
            }

            #[inline(always)]
            fn load_one(self, index: usize, run: &mut Self::Run, k: usize) {
                $(self.$i.load_one(index, &mut run.$i, k);)+
            }

            #[inline(always)]
            fn store<L: RunLen>(self, index: usize, run: &Self::Run) {
                $(self.$i.store::<L>(index, &run.$i);)+
            }

            #[inline(always)]
            fn store_one(self, index: usize, run: &Self::Run, k: usize) {
                $(self.$i.store_one(index, &run.$i, k);)+
            }

            #[inline(always)]
            fn prefetch(self, elements: (usize, usize), share: (usize, usize)) {
                $(self.$i.prefetch(elements, share);)+
            }
        }

        impl<$($T: Pipeline),+> Pipeline for Zip<($($T,)+)> {
            type Columns = ($($T::Columns,)+);
            type Item<'run> = ($($T::Item<'run>,)+);
            type Density = Dense;

            #[inline(always)]
            fn columns(&self) -> Self::Columns {
                ($(self.0.$i.columns(),)+)
            }

            #[inline(always)]
            fn item<'run>(&self, run: &'run mut RunOf<Self>, k: usize) -> Option<Self::Item<'run>> {
                Some(($(self.0.$i.item(&mut run.$i, k)?,)+))
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
