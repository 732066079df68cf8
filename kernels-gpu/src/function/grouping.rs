//! The steps that put items in groups, and the terminals that give a value for each.

use super::needs::check_elements;
use super::reductions::{SumOf, cast};
use super::sinks::Mapping;
use super::{Algorithm, Chain, Needs, Outcome, Terminal};
use crate::collective::carries::Carries;
use crate::collective::indices::Indices;
use crate::collective::operator::Monoid;
use crate::collective::step::Phase;
use crate::collective::tails::Tail;
use crate::groups::{Job, Layout, tables};
use crate::iter::{Density, Indexed, Optional, Pipeline, Read, RunOf, Runs, Write, Yields, Zip};
use crate::lookback::Grid;
use crate::runs;
use crate::scan::Mode;
use crate::segments::{self, Boundaries, Chunks, Listed, tile::Tile};
use crate::simt::run::Run;
use crate::types::words::Words;
use crate::view::GlobalMemory;
use crate::{In, Number, Out, Pod};
use core::marker::PhantomData;

/// An integer that can be an offset or an index.
#[diagnostic::on_unimplemented(
    message = "an offset or an index is an integer of 32 or 64 bits, not `{Self}`"
)]
pub trait Offset: Pod {
    /// The value, or one that is out of every range if it is negative.
    fn index(self) -> usize;
}

/// A type that has a value for the minimum and the maximum of no items.
#[diagnostic::on_unimplemented(
    message = "a group of `{Self}` has no `min` or `max`, since an empty one would have no value",
    note = "use `reduce`, with the value for an empty group as its identity"
)]
pub trait Bounded: Pod {
    const LOWEST: Self;
    const HIGHEST: Self;
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
}

macro_rules! numbers {
    (offsets: $($offset:ty)*; narrow: $($narrow:ty)*) => {
        $(impl Offset for $offset {
            #[inline(always)]
            fn index(self) -> usize {
                self as usize
            }
        })*
        $(numbers!(@bounded [] $narrow, <$narrow>::MIN, <$narrow>::MAX, min, max);)*
        numbers!(@bounded [T] T, <T as Number>::LOWEST, <T as Number>::HIGHEST, lesser, greater);
    };
    (@bounded [$($T:ident)?] $ty:ty, $lowest:expr, $highest:expr, $least:ident, $greatest:ident) => {
        #[diagnostic::do_not_recommend]
        impl<$($T: Number)?> Bounded for $ty {
            const LOWEST: Self = $lowest;
            const HIGHEST: Self = $highest;

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                self.$least(other)
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                self.$greatest(other)
            }
        }
    };
}

numbers!(offsets: i32 u32 i64 u64 usize; narrow: i8 u8 i16 u16 isize usize);

/// What every grouping needs, for items of so many `bytes`.
const fn grouping(algorithm: Algorithm, bytes: usize) -> Needs {
    assert!(
        bytes <= 112,
        "an item of a group has at most 112 bytes; reduce its parts in several functions"
    );
    Needs {
        algorithm,
        block: segments::BLOCK,
        min_blocks: if bytes <= 8 { 4 } else { 0 },
        widest: bytes,
        ..Needs::NONE
    }
}

/// A reduction of segments of `T`s, or a scan.
pub struct Segmenting<T, const SCANS: bool>(PhantomData<T>);
/// A reduction of the runs of keys `K` with values `T`.
pub struct RunReducing<K, T>(PhantomData<(K, T)>);
/// A reduction of groups of `T`s, which come from columns `R`.
pub struct Grouping<R, T>(PhantomData<(R, T)>);

impl<T: Pod, const SCANS: bool> Terminal for Segmenting<T, SCANS> {
    const NEEDS: Needs = Needs {
        shared_len: Tile::<T>::SHARED,
        tile_len: Tile::<T>::LEN,
        words: Tail::<T>::WORDS,
        ..grouping(
            if SCANS {
                Algorithm::SegmentScan
            } else {
                Algorithm::SegmentReduce
            },
            size_of::<T>(),
        )
    };
}

