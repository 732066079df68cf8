//! Defines the `cu*` symbols that cust links against, and forwards each to the CUDA driver, which
//! is loaded at run time. So a program builds with no toolkit and starts with no driver.
//!
//! A cust program that does not use `host` gets the same with `use host_driver as _;`.

mod symbols;

use libloading::Library;
use std::{cell::Cell, sync::OnceLock};

const LIBRARY: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};

const NO_DEVICE: i32 = 100;
const NOT_SUPPORTED: i32 = 801;
const UNKNOWN: i32 = 999;

/// The results of CUDA 11.4. cust's enum has only these, so any other would be undefined behaviour.
const KNOWN_RESULTS: &[i32] = &[
    0, 1, 2, 3, 4, 5, 6, 7, 8, 34, 100, 101, 102, 200, 201, 202, 205, 206, 207, 208, 209, 210, 211,
    212, 213, 214, 215, 216, 217, 218, 219, 220, 221, 222, 223, 224, 300, 301, 302, 303, 304, 400,
    401, 500, 600, 700, 701, 702, 703, 704, 705, 708, 709, 710, 711, 712, 713, 714, 715, 716, 717,
    718, 719, 720, 800, 801, 802, 803, 804, 805, 806, 807, 808, 809, 900, 901, 902, 903, 904, 905,
    906, 907, 908, 909, 910, 911, 999,
];

thread_local! {
    static LAST_FAILURE: Cell<i32> = const { Cell::new(0) };
}

/// Loads the driver's library, or says why that failed.
pub fn load() -> Result<(), &'static str> {
    library().map(drop)
}

/// The driver's own code for this thread's latest failed call, which cust may have called unknown.
#[doc(hidden)]
pub fn last_failure() -> i32 {
    LAST_FAILURE.get()
}

fn library() -> Result<&'static Library, &'static str> {
    static DRIVER: OnceLock<Result<Library, String>> = OnceLock::new();
    let open = || {
        // SAFETY: this is NVIDIA's driver, whose initialisers are safe to run.
        unsafe { Library::new(LIBRARY) }.map_err(|error| match std::error::Error::source(&error) {
            Some(cause) if cause.to_string().contains(LIBRARY) => cause.to_string(),
            Some(cause) => format!("{LIBRARY}: {cause}"),
            None => format!("{LIBRARY}: {error}"),
        })
    };
    DRIVER.get_or_init(open).as_ref().map_err(String::as_str)
}

/// # Safety
/// `F` must be the type of the driver's function `name`.
unsafe fn find<F: Copy>(name: &str) -> Result<F, i32> {
    let library = library().map_err(|_| NO_DEVICE)?;
    // SAFETY: the caller's promise. The library is never unloaded.
    unsafe { library.get::<F>(name) }
        .map(|symbol| *symbol)
        .map_err(|_| NOT_SUPPORTED)
}

/// Remembers a failure, and returns a result that cust can hold.
#[inline]
fn settle(result: i32) -> i32 {
    if result == 0 {
        return 0;
    }
    LAST_FAILURE.set(result);
    if KNOWN_RESULTS.contains(&result) {
        result
    } else {
        UNKNOWN
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_newer_than_cust_becomes_unknown_and_is_remembered() {
        assert_eq!((settle(2), last_failure()), (2, 2));
        assert_eq!((settle(225), last_failure()), (UNKNOWN, 225));
        assert_eq!((settle(0), last_failure()), (0, 225));
    }
}
