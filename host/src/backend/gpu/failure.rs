//! Turns the driver's failures into errors.

use crate::{Error, Result};
use cust::error::CudaResult;
use cust::sys::{self, CUresult};
use std::{ffi::CStr, ptr};

pub trait Explain<T> {
    /// On failure, an error that says "could not `action`".
    fn or_explain(self, action: &'static str) -> Result<T>;
}

impl<T> Explain<T> for CudaResult<T> {
    #[inline]
    fn or_explain(self, action: &'static str) -> Result<T> {
        self.map_err(|_| last_failure(action))
    }
}

impl Explain<()> for CUresult {
    #[inline]
    fn or_explain(self, action: &'static str) -> Result<()> {
        if self == Self::CUDA_SUCCESS {
            Ok(())
        } else {
            Err(last_failure(action))
        }
    }
}

/// Uses the driver's own code, since cust calls many of them `UnknownError`.
#[cold]
pub fn last_failure(action: &'static str) -> Error {
    let code = host_driver::last_failure();
    let mut text = ptr::null();
    // SAFETY: the function takes the code as a C `int`, whatever cust's enum can hold.
    let describe = unsafe {
        std::mem::transmute::<
            unsafe extern "C" fn(CUresult, *mut *const std::ffi::c_char) -> CUresult,
            unsafe extern "C" fn(i32, *mut *const std::ffi::c_char) -> CUresult,
        >(sys::cuGetErrorString)
    };
    // SAFETY: on success the driver points `text` at a static string.
    let cause = unsafe {
        match describe(code, &raw mut text) {
            CUresult::CUDA_SUCCESS if !text.is_null() => {
                CStr::from_ptr(text).to_string_lossy().into_owned()
            }
            _ => "unknown error".to_owned(),
        }
    };
    Error::Driver {
        action,
        code,
        cause,
    }
}