impl<K: Pod, T: Pod> Terminal for RunReducing<K, T> {
    const NEEDS: Needs = Needs {
        block: runs::BLOCK,
        shared_len: runs::shared_len::<K, T>(),
        tile_len: runs::BLOCK * runs::own_len::<K, T>(),
        widest: size_of::<T>(),
        ..grouping(Algorithm::Runs, size_of::<K>() + size_of::<T>())
    };
}

impl<R: Runs, T: Pod> Terminal for Grouping<R, T> {
    const NEEDS: Needs = Needs {
        shared_len: tables::SHARED,
        map_tile_len: Mapping::<(R, Run<u32>, Run<T>)>::NEEDS.map_tile_len,
        ..grouping(Algorithm::Groups, size_of::<T>())
    };
}

/// A pipeline whose items lie between boundaries `B`.
pub struct Segments<'a, P, B>(Chain<'a, P>, B);
/// A pipeline of keys and values, grouped by key.
pub struct Groups<'a, P>(Chain<'a, P>);
/// The same, where a group ends wherever the key changes.
pub struct KeyRuns<'a, P>(Chain<'a, P>);

// The host has worked out the numbers that these take, and gives them in the step.
impl<'a, P: Pipeline> Chain<'a, P> {
    #[inline(always)]
    pub fn segments<O: Offset>(
        self,
        offsets: In<'a, O>,
    ) -> Segments<'a, P, Listed<'a, GlobalMemory>> {
        let (offsets, spans) = (
            Indices::new(offsets.cast(), size_of::<O>()),
            self.call.spare.cast(),
        );
        Segments(self, Listed { offsets, spans })
    }

    #[inline(always)]
    pub fn chunks(self, _len: usize) -> Segments<'a, P, Chunks> {
        let chunks = Chunks {
            chunk_len: self.call.pass.step.extent,
            len: self.call.pass.len,
        };
        Segments(self, chunks)
    }

    #[inline(always)]
    pub fn groups(self, _count: usize) -> Groups<'a, P> {
        Groups(self)
    }

    #[inline(always)]
    pub fn runs<D: Indexed>(self) -> KeyRuns<'a, P>
    where
        P: Pipeline<Density = D>,
    {
        KeyRuns(self)
    }
}

/// The terminals of a type that has a `fold`. Its items are `$item`s with values `V`, and it gives `A`s.
macro_rules! terminals {
    (<$($K:ident)?>($($output:ident: $ty:ty),*) of $item:ty => $terminal:ty) => {
        #[inline(always)]
        pub fn sum<$($K: Pod + PartialEq,)? V, A: SumOf<V>>(self, $($output: $ty),*) -> Outcome<(), $terminal>
        where
            P: Yields<$item>,
        {
            // A filter can empty any group, whose sum must not be -0.
            let identity = A::identity(!<P::Density as Density>::IS_DENSE);
            self.fold($($output,)* A::of, Monoid { identity, empty: A::identity(true), op: A::plus })
        }

        #[inline(always)]
        pub fn count<$($K: Pod + PartialEq,)? V, A: SumOf<u8>>(self, $($output: $ty),*) -> Outcome<(), $terminal>
        where
            P: Yields<$item>,
        {
            self.fold($($output,)* |_: V| A::of(1), monoid(A::identity(true), A::plus))
        }

        #[inline(always)]
        pub fn min<$($K: Pod + PartialEq,)? V: Into<A>, A: Bounded>(self, $($output: $ty),*) -> Outcome<(), $terminal>
        where
            P: Yields<$item>,
        {
            self.fold($($output,)* V::into, monoid(A::HIGHEST, A::least))
        }

        #[inline(always)]
        pub fn max<$($K: Pod + PartialEq,)? V: Into<A>, A: Bounded>(self, $($output: $ty),*) -> Outcome<(), $terminal>
        where
            P: Yields<$item>,
        {
            self.fold($($output,)* V::into, monoid(A::LOWEST, A::greatest))
        }

        #[inline(always)]
        pub fn reduce<$($K: Pod + PartialEq,)? V: Into<A>, A: Pod>(
            self,
            $($output: $ty,)*
            identity: A,
            op: impl Fn(A, A) -> A + Sync,
        ) -> Outcome<(), $terminal>
        where
            P: Yields<$item>,
        {
            self.fold($($output,)* V::into, monoid(identity, op))
        }
    };
}

