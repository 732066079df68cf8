//! The terminals that put items in another order.

use super::grouping::Offset;
use super::needs::check_elements;
use super::reductions::cast;
use super::sinks::{Collecting, Mapping};
use super::{Algorithm, Chain, Needs, Outcome, Terminal};
use crate::collective::merge_path::{BLOCK, shared_len};
use crate::iter::{Indexed, Optional, Pipeline, RunOf, Runs, Sparse, Write, Yields, Zip};
use crate::merge::{passes::Pass, sort::piece_len, sort::sort};
use crate::permute::GAP;
use crate::simt::run::Run;
use crate::{Out, Pod, select};
use core::{cmp::Ordering, marker::PhantomData};

/// A sort of `T`s.
pub struct Sorting<T>(PhantomData<T>);
/// A partition of items `T` of columns `R`.
pub struct Partitioning<R, T>(PhantomData<(R, T)>);
/// A scatter of values `T` from columns `R`.
pub struct Scattering<R, T>(PhantomData<(R, T)>);

impl<T> Terminal for Sorting<T> {
    const NEEDS: Needs = {
        let bytes = size_of::<T>();
        assert!(
            bytes <= 88,
            "an item to sort has at most 88 bytes; sort keys with their indices instead"
        );
        Needs {
            algorithm: Algorithm::Sort,
            block: BLOCK,
            min_blocks: if bytes <= 4 {
                3
            } else if bytes <= 16 {
                2
            } else {
                1
            },
            shared_len: shared_len(bytes),
            tile_len: piece_len(bytes),
            widest: bytes,
            ..Needs::NONE
        }
    };
}

impl<R: Runs, T: Pod> Terminal for Partitioning<R, T> {
    const NEEDS: Needs = Needs {
        algorithm: Algorithm::Partition,
        ..Collecting::<Sparse, R, T, Run<T>>::NEEDS
    };
}

impl<R: Runs, T: Pod> Terminal for Scattering<R, T> {
    const NEEDS: Needs = Needs {
        algorithm: Algorithm::Scatter,
        widest: size_of::<T>(),
        ..Mapping::<(R, Run<usize>, Run<T>)>::NEEDS
    };
}

/// `<`, but floats are in the order of `total_cmp`.
#[inline(always)]
fn is_less<U: PartialOrd + 'static>(a: &U, b: &U) -> bool {
    let single = cast(a).zip(cast(b)).map(|(a, b)| f32::total_cmp(&a, &b));
    let double = cast(a).zip(cast(b)).map(|(a, b)| f64::total_cmp(&a, &b));
    single.or(double).map_or_else(|| a < b, Ordering::is_lt)
}

// The host has worked out how many items a sort keeps, and gives that in the step.
impl<'a, P: Pipeline> Chain<'a, P> {
    #[inline(always)]
    pub fn sort_by<T: Pod, D: Indexed>(
        self,
        output: Out<'a, T>,
        compare: impl Fn(&T, &T) -> Ordering + Sync,
    ) -> Outcome<(), Sorting<T>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        const { check_elements::<RunOf<P>>() };
        let Self { call, pipeline } = self;
        let pass = Pass {
            thread: call.thread,
            shared: call.shared,
            splits: call.scratch,
        };
        sort(
            pass,
            (call.pass.step, call.spare),
            (pipeline, call.pass.len),
            output,
            |a, b| compare(a, b).is_lt(),
        );
        Outcome(None, PhantomData)
    }

    #[inline(always)]
    pub fn sort_by_key<T: Pod, D: Indexed, U: PartialOrd + 'static>(
        self,
        output: Out<'a, T>,
        key: impl Fn(&T) -> U + Sync,
    ) -> Outcome<(), Sorting<T>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        self.sort_by(output, |a, b| before(is_less(&key(a), &key(b))))
    }

    #[inline(always)]
    pub fn top_k_by<T: Pod, D: Indexed>(
        self,
        output: Out<'a, T>,
        _k: usize,
        compare: impl Fn(&T, &T) -> Ordering + Sync,
    ) -> Outcome<(), Sorting<T>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        self.sort_by(output, |a, b| compare(b, a))
    }

    #[inline(always)]
    pub fn top_k_by_key<T: Pod, D: Indexed, U: PartialOrd + 'static>(
        self,
        output: Out<'a, T>,
        _k: usize,
        key: impl Fn(&T) -> U + Sync,
    ) -> Outcome<(), Sorting<T>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        self.sort_by(output, |a, b| before(is_less(&key(b), &key(a))))
    }

    #[inline(always)]
    pub fn partition<T: Pod, D: Indexed>(
        self,
        kept: Out<'a, T>,
        rejected: Out<'a, T>,
        keeps: impl Fn(&T) -> bool + Sync,
    ) -> Outcome<(), Partitioning<RunOf<P>, T>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        let Self { call, pipeline } = self;
        let job = select::Job::new(call.thread, call.pass.look_back, call.scratch, call.shared);
        call.finish(job.partition(
            (pipeline, call.pass.len),
            |_, item| keeps(item),
            (kept, rejected),
        ));
        Outcome(None, PhantomData)
    }

    /// Stages the indices and values. The host then scatters them to the target.
    #[inline(always)]
    pub fn scatter<I: Offset, T: Pod>(
        self,
        _target: Out<'a, T>,
    ) -> Outcome<(), Scattering<RunOf<P>, T>>
    where
        P: Yields<(I, T)>,
    {
        let Self { call, pipeline } = self;
        let [indices, values, _] = call.pass.step.arrays;
        let items = Optional(pipeline.map(|(index, value)| (index.index().min(GAP - 1), value)));
        let columns = Zip((
            items,
            Write::<usize>(call.spare(indices)),
            Write::<T>(call.spare(values)),
        ));
        call.map(
            columns
                .map(|(item, index, value)| (*index, *value) = item.unwrap_or((GAP, T::zeroed()))),
        );
        Outcome(None, PhantomData)
    }
}

/// An ordering of which only `is_lt` is asked.
#[inline(always)]
fn before(is_less: bool) -> Ordering {
    false.cmp(&is_less)
}
