//! Sixteen bytes moved by one instruction.

use crate::unroll;
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

/// Sixteen aligned bytes of `T`s, like CUDA's `float4`. `T` is 1, 2, 4, 8 or 16 bytes wide.
///
/// Get a view of them with [`View::packets`](crate::view::View::packets). Index one with
/// constants, through [`unroll!`], so that it stays in registers.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Packet<T> {
    words: [u32; 4],
    element: PhantomData<T>,
}

// SAFETY: four words with no padding, for which every bit pattern is valid.
unsafe impl<T: Pod> Zeroable for Packet<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Pod for Packet<T> {}

impl<T: Pod> Packet<T> {
    /// The number of elements in a packet.
    pub const LEN: usize = {
        assert!(
            16usize.is_multiple_of(size_of::<T>()),
            "a packet's element is 1, 2, 4, 8 or 16 bytes wide"
        );
        16 / size_of::<T>()
    };

    /// The packet whose element `i` is `element(i)`.
    #[inline(always)]
    pub fn from_fn(mut element: impl FnMut(usize) -> T) -> Self {
        let mut packet = Self::zeroed();
        unroll!(i in 0..Self::LEN => { packet.set(i, element(i)) });
        packet
    }

    /// Element `index`. Panics if that is not below [`Self::LEN`].
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, index: usize) -> T {
        assert!(index < Self::LEN, "packet index out of bounds");
        // SAFETY: `LEN` elements fill the packet, which is aligned for them, and `T` is `Pod`.
        unsafe { (&raw const *self).cast::<T>().add(index).read() }
    }

    /// Replaces element `index`. Panics if that is not below [`Self::LEN`].
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, index: usize, value: T) {
        assert!(index < Self::LEN, "packet index out of bounds");
        // SAFETY: as in `get`.
        unsafe { (&raw mut *self).cast::<T>().add(index).write(value) }
    }
}
