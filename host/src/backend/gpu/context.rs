//! Makes a context current on whichever thread is calling.

use super::failure::Explain;
use crate::Result;
use cust::sys::{self, CUcontext};
use std::ptr;

/// A context that outlives everything that holds it.
#[derive(Clone, Copy)]
pub struct Context {
    raw: CUcontext,
    /// Its owner may destroy it later, so it must not stay current on a thread.
    is_borrowed: bool,
}

// SAFETY: the driver lets any thread use a context.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// Makes a context current again, or none if that is null.
pub struct Restore(Option<CUcontext>);

impl Context {
    /// # Safety
    /// `raw` must stay valid until the process ends.
    pub unsafe fn lasting(raw: CUcontext) -> Self {
        Self {
            raw,
            is_borrowed: false,
        }
    }

    /// # Safety
    /// `raw` must stay valid for as long as the result or a copy is used.
    pub unsafe fn borrowed(raw: CUcontext) -> Self {
        Self {
            raw,
            is_borrowed: true,
        }
    }

    pub fn as_raw(self) -> CUcontext {
        self.raw
    }

    /// Makes the context current until the result is dropped. A lasting one stays so on a thread
    /// that had none, which saves the next switch.
    #[inline]
    pub fn enter(self) -> Result<Restore> {
        let before = current()?;
        if before == self.raw {
            return Ok(Restore(None));
        }
        // SAFETY: the context is valid.
        unsafe { sys::cuCtxSetCurrent(self.raw) }.or_explain("switch context")?;
        Ok(Restore(
            (self.is_borrowed || !before.is_null()).then_some(before),
        ))
    }
}

impl Restore {
    /// Will put back the context that other code has made current, if any.
    pub fn current() -> Result<Self> {
        current().map(|context| Self((!context.is_null()).then_some(context)))
    }
}

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        if let Some(context) = self.0 {
            // SAFETY: this is null, or was current on this thread a moment ago.
            unsafe { sys::cuCtxSetCurrent(context) };
        }
    }
}

#[inline]
fn current() -> Result<CUcontext> {
    let mut current = ptr::null_mut();
    // SAFETY: the driver writes one handle.
    unsafe { sys::cuCtxGetCurrent(&raw mut current) }.or_explain("find the current context")?;
    Ok(current)
}
