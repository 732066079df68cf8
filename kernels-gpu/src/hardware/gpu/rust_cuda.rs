//! What is particular to rust-cuda. `cuda_std` provides the kernel attribute, the indices and the
//! panic handler. Its barrier is not used: see the one in the parent module.

use cuda_std::thread;

/// `cuda_builder` turns saturation off, so `as` from a float to an integer needs a value in range.
pub const CASTS_SATURATE: bool = false;

// A project that runs `cuda_builder` itself does not pass through our builder, which declares this.
core::arch::global_asm!(".extern .shared .align 16 .b8 kernels_gpu_shared[];");

macro_rules! registers {
    ($($name:ident: $x:ident $y:ident $z:ident;)*) => {$(
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            [thread::$x(), thread::$y(), thread::$z()]
        }
    )*};
}

registers! {
    thread_idx: thread_idx_x thread_idx_y thread_idx_z;
    block_idx: block_idx_x block_idx_y block_idx_z;
    block_dim: block_dim_x block_dim_y block_dim_z;
    grid_dim: grid_dim_x grid_dim_y grid_dim_z;
}

/// Makes a function a PTX entry, unless it is for a newer target than `sm_75`.
#[doc(hidden)]
#[macro_export]
macro_rules! __ptx_entry {
    (newer $($function:tt)*) => {};
    ($(#[$($attribute:tt)*])* fn $($function:tt)*) => {
        #[$crate::__private::cuda_std_kernel]
        // It adds `no_mangle`, which the entry's `export_name` overrides.
        #[allow(unused_attributes)]
        $(#[$($attribute)*])*
        unsafe fn $($function)*
    };
}
