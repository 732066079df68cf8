//! The reductions that ship.

use super::{BLOCK, Job, Plan, SHARED};
use crate::types::additive_identity;
use crate::{In, Number, Out, Shared, Thread, kernel};

/// A sum of negative zeros keeps its sign, and a sum of nothing has none.
#[inline(always)]
fn zero<T: Number>(plan: Plan) -> T {
    if plan.len == 0 {
        T::ZERO
    } else {
        additive_identity()
    }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident: $identity:expr, $op:ident;)*) => {$(
        $(#[$doc])*
        #[kernel(T = Number, block = BLOCK, min_blocks = 4)]
        pub fn $name<T: Number>(
            thread: &Thread,
            input: In<T>,
            plan: Plan,
            scratch: Out<u64>,
            total: Out<T>,
            #[shared(SHARED)] shared: Shared<u32>,
        ) {
            Job::new(thread, plan, scratch, total, shared).transform_reduce(input, ($identity)(plan), |x| x, T::$op);
        }
    )*};
}

reductions! {
    /// The sum of `input`.
    sum: zero, wrapping_add;
    /// The least element of `input`, as [`Number::lesser`] orders them.
    min: |_| T::HIGHEST, lesser;
    /// The greatest element of `input`, as [`Number::greater`] orders them.
    max: |_| T::LOWEST, greater;
}

/// The sum of `a[i] * b[i]`.
#[kernel(T = Number, block = BLOCK, min_blocks = 4)]
pub fn dot<T: Number>(
    thread: &Thread,
    a: In<T>,
    b: In<T>,
    plan: Plan,
    scratch: Out<u64>,
    total: Out<T>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    Job::new(thread, plan, scratch, total, shared).zip_reduce(
        (a, b),
        zero(plan),
        T::wrapping_mul,
        T::wrapping_add,
    );
}

/// The integral of `4 / (1 + x²)`, which over `[0, 1]` is π.
#[kernel(block = BLOCK)]
pub fn pi(
    thread: &Thread,
    interval: [f64; 2],
    plan: Plan,
    scratch: Out<u64>,
    total: Out<f64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    // A reciprocal is quicker than a quotient, and times 4 it has the same bits.
    Job::new(thread, plan, scratch, total, shared)
        .integrate(interval, |x| 4.0 * (1.0 / Number::mul_add(x, x, 1.0)));
}
