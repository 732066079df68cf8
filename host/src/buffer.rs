//! Typed device memory, owned and borrowed.

use crate::allocation::{Allocation, Region};
use crate::{Device, Error, Pod, Result};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

/// Elements in device memory, like a `Box<[T]>`. Dropping it waits for the work that uses it.
pub struct Buffer<T> {
    allocation: Allocation,
    len: usize,
    element: PhantomData<T>,
}

/// Part of a [`Buffer`] to read, like `&[T]`. It may start at any element.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    allocation: &'a Allocation,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

/// Part of a [`Buffer`] to write, like `&mut [T]`.
pub struct SliceMut<'a, T>(Slice<'a, T>);

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(allocation: Allocation, len: usize) -> Self {
        Self {
            allocation,
            len,
            element: PhantomData,
        }
    }

    /// The device that holds the memory.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// All of the buffer, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        let Self {
            allocation,
            len,
            element,
        } = self;
        Slice {
            allocation,
            address: allocation.address,
            len: *len,
            element: *element,
        }
    }

    /// All of the buffer, to write.
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut(self.as_slice())
    }

    /// The elements in `range`, to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// The elements in `range`, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.slice(range).map(SliceMut)
    }
}

impl<'a, T: Pod> Slice<'a, T> {
    /// The elements in `range`.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            return Err(Error::invalid(format!(
                "{start}..{end} is not a range within {} elements",
                self.len
            )));
        }
        let address = self.address + start as u64 * size_of::<T>() as u64;
        Ok(Self {
            address,
            len: (end - start) as usize,
            ..self
        })
    }

    /// The same bytes as elements of `U`, which must fit them exactly and be aligned.
    pub fn cast<U: Pod>(self) -> Result<Slice<'a, U>> {
        let (bytes, size) = (self.len * size_of::<T>(), size_of::<U>());
        if size == 0
            || !bytes.is_multiple_of(size)
            || !self.address.is_multiple_of(align_of::<U>() as u64)
        {
            let name = std::any::type_name::<U>();
            return Err(Error::invalid(format!(
                "these {bytes} bytes are not whole, aligned elements of {name}"
            )));
        }
        Ok(Slice {
            allocation: self.allocation,
            address: self.address,
            len: bytes / size,
            element: PhantomData,
        })
    }

    pub(crate) fn region(self) -> Region<'a> {
        Region {
            allocation: self.allocation,
            address: self.address,
            len: self.len,
            writes: false,
        }
    }
}

impl<'a, T: Pod> SliceMut<'a, T> {
    /// The same elements, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.0
    }

    /// The elements in `range`.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.0.slice(range).map(SliceMut)
    }

    /// The first `middle` elements, and the rest.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.slice(..middle)?), Self(self.0.slice(middle..)?)))
    }

    /// The same bytes as elements of `U`, which must fit them exactly and be aligned.
    pub fn cast<U: Pod>(self) -> Result<SliceMut<'a, U>> {
        self.0.cast().map(SliceMut)
    }

    pub(crate) fn into_slice(self) -> Slice<'a, T> {
        self.0
    }

    pub(crate) fn region(&self) -> Region<'a> {
        Region {
            writes: true,
            ..self.0.region()
        }
    }
}

macro_rules! common {
    ($($ty:ty),*) => {$(
        impl<T: Pod> $ty {
            /// The number of elements.
            pub fn len(&self) -> usize {
                Slice::from(self).len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The `CUdeviceptr` of the first element, for other libraries. Their work is ordered
            /// with ours only if it is on the same stream.
            pub fn device_address(&self) -> u64 {
                Slice::from(self).address
            }
        }

        impl<T: Pod> fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (element, device) = (std::any::type_name::<T>(), &Slice::from(self).allocation.device);
                write!(f, "[{element}; {}] on {device:?}", self.len())
            }
        }
    )*};
}

common!(Buffer<T>, Slice<'_, T>, SliceMut<'_, T>);

macro_rules! conversions {
    ($($name:ident: $from:ty => $to:ident, $body:expr;)*) => {$(
        impl<'a, T: Pod> From<$from> for $to<'a, T> {
            fn from($name: $from) -> Self {
                $body
            }
        }
    )*};
}

conversions! {
    buffer: &'a Buffer<T> => Slice, buffer.as_slice();
    slice: &'a Slice<'_, T> => Slice, *slice;
    slice: &'a SliceMut<'_, T> => Slice, slice.0;
    buffer: &'a mut Buffer<T> => SliceMut, buffer.as_slice_mut();
    slice: &'a mut SliceMut<'_, T> => SliceMut, SliceMut(slice.0);
}
