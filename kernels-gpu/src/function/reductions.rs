//! The terminals that give a value.

use super::needs::{MAX_VALUE_BYTES, check_elements};
use super::{Algorithm, Chain, Needs, Outcome, Terminal};
use crate::iter::{Pipeline, RunOf, Runs, Yields, widths::max};
use crate::reduce::fold::{Consecutive, Interleaved, Order, Tiling};
use crate::reduce::{BLOCK, Grid};
use crate::reduce::{ORDERED_SEGMENTS, SEGMENTS};
use crate::types::{DeviceValue, additive_identity, words::Words};
use crate::{Number, Pod};
use core::any::Any;
use core::marker::PhantomData;

/// What a closure that walks through a slice is taken to read for an element. Its blocks are worth
/// their cost with few elements, and it takes many to fill a GPU.
const WALKED_BYTES: usize = 64;

/// A reduction in the order `O` of columns `R` to an `A`.
pub struct Reducing<O, R, A>(PhantomData<(O, R, A)>);

impl<O: Order, R: Runs, A: Words> Terminal for Reducing<O, R, A> {
    const NEEDS: Needs = {
        check_elements::<R>();
        assert!(
            4 * A::WORDS <= MAX_VALUE_BYTES,
            "an accumulator has at most 128 bytes; reduce its parts in several functions"
        );
        let (segments, widest) = match (R::WIDTHS.is_one_by_one, O::REORDERS) {
            (true, _) => (2 * SEGMENTS, max(R::WIDTHS.widest, WALKED_BYTES)),
            (false, true) => (SEGMENTS, R::WIDTHS.widest),
            (false, false) => (ORDERED_SEGMENTS, R::WIDTHS.widest),
        };
        Needs {
            algorithm: Algorithm::Reduce,
            block: BLOCK,
            min_blocks: if A::WORDS <= 4 && !O::REORDERS { 3 } else { 0 },
            shared_len: Grid::shared_len::<A>(),
            tile_len: Tiling::<O, R>::UNIT,
            short_len: Tiling::<O, R>::SHORT,
            segments,
            widest,
            words: A::WORDS,
            ..Needs::NONE
        }
    };
}

/// A type in which items of type `T` can be added up.
#[diagnostic::on_unimplemented(
    message = "`{T}` items cannot be summed as `{Self}`",
    note = "a sum is an `f32`, an `f64` or an integer of 32 or 64 bits, and holds every value of its items: name it as in `.sum::<u32>()`",
    note = "give a literal item its type, as in `1u64`; for tuples, arrays and structs use `reduce`"
)]
pub trait SumOf<T>: Pod {
    /// The sum of nothing if `is_empty`, and else the value that changes no other when added to it.
    fn identity(is_empty: bool) -> Self;
    fn of(item: T) -> Self;
    fn plus(self, other: Self) -> Self;
}

