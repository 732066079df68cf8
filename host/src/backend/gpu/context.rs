//! Makes a context current on whichever thread is calling.

use super::failure::Explain;
use crate::Result;
use cust::sys::{self, CUcontext};
use std::ptr;

/// A context that outlives everything that holds it.
#[derive(Clone, Copy)]
pub struct Context(CUcontext);

// SAFETY: the driver lets any thread use a context.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// Puts back the context that other code had made current, if any.
pub struct Restore(CUcontext);

impl Context {
    /// # Safety
    /// `raw` must stay valid for as long as the result or a copy is used.
    pub unsafe fn new(raw: CUcontext) -> Self {
        Self(raw)
    }

    /// Makes the context current until the result is dropped.
    #[inline]
    pub fn enter(self) -> Result<Restore> {
        let mut restore = Restore::current()?;
        if restore.0 == self.0 {
            restore.0 = ptr::null_mut();
        } else {
            // SAFETY: the context is valid.
            unsafe { sys::cuCtxSetCurrent(self.0) }.or_explain("switch context")?;
        }
        Ok(restore)
    }
}

impl Restore {
    #[inline]
    pub fn current() -> Result<Self> {
        let mut current = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        unsafe { sys::cuCtxGetCurrent(&raw mut current) }.or_explain("find the current context")?;
        Ok(Self(current))
    }
}

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: this context was current on this thread a moment ago.
            unsafe { sys::cuCtxSetCurrent(self.0) };
        }
    }
}
