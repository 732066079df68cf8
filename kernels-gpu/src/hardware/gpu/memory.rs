//! Loads and stores. As inline PTX they keep their address space and their width, and the Rust
//! compiler assumes nothing about the values that they move.

use super::Core;
use crate::hardware::{Background, Space, Target};
use bytemuck::Pod;
use core::arch::asm;

/// Runs one `ld` in whichever space `$space` is.
macro_rules! load {
    ($space:expr, $address:expr, $shape:literal, $($out:tt)*) => {
        match $space {
            Space::ReadOnly => asm!(concat!("ld.global.nc", $shape, ", [{at}];"),
                $($out)*, at = in(reg64) $address, options(nostack, readonly)),
            Space::Global => asm!(concat!("ld.global", $shape, ", [{at}];"),
                $($out)*, at = in(reg64) $address, options(nostack, readonly)),
            Space::Shared => asm!(concat!("ld.shared", $shape, ", [{at}];"),
                $($out)*, at = in(reg32) $address as u32, options(nostack, readonly)),
            Space::Constant => asm!(concat!("ld.const", $shape, ", [{at}];"),
                $($out)*, at = in(reg64) $address, options(nostack, readonly)),
        }
    };
}

/// Runs one `st` in shared or global memory.
macro_rules! store {
    ($space:expr, $address:expr, $width:literal, $values:literal, $($in:tt)*) => {
        match $space {
            Space::Shared => asm!(concat!("st.shared", $width, " [{at}], ", $values, ";"),
                $($in)*, at = in(reg32) $address as u32, options(nostack)),
            _ => asm!(concat!("st.global", $width, " [{at}], ", $values, ";"),
                $($in)*, at = in(reg64) $address, options(nostack)),
        }
    };
}

/// The widest access that `T`'s alignment allows.
const fn width<T>() -> usize {
    if align_of::<T>() < 16 {
        align_of::<T>()
    } else {
        16
    }
}

