//! A slice as a function's closures see it.

use crate::{In, Pod};
use core::ops::{Deref, Index};
use core::slice::{Iter, SliceIndex};

/// A `[T]` whose bad indices a GPU reports as such, where it could only say that a slice panicked.
#[repr(transparent)]
pub struct Elements<T>([T]);

impl<T: Pod> Elements<T> {
    /// The elements of a kernel's argument.
    #[inline(always)]
    pub fn of(view: In<'_, T>) -> &Self {
        // SAFETY: the type is a transparent wrapper.
        unsafe { &*(core::ptr::from_ref(view.as_slice()) as *const Self) }
    }
}

impl<T> Deref for Elements<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for Elements<T> {
    type Output = I::Output;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        crate::hardware::glue::index(&self.0, index)
    }
}

impl<'a, T> IntoIterator for &'a Elements<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'a, T> {
        self.0.iter()
    }
}
