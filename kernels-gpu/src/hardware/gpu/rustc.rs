//! What is particular to plain rustc.

/// Whether `as` from a float to an integer saturates, as the language says.
pub const CASTS_SATURATE: bool = true;

macro_rules! registers {
    ($($name:ident: $x:literal $y:literal $z:literal;)*) => {$(
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            intrinsics! {
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $x)]
                safe fn x() -> u32;
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $y)]
                safe fn y() -> u32;
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $z)]
                safe fn z() -> u32;
            }
            [x(), y(), z()]
        }
    )*};
}

registers! {
    thread_idx: "tid.x" "tid.y" "tid.z";
    block_idx: "ctaid.x" "ctaid.y" "ctaid.z";
    block_dim: "ntid.x" "ntid.y" "ntid.z";
    grid_dim: "nctaid.x" "nctaid.y" "nctaid.z";
}

/// Makes a function a PTX entry.
#[doc(hidden)]
#[macro_export]
macro_rules! __ptx_entry {
    ($(newer)? $(#[$($attribute:tt)*])* fn $($function:tt)*) => {
        $(#[$($attribute)*])*
        unsafe extern "ptx-kernel" fn $($function)*
    };
}

/// The builder compiles panics to traps, so this only satisfies the language.
#[cfg(kernels_gpu_builder)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the thread stops here.
    unsafe { core::arch::asm!("trap;", options(noreturn, nostack, nomem)) }
}
