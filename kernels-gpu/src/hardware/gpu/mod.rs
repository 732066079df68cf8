//! The instruction set on a GPU: inline PTX, and intrinsics where a copy would be a fault.

/// Declares LLVM's intrinsics, with the ABI that this compiler wants for them.
macro_rules! intrinsics {
    ($($declarations:tt)*) => {
        // SAFETY: each has LLVM's signature. Misuse gives a wrong value or a stall, and no more.
        #[cfg(has_intrinsic_abi)]
        unsafe extern "llvm-intrinsic" { $($declarations)* }
        // SAFETY: as above.
        #[cfg(not(has_intrinsic_abi))]
        unsafe extern "C" { $($declarations)* }
    };
}

mod atomic;
mod bytes;
mod hopper;
pub mod math;
mod matrix;
mod memory;
mod print;
mod warp;

#[cfg_attr(feature = "rust-cuda", path = "rust_cuda.rs")]
#[cfg_attr(not(feature = "rust-cuda"), path = "rustc.rs")]
mod compiler;

pub use compiler::CASTS_SATURATE;
pub use hopper::Map;

use super::{Dim3, Refusal, Space, Target};
use core::{arch::asm, marker::PhantomData};

// The non-aligned barrier, which threads may reach by different paths. Both compilers can copy a
// barrier into the arms of a branch (rust-lang/rust#137086). That breaks the aligned one behind
// `core`'s `_syncthreads` and `cuda_std::thread::sync_threads`, so neither is used.
intrinsics! {
    #[cfg_attr(has_cta_barrier, link_name = "llvm.nvvm.barrier.cta.sync.all")]
    #[cfg_attr(not(has_cta_barrier), link_name = "llvm.nvvm.barrier.sync")]
    safe fn barrier(id: u32);
}

/// A short wait is quickest with no sleep.
const ROUNDS_BEFORE_SLEEP: u32 = 8;
/// A waiting thread reads the fault record, which may be across the bus, once in this many rounds.
const ROUNDS_BETWEEN_FAULT_CHECKS: u32 = 1024;

/// The running thread's instruction set.
#[derive(Clone, Copy)]
pub struct Core<'a> {
    /// The launch's fault record, or 0.
    fault_record: u64,
    /// The kernel's, which is a constant once its functions are inlined.
    pub(crate) target: Target,
    launch: PhantomData<&'a *const ()>,
}

macro_rules! registers {
    ($($name:ident),*) => {$(
        #[inline(always)]
        pub(crate) fn $name(self) -> Dim3 {
            let [x, y, z] = compiler::$name();
            Dim3::new(x as usize, y as usize, z as usize)
        }
    )*};
}

impl Core<'_> {
    #[inline(always)]
    pub(crate) fn foreign() -> Self {
        Self {
            fault_record: 0,
            target: Target::Sm75,
            launch: PhantomData,
        }
    }

    registers!(thread_idx, block_idx, block_dim, grid_dim);

    #[inline(always)]
    pub(crate) fn called_from_here(self) -> Self {
        self
    }

    #[inline(always)]
    pub(crate) fn sync_threads(self) {
        barrier(0);
    }

    #[inline(always)]
    pub(crate) fn fence(self) {
        // SAFETY: a fence only orders accesses.
        unsafe { asm!("fence.acq_rel.gpu;", options(nostack)) }
    }

    #[inline(always)]
    pub(crate) fn pause(self, rounds: u32) {
        // A lane that only spins can starve another lane of its warp, which it may be waiting for.
        if rounds >= ROUNDS_BEFORE_SLEEP {
            // SAFETY: a delay.
            unsafe { asm!("nanosleep.u32 20;", options(nostack)) }
        }
        if rounds.is_multiple_of(ROUNDS_BETWEEN_FAULT_CHECKS) && self.fault_record != 0 {
            // SAFETY: the calling convention makes the record readable, and a thread may exit.
            unsafe {
                asm!(
                    "{{ .reg .b32 word; .reg .pred failed;",
                    "ld.volatile.global.b32 word, [{record}];",
                    "setp.ne.b32 failed, word, 0;",
                    "@failed exit; }}",
                    record = in(reg64) self.fault_record,
                    options(nostack),
                )
            }
        }
    }

    /// The builder turns this trap, like those of panics, into a fault record and an exit.
    #[inline(always)]
    pub(crate) fn out_of_bounds(self, _: Space, _start: u64, _index: usize, _len: usize) -> ! {
        // SAFETY: the thread stops here.
        unsafe { asm!("trap; // out of bounds", options(noreturn, nostack, nomem)) }
    }

    /// Fails the launch, after the thread's earlier stores.
    #[inline(always)]
    pub(crate) fn refuse(self, refusal: Refusal) -> ! {
        // SAFETY: the thread stops here.
        unsafe {
            match refusal {
                Refusal::Offsets => asm!("trap; // refused 3", options(noreturn, nostack)),
                Refusal::Index => asm!("trap; // refused 4", options(noreturn, nostack)),
                Refusal::Key => asm!("trap; // refused 5", options(noreturn, nostack)),
            }
        }
    }
}

/// What `#[kernel]` needs to build a PTX entry.
pub mod glue {
    use super::{Core, PhantomData, Target};

    pub use crate::__ptx_entry as ptx_entry;
    #[cfg(feature = "rust-cuda")]
    pub use cuda_std::kernel as cuda_std_kernel;

    /// `&slice[index]`, which fails as a view does.
    #[inline(always)]
    pub fn index<T, I: core::slice::SliceIndex<[T]>>(slice: &[T], index: I) -> &I::Output {
        slice
            .get(index)
            .unwrap_or_else(|| Core::foreign().out_of_bounds(super::Space::ReadOnly, 0, 0, 0))
    }

    /// There is no emulator on a GPU.
    pub type Emulate = ();

    /// Leaves the comment from which the builder learns the entry's identity, target and bounds.
    ///
    /// # Safety
    /// `fault_record` must be 0 or the address of a fault record.
    #[inline(always)]
    pub unsafe fn core<
        'a,
        const ID: u32,
        const BLOCK: usize,
        const MIN_BLOCKS: usize,
        const LAYOUT: u32,
        const PLACE: u32,
        const LINE: u32,
        const TARGET: usize,
        const CLUSTER: usize,
    >(
        fault_record: u64,
    ) -> Core<'a> {
        // SAFETY: a comment.
        unsafe {
            core::arch::asm!(
                "// kernels-gpu entry {} {} {} {} {} {} {} {}",
                const ID,
                const BLOCK,
                const MIN_BLOCKS,
                const LAYOUT,
                const PLACE,
                const LINE,
                const TARGET,
                const CLUSTER,
                options(nostack, nomem),
            )
        }
        Core {
            fault_record,
            target: const { Target::ALL[TARGET] },
            launch: PhantomData,
        }
    }
}
