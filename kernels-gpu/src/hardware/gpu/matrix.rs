//! A warp's multiply-add on tensor cores, and the conversions of 16-bit floats.
//!
//! Each multiply-add gives `None` where the kernel's target has no instruction for it.

use super::Core;
use crate::hardware::{Half, Shuffle, Target};
use crate::unroll;
use bytemuck::Pod;
use core::arch::asm;

intrinsics! {
    #[link_name = "llvm.nvvm.activemask"]
    safe fn active_lanes() -> u32;
}

/// Runs one `mma` on a 16 × 8 tile.
macro_rules! mma {
    ($target:literal, $shape:literal, $class:ident, $a:ident, $b:ident, $c:ident) => {
        asm!(
            concat!("mma.sync.aligned.", $shape, " {{{0},{1},{2},{3}}},{{{4},{5},{6},{7}}},{{{8},{9}}},{{{0},{1},{2},{3}}}; // needs ", $target),
            inout($class) $c[0], inout($class) $c[1], inout($class) $c[2], inout($class) $c[3],
            in($class) $a[0], in($class) $a[1], in($class) $a[2], in($class) $a[3],
            in($class) $b[0], in($class) $b[1],
            options(nomem, nostack),
        )
    };
}

impl Core<'_> {
    /// Keeps LLVM from copying the inline PTX beside this into branches, where the lanes would not
    /// meet at one instruction. It never copies an intrinsic of the warp, and ptxas drops this one.
    #[inline(always)]
    pub(super) fn keep_together(self) {
        if const { Target::Sm80.has(Target::Sm80) } {
            active_lanes();
        }
    }

    /// The `value` of any lane of a full warp. All lanes must make each call together.
    #[inline(always)]
    pub(crate) fn of_lanes<T: Pod>(self, value: T) -> impl Fn(usize) -> T {
        move |lane| self.shuffle(Shuffle::Index, u32::MAX, value, lane as u32)
    }

    #[inline(always)]
    pub(crate) fn multiply_doubles(
        self,
        a: [f64; 4],
        b: [f64; 2],
        mut c: [f64; 4],
    ) -> Option<[f64; 4]> {
        if !self.target.has(Target::Sm80) {
            return None;
        }
        self.keep_together();
        if self.target.has(Target::Sm90) {
            // SAFETY: arithmetic on registers.
            unsafe { mma!("sm_90", "m16n8k8.row.col.f64.f64.f64.f64", reg64, a, b, c) };
            return Some(c);
        }
        unroll!(quarter in 0..4 => {
            let upper = quarter % 2 * 2;
            // SAFETY: arithmetic on registers.
            unsafe {
                asm!(
                    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {{{0},{1}}},{{{2}}},{{{3}}},{{{0},{1}}}; // needs sm_80",
                    inout(reg64) c[upper], inout(reg64) c[upper + 1], in(reg64) a[quarter], in(reg64) b[quarter / 2],
                    options(nomem, nostack),
                );
            }
        });
        Some(c)
    }

    #[inline(always)]
    pub(crate) fn multiply_halves(
        self,
        half: Half,
        a: [u32; 4],
        b: [u32; 2],
        mut c: [f32; 4],
    ) -> Option<[f32; 4]> {
        if !self.target.has(Target::Sm80) {
            return None;
        }
        self.keep_together();
        // SAFETY: arithmetic on registers.
        unsafe {
            match half {
                Half::F16 => mma!("sm_80", "m16n8k16.row.col.f32.f16.f16.f32", reg32, a, b, c),
                Half::Bf16 => mma!(
                    "sm_80",
                    "m16n8k16.row.col.f32.bf16.bf16.f32",
                    reg32,
                    a,
                    b,
                    c
                ),
            }
        }
        Some(c)
    }

    /// [`Half::widen`], by one instruction.
    #[inline(always)]
    pub(crate) fn widen(self, half: Half, bits: u16) -> f32 {
        if half == Half::Bf16 {
            return half.widen(bits);
        }
        let value;
        // SAFETY: arithmetic on registers.
        unsafe {
            asm!("cvt.f32.f16 {}, {};", out(reg32) value, in(reg16) bits, options(pure, nomem, nostack))
        };
        value
    }

    /// [`Half::narrow`] on both values, with the first in the low bits.
    #[inline(always)]
    pub(crate) fn narrow_pair(self, half: Half, [low, high]: [f32; 2]) -> u32 {
        if !self.target.has(Target::Sm80) {
            return u32::from(half.narrow(low)) | u32::from(half.narrow(high)) << 16;
        }
        let pair;
        // SAFETY: arithmetic on registers.
        unsafe {
            match half {
                Half::F16 => {
                    asm!("cvt.rn.f16x2.f32 {}, {}, {}; // needs sm_80", out(reg32) pair, in(reg32) high, in(reg32) low, options(pure, nomem, nostack))
                }
                Half::Bf16 => {
                    asm!("cvt.rn.bf16x2.f32 {}, {}, {}; // needs sm_80", out(reg32) pair, in(reg32) high, in(reg32) low, options(pure, nomem, nostack))
                }
            }
        }
        pair
    }
}
