//! What the caller passes for each kind of parameter.

use super::scalar::{Scalar, Words, holds_a_value, to_words};
use crate::distributed::{Shard, Sharded};
use crate::slices::job::Column;
use crate::{Buffer, DeviceValue, Pinned, Pod, Result, Slice, SliceMut};
use bytemuck::{cast_slice, cast_slice_mut};
use kernels_gpu::__function::flat_words;
use std::any::TypeId;

/// An argument with its type erased.
pub struct Argument<'a> {
    pub(super) place: Result<Place<'a>>,
    pub(super) len: usize,
    pub(super) element_bytes: usize,
    pub(super) element_type: TypeId,
    /// Whether a launch needs only its own part of the elements.
    pub(super) is_streamed: bool,
}

/// Where an argument is. Other crates cannot name this, which seals the traits below.
pub enum Place<'a> {
    Host(Column<'a>),
    Read(Slice<'a, u8>),
    Write(SliceMut<'a, u8>),
    /// The argument's length is that of all ranks' parts together.
    Distributed(Shard<'a>),
    /// The words are those of the value, unless that is in device memory.
    Value(Words, Option<Slice<'a, u32>>),
}

/// Where a value is.
pub enum ValuePlace<'a, T> {
    Host(T),
    Device(Result<Slice<'a, u32>>),
}

/// What can be passed for a `&[T]`: a `&Buffer` or a [`Slice`], or a reference to a host slice, a
/// `Vec` or an array. Host memory is copied for the call, which then waits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a `&[{T}]`",
    note = "pass a reference to a `Buffer`, a `Vec`, an array or a slice of `{T}`"
)]
pub trait Input<T> {
    #[doc(hidden)]
    fn place(&self) -> (Result<Place<'_>>, usize);
}

/// What can be passed for a `&mut [T]`: a `&mut Buffer` or a [`SliceMut`], or a mutable reference
/// to a host slice, a `Vec` or an array.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a `&mut [{T}]`",
    note = "pass a mutable reference to a `Buffer`, a `Vec`, an array or a slice of `{T}`"
)]
pub trait InputMut<T> {
    #[doc(hidden)]
    fn place(&mut self) -> (Result<Place<'_>>, usize);
}

/// What can be passed for a value: the value, a `&`[`Scalar`], or a `&Buffer` or [`Slice`] of one
/// element, such as the total from [`ops::sum`](crate::ops::sum).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a `{T}`",
    note = "pass a `{T}`, or a `&Scalar<{T}>` that is on the device"
)]
pub trait Value<T> {
    #[doc(hidden)]
    fn place(&self) -> ValuePlace<'_, T>;
}

macro_rules! places {
    ($trait:ident for $($([$N:ident])? ($ty:ty), |$this:ident: &$($mut:ident)?| $place:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Pod $(, const $N: usize)?> $trait<T> for $ty {
            #[inline]
            fn place(&$($mut)? self) -> (Result<Place<'_>>, usize) {
                let (len, $this) = (self.len(), self);
                ($place, len)
            }
        }
    )*};
}

places! { Input for
    (&Buffer<T>), |buffer: &| buffer.as_slice().cast().map(Place::Read);
    (Slice<'_, T>), |slice: &| slice.cast().map(Place::Read);
    (&Slice<'_, T>), |slice: &| slice.cast().map(Place::Read);
    (&SliceMut<'_, T>), |slice: &| slice.as_slice().cast().map(Place::Read);
    (&[T]), |slice: &| host(slice);
    (&Vec<T>), |vec: &| host(vec);
    (&Pinned<T>), |pinned: &| host(pinned);
    [N] (&[T; N]), |array: &| host(*array);
}

places! { InputMut for
    (&mut Buffer<T>), |buffer: &mut| buffer.as_slice_mut().cast().map(Place::Write);
    (SliceMut<'_, T>), |slice: &mut| SliceMut::from(slice).cast().map(Place::Write);
    (&mut SliceMut<'_, T>), |slice: &mut| SliceMut::from(&mut **slice).cast().map(Place::Write);
    (&mut [T]), |slice: &mut| host_mut(slice);
    (&mut Vec<T>), |vec: &mut| host_mut(vec);
    (&mut Pinned<T>), |pinned: &mut| host_mut(pinned);
    [N] (&mut [T; N]), |array: &mut| host_mut(*array);
}

#[diagnostic::do_not_recommend]
impl<A: Sharded> Input<A::Element> for &A {
    fn place(&self) -> (Result<Place<'_>>, usize) {
        let shard = self.shard();
        (Ok(Place::Distributed(shard)), shard.whole_len())
    }
}

fn host<T: Pod>(elements: &[T]) -> Result<Place<'_>> {
    Ok(Place::Host(Column::In(cast_slice(elements))))
}

fn host_mut<T: Pod>(elements: &mut [T]) -> Result<Place<'_>> {
    Ok(Place::Host(Column::InOut(cast_slice_mut(elements))))
}

impl<T: Copy> Value<T> for T {
    #[inline]
    fn place(&self) -> ValuePlace<'_, T> {
        ValuePlace::Host(*self)
    }
}

#[diagnostic::do_not_recommend]
impl<T> Value<T> for &Scalar<T> {
    fn place(&self) -> ValuePlace<'_, T> {
        ValuePlace::Device(Ok(self.words.as_slice()))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pod> Value<T> for Slice<'_, T> {
    fn place(&self) -> ValuePlace<'_, T> {
        ValuePlace::Device(one_element(*self))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pod> Value<T> for &Buffer<T> {
    fn place(&self) -> ValuePlace<'_, T> {
        ValuePlace::Device(one_element(self.as_slice()))
    }
}

fn one_element<T: Pod>(slice: Slice<T>) -> Result<Slice<u32>> {
    holds_a_value::<T>(slice.len())?;
    slice.cast()
}

#[allow(missing_docs, clippy::len_without_is_empty)]
impl<'a> Argument<'a> {
    #[inline]
    pub fn slice<T: Pod>(input: &'a impl Input<T>, is_streamed: bool) -> Self {
        let ((place, len), element_bytes) = (input.place(), size_of::<T>());
        Self {
            place,
            len,
            element_bytes,
            element_type: TypeId::of::<T>(),
            is_streamed,
        }
    }

    #[inline]
    pub fn slice_mut<T: Pod>(input: &'a mut impl InputMut<T>, is_streamed: bool) -> Self {
        let ((place, len), element_bytes) = (input.place(), size_of::<T>());
        Self {
            place,
            len,
            element_bytes,
            element_type: TypeId::of::<T>(),
            is_streamed,
        }
    }

    #[inline]
    pub fn value<T: DeviceValue<K>, K>(value: &'a impl Value<T>) -> Self {
        let place = match value.place() {
            ValuePlace::Host(value) => Ok(Place::Value(to_words(value), None)),
            ValuePlace::Device(memory) => memory.map(|memory| {
                Place::Value(Words::from_elem(0, flat_words::<T, K>()), Some(memory))
            }),
        };
        Self {
            place,
            len: 1,
            element_bytes: 4,
            element_type: TypeId::of::<u32>(),
            is_streamed: false,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }
}
