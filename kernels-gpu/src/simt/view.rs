//! Bounds-checked windows on device memory.
//!
//! A view works like a slice of `Cell`s: values go in and out by copy and no reference is handed
//! out, so a data race is a wrong value and not undefined behaviour. An index out of bounds stops
//! the thread and fails the launch.

use crate::hardware::{Core, Space};
use crate::{Packet, Thread};
use bytemuck::Pod;
use core::marker::PhantomData;

/// Global memory that the kernel only reads. The host passes `&buffer`.
pub type In<'a, T> = View<'a, T, ReadOnlyMemory>;
/// Global memory that the kernel writes, and may read. The host passes `&mut buffer`.
pub type Out<'a, T> = View<'a, T, GlobalMemory>;
/// Memory shared by a block, with unspecified contents at the start.
///
/// `#[shared(LEN)]` on the parameter fixes its length; otherwise the host gives one at launch.
pub type Shared<'a, T> = View<'a, T, SharedMemory>;
/// Constant memory, fastest when a whole warp reads one element. The host passes a slice.
pub type Constant<'a, T> = View<'a, T, ConstantMemory>;

pub(crate) mod sealed {
    pub trait Sealed: Copy {
        const SPACE: crate::hardware::Space;
        /// Whether a read of bytes that nothing has written is no mistake.
        const MAY_BE_BLANK: bool = false;
    }
}

/// A kind of memory that a [`View`] can read: any of them.
pub trait Readable: sealed::Sealed {}
/// A kind of memory that a [`View`] can write: that of [`Out`] or [`Shared`].
#[diagnostic::on_unimplemented(
    message = "this view is read-only",
    note = "take the parameter as `Out<T>` to write to it"
)]
pub trait Writable: Readable {}

macro_rules! memories {
    ($($name:ident: $space:ident, $view:literal;)*) => {$(
        #[doc = concat!("The memory behind [`", $view, "`].")]
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}
        impl sealed::Sealed for $name {
            const SPACE: Space = Space::$space;
        }
        impl Readable for $name {}
    )*};
}

memories! {
    ReadOnlyMemory: ReadOnly, "In";
    GlobalMemory: Global, "Out";
    SharedMemory: Shared, "Shared";
    ConstantMemory: Constant, "Constant";
}
impl Writable for GlobalMemory {}
impl Writable for SharedMemory {}

/// `len` elements of `T` in memory `M`. Kernels name it [`In`], [`Out`], [`Shared`] or [`Constant`].
#[derive(Clone, Copy)]
pub struct View<'a, T, M> {
    pub(crate) core: Core<'a>,
    // Aligned for `T` (up to 16 bytes), and the start of `len` elements that outlive `'a`.
    address: u64,
    len: usize,
    element: PhantomData<(T, M)>,
}

impl<'a, T: Pod, M: Readable> View<'a, T, M> {
    /// # Safety
    /// `address` must be aligned, and the start of `len` elements in `M` that outlive `'a`.
    #[inline(always)]
    pub(crate) unsafe fn at(core: Core<'a>, address: u64, len: usize) -> Self {
        Self {
            core,
            address,
            len,
            element: PhantomData,
        }
    }

