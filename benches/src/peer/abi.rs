//! The signatures of the peer's C functions. A `u64` is a device address.

use anyhow::{Result, bail};
use host::Number;
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_void};

/// Null, or the text of an error.
pub type Status = *const c_char;

/// An element type of the cuBLAS calls.
pub trait Blas: Number {
    /// Picks the type's function.
    const INDEX: usize;
}

/// An element type of the peer's scan.
pub trait Scan: Number {
    /// Picks the type's function.
    const INDEX: usize;
}

impl Blas for f32 {
    const INDEX: usize = 0;
}

impl Blas for f64 {
    const INDEX: usize = 1;
}

impl Scan for f32 {
    const INDEX: usize = 0;
}

impl Scan for u32 {
    const INDEX: usize = 1;
}

macro_rules! function {
    ($($argument:ty),*) => { unsafe extern "C" fn(*mut c_void $(, $argument)*) -> Status };
}

type Reduce = function!(u64, u64, c_int);
type Dot = function!(u64, u64, u64, c_int);
type Transpose = function!(u64, u64, c_int, c_int);

pub struct Functions {
    pub create: function!(*mut *mut c_void),
    pub destroy: function!(),
    pub upload: function!(*const c_void, u64, usize),
    pub download: function!(u64, *mut c_void, usize),
    pub sum: Reduce,
    pub min: Reduce,
    pub max: Reduce,
    pub dot: [Dot; 2],
    pub transpose: [Transpose; 2],
    pub scan: [Reduce; 2],
    pub select: function!(u64, f32, u64, u64, c_int),
    pub histogram: function!(u64, f32, f32, u64, c_int, c_int),
    pub sort: function!(u64, u64, c_int, *mut c_int),
    pub sort_pairs: function!(u64, u64, u64, u64, c_int, *mut c_int),
}

impl Functions {
    pub fn find(library: &'static Library) -> Result<Self> {
        macro_rules! find {
            ($name:literal) => {
                // SAFETY: the field's type is that of the C function, whose library stays loaded.
                unsafe { *library.get(concat!("peer_", $name))? }
            };
        }
        Ok(Self {
            create: find!("create"),
            destroy: find!("destroy"),
            upload: find!("upload"),
            download: find!("download"),
            sum: find!("sum_f32"),
            min: find!("min_f32"),
            max: find!("max_f32"),
            dot: [find!("dot_f32"), find!("dot_f64")],
            transpose: [find!("transpose_f32"), find!("transpose_f64")],
            scan: [find!("scan_f32"), find!("scan_u32")],
            select: find!("select_f32"),
            histogram: find!("histogram_f32"),
            sort: find!("sort_u32"),
            sort_pairs: find!("sort_pairs_u32"),
        })
    }
}

/// # Safety
/// `status` must come from a function of the peer.
pub unsafe fn check(status: Status) -> Result<()> {
    if status.is_null() {
        return Ok(());
    }
    // SAFETY: the peer returns CUDA's static strings.
    let cause = unsafe { CStr::from_ptr(status) };
    bail!("the peer failed: {}", cause.to_string_lossy())
}

/// Calls the C function `peer_NAME`, whose parameters have the types of the arguments.
macro_rules! call_named {
    ($peer:ident.$name:ident($($argument:expr),*)) => {{
        use $crate::peer::abi::{Status, check};
        static ADDRESS: std::sync::OnceLock<Option<usize>> = std::sync::OnceLock::new();
        // SAFETY: only the symbol's address is read.
        let find = || unsafe { $peer.library.get::<usize>(concat!("peer_", stringify!($name))) }.ok().map(|symbol| *symbol);
        let address = ADDRESS.get_or_init(find).ok_or($crate::peer::Lacking)?;
        // SAFETY: the state is live, the library stays loaded, the arguments follow the C function's
        // parameters, and each address was checked to have the elements that it needs.
        unsafe {
            let function: unsafe extern "C" fn(*mut std::ffi::c_void $(, call_named!(@type $argument))*) -> Status =
                std::mem::transmute(address);
            check(function($peer.state $(, $argument)*))
        }
    }};
    (@type $argument:expr) => { _ };
}
