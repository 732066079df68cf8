//! Values that can travel between threads, and between the host and the device.

use super::words::{Both, Words};
use bytemuck::Pod;

/// A type that can be an argument, an accumulator or the result of a `#[gpu]` function.
///
/// Every [`Pod`] type and `bool` is one, and so are `Option`s and tuples of such types. A struct of
/// them can derive it, whatever its layout. `Kind` only keeps those cases apart, and is inferred.
///
/// ```
/// use kernels_gpu::DeviceValue;
///
/// #[derive(Clone, Copy, DeviceValue)]
/// struct Nearest {
///     distance: f32,
///     index: usize,
///     is_exact: bool,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot travel between the GPU's threads, or to or from the host",
    note = "use numbers, `bool`, `Pod` types, and `Option`s and tuples of them; on a struct, add `#[derive(Clone, Copy, DeviceValue)]`"
)]
pub trait DeviceValue<Kind>: Copy + 'static {
    /// The value as words, laid out alike by every compiler.
    #[doc(hidden)]
    type Flat: Words;
    #[doc(hidden)]
    fn flatten(self) -> Self::Flat;
    #[doc(hidden)]
    fn restore(flat: Self::Flat) -> Self;
}

/// The `Kind` of a `Pod` type.
pub enum Plain {}
/// The `Kind` of a type with an implementation of its own.
pub enum Custom {}

#[diagnostic::do_not_recommend]
impl<T: Pod> DeviceValue<Plain> for T {
    type Flat = T;

    #[inline(always)]
    fn flatten(self) -> T {
        self
    }

    #[inline(always)]
    fn restore(flat: T) -> T {
        flat
    }
}

impl DeviceValue<Custom> for bool {
    type Flat = u32;

    #[inline(always)]
    fn flatten(self) -> u32 {
        self.into()
    }

    #[inline(always)]
    fn restore(flat: u32) -> bool {
        flat != 0
    }
}

impl<T: DeviceValue<K>, K> DeviceValue<Option<K>> for Option<T> {
    type Flat = Both<T::Flat, u32>;

    #[inline(always)]
    fn flatten(self) -> Self::Flat {
        self.map_or(Words::from_words(|_| 0), |value| Both(value.flatten(), 1))
    }

    #[inline(always)]
    fn restore(Both(value, is_some): Self::Flat) -> Self {
        (is_some != 0).then(|| T::restore(value))
    }
}

macro_rules! nested {
    ($wrap:ident $open:tt $last:tt) => { $last };
    (type < $first:tt $($rest:tt)+) => { Both<$first, nested!(type < $($rest)+)> };
    (value , $first:tt $($rest:tt)+) => { Both($first, nested!(value , $($rest)+)) };
}

macro_rules! tuples {
    () => {};
    ($($T:ident $K:ident)+) => {
        #[allow(non_snake_case, unused_parens)]
        impl<$($T: DeviceValue<$K>, $K),+> DeviceValue<($($K,)+)> for ($($T,)+) {
            type Flat = nested!(type < $(($T::Flat))+);

            #[inline(always)]
            fn flatten(self) -> Self::Flat {
                let ($($T,)+) = self;
                nested!(value , $(($T.flatten()))+)
            }

            #[inline(always)]
            fn restore(nested!(value , $($T)+): Self::Flat) -> Self {
                ($($T::restore($T),)+)
            }
        }
        tuples!(@next $($T $K)+);
    };
    (@next $T:ident $K:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A KA B KB C KC D KD E KE F KF G KG H KH);

/// The words that a flattened `T` takes.
pub const fn flat_words<T: DeviceValue<K>, K>() -> usize {
    T::Flat::WORDS
}

/// `value` in its `N` words.
#[inline(always)]
pub fn to_words<T: DeviceValue<K>, K, const N: usize>(value: T) -> [u32; N] {
    let flat = value.flatten();
    Words::from_words(|index| flat.word(index))
}

/// The value that is at the start of `words`.
#[inline(always)]
pub fn from_words<T: DeviceValue<K>, K>(words: &[u32]) -> T {
    T::restore(Words::from_words(|index| words[index]))
}