macro_rules! sums {
    ($($ty:ident $(where $S:ident)?, $identity:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($S: Number,)? T: Into<$ty>> SumOf<T> for $ty {
            #[inline(always)]
            fn identity(is_empty: bool) -> Self {
                if is_empty { Self::default() } else { $identity }
            }

            #[inline(always)]
            fn of(item: T) -> Self {
                item.into()
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}

sums! {
    S where S, additive_identity();
    isize, 0;
    usize, 0;
}

type Reduced<R, O, P, A> = Outcome<R, Reducing<O, RunOf<P>, A>>;
type Flat<A, K> = <A as DeviceValue<K>>::Flat;
type Extreme<T, K, P> = Reduced<Option<T>, Consecutive, P, Flat<Option<T>, Option<K>>>;
type ExtremeByKey<T, U, K, L, P> =
    Reduced<Option<T>, Consecutive, P, Flat<Option<(U, T)>, Option<(L, K)>>>;

impl<P: Pipeline> Chain<'_, P> {
    #[inline(always)]
    pub fn sum<S: SumOf<T>, T>(self) -> Reduced<S, Interleaved, P, S>
    where
        P: Yields<T>,
    {
        let identity = S::identity(self.call.pass.whole_len == 0);
        self.fold(|item| S::of(item), identity, S::plus)
    }

    #[inline(always)]
    pub fn count(self) -> Reduced<usize, Interleaved, P, usize> {
        self.fold(|_| 1, 0, usize::wrapping_add)
    }

    #[inline(always)]
    pub fn any(
        self,
        holds: impl Fn(P::Item<'_>) -> bool + Sync,
    ) -> Reduced<bool, Interleaved, P, u32> {
        self.fold(holds, false, |a, b| a | b)
    }

    #[inline(always)]
    pub fn all(
        self,
        holds: impl Fn(P::Item<'_>) -> bool + Sync,
    ) -> Reduced<bool, Interleaved, P, u32> {
        self.fold(holds, true, |a, b| a & b)
    }

    #[inline(always)]
    pub fn reduce<A: DeviceValue<K>, K>(
        self,
        identity: A,
        op: impl Fn(A, A) -> A + Sync,
    ) -> Reduced<A, Consecutive, P, A::Flat>
    where
        P: Yields<A>,
    {
        self.fold(|item| item, identity, op)
    }

    #[inline(always)]
    pub fn min<T: DeviceValue<K> + PartialOrd, K>(self) -> Extreme<T, K, P>
    where
        P: Yields<T>,
    {
        let lesser = |a, b| {
            of_floats(&a, &b, f32::lesser, f64::lesser).unwrap_or(if replaces(&a, &b, b < a) {
                b
            } else {
                a
            })
        };
        self.fold(|item| Some(item), None, either(lesser))
    }

    #[inline(always)]
    pub fn max<T: DeviceValue<K> + PartialOrd, K>(self) -> Extreme<T, K, P>
    where
        P: Yields<T>,
    {
        let greater =
            |a, b| {
                of_floats(&a, &b, f32::greater, f64::greater)
                    .unwrap_or(if replaces(&a, &b, b >= a) { b } else { a })
            };
        self.fold(|item| Some(item), None, either(greater))
    }

    #[inline(always)]
    pub fn min_by_key<T: DeviceValue<K>, U: DeviceValue<L> + PartialOrd, K, L>(
        self,
        key: impl Fn(&T) -> U + Sync,
    ) -> ExtremeByKey<T, U, K, L, P>
    where
        P: Yields<T>,
    {
        self.extreme_by_key(key, |a, b| b < a)
    }

    #[inline(always)]
    pub fn max_by_key<T: DeviceValue<K>, U: DeviceValue<L> + PartialOrd, K, L>(
        self,
        key: impl Fn(&T) -> U + Sync,
    ) -> ExtremeByKey<T, U, K, L, P>
    where
        P: Yields<T>,
    {
        self.extreme_by_key(key, |a, b| b >= a)
    }

    #[inline(always)]
    fn extreme_by_key<T: DeviceValue<K>, U: DeviceValue<L> + PartialOrd, K, L>(
        self,
        key: impl Fn(&T) -> U,
        loses_to: impl Fn(U, U) -> bool,
    ) -> ExtremeByKey<T, U, K, L, P>
    where
        P: Yields<T>,
    {
        let pick = |a: (U, T), b: (U, T)| {
            if replaces(&a.0, &b.0, loses_to(a.0, b.0)) {
                b
            } else {
                a
            }
        };
        let best = self.fold::<Consecutive, _, Option<(L, K)>>(
            |item| Some((key(&item), item)),
            None,
            either(pick),
        );
        best.then(|best| Some(best?.1))
    }

    /// Reduces what `map` makes of the items, in the flat form that can pass between threads.
    #[inline(always)]
    fn fold<O: Order, A: DeviceValue<K>, K>(
        self,
        map: impl Fn(P::Item<'_>) -> A,
        identity: A,
        op: impl Fn(A, A) -> A,
    ) -> Reduced<A, O, P, A::Flat> {
        let Self { call, pipeline } = self;
        let grid = Grid::new(call.thread, call.pass.reduce, call.scratch, call.shared);
        let flat_op = |a, b| op(A::restore(a), A::restore(b)).flatten();
        let total = grid.reduce::<O, _, _>(
            pipeline.map(|item| map(item).flatten()),
            identity.flatten(),
            flat_op,
        );
        Outcome(total.map(A::restore), PhantomData)
    }
}

/// `op` with `None` as its identity.
#[inline(always)]
fn either<T: Copy>(op: impl Fn(T, T) -> T) -> impl Fn(Option<T>, Option<T>) -> Option<T> {
    move |a, b| match (a, b) {
        (Some(a), Some(b)) => Some(op(a, b)),
        _ => a.or(b),
    }
}

/// Whether `later` takes the place of `earlier`, given that it `wins`. The first NaN beats all.
#[inline(always)]
fn replaces<T: PartialOrd>(earlier: &T, later: &T, wins: bool) -> bool {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    !is_nan(earlier) & (wins | is_nan(later))
}

/// The result of the operator for `T`, if that is a float. Those also tell -0 from +0.
#[inline(always)]
fn of_floats<T: Copy + 'static>(
    a: &T,
    b: &T,
    single: impl Fn(f32, f32) -> f32,
    double: impl Fn(f64, f64) -> f64,
) -> Option<T> {
    let single = cast(a).zip(cast(b)).and_then(|(a, b)| cast(&single(a, b)));
    single.or(cast(a).zip(cast(b)).and_then(|(a, b)| cast(&double(a, b))))
}

/// `value`, if it is a `U`.
#[inline(always)]
pub(super) fn cast<U: Copy + 'static>(value: &dyn Any) -> Option<U> {
    value.downcast_ref().copied()
}
