//! How Hopper's copy engine and tensor cores see a matrix.
//!
//! The engine moves boxes with rows of 128 bytes, and swizzles the packets of each row in shared memory.
//! A box that is read is a square, called a slab.

use bytemuck::{Pod, Zeroable};

/// The bytes in a row of a box.
pub const ROW_BYTES: usize = 128;
/// The rows of a box that is written: those that one warp sums.
pub const STORED_ROWS: usize = 16;
/// The swizzle repeats after this many bytes, and a box starts on a multiple of them.
pub const BOX_ALIGN: usize = 1024;

/// Where byte `offset` of a box lies in shared memory.
#[inline(always)]
pub const fn swizzled(offset: usize) -> usize {
    offset ^ (offset / ROW_BYTES % 8 * 16)
}

/// A batch of row-major matrices in the view that a kernel takes just before this. The view's start,
/// and both strides in bytes, are multiples of 16. A GPU gets the driver's tensor map in its place.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MapLayout {
    /// The columns, rows and matrices.
    pub lens: [usize; 3],
    /// The elements from one row to the next, and from one matrix to the next.
    pub strides: [usize; 2],
    unused: [usize; 11],
}

// SAFETY: sixteen words with no padding.
unsafe impl Zeroable for MapLayout {}
// SAFETY: as above.
unsafe impl Pod for MapLayout {}

impl MapLayout {
    /// The layout with these [`lens`](Self::lens) and [`strides`](Self::strides).
    pub fn new(lens: [usize; 3], strides: [usize; 2]) -> Self {
        Self {
            lens,
            strides,
            unused: [0; 11],
        }
    }

    /// Whether it has no elements, as for a map that the kernel will not use.
    pub fn is_empty(&self) -> bool {
        self.lens.contains(&0)
    }

    /// Whether it has elements, and all are among the first `len`.
    pub fn fits(&self, len: usize) -> bool {
        let strides = [1, self.strides[0], self.strides[1]];
        let step = |last: usize, (len, stride): (usize, usize)| {
            last.checked_add(len.checked_sub(1)?.checked_mul(stride)?)
        };
        let last = self.lens.into_iter().zip(strides).try_fold(0, step);
        last.is_some_and(|last| last < len)
    }
}

/// One box of a mapped matrix, and its place in shared memory.
#[derive(Clone, Copy)]
#[cfg_attr(target_arch = "nvptx64", allow(dead_code))]
pub struct MappedBox {
    pub map: super::Map,
    /// The start of the map's view, and the size of its elements.
    pub start: u64,
    pub element_bytes: usize,
    /// The box's first column and row, and its matrix.
    pub corner: [u32; 3],
    pub shared: u64,
}