#[inline(always)]
fn monoid<T: Copy, F: Fn(T, T) -> T>(identity: T, op: F) -> Monoid<T, F> {
    Monoid {
        identity,
        empty: identity,
        op,
    }
}

impl<'a, P: Pipeline, B: Boundaries> Segments<'a, P, B> {
    terminals!(<>(totals: Out<'a, A>) of V => Segmenting<A, false>);

    #[inline(always)]
    fn fold<V, A: Pod>(
        self,
        totals: Out<'a, A>,
        map: impl Fn(V) -> A,
        monoid: Monoid<A, impl Fn(A, A) -> A>,
    ) -> Outcome<(), Segmenting<A, false>>
    where
        P: Yields<V>,
    {
        const { check_elements::<RunOf<P>>() };
        let Self(Chain { call, pipeline }, boundaries) = self;
        match call.pass.step.phase {
            Phase::CARRY => Carries::new(call.scratch, call.pass.step.extent).add(
                call.thread,
                call.shared,
                false,
                monoid,
                totals,
            ),
            _ => segments::reduce::reduce(
                call.thread,
                (call.scratch, call.shared),
                boundaries,
                pipeline.map(map),
                totals,
                monoid,
            ),
        }
        Outcome(None, PhantomData)
    }

    #[inline(always)]
    pub fn inclusive_scan<T: Pod, D: Indexed>(
        self,
        output: Out<'a, T>,
        identity: T,
        op: impl Fn(T, T) -> T + Sync,
    ) -> Outcome<(), Segmenting<T, true>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        self.scan((output, Mode::INCLUSIVE), monoid(identity, op))
    }

    #[inline(always)]
    pub fn exclusive_scan<T: Pod, D: Indexed>(
        self,
        output: Out<'a, T>,
        identity: T,
        op: impl Fn(T, T) -> T + Sync,
    ) -> Outcome<(), Segmenting<T, true>>
    where
        P: Yields<T> + Pipeline<Density = D>,
    {
        self.scan((output, Mode::EXCLUSIVE), monoid(identity, op))
    }

    #[inline(always)]
    fn scan<T: Pod>(
        self,
        output: (Out<'a, T>, Mode),
        monoid: Monoid<T, impl Fn(T, T) -> T>,
    ) -> Outcome<(), Segmenting<T, true>>
    where
        P: Yields<T>,
    {
        const { check_elements::<RunOf<P>>() };
        let Self(Chain { call, pipeline }, boundaries) = self;
        segments::scan::scan(
            call.thread,
            (call.pass.look_back, call.scratch, call.shared),
            boundaries,
            pipeline,
            output,
            monoid,
        );
        Outcome(None, PhantomData)
    }
}

impl<'a, P: Pipeline> KeyRuns<'a, P> {
    terminals!(<K>(keys: Out<'a, K>, totals: Out<'a, A>) of (K, V) => RunReducing<K, A>);

    #[inline(always)]
    fn fold<K: Pod + PartialEq, V, A: Pod>(
        self,
        keys: Out<'a, K>,
        totals: Out<'a, A>,
        map: impl Fn(V) -> A,
        monoid: Monoid<A, impl Fn(A, A) -> A>,
    ) -> Outcome<(), RunReducing<K, A>>
    where
        P: Yields<(K, V)>,
    {
        const { check_elements::<RunOf<P>>() };
        let Chain { call, pipeline } = self.0;
        if call.pass.step.phase == Phase::CARRY {
            Carries::new(call.spare, call.pass.step.extent).add(
                call.thread,
                call.shared,
                true,
                monoid,
                totals,
            );
        } else {
            let grid = Grid::new(call.thread, call.pass.look_back, call.scratch, call.shared);
            let columns = pipeline.columns();
            let items = (
                pipeline.map(|(key, value)| (key, map(value))),
                call.pass.len,
            );
            call.finish(runs::reduce(
                (grid, call.spare),
                items,
                columns,
                is_same,
                monoid,
                (keys, totals),
            ));
        }
        Outcome(None, PhantomData)
    }
}

/// `==`, but floats are the same only if their bits are, as in a sort.
#[inline(always)]
fn is_same<K: Pod + PartialEq>(a: K, b: K) -> bool {
    match cast::<f32>(&a).is_some() || cast::<f64>(&a).is_some() {
        true => a.word(0) == b.word(0) && a.word(K::WORDS - 1) == b.word(K::WORDS - 1),
        false => a == b,
    }
}

impl<'a, P: Pipeline> Groups<'a, P> {
    terminals!(<>(totals: Out<'a, A>) of (u32, V) => Grouping<RunOf<P>, A>);

    /// Many groups are staged for the sort. It moves values of 4 or 8 bytes, and for others the indices
    /// of those that are staged at the start of the spare memory.
    #[inline(always)]
    fn fold<V, A: Pod>(
        self,
        totals: Out<'a, A>,
        map: impl Fn(V) -> A,
        monoid: Monoid<A, impl Fn(A, A) -> A>,
    ) -> Outcome<(), Grouping<RunOf<P>, A>>
    where
        P: Yields<(u32, V)>,
    {
        let Chain { call, pipeline } = self.0;
        let (thread, len, [keys, values, buckets]) =
            (call.thread, call.pass.len, call.pass.step.arrays);
        let items = pipeline.map(|(key, value)| (key, map(value)));
        let (layout, buckets) = (
            Layout::new(len, totals.len(), size_of::<A>()),
            call.spare.skip(buckets).cast(),
        );
        let job = Job {
            thread,
            layout,
            shared: call.shared,
            buckets,
            partial_totals: call.scratch.cast(),
            totals,
        };
        match call.pass.step.phase {
            Phase::CLEAR if thread.global_index() < totals.len() => {
                totals.set(thread.global_index(), monoid.empty)
            }
            Phase::CLEAR => {}
            Phase::STAGE => {
                let (columns, gap) = (
                    Zip((
                        Optional(items),
                        Write::<u32>(call.spare(keys)),
                        Write::<A>(call.spare(values)),
                    )),
                    (0, monoid.identity),
                );
                call.map(columns.map(|(item, key, value)| (*key, *value) = item.unwrap_or(gap)));
            }
            Phase::TILES => job.tabulate((items, len), false, monoid),
            Phase::SORTED if const { matches!(size_of::<A>(), 4 | 8) } => {
                job.tabulate(
                    (Zip((Read(call.spare(keys)), Read(call.spare(values)))), len),
                    true,
                    monoid,
                );
            }
            Phase::SORTED => {
                let (sorted, staged) = (
                    Zip((
                        Read(call.spare::<u32>(keys)),
                        Read(call.spare::<u32>(values)),
                    )),
                    call.spare::<A>(0),
                );
                job.tabulate(
                    (
                        sorted.map(|(key, index)| (key, staged.get(index as usize))),
                        len,
                    ),
                    true,
                    monoid,
                );
            }
            phase => job.finish(phase == Phase::CARRY, monoid),
        }
        Outcome(None, PhantomData)
    }
}
