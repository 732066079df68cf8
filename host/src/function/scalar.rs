//! One value in device memory.

use crate::error::same_len;
use crate::{Buffer, DeviceValue, Error, Result, Stream};
use kernels_gpu::__function::{Words as _, flat_words, from_words};
use smallvec::SmallVec;
use std::{fmt, marker::PhantomData};

/// One value in device memory: the result of a `#[gpu]` function, or an argument for one.
///
/// ```
/// let stream = host::Device::auto().stream()?;
/// let best = host::Scalar::new(&stream, Some((7usize, 0.5f32)))?;
/// assert_eq!(best.get(&stream)?, Some((7, 0.5)));
/// # Ok::<(), host::Error>(())
/// ```
pub struct Scalar<T> {
    pub(super) words: Buffer<u32>,
    value: PhantomData<T>,
}

/// A value in the form that a kernel takes.
pub(super) type Words = SmallVec<[u32; 8]>;

pub(super) fn to_words<T: DeviceValue<K>, K>(value: T) -> Words {
    let flat = value.flatten();
    (0..flat_words::<T, K>())
        .map(|index| flat.word(index))
        .collect()
}

/// Checks that a buffer of `len` elements can stand for a [`Scalar`], which is made of words.
pub(super) fn holds_a_value<T>(len: usize) -> Result<()> {
    if !size_of::<T>().is_multiple_of(4) {
        let name = std::any::type_name::<T>();
        return Err(Error::invalid(format!(
            "a buffer holds a value only if its size is a multiple of 4 bytes; use a `Scalar<{name}>`"
        )));
    }
    same_len(("a value", 1), ("its buffer", len))
}

impl<T> Scalar<T> {
    /// Queues putting `value` on the device.
    pub fn new<K>(stream: &Stream, value: T) -> Result<Self>
    where
        T: DeviceValue<K>,
    {
        let mut scalar = Self::unset(stream)?;
        scalar.set(stream, value)?;
        Ok(scalar)
    }

    pub(super) fn unset<K>(stream: &Stream) -> Result<Self>
    where
        T: DeviceValue<K>,
    {
        let words = stream.device().alloc(flat_words::<T, K>())?;
        Ok(Self {
            words,
            value: PhantomData,
        })
    }

    /// Queues replacing the value.
    pub fn set<K>(&mut self, stream: &Stream, value: T) -> Result<()>
    where
        T: DeviceValue<K>,
    {
        let mut target = self.words.as_slice_mut();
        stream.exclusively([target.region()], || {
            let mut words = to_words(value).into_iter().enumerate();
            words.try_for_each(|(index, word)| stream.fill(target.slice_mut(index..=index)?, word))
        })
    }

    /// The value. Waits for the stream.
    pub fn get<K>(&self, stream: &Stream) -> Result<T>
    where
        T: DeviceValue<K>,
    {
        Ok(from_words(&stream.download(&self.words)?))
    }
}

impl<T> fmt::Debug for Scalar<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} on {:?}",
            std::any::type_name::<T>(),
            self.words.device()
        )
    }
}
