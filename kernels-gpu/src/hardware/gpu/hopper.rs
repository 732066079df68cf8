//! Hopper's barriers in shared memory, copy engine and products of shared tiles.
//!
//! Only a kernel for `sm_90a` gets here.

use super::Core;
use crate::hardware::tiled::{BOX_ALIGN, MapLayout, MappedBox, ROW_BYTES};
use crate::hardware::{Half, MAX_SUMS};
use core::arch::asm;

/// The generic address of a tensor map.
pub type Map = u64;

/// Calls the macro `$then` with the shape of a product of `$cols` columns, and the numbers of its sums after 0.
macro_rules! by_width {
    ($cols:ident, $then:ident!($($arguments:tt)*)) => {
        by_width!($cols, $then!($($arguments)*), [
            1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24
            25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48
            49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
        ], [
            64 65 66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87
            88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108 109 110 111
            112 113 114 115 116 117 118 119 120 121 122 123 124 125 126 127
        ])
    };
    ($cols:ident, $then:ident!($($arguments:tt)*), [$($low:tt)*], [$($high:tt)*]) => {
        if const { $cols == 256 } {
            $then!($($arguments)*, "m64n256k16", [$($low)* $($high)*])
        } else {
            $then!($($arguments)*, "m64n128k16", [$($low)*])
        }
    };
}

/// The operands that hold the sums.
macro_rules! sums {
    ([$($sum:tt)*]) => { concat!("{{{0}", $(",{", $sum, "}",)* "}}") };
}

/// The `wgmma` for one `$quarter` of the slabs' inner size.
#[rustfmt::skip]
macro_rules! wgmma {
    ($ty:literal, $shape:literal, $sums:tt, $quarter:literal) => {
        concat!(
            "add.s32 low,{a},", $quarter, "*{a_step};mov.b64 left,{{low,{high}}};",
            "add.s32 low,{b},", $quarter, "*{b_step};mov.b64 right,{{low,{high}}};\n",
            "wgmma.mma_async.sync.aligned.", $shape, ".f32.", $ty, ".", $ty, " ", sums!($sums),
            ",left,right,1,1,1,{a_across},{b_across};\n",
        )
    };
}

/// Starts the product of a slab of `a` and those of `b`. As one block, nothing comes between its parts.
macro_rules! start {
    ($ty:literal, $sums:ident, $a:ident, $b:ident, $shape:literal, [$($sum:tt)*]) => {
        asm!(
            "{{ .reg .b32 low; .reg .b64 left, right; wgmma.fence.sync.aligned;",
            wgmma!($ty, $shape, [$($sum)*], 0),
            wgmma!($ty, $shape, [$($sum)*], 1),
            wgmma!($ty, $shape, [$($sum)*], 2),
            wgmma!($ty, $shape, [$($sum)*], 3),
            "}}",
            inout(reg32) $sums[0], $(inout(reg32) $sums[$sum],)*
            a = in(reg32) $a, a_across = const A_ACROSS as u32, a_step = const step(A_ACROSS),
            b = in(reg32) $b, b_across = const B_ACROSS as u32, b_step = const step(B_ACROSS),
            high = const DESCRIPTOR_HIGH,
            options(nostack),
        )
    };
}

/// Zeroes the sums. LLVM would copy one zero to the others, which ptxas does at twice the cost.
macro_rules! clear {
    ($sums:ident, $shape:literal, [$($sum:tt)*]) => {
        asm!(
            concat!("mov.b32 {0},0;", $("mov.b32 {", $sum, "},0;"),*),
            out(reg32) $sums[0], $(out(reg32) $sums[$sum],)* options(nostack, nomem),
        )
    };
}

/// Keeps LLVM from reading the sums any earlier.
macro_rules! pin {
    ($sums:ident, $shape:literal, [$($sum:tt)*]) => {
        asm!(concat!("// ", sums!([$($sum)*])), inout(reg32) $sums[0], $(inout(reg32) $sums[$sum],)* options(nostack))
    };
}

/// What 16 of the inner size add to a descriptor, which counts packets: rows if the slab's rows run
/// `across` the inner size, and else columns.
const fn step(across: bool) -> usize {
    if across { ROW_BYTES } else { 2 }
}

