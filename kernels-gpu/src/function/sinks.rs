//! The terminals that write memory.

use super::needs::{MAX_VALUE_BYTES, check_elements};
use super::{Algorithm, Call, Chain, Needs, Outcome, Terminal};
use crate::iter::{Density, Indexed, Pair, Pipeline, RunOf, Runs, Sink, Write, Yields, Zip};
use crate::map::{MapRun, for_each, for_each_in_tile};
use crate::scan::{self, Mode, ScanTiling};
use crate::select::{self, SelectTiling};
use crate::simt::run::{Run, RunLen};
use crate::types::words::Words;
use crate::{Out, Pod};
use core::marker::PhantomData;

/// The threads in a block of a map. So few leave each of them registers for any closure.
const MAP_BLOCK: usize = 256;

/// A map over columns `R`.
pub struct Mapping<R>(PhantomData<R>);
/// A scan of items `T` of columns `R`.
pub struct Scanning<R, T>(PhantomData<(R, T)>);
/// Items `T` of columns `R` going to outputs `W`: by a map if `D` is dense, and else by a selection.
pub struct Collecting<D, R, T, W>(PhantomData<(D, R, T, W)>);

impl<R: Runs> Terminal for Mapping<R> {
    const NEEDS: Needs = {
        check_elements::<R>();
        Needs {
            block: MAP_BLOCK,
            map_tile_len: MAP_BLOCK * MapRun::<R>::LEN,
            ..Needs::NONE
        }
    };
}

impl<R: Runs, T: Pod> Terminal for Scanning<R, T> {
    const NEEDS: Needs = {
        check_elements::<(R, Run<T>)>();
        assert!(
            size_of::<T>() <= MAX_VALUE_BYTES,
            "an item of a scan has at most 128 bytes"
        );
        Needs {
            algorithm: Algorithm::Scan,
            block: scan::BLOCK,
            min_blocks: 4,
            shared_len: ScanTiling::<T>::SHARED,
            tile_len: ScanTiling::<T>::TILE_LEN,
            widest: size_of::<T>(),
            words: T::WORDS,
            ..Needs::NONE
        }
    };
}

impl<D: Density, R: Runs, T, W: Runs> Terminal for Collecting<D, R, T, W> {
    const NEEDS: Needs = if D::IS_DENSE {
        Mapping::<(R, W)>::NEEDS
    } else {
        check_elements::<(R, W)>();
        assert!(
            size_of::<T>() <= MAX_VALUE_BYTES,
            "after a filter, an item to collect has at most 128 bytes; collect indices instead"
        );
        Needs {
            algorithm: Algorithm::Select,
            block: select::BLOCK,
            min_blocks: 3,
            shared_len: SelectTiling::<R, T>::SHARED,
            tile_len: SelectTiling::<R, T>::TILE_LEN,
            widest: R::WIDTHS.widest,
            words: u64::WORDS,
            ..Needs::NONE
        }
    };
}

type Collected<P, T, W> = Outcome<(), Collecting<<P as Pipeline>::Density, RunOf<P>, T, W>>;

impl<'a, P: Pipeline> Chain<'a, P> {
    #[inline(always)]
    pub fn for_each(self, action: impl Fn(P::Item<'_>) + Sync) -> Outcome<(), Mapping<RunOf<P>>> {
        let Call { thread, pass, .. } = self.call;
        // The other terminals go forwards. Going backwards, this starts on what the one before left
        // in the cache, and ends on what the next one wants first.
        let tile = thread.grid_dim().x - 1 - thread.block_idx().x;
        for_each_in_tile::<MAP_BLOCK, _>(thread, self.pipeline.map(action), (tile, pass.len));
        Outcome(None, PhantomData)
    }

    #[inline(always)]
    pub fn collect<T: Pod>(self, output: Out<'a, T>) -> Collected<P, T, Run<T>>
    where
        P: Yields<T>,
    {
        let Self { call, pipeline } = self;
        if const { P::Density::IS_DENSE } {
            call.map(Zip((pipeline, call.output(output))).map(|(item, place)| *place = item));
        } else {
            call.select(pipeline, output);
        }
        Outcome(None, PhantomData)
    }

    #[inline(always)]
    #[allow(clippy::type_complexity)]
    pub fn unzip<A: Pod, B: Pod>(
        self,
        left: Out<'a, A>,
        right: Out<'a, B>,
    ) -> Collected<P, Pair<A, B>, (Run<A>, Run<B>)>
    where
        P: Yields<(A, B)>,
    {
        let Self { call, pipeline } = self;
        if const { P::Density::IS_DENSE } {
            let columns = Zip((pipeline, call.output(left), call.output(right)));
            call.map(columns.map(|(item, a, b)| (*a, *b) = item));
        } else {
            call.select(pipeline.map(|(a, b)| Pair(a, b)), (left, right));
        }
        Outcome(None, PhantomData)
    }

    #[inline(always)]
    pub fn inclusive_scan<T: Pod, D: Indexed>(
        self,
        output: Out<'a, T>,
        identity: T,
        op: impl Fn(T, T) -> T + Sync,
    ) -> Outcome<(), Scanning<RunOf<P>, T>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        self.call
            .scan(self.pipeline, (output, Mode::INCLUSIVE), identity, op)
    }

    #[inline(always)]
    pub fn exclusive_scan<T: Pod, D: Indexed>(
        self,
        output: Out<'a, T>,
        identity: T,
        op: impl Fn(T, T) -> T + Sync,
    ) -> Outcome<(), Scanning<RunOf<P>, T>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        self.call
            .scan(self.pipeline, (output, Mode::EXCLUSIVE), identity, op)
    }
}

impl<'a> Call<'a> {
    /// The launch's elements of an output that has one for every item.
    #[inline(always)]
    fn output<T: Pod>(self, whole: Out<'a, T>) -> Write<'a, T> {
        Write(whole.slice(self.pass.start, self.pass.len))
    }

    #[inline(always)]
    pub(super) fn map(self, pipeline: impl Yields<()>) {
        for_each::<MAP_BLOCK, _>(self.thread, pipeline, self.pass.len);
    }

    /// An array in the spare memory, with an element for each of the launch's.
    #[inline(always)]
    pub(super) fn spare<T: Pod>(self, at: usize) -> Out<'a, T> {
        self.spare.skip(at).cast().slice(0, self.pass.len)
    }

    #[inline(always)]
    fn select<S: Sink>(self, pipeline: impl Yields<S::Item>, sink: S) {
        let job = select::Job::new(self.thread, self.pass.look_back, self.scratch, self.shared);
        self.finish(job.select_items((pipeline, self.pass.len), sink));
    }

    #[inline(always)]
    fn scan<T: Pod, P: Yields<T>>(
        self,
        pipeline: P,
        (output, mode): (Out<'a, T>, Mode),
        identity: T,
        op: impl Fn(T, T) -> T,
    ) -> Outcome<(), Scanning<RunOf<P>, T>> {
        let job = scan::Job::new(self.thread, self.pass.look_back, self.scratch, self.shared);
        let (Write(output), no_carry) = (self.output(output), output.slice(0, 0));
        job.scan_items(
            (pipeline, self.pass.len),
            output,
            (mode, no_carry),
            (identity, identity),
            op,
        );
        Outcome(None, PhantomData)
    }
}
