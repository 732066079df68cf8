//! Prefix sums in one pass, with the same bits on every run.
//!
//! A warp scans its part of a tile in registers, and then adds what the look-back says came
//! before it. Launch each kernel with its [`plan`]'s shape and scratch.
//!
//! For your own operator, write a kernel like this and hand it to `host::ops::scan_with`:
//!
//! ```
//! use kernels_gpu::scan::{self, Job, Mode, Plan};
//! use kernels_gpu::{In, Out, Shared, Thread, kernel};
//!
//! #[kernel(block = scan::BLOCK)]
//! pub fn running_max(
//!     thread: &Thread,
//!     input: In<u32>,
//!     output: Out<u32>,
//!     mode: Mode,
//!     carry: Out<u32>,
//!     plan: Plan,
//!     scratch: Out<u64>,
//!     #[shared(scan::SHARED)] shared: Shared<u32>,
//! ) {
//!     Job::new(thread, plan, scratch, shared).scan(input, output, mode, carry, 0, u32::max);
//! }
//!
//! let _: scan::ScanKernel<u32> = running_max::kernel();
//! ```

use crate::lookback::Turn;
use crate::tile::Layout;
use crate::{
    In, Kernel, Number, Out, Packet, Pod, Shared, Thread, WARP_SIZE, Zeroable, kernel, unroll,
};

pub use crate::lookback::Plan;

/// The threads in a block.
pub const BLOCK: usize = 256;
/// The `u32`s of shared memory.
pub const SHARED: usize = Turn::SHARED;
/// The packets that a thread holds.
const PACKETS: usize = 8;

/// A kernel that scans `T`s.
pub type ScanKernel<T> = Kernel<(
    In<'static, T>,
    Out<'static, T>,
    Mode,
    Out<'static, T>,
    Plan,
    Out<'static, u64>,
)>;

/// Whether an element's own value counts towards its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Mode(u32);

impl Mode {
    /// `output[i]` combines `input[..=i]`.
    pub const INCLUSIVE: Self = Self(0);
    /// `output[i]` combines `input[..i]`.
    pub const EXCLUSIVE: Self = Self(1);
}

// SAFETY: one word, of which any value is valid.
unsafe impl Zeroable for Mode {}
// SAFETY: as above.
unsafe impl Pod for Mode {}

/// The plan for `len` elements of `T`, or `None` if they are over a tebibyte.
pub fn plan<T: Pod>(len: usize) -> Option<Plan> {
    Plan::new(len, BLOCK * PACKETS * Packet::<T>::LEN, BLOCK)
}

/// The most roundings between an element and a result of [`prefix_sum`] over `len` elements.
/// See [`reduce::depth`](crate::reduce::depth) for the bound that follows.
pub fn depth<T: Pod>(len: usize) -> usize {
    let tiles = len.div_ceil(BLOCK * PACKETS * Packet::<T>::LEN).max(1);
    let (in_warp, in_tile, levels) = (
        Packet::<T>::LEN + 5 + PACKETS,
        5,
        tiles.ilog(32) as usize + 1,
    );
    in_warp + in_tile + 7 * levels + 3
}

/// The arguments that every scan takes.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    thread: &'a Thread<'a>,
    plan: Plan,
    scratch: Out<'a, u64>,
    shared: Shared<'a, u32>,
}

impl<'a> Job<'a> {
    /// Gathers the kernel's arguments.
    #[inline(always)]
    pub fn new(
        thread: &'a Thread,
        plan: Plan,
        scratch: Out<'a, u64>,
        shared: Shared<'a, u32>,
    ) -> Self {
        assert!(
            thread.block_dim().x == BLOCK,
            "a scan needs blocks of scan::BLOCK threads"
        );
        Self {
            thread,
            plan,
            scratch,
            shared,
        }
    }

    /// Scans `input` into `output`, or `output` in place if `input` is empty.
    ///
    /// `op` must be associative, need not commute, and has `identity` as its neutral element.
    /// `T` is 4, 8 or 16 bytes wide. `carry` is empty or has two elements: `carry[0]` goes before
    /// the input, and `carry[1]` receives the total.
    #[inline(always)]
    pub fn scan<T: Pod>(
        self,
        input: In<T>,
        output: Out<T>,
        mode: Mode,
        carry: Out<T>,
        identity: T,
        op: impl Fn(T, T) -> T,
    ) {
        self.scan_n::<T, PACKETS>(input, output, mode, carry, identity, op)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn scan_n<T: Pod, const PACKETS: usize>(
        self,
        input: In<T>,
        output: Out<T>,
        mode: Mode,
        carry: Out<T>,
        identity: T,
        op: impl Fn(T, T) -> T,
    ) {
        let (thread, warp) = (self.thread, self.thread.warp());
        let layout = Layout::<PACKETS>::new(thread.thread_idx().x, WARP_SIZE, thread.block_dim().x);
        let source = if input.is_empty() {
            output.readable()
        } else {
            input.readable()
        };
        let turn = Turn::take(
            thread,
            self.plan,
            self.scratch,
            self.shared,
            (source, layout.len::<T>()),
        );
        let start = turn.tile * layout.len::<T>();
        let mut packets = layout.load(source.skip(start), identity);

        let mut total = identity;
        unroll!(p in 0..PACKETS => {
            let (packet, mut in_packet) = (&mut packets[p], identity);
            unroll!(k in 0..Packet::<T>::LEN => {
                let through = if k == 0 { packet.get(0) } else { op(in_packet, packet.get(k)) };
                packet.set(k, if mode == Mode::EXCLUSIVE { in_packet } else { through });
                in_packet = through;
            });
            let through = warp.inclusive_scan(in_packet, &op);
            let earlier_lanes = warp.shuffle_up(through, 1);
            let before = if warp.lane() == 0 { total } else { op(total, earlier_lanes) };
            unroll!(k in 0..Packet::<T>::LEN => { packet.set(k, op(before, packet.get(k))) });
            total = op(total, warp.shuffle(through, WARP_SIZE - 1));
        });

        let mut before = turn.warp_prefix(total, identity, &op);
        if !carry.is_empty() {
            before = op(carry.get(0), before);
            if turn.is_last() && thread.thread_idx().x == thread.block_dim().x - 1 {
                carry.set(1, op(before, total));
            }
        }
        unroll!(p in 0..PACKETS => {
            unroll!(k in 0..Packet::<T>::LEN => { packets[p].set(k, op(before, packets[p].get(k))) });
        });
        layout.store(output.skip(start), packets);
    }
}

/// Running sums, with arguments as for [`Job::scan`]. Signed integers go through their unsigned type.
#[kernel(T = [f32, f64, u32, u64], block = BLOCK)]
pub fn prefix_sum<T: Number>(
    thread: &Thread,
    input: In<T>,
    output: Out<T>,
    mode: Mode,
    carry: Out<T>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    Job::new(thread, plan, scratch, shared).scan(
        input,
        output,
        mode,
        carry,
        T::ZERO,
        T::wrapping_add,
    );
}