/// The upper word of a descriptor: the packets from 8 rows to the next, and the swizzle of 128 bytes.
const DESCRIPTOR_HIGH: u32 = (BOX_ALIGN as u32 / 16) | (1 << 30);

/// The lower word: where the slabs start, and the packets from one to the next.
#[inline(always)]
fn descriptor(address: u64) -> u32 {
    const NEXT_SLAB: u32 = (ROW_BYTES * ROW_BYTES / 2 / 16) as u32;
    (address as u32 / 16 % (1 << 14)) | (NEXT_SLAB << 16)
}

impl Core<'_> {
    /// # Safety
    /// The entry's parameter `INDEX`, after the fault record, must be a tensor map.
    #[inline(always)]
    pub(crate) unsafe fn tensor_map<const INDEX: usize>(self, _: MapLayout) -> Map {
        let map;
        // SAFETY: the builder names and aligns the parameter, and taking its address reads nothing.
        unsafe {
            asm!("mov.b64 {0}, kernels_gpu_map_{1}; cvta.param.u64 {0}, {0};", out(reg64) map, const INDEX + 1, options(pure, nomem, nostack));
        }
        map
    }

    #[inline(always)]
    pub(crate) fn prefetch_map(self, map: Map) {
        // SAFETY: a hint.
        unsafe { asm!("prefetch.tensormap [{}];", in(reg64) map, options(nostack, nomem)) }
    }

    /// True in one lane of a full warp. ptxas then knows that this lane is alone.
    #[inline(always)]
    pub(crate) fn elect(self) -> bool {
        let elected: u32;
        self.keep_together();
        // SAFETY: a vote.
        unsafe {
            asm!("{{ .reg .pred one; elect.sync _|one, -1; selp.b32 {}, 1, 0, one; }}", out(reg32) elected, options(nostack, nomem));
        }
        elected != 0
    }

    /// Gives back the warpgroup's registers above `COUNT`, or if it `grows`, waits for that many.
    #[inline(always)]
    pub(crate) fn set_registers<const COUNT: usize>(self, grows: bool) {
        self.keep_together();
        // SAFETY: ptxas fits the code that follows to the count.
        unsafe {
            match grows {
                true => asm!("setmaxnreg.inc.sync.aligned.u32 {};", const COUNT, options(nostack)),
                false => asm!("setmaxnreg.dec.sync.aligned.u32 {};", const COUNT, options(nostack)),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn sync_cluster(self) {
        // SAFETY: a barrier of the non-aligned kind, which threads may reach by different paths.
        unsafe {
            asm!(
                "barrier.cluster.arrive; barrier.cluster.wait;",
                options(nostack)
            )
        }
    }

    /// Orders the thread's accesses to shared memory before those of the copy engine and tensor cores.
    #[inline(always)]
    pub(crate) fn fence_background(self) {
        // SAFETY: a fence only orders accesses.
        unsafe { asm!("fence.proxy.async.shared::cta;", options(nostack)) }
    }

    /// # Safety
    /// `barrier` must be the address of a shared `u64` that serves as nothing else, here and below.
    #[inline(always)]
    pub(crate) unsafe fn barrier_init(self, barrier: u64, arrivals: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            asm!("mbarrier.init.shared::cta.b64 [{}], {};", in(reg32) barrier as u32, in(reg32) arrivals as u32, options(nostack));
        }
    }

    /// Arrives, and has the phase wait for `bytes` of copies as well.
    #[inline(always)]
    pub(crate) unsafe fn barrier_expect(self, barrier: u64, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            asm!("mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};", in(reg32) barrier as u32, in(reg32) bytes as u32, options(nostack));
        }
    }

    /// Each `lane` below `BLOCKS` arrives at the barrier's place in that block of the cluster.
    #[inline(always)]
    pub(crate) unsafe fn barrier_arrive<const BLOCKS: usize>(self, barrier: u64, lane: usize) {
        let (barrier, lane) = (barrier as u32, lane as u32);
        // SAFETY: the caller's promise.
        unsafe {
            if const { BLOCKS == 1 } {
                asm!(
                    "{{ .reg .pred goes; setp.eq.u32 goes, {}, 0; @goes mbarrier.arrive.shared::cta.b64 _, [{}]; }}",
                    in(reg32) lane, in(reg32) barrier, options(nostack),
                );
            } else {
                asm!(
                    "{{ .reg .pred goes; .reg .b32 there; setp.lt.u32 goes, {0}, {2};",
                    "mapa.shared::cluster.u32 there, {1}, {3};",
                    "@goes mbarrier.arrive.shared::cluster.b64 _, [there]; }}",
                    in(reg32) lane, in(reg32) barrier, const BLOCKS, in(reg32) lane % BLOCKS as u32, options(nostack),
                );
            }
        }
    }

    /// Waits for the end of the latest phase of this `parity`. It cannot give up when another thread
    /// fails, since with an `exit` here ptxas would wait for each product before it starts the next.
    #[inline(always)]
    pub(crate) unsafe fn barrier_wait(self, barrier: u64, parity: u32) {
        // SAFETY: the caller's promise.
        unsafe {
            asm!(
                "{{ .reg .pred over;",
                "$poll: mbarrier.try_wait.parity.shared::cta.b64 over, [{}], {}; @!over bra $poll; }}",
                in(reg32) barrier as u32, in(reg32) parity, options(nostack),
            );
        }
    }

    /// Starts to copy a slab to its place in `BLOCKS` blocks of the cluster, which is all or this one.
    ///
    /// # Safety
    /// The place must have room, and be aligned for a box.
    #[inline(always)]
    pub(crate) unsafe fn load_box<const BLOCKS: usize>(self, slab: MappedBox, barrier: u64) {
        macro_rules! load {
            ($kind:literal, $rest:literal, $($mask:tt)*) => {
                asm!(
                    concat!("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes", $kind,
                        " [{}], [{}, {{{}, {}, {}}}], [{}]", $rest),
                    in(reg32) slab.shared as u32, in(reg64) slab.map,
                    in(reg32) slab.corner[0], in(reg32) slab.corner[1], in(reg32) slab.corner[2],
                    in(reg32) barrier as u32, $($mask)* options(nostack),
                )
            };
        }
        // SAFETY: the caller's promise. The engine reads nothing outside the map, which the host checked.
        unsafe {
            match const { BLOCKS == 1 } {
                true => load!("", ";",),
                false => load!(".multicast::cluster", ", {};", in(reg16) (1u16 << BLOCKS) - 1,),
            }
        }
    }

    /// # Safety
    /// The map must be that of an output, and the place must hold an aligned box.
    #[inline(always)]
    pub(crate) unsafe fn store_box(self, stored: MappedBox) {
        // SAFETY: the caller's promise. The engine writes nothing outside the map, which the host checked.
        unsafe {
            asm!(
                "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [{}, {{{}, {}, {}}}], [{}];",
                in(reg64) stored.map,
                in(reg32) stored.corner[0], in(reg32) stored.corner[1], in(reg32) stored.corner[2],
                in(reg32) stored.shared as u32, options(nostack),
            );
        }
    }

    #[inline(always)]
    pub(crate) fn zero_sums<const COLS: usize>(self) -> [f32; MAX_SUMS] {
        let mut sums = [0.0; MAX_SUMS];
        // SAFETY: moves to registers.
        unsafe { by_width!(COLS, clear!(sums)) };
        sums
    }

    /// Starts to add a product to `sums`, which nothing else may use until [`Self::finish_products`].
    ///
    /// # Safety
    /// `a` must be the address of one aligned slab, and `b` that of `COLS / 64`.
    #[inline(always)]
    pub(crate) unsafe fn start_product<
        const COLS: usize,
        const A_ACROSS: bool,
        const B_ACROSS: bool,
    >(
        self,
        half: Half,
        (a, b): (u64, u64),
        sums: &mut [f32; MAX_SUMS],
    ) {
        let (a, b) = (descriptor(a), descriptor(b));
        self.keep_together();
        // SAFETY: the caller's promise.
        unsafe {
            match half {
                Half::F16 => by_width!(COLS, start!("f16", sums, a, b)),
                Half::Bf16 => by_width!(COLS, start!("bf16", sums, a, b)),
            }
        }
    }

    /// Says that `sums` are final, after the wait for all products.
    #[inline(always)]
    pub(crate) fn finish_products<const COLS: usize>(self, sums: &mut [f32; MAX_SUMS]) {
        // SAFETY: a comment.
        unsafe { by_width!(COLS, pin!(sums)) }
    }
}
