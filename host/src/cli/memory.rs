//! Finds a shortage of host memory before an allocation aborts the process, and names its cause.

use super::Failure;
use crate::backend::host_memory::Limit;
use std::{error::Error as _, fmt};

impl Limit {
    /// The cause and the cure, to follow what did not fit.
    pub fn advice(&self) -> String {
        format!(
            "this process is limited by `ulimit {} {}`; raise that limit or use less data",
            self.flag,
            self.bytes / 1024
        )
    }

    pub fn allows(&self, needed: u128) -> bool {
        needed <= self.left as u128
    }
}

/// Something that the host had no memory for.
pub struct Shortage(String);

impl Shortage {
    pub fn new(what: impl fmt::Display) -> Self {
        let advice = Limit::nearest().map_or_else(
            || "free some memory or use less data".to_owned(),
            |limit| limit.advice(),
        );
        Self(format!("out of host memory: {what}; {advice}"))
    }

    pub fn of_bytes(needed: u128) -> Self {
        Self::new(format_args!("{needed} more bytes are needed"))
    }
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An empty vector with room for `len` elements.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>, Shortage> {
    let mut vec = Vec::new();
    match vec.try_reserve_exact(len) {
        Ok(()) => Ok(vec),
        Err(_) => Err(Shortage::of_bytes(len as u128 * size_of::<T>() as u128)),
    }
}

/// Call this before code that allocates up to `needed` bytes and has no way to fail.
pub fn check_limit(needed: u128) -> Result<(), Shortage> {
    const NOT_WORTH_ASKING: u128 = 1 << 18;
    match needed < NOT_WORTH_ASKING || Limit::nearest().is_none_or(|limit| limit.allows(needed)) {
        true => Ok(()),
        false => Err(Shortage::of_bytes(needed)),
    }
}

/// Starts rayon's threads, whose first use would panic if it could not.
pub fn start_threads() -> Result<(), Failure> {
    match rayon::ThreadPoolBuilder::new().build_global() {
        // With no source, the error is that they are running already.
        Err(error) if error.source().is_some() => Err(no_thread(&error)),
        // A thread's first allocation reserves address space, which later checks must see.
        _ => {
            rayon::broadcast(|_| drop(std::hint::black_box(Box::new(0u8))));
            Ok(())
        }
    }
}

/// The failure for a thread that the system refused.
pub fn no_thread(cause: &dyn fmt::Display) -> Failure {
    let what = format!("could not start a thread: {cause}");
    Failure::BadInput(match Limit::nearest() {
        Some(_) => Shortage::new(what).to_string(),
        None => format!("{what}; raise `ulimit -u`, or set RAYON_NUM_THREADS to use fewer"),
    })
}
