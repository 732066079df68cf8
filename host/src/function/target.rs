//! Where `queue_into` can write a function's result.

use super::scalar::{Scalar, holds_a_value};
use crate::{Buffer, Pod, Result, SliceMut};
use smallvec::{SmallVec, smallvec};

/// Device memory for a result. Other crates cannot name this, which seals [`Target`].
#[derive(Default)]
pub struct Outputs<'a> {
    /// For a value, or for the number of items that a filter kept.
    pub(super) words: Option<SliceMut<'a, u32>>,
    pub(super) buffers: SmallVec<[Output<'a>; 2]>,
}

pub(super) struct Output<'a> {
    pub bytes: SliceMut<'a, u8>,
    pub element_bytes: usize,
}

impl<'a> Output<'a> {
    pub fn of<T: Pod>(elements: SliceMut<'a, T>) -> Result<Self> {
        Ok(Self {
            bytes: elements.cast()?,
            element_bytes: size_of::<T>(),
        })
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.element_bytes
    }
}

/// Where the `queue_into` form of a function that returns an `R` can write its result.
///
/// | `R` | Target |
/// |---|---|
/// | a value | `&mut Scalar<R>`, or for a `Pod` type a `&mut Buffer<R>` or [`SliceMut`] of one element |
/// | `Buffer<T>` | `&mut Buffer<T>` or `SliceMut<T>`, as long as the result |
/// | `(Buffer<A>, Buffer<B>)` | a tuple of two of those |
///
/// After a filter, `partition` or `runs`, each buffer is as long as the sources. The items go to the
/// front, and the number in the first to a `&mut Scalar<usize>` that is added to the tuple: `(&mut kept, &mut count)`.
#[diagnostic::on_unimplemented(
    message = "a result of type `{R}` cannot be written to `{Self}`",
    note = "a value goes to `&mut Scalar`, a buffer to `&mut Buffer`, and a filtered one to `(&mut Buffer, &mut Scalar<usize>)`"
)]
pub trait Target<R> {
    #[doc(hidden)]
    fn outputs(&mut self) -> Result<Outputs<'_>>;
}

#[diagnostic::do_not_recommend]
impl<R> Target<R> for &mut Scalar<R> {
    fn outputs(&mut self) -> Result<Outputs<'_>> {
        Ok(Outputs {
            words: Some(self.words.as_slice_mut()),
            ..Outputs::default()
        })
    }
}

macro_rules! memories {
    ($($ty:ty, |$this:ident| $elements:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Pod> Target<T> for $ty {
            fn outputs(&mut self) -> Result<Outputs<'_>> {
                holds_a_value::<T>(self.len())?;
                let $this = self;
                Ok(Outputs { words: Some($elements.cast()?), ..Outputs::default() })
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Pod> Target<Buffer<T>> for $ty {
            fn outputs(&mut self) -> Result<Outputs<'_>> {
                let $this = self;
                Ok(Outputs { words: None, buffers: smallvec![Output::of($elements)?] })
            }
        }
    )*};
}

memories! {
    &mut Buffer<T>, |buffer| buffer.as_slice_mut();
    SliceMut<'_, T>, |slice| SliceMut::from(slice);
}

/// A tuple of targets has the outputs of all of them.
macro_rules! tuples {
    ($(<$($generic:ident),*> $result:ty: $($index:tt $target:ident $part:ty),*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generic,)* $($target: Target<$part>),*> Target<$result> for ($($target,)*) {
            fn outputs(&mut self) -> Result<Outputs<'_>> {
                let mut all = Outputs::default();
                for part in [$(self.$index.outputs()?),*] {
                    all.words = all.words.or(part.words);
                    all.buffers.extend(part.buffers);
                }
                Ok(all)
            }
        }
    )*};
}

tuples! {
    <T> Buffer<T>: 0 X Buffer<T>, 1 Count usize;
    <A, B> (Buffer<A>, Buffer<B>): 0 X Buffer<A>, 1 Y Buffer<B>;
    <A, B> (Buffer<A>, Buffer<B>): 0 X Buffer<A>, 1 Y Buffer<B>, 2 Count usize;
}
