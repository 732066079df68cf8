//! Typed device memory, owned and borrowed.

use crate::runtime::allocation::{Allocation, Region};
use crate::runtime::{device::Device, stream::Stream};
use crate::{Error, Pod, Result};
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::{fmt, iter::once, sync::Arc};

/// Elements in device memory, like a `Box<[T]>`.
///
/// Dropping it does not wait. Its memory goes to the device's cache, and the next buffer to get
/// that is ordered behind this one's work.
pub struct Buffer<T> {
    owner: Owner,
    len: usize,
    element: PhantomData<T>,
}

/// A buffer's share in its allocation. Graphs hold the others.
struct Owner(Arc<Allocation>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.disown();
    }
}

impl Device {
    /// A buffer of `len` elements with unspecified values. [`Stream::zeros`] clears one.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let allocation = Allocation::new(self, len as u128 * size_of::<T>() as u128)?;
        Ok(Buffer::new(allocation, len))
    }
}

/// Part of a [`Buffer`] to read, like `&[T]`. It may start at any element.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    allocation: &'a Arc<Allocation>,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

/// Part of a [`Buffer`] to write, like `&mut [T]`.
pub struct SliceMut<'a, T>(Slice<'a, T>);

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(allocation: Arc<Allocation>, len: usize) -> Self {
        Self {
            owner: Owner(allocation),
            len,
            element: PhantomData,
        }
    }

    /// The device that holds the memory.
    pub fn device(&self) -> &Device {
        &self.owner.0.device
    }

    /// All of the buffer, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        SliceMut::over(&self.owner.0, self.len).0
    }

    /// Shortens the buffer to `len` elements, if it has more. It keeps all its memory.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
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

impl Buffer<u8> {
    /// The same memory as whole elements of `T`. Every allocation is aligned for them.
    pub(crate) fn into_elements<T: Pod>(self) -> Buffer<T> {
        Buffer {
            owner: self.owner,
            len: self.len / size_of::<T>(),
            element: PhantomData,
        }
    }
}

/// The `range` of `len` things, which an error calls `what`.
pub fn within(range: impl RangeBounds<usize>, len: usize, what: &str) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&start) => start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => len as u128,
    };
    match start <= end && end <= len as u128 {
        true => Ok(start as usize..end as usize),
        false => Err(Error::invalid(format!(
            "{start}..{end} is not a range within {len} {what}"
        ))),
    }
}

impl<'a, T: Pod> Slice<'a, T> {
    /// The elements in `range`.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let Range { start, end } = within(range, self.len, "elements")?;
        let address = self.address + start as u64 * size_of::<T>() as u64;
        Ok(Self {
            address,
            len: end - start,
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

    /// Calls `work` with the `CUdeviceptr` of the first element, for other code to read on
    /// `stream`. That work is then ordered with ours on all streams, and the host never waits.
    ///
    /// ```
    /// let stream = host::Device::auto().stream()?;
    /// let buffer = stream.upload(&[1.0f32; 4])?;
    /// let address = buffer.slice(1..)?.with_address(&stream, |address| address)?;
    /// assert_eq!(address % 16, 4);
    /// # Ok::<(), host::Error>(())
    /// ```
    pub fn with_address<R>(self, stream: &Stream, work: impl FnOnce(u64) -> R) -> Result<R> {
        lend(self.region(), stream, work)
    }

    /// Whether the first element's address is a multiple of `bytes`.
    pub(crate) fn is_aligned_to(self, bytes: usize) -> bool {
        self.address.is_multiple_of(bytes as u64)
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

fn lend<R>(region: Region, stream: &Stream, work: impl FnOnce(u64) -> R) -> Result<R> {
    stream.refuse_to_record("the work of other code")?;
    // Once before, to wait for other streams, and once after, so that they wait for this.
    stream.submit(once(region), |_| Ok(()))?;
    let result = work(region.address);
    stream.submit(once(region), |_| Ok(())).map(|()| result)
}

impl<'a, T: Pod> SliceMut<'a, T> {
    /// The first `len` elements of `allocation`, which must have them and be the caller's alone.
    pub(super) fn over(allocation: &'a Arc<Allocation>, len: usize) -> Self {
        Self(Slice {
            allocation,
            address: allocation.address,
            len,
            element: PhantomData,
        })
    }

    /// Like [`Slice::with_address`], for other code that writes the elements.
    pub fn with_address<R>(&mut self, stream: &Stream, work: impl FnOnce(u64) -> R) -> Result<R> {
        lend(self.region(), stream, work)
    }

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

    /// A second handle on the elements. The launches that get either must come one after the other.
    pub(crate) fn alias(&self) -> SliceMut<'_, T> {
        SliceMut(self.0)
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
            /// with ours only if it is on the same stream. The buffer then avoids the cache, so
            /// dropping it waits: [`Slice::with_address`] has neither drawback.
            pub fn device_address(&self) -> u64 {
                Slice::from(self).allocation.expose();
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
