//! Element-wise operations.

use crate::error::same_len;
use crate::{Number, Result, Slice, SliceMut, Stream};
use kernels_gpu::map::{self, shape};

macro_rules! binary {
    ($($name:ident, $in_place:ident, $sign:literal;)*) => {$(
        #[doc = concat!("`c = a ", $sign, " b`, element by element.")]
        pub fn $name<'a, T: Number>(
            stream: &Stream,
            a: impl Into<Slice<'a, T>>,
            b: impl Into<Slice<'a, T>>,
            c: impl Into<SliceMut<'a, T>>,
        ) -> Result<()> {
            let (a, b, c) = (a.into(), b.into(), c.into());
            same_len(("a", a.len()), ("b", b.len()))?;
            same_len(("a", a.len()), ("c", c.len()))?;
            stream.launch(map::$name::kernel::<T>(), shape::<T>(a.len()), (a, b, c))
        }

        #[doc = concat!("`a ", $sign, "= b`, element by element.")]
        pub fn $in_place<'a, T: Number>(
            stream: &Stream,
            a: impl Into<SliceMut<'a, T>>,
            b: impl Into<Slice<'a, T>>,
        ) -> Result<()> {
            let (a, b) = (a.into(), b.into());
            same_len(("a", a.len()), ("b", b.len()))?;
            stream.launch(map::$in_place::kernel::<T>(), shape::<T>(a.len()), (a, b))
        }
    )*};
}

binary! {
    add, add_in_place, "+";
    subtract, subtract_in_place, "-";
    multiply, multiply_in_place, "*";
}

/// `y = factor * x`.
pub fn scale<'a, T: Number>(
    stream: &Stream,
    factor: T,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into(), y.into());
    same_len(("x", x.len()), ("y", y.len()))?;
    stream.launch(
        map::scale::kernel::<T>(),
        shape::<T>(x.len()),
        (factor, x, y),
    )
}

/// `x *= factor`.
pub fn scale_in_place<'a, T: Number>(
    stream: &Stream,
    factor: T,
    x: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let x = x.into();
    stream.launch(
        map::scale_in_place::kernel::<T>(),
        shape::<T>(x.len()),
        (factor, x),
    )
}

/// `z = factor * x + y`, rounded once.
pub fn axpy<'a, T: Number>(
    stream: &Stream,
    factor: T,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<Slice<'a, T>>,
    z: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (x, y, z) = (x.into(), y.into(), z.into());
    same_len(("x", x.len()), ("y", y.len()))?;
    same_len(("x", x.len()), ("z", z.len()))?;
    stream.launch(
        map::axpy::kernel::<T>(),
        shape::<T>(x.len()),
        (factor, x, y, z),
    )
}

/// `y += factor * x`, rounded once.
pub fn axpy_in_place<'a, T: Number>(
    stream: &Stream,
    factor: T,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into(), y.into());
    same_len(("x", x.len()), ("y", y.len()))?;
    stream.launch(
        map::axpy_in_place::kernel::<T>(),
        shape::<T>(x.len()),
        (factor, x, y),
    )
}
