//! The operators of the shipped reductions over groups.
//!
//! Flipping the right bits turns a maximum into a minimum, and a signed integer into an unsigned
//! one. So two operators on four types serve three on six.

use crate::Number;
use crate::types::additive_identity;

/// An operator, with the values that stand for no items.
#[derive(Clone, Copy)]
pub struct Monoid<T, F> {
    /// What changes no other value.
    pub identity: T,
    /// The result of no items, which may differ from `identity` in the sign of a zero.
    pub empty: T,
    pub op: F,
}

/// A way to combine numbers.
pub trait Operator: 'static {
    /// The operator for numbers whose bits in `flip` are the other way round.
    fn monoid<T: Number>(flip: u64) -> Monoid<T, impl Fn(T, T) -> T + Copy>;
}

/// Addition.
pub enum Sum {}
/// The minimum, as [`Number::lesser`] finds it.
pub enum Least {}

impl Operator for Sum {
    #[inline(always)]
    fn monoid<T: Number>(_: u64) -> Monoid<T, impl Fn(T, T) -> T + Copy> {
        Monoid {
            identity: additive_identity(),
            empty: T::ZERO,
            op: T::wrapping_add,
        }
    }
}

impl Operator for Least {
    #[inline(always)]
    fn monoid<T: Number>(flip: u64) -> Monoid<T, impl Fn(T, T) -> T + Copy> {
        let flipped = move |value: T| T::from_word(value.to_word() ^ flip);
        let identity = flipped(T::HIGHEST);
        Monoid {
            identity,
            empty: identity,
            op: move |a: T, b: T| match T::TYPE.is_float() && flip != 0 {
                // Flipping would give a NaN a sign.
                true => a.greater(b),
                false if T::TYPE.is_float() => a.lesser(b),
                false => flipped(flipped(a).lesser(flipped(b))),
            },
        }
    }
}
