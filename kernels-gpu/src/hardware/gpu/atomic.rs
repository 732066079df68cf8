//! Atomics, as inline PTX because LLVM drops the ordering of Rust's own.

use super::Core;
use crate::hardware::{NumberType, Space, Update};
use core::{arch::asm, sync::atomic::Ordering};

/// Runs `$head`, the ordering, the scope and space, then `$tail`.
macro_rules! scoped {
    ($space:expr, $address:expr, $head:expr, $tail:expr, $($operands:tt)*) => {
        match $space {
            Space::Shared => asm!(concat!($head, ".cta.shared", $tail),
                $($operands)*, at = in(reg32) $address as u32, options(nostack)),
            _ => asm!(concat!($head, ".gpu.global", $tail),
                $($operands)*, at = in(reg64) $address, options(nostack)),
        }
    };
}

/// Runs one `atom` on `$word`s, and yields the old value.
macro_rules! atom {
    ($space:expr, $address:expr, $order:expr, $op:expr, $class:ident $word:ty, $($value:expr),*) => {{
        let old: $word;
        macro_rules! ordered {
            ($head:literal) => {
                scoped!($space, $address, $head, concat!($op, ";"), out($class) old, $(in($class) $value as $word),*)
            };
        }
        match $order {
            Ordering::Relaxed => ordered!("atom.relaxed"),
            Ordering::Acquire => ordered!("atom.acquire"),
            Ordering::Release => ordered!("atom.release"),
            _ => ordered!("atom.acq_rel"),
        }
        old as u64
    }};
}

/// Defines the read-modify-writes for one width.
macro_rules! updates {
    ($name:ident, $bits:literal, $class:ident $word:ty) => {
        #[inline(always)]
        #[allow(clippy::unnecessary_cast)]
        unsafe fn $name(space: Space, at: u64, update: Update, ty: NumberType, value: u64, order: Ordering) -> u64 {
            macro_rules! binary {
                ($op:literal) => {
                    atom!(space, at, order, concat!($op, $bits, " {}, [{at}], {}"), $class $word, value)
                };
            }
            let signed = matches!(ty, NumberType::I32 | NumberType::I64);
            // SAFETY: the caller vouches for the address.
            unsafe {
                match update {
                    Update::Add if ty.is_float() => binary!(".add.f"),
                    Update::Add => binary!(".add.u"),
                    Update::Min if signed => binary!(".min.s"),
                    Update::Min => binary!(".min.u"),
                    Update::Max if signed => binary!(".max.s"),
                    Update::Max => binary!(".max.u"),
                    Update::Increment => binary!(".inc.u"),
                    Update::And => binary!(".and.b"),
                    Update::Or => binary!(".or.b"),
                    Update::Xor => binary!(".xor.b"),
                    Update::Swap => binary!(".exch.b"),
                    Update::CompareSwap { expected } => atom!(space, at, order,
                        concat!(".cas.b", $bits, " {}, [{at}], {}, {}"), $class $word, expected, value),
                }
            }
        }
    };
}

updates!(update_32, "32", reg32 u32);
updates!(update_64, "64", reg64 u64);

#[inline(always)]
fn fence_if_sequential(order: Ordering) {
    if matches!(order, Ordering::SeqCst) {
        // SAFETY: a fence only orders accesses.
        unsafe { asm!("fence.sc.gpu;", options(nostack)) }
    }
}

/// Each `address` must be that of an aligned, writable number of its type in `space`.
impl Core<'_> {
    #[inline(always)]
    pub(crate) unsafe fn atomic_load(
        self,
        space: Space,
        address: u64,
        ty: NumberType,
        order: Ordering,
    ) -> u64 {
        fence_if_sequential(order);
        let acquire = !matches!(order, Ordering::Relaxed | Ordering::Release);
        let (mut narrow, mut wide) = (0u32, 0u64);
        // SAFETY: the caller vouches for the address.
        unsafe {
            match (ty.bytes(), acquire) {
                (4, false) => {
                    scoped!(space, address, "ld.relaxed", ".b32 {}, [{at}];", out(reg32) narrow)
                }
                (4, true) => {
                    scoped!(space, address, "ld.acquire", ".b32 {}, [{at}];", out(reg32) narrow)
                }
                (_, false) => {
                    scoped!(space, address, "ld.relaxed", ".b64 {}, [{at}];", out(reg64) wide)
                }
                (_, true) => {
                    scoped!(space, address, "ld.acquire", ".b64 {}, [{at}];", out(reg64) wide)
                }
            }
        }
        wide | u64::from(narrow)
    }

    #[inline(always)]
    pub(crate) unsafe fn atomic_store(
        self,
        space: Space,
        address: u64,
        (ty, word): (NumberType, u64),
        order: Ordering,
    ) {
        fence_if_sequential(order);
        let release = !matches!(order, Ordering::Relaxed | Ordering::Acquire);
        // SAFETY: the caller vouches for the address.
        unsafe {
            match (ty.bytes(), release) {
                (4, false) => {
                    scoped!(space, address, "st.relaxed", ".b32 [{at}], {};", in(reg32) word as u32)
                }
                (4, true) => {
                    scoped!(space, address, "st.release", ".b32 [{at}], {};", in(reg32) word as u32)
                }
                (_, false) => {
                    scoped!(space, address, "st.relaxed", ".b64 [{at}], {};", in(reg64) word)
                }
                (_, true) => {
                    scoped!(space, address, "st.release", ".b64 [{at}], {};", in(reg64) word)
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn atomic_update(
        self,
        space: Space,
        address: u64,
        update: Update,
        (ty, word): (NumberType, u64),
        order: Ordering,
    ) -> u64 {
        fence_if_sequential(order);
        // SAFETY: the caller vouches for the address.
        unsafe {
            if ty.bytes() == 4 {
                update_32(space, address, update, ty, word, order)
            } else {
                update_64(space, address, update, ty, word, order)
            }
        }
    }
}
