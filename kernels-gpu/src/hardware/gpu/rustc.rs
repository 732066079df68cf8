//! What is particular to plain rustc.

macro_rules! registers {
    ($($name:ident: $x:literal $y:literal $z:literal;)*) => {$(
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            // SAFETY: these read a register, and have these signatures in LLVM.
            unsafe extern "C" {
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

// SAFETY: LLVM's signature. This is the form of the barrier that threads may reach by different
// paths, so it holds even if the optimiser copies it (rust-lang/rust#137086).
unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.sync"]
    safe fn barrier(id: u32);
}

#[inline(always)]
pub fn sync_threads() {
    barrier(0);
}

/// The builder compiles panics to traps, so this only satisfies the language.
#[cfg(kernels_gpu_builder)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the thread stops here.
    unsafe { core::arch::asm!("trap;", options(noreturn, nostack, nomem)) }
}