    /// Wraps a pointer, inside a kernel that was not made by [`kernel`](crate::kernel).
    ///
    /// # Safety
    /// `start` must be aligned and point to `len` elements in this kind of memory, valid for `'a`.
    /// Nothing may write them during the launch if the view is read-only, and no Rust reference
    /// to them may be in use if it is writable.
    #[inline(always)]
    pub unsafe fn from_raw_parts(thread: &'a Thread, start: *const T, len: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self::at(
                thread.core,
                thread.core.address_of(M::SPACE, start as u64),
                len,
            )
        }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Reads element `index`.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        // SAFETY: `checked` returns the aligned address of an element of this view.
        unsafe {
            match const { M::MAY_BE_BLANK } {
                true => self.core.peek(self.checked(index)),
                false => self.core.load(M::SPACE, self.checked(index)),
            }
        }
    }

    /// Reads element `index`, or returns `fill` if that is past the end.
    #[inline(always)]
    #[track_caller]
    pub fn get_or(self, index: usize, fill: T) -> T {
        if index < self.len {
            self.get(index)
        } else {
            fill
        }
    }

    /// Reads element `index`, or the last one if that is past the end. In a loop this is cheaper than
    /// the check of `get`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn get_clamped(self, index: u32) -> T {
        self.checked(0);
        let address = self.offset(index.min((self.len - 1) as u32) as usize);
        // SAFETY: the view is not empty, and the index is at most `len - 1`.
        unsafe { self.core.load(M::SPACE, address) }
    }

    /// Reads element `index` of this view followed by `next`, with one load.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn get_joined(self, next: Self, index: usize) -> T {
        if index >= self.len + next.len {
            next.out_of_bounds(index - self.len);
        }
        let address = match index < self.len {
            true => self.address,
            false => next.offset(self.len.wrapping_neg()),
        };
        // SAFETY: that is element `index` of this view, or element `index - self.len` of the next.
        unsafe {
            self.core
                .load(M::SPACE, Self { address, ..self }.offset(index))
        }
    }

    /// The one element that begins so many `bytes` in, with no check on a GPU.
    ///
    /// # Safety
    /// An element of this view must begin there.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn element_at(self, bytes: u32) -> Self {
        #[cfg(not(target_arch = "nvptx64"))]
        self.checked(bytes as usize / size_of::<T>());
        // SAFETY: the caller's promise.
        unsafe { Self::at(self.core, self.address.wrapping_add(bytes.into()), 1) }
    }

    /// Asks the L2 cache to fetch the line of element `index` in global memory, if there is one.
    #[inline(always)]
    pub(crate) fn prefetch(self, index: usize) {
        if index < self.len {
            self.core.prefetch(self.offset(index));
        }
    }

    /// The `len` elements from `start` on. With a constant `len`, this one check lets the compiler
    /// drop the checks on a whole tile.
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, start: usize, len: usize) -> Self {
        if len > self.len || start > self.len - len {
            self.out_of_bounds(start.saturating_add(len.saturating_sub(1)));
        }
        Self {
            address: self.offset(start),
            len,
            ..self
        }
    }

    /// The elements from `start` on, which are none if `start` is past the end.
    #[inline(always)]
    pub fn skip(self, start: usize) -> Self {
        let start = start.min(self.len);
        Self {
            address: self.offset(start),
            len: self.len - start,
            ..self
        }
    }

    /// The same bytes as whole elements of `U`, or `None` if the view is not aligned for `U`.
    #[inline(always)]
    pub fn try_cast<U: Pod>(self) -> Option<View<'a, U, M>> {
        const { assert!(size_of::<U>() > 0 && align_of::<U>() <= 16) };
        let aligned = self.is_aligned_to(align_of::<U>());
        let len = self.len * size_of::<T>() / size_of::<U>();
        // SAFETY: the address is aligned, and the new view ends no later than this one.
        aligned.then_some(unsafe { View::at(self.core, self.address, len) })
    }

    /// Like [`try_cast`](Self::try_cast), but panics if the view is not aligned for `U`.
    /// Whole buffers and shared arrays are aligned to 16 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn cast<U: Pod>(self) -> View<'a, U, M> {
        match self.try_cast() {
            Some(view) => view,
            None => panic!("the view is not aligned for this cast"),
        }
    }

    /// The view's whole 16-byte packets, or `None` if it does not start on one.
    #[inline(always)]
    pub fn packets(self) -> Option<View<'a, Packet<T>, M>> {
        self.try_cast()
    }

    /// The first `len` elements as packets, if there are so many and they are aligned.
    #[inline(always)]
    pub(crate) fn whole_packets(self, len: usize) -> Option<View<'a, Packet<T>, M>> {
        if self.len < len {
            return None;
        }
        self.slice(0, len).packets()
    }

    /// The address of element `index`, or a failed launch.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn checked(self, index: usize) -> u64 {
        if index >= self.len {
            self.out_of_bounds(index);
        }
        self.offset(index)
    }

    #[inline(always)]
    pub(crate) fn offset(self, index: usize) -> u64 {
        self.address
            .wrapping_add((index as u64).wrapping_mul(size_of::<T>() as u64))
    }

    #[inline(always)]
    #[track_caller]
    fn out_of_bounds(self, index: usize) -> ! {
        self.core
            .out_of_bounds(M::SPACE, self.address, index, self.len)
    }
}

/// Global memory that may be an input or an output, which makes it neither writable nor constant.
#[derive(Clone, Copy)]
pub(crate) enum EitherMemory {}
impl sealed::Sealed for EitherMemory {
    const SPACE: Space = Space::Global;
}
impl Readable for EitherMemory {}

/// An output that is loaded in case its old values are wanted, though it may have none.
#[derive(Clone, Copy)]
pub(crate) enum BlankMemory {}
impl sealed::Sealed for BlankMemory {
    const SPACE: Space = Space::Global;
    const MAY_BE_BLANK: bool = true;
}
impl Readable for BlankMemory {}

impl<'a, T: Pod> Out<'a, T> {
    #[inline(always)]
    pub(crate) fn maybe_blank(self) -> View<'a, T, BlankMemory> {
        // SAFETY: the same elements, in the same address space.
        unsafe { View::at(self.core, self.address, self.len) }
    }
}

impl<'a, T: Pod> In<'a, T> {
    /// The elements of a view that is a whole argument of the kernel.
    #[inline(always)]
    pub(crate) fn as_slice(self) -> &'a [T] {
        const {
            assert!(
                align_of::<T>() <= 16,
                "an element is aligned to at most 16 bytes"
            )
        };
        // SAFETY: nothing writes an input during the launch.
        unsafe { self.core.input(self.address, self.len) }
    }
}

impl<'a, T: Pod, M: Readable> View<'a, T, M> {
    /// Whether the address is a multiple of `bytes`, a power of two.
    #[inline(always)]
    pub(crate) fn is_aligned_to(self, bytes: usize) -> bool {
        bytes <= align_of::<T>() || self.address & (bytes as u64 - 1) == 0
    }

    /// Forgets whether this is an [`In`] or an [`Out`], so that one kernel can read either.
    #[inline(always)]
    pub(crate) fn readable(self) -> View<'a, T, EitherMemory> {
        const { assert!(matches!(M::SPACE, Space::ReadOnly | Space::Global)) };
        // SAFETY: the same elements, in the same address space.
        unsafe { View::at(self.core, self.address, self.len) }
    }
}

impl<T: Pod, M: Writable> View<'_, T, M> {
    /// Writes element `index`.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: `checked` returns the aligned address of an element of this writable view.
        unsafe { self.core.store(M::SPACE, self.checked(index), value) }
    }

    /// Writes element `index`, or the last one if that is past the end. Where the length is a
    /// constant and the index is known to be inside, this is cheaper than the check of `set`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn set_clamped(self, index: u32, value: T) {
        self.checked(0);
        let address = self.offset(index.min((self.len - 1) as u32) as usize);
        // SAFETY: the view is writable and not empty, and the index is at most `len - 1`.
        unsafe { self.core.store(M::SPACE, address, value) }
    }
}