impl<'a> Core<'a> {
    /// # Safety
    /// `address` must be the aligned start of `len` elements in global memory that nothing writes.
    #[inline(always)]
    pub(crate) unsafe fn input<T: Pod>(self, address: u64, len: usize) -> &'a [T] {
        // An empty buffer's address is null, which a slice's cannot be.
        let address = if len == 0 {
            align_of::<T>() as u64
        } else {
            address
        };
        let start: *const T;
        // SAFETY: the caller's promise.
        unsafe {
            asm!("cvta.global.u64 {}, {};", out(reg64) start, in(reg64) address, options(pure, nomem, nostack));
            core::slice::from_raw_parts(start, len)
        }
    }

    /// # Safety
    /// `address` must be that of an aligned `T` in global memory.
    #[inline(always)]
    pub(crate) unsafe fn peek<T: Pod>(self, address: u64) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.load(Space::Global, address) }
    }

    /// What a parameter's `start` is counted from.
    #[inline(always)]
    pub(crate) fn base(self, space: Space) -> u64 {
        // SAFETY: the builder declares both arrays, aligned to 16 bytes.
        unsafe {
            match space {
                Space::ReadOnly | Space::Global => 0,
                Space::Shared => {
                    let base: u32;
                    asm!("mov.u32 {}, kernels_gpu_shared;", out(reg32) base, options(pure, nomem, nostack));
                    core::hint::assert_unchecked(base & 15 == 0);
                    base.into()
                }
                Space::Constant => {
                    let base: u64;
                    asm!("mov.u64 {}, kernels_gpu_constant;", out(reg64) base, options(pure, nomem, nostack));
                    base
                }
            }
        }
    }

    /// Before `sm_80` the copy is done when this returns.
    ///
    /// # Safety
    /// Both addresses must be those of a `T` whose size is 4, 8 or 16, and be multiples of that.
    #[inline(always)]
    pub(crate) unsafe fn copy_async<T: Pod>(self, (space, from): (Space, u64), to: u64) {
        // SAFETY: the caller's promise. Only a copy of 16 bytes can go past the L1 cache.
        unsafe {
            if !self.target.has(Target::Sm80) {
                self.store(Space::Shared, to, self.load::<T>(space, from));
            } else if const { size_of::<T>() == 16 } {
                asm!("cp.async.cg.shared.global [{}], [{}], 16; // needs sm_80", in(reg32) to as u32, in(reg64) from, options(nostack));
            } else {
                asm!("cp.async.ca.shared.global [{}], [{}], {}; // needs sm_80", in(reg32) to as u32, in(reg64) from, const size_of::<T>(), options(nostack));
            }
        }
    }

    /// Ends a group of the thread's `work`.
    #[inline(always)]
    pub(crate) fn commit(self, work: Background) {
        // SAFETY: these only count. Products and stores come from kernels for `sm_90a`.
        unsafe {
            match work {
                _ if !self.target.has(Target::Sm80) => {}
                Background::Copies => {
                    asm!("cp.async.commit_group; // needs sm_80", options(nostack))
                }
                Background::Products => asm!(
                    "wgmma.commit_group.sync.aligned; // needs sm_90a",
                    options(nostack)
                ),
                Background::Stores => asm!(
                    "cp.async.bulk.commit_group; // needs sm_90a",
                    options(nostack)
                ),
            }
        }
    }

    /// Waits until all but the latest `PENDING` groups of `work` are done with shared memory.
    #[inline(always)]
    pub(crate) fn wait_for_groups<const PENDING: usize>(self, work: Background) {
        // SAFETY: these only wait.
        unsafe {
            match work {
                _ if !self.target.has(Target::Sm80) => {}
                Background::Copies => {
                    asm!("cp.async.wait_group {}; // needs sm_80", const PENDING, options(nostack))
                }
                Background::Products => {
                    asm!("wgmma.wait_group.sync.aligned {}; // needs sm_90a", const PENDING, options(nostack))
                }
                Background::Stores => {
                    asm!("cp.async.bulk.wait_group.read {}; // needs sm_90a", const PENDING, options(nostack))
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, address: u64) {
        // SAFETY: a hint, which cannot fault.
        unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address, options(nostack, nomem)) }
    }

    /// Turns a generic pointer into an address in `space`.
    #[inline(always)]
    pub(crate) fn address_of(self, space: Space, pointer: u64) -> u64 {
        let mut address = pointer;
        // SAFETY: a conversion touches no memory.
        unsafe {
            match space {
                Space::ReadOnly | Space::Global => {}
                Space::Shared => {
                    asm!("cvta.to.shared.u64 {}, {};", out(reg64) address, in(reg64) pointer, options(pure, nomem, nostack))
                }
                Space::Constant => {
                    asm!("cvta.to.const.u64 {}, {};", out(reg64) address, in(reg64) pointer, options(pure, nomem, nostack))
                }
            }
        }
        address
    }

    /// # Safety
    /// `address` must be that of an aligned `T` in `space`.
    #[inline(always)]
    pub(crate) unsafe fn load<T: Pod>(self, space: Space, address: u64) -> T {
        let mut value = T::zeroed();
        let mut offset = 0;
        while offset < size_of::<T>() {
            let at = address.wrapping_add(offset as u64);
            // SAFETY: the caller vouches for the source. Each piece lies aligned inside `value`.
            unsafe {
                let piece = (&raw mut value).cast::<u8>().add(offset);
                let (a, b, c, d): (u32, u32, u32, u32);
                if const { width::<T>() == 16 } {
                    load!(space, at, ".v4.b32 {{{}, {}, {}, {}}}", out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d);
                    piece.cast::<[u32; 4]>().write([a, b, c, d]);
                } else if const { width::<T>() == 8 } {
                    load!(space, at, ".b64 {}", out(reg64) * piece.cast::<u64>());
                } else if const { width::<T>() == 4 } {
                    load!(space, at, ".b32 {}", out(reg32) * piece.cast::<u32>());
                } else if const { width::<T>() == 2 } {
                    load!(space, at, ".u16 {}", out(reg32) a);
                    piece.cast::<u16>().write(a as u16);
                } else {
                    load!(space, at, ".u8 {}", out(reg32) a);
                    piece.write(a as u8);
                }
            }
            offset += width::<T>();
        }
        value
    }

    /// # Safety
    /// `address` must be that of an aligned, writable `T` in `space`.
    #[inline(always)]
    pub(crate) unsafe fn store<T: Pod>(self, space: Space, address: u64, value: T) {
        let mut offset = 0;
        while offset < size_of::<T>() {
            let at = address.wrapping_add(offset as u64);
            // SAFETY: the caller vouches for the target. Each piece lies aligned inside `value`.
            unsafe {
                let piece = (&raw const value).cast::<u8>().add(offset);
                if const { width::<T>() == 16 } {
                    let [a, b, c, d] = piece.cast::<[u32; 4]>().read();
                    store!(space, at, ".v4.b32", "{{{}, {}, {}, {}}}", in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d);
                } else if const { width::<T>() == 8 } {
                    store!(space, at, ".b64", "{}", in(reg64) piece.cast::<u64>().read());
                } else if const { width::<T>() == 4 } {
                    store!(space, at, ".b32", "{}", in(reg32) piece.cast::<u32>().read());
                } else if const { width::<T>() == 2 } {
                    store!(space, at, ".u16", "{}", in(reg32) u32::from(piece.cast::<u16>().read()));
                } else {
                    store!(space, at, ".u8", "{}", in(reg32) u32::from(piece.read()));
                }
            }
            offset += width::<T>();
        }
    }
}
