//! Hopper's own ways to move and multiply tiles, for kernels with `target = sm_90a`.
//!
//! A slab is a square of a matrix with rows of 128 bytes, [`swizzled`] in shared memory.

use crate::fragment::sealed::Narrow;
use crate::hardware::tiled::{BOX_ALIGN, MappedBox, ROW_BYTES, STORED_ROWS, swizzled};
use crate::hardware::{Background, Core, MAX_SUMS, Map, Space, Target};
use crate::view::{GlobalMemory, ReadOnlyMemory, Readable, View};
use crate::{Pod, Shared, Thread, WARP_SIZE, Warp};

/// The threads that multiply shared tiles together.
pub const WARPGROUP: usize = 4 * WARP_SIZE;

/// The side of a slab of `T`.
#[inline(always)]
pub const fn side<T>() -> usize {
    ROW_BYTES / size_of::<T>()
}

/// The elements in a slab of `T`.
#[inline(always)]
pub const fn slab_len<T>() -> usize {
    side::<T>() * side::<T>()
}

/// The index of an element in a box of `T`.
#[inline(always)]
pub(crate) const fn index_in_box<T>(row: usize, col: usize) -> usize {
    swizzled(row * ROW_BYTES + col * size_of::<T>()) / size_of::<T>()
}

#[inline(always)]
#[track_caller]
fn check_target(core: Core) {
    assert!(
        core.target.has(Target::Sm90a),
        "this needs `target = sm_90a`"
    );
}

/// The address of the first `len` elements of `boxes`.
#[inline(always)]
#[track_caller]
fn box_address<T: Pod>(boxes: Shared<T>, len: usize) -> u64 {
    // Shared memory starts on a box in these kernels, and this way the compiler can tell.
    let offset = boxes.offset(0).wrapping_sub(boxes.core.base(Space::Shared));
    assert!(
        offset.is_multiple_of(BOX_ALIGN as u64),
        "a box must start on 1024 bytes"
    );
    boxes.slice(0, len).checked(0)
}

/// A barrier in shared memory. Each phase ends after a fixed number of arrivals, once the copies that
/// they announced have landed.
#[derive(Clone, Copy)]
pub(crate) struct Barrier<'a> {
    core: Core<'a>,
    /// That of a shared `u64`.
    address: u64,
}

impl<'a> Barrier<'a> {
    /// Element `index` of `barriers`, which the kernel uses for nothing else.
    #[inline(always)]
    #[track_caller]
    pub fn at(barriers: Shared<'a, u64>, index: usize) -> Self {
        check_target(barriers.core);
        Self {
            core: barriers.core,
            address: barriers.checked(index),
        }
    }

    /// Starts phase 0. Other threads need a barrier of the block or cluster after this.
    #[inline(always)]
    #[track_caller]
    pub fn init(self, arrivals: usize) {
        // SAFETY: `at` checked the address.
        unsafe { self.core.barrier_init(self.address, arrivals) }
    }

    /// Arrives, and announces copies of so many `bytes`.
    #[inline(always)]
    #[track_caller]
    pub fn expect(self, bytes: usize) {
        // SAFETY: as in `init`.
        unsafe { self.core.barrier_expect(self.address, bytes) }
    }

    /// Arrives once for the warp in each of the cluster's `BLOCKS`.
    #[inline(always)]
    #[track_caller]
    pub fn arrive<const BLOCKS: usize>(self, warp: Warp) {
        // SAFETY: as in `init`.
        unsafe { self.core.barrier_arrive::<BLOCKS>(self.address, warp.lane) }
    }

    /// Waits for the end of the latest phase of this `parity`. In phase 0 a wait for 1 is over at once.
    #[inline(always)]
    #[track_caller]
    pub fn wait(self, parity: u32) {
        // SAFETY: as in `init`.
        unsafe { self.core.barrier_wait(self.address, parity) }
    }
}

/// A parameter that describes the view before it to the copy engine. The host passes a `MapLayout`.
#[derive(Clone, Copy)]
pub struct TensorMap(pub(crate) Map);

/// Matrices that the copy engine moves box by box. It reads zeros outside them, and writes nothing there.
#[derive(Clone, Copy)]
pub(crate) struct Mapped<'a, T, M> {
    view: View<'a, T, M>,
    map: Map,
}

impl<'a, T: Pod, M: Readable> Mapped<'a, T, M> {
    /// Joins two neighbouring parameters of the kernel.
    #[inline(always)]
    #[track_caller]
    pub fn new(view: View<'a, T, M>, TensorMap(map): TensorMap) -> Self {
        check_target(view.core);
        Self { view, map }
    }

    /// Fetches the map before its first use.
    #[inline(always)]
    pub fn prefetch(self) {
        self.view.core.prefetch_map(self.map);
    }

    #[inline(always)]
    #[track_caller]
    fn box_at(self, corner: [u32; 3], place: Shared<T>, rows: usize) -> MappedBox {
        MappedBox {
            map: self.map,
            start: self.view.offset(0),
            element_bytes: size_of::<T>(),
            corner,
            shared: box_address(place, rows * side::<T>()),
        }
    }
}

impl<T: Pod> Mapped<'_, T, ReadOnlyMemory> {
    /// Starts to copy the slab at a column, row and matrix to `place`. With several `BLOCKS` it goes
    /// to all of the cluster, and counts towards the `barrier` of each.
    #[inline(always)]
    #[track_caller]
    pub fn load<const BLOCKS: usize>(self, corner: [u32; 3], place: Shared<T>, barrier: Barrier) {
        let slab = self.box_at(corner, place, side::<T>());
        // SAFETY: `box_at` checked the place.
        unsafe { self.view.core.load_box::<BLOCKS>(slab, barrier.address) }
    }
}

impl<T: Pod> Mapped<'_, T, GlobalMemory> {
    /// Starts to copy the box that `warp` has written in `place` to a column, row and matrix.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, warp: Warp, corner: [u32; 3], place: Shared<T>) {
        let stored = self.box_at(corner, place, STORED_ROWS);
        warp.core.fence_background();
        warp.sync();
        if warp.core.elect() {
            // SAFETY: the view is an output, and `box_at` checked the place.
            unsafe { warp.core.store_box(stored) };
        }
        warp.core.commit(Background::Stores);
    }

    /// Waits until the places of all but the warp's latest `PENDING` stores are free.
    #[inline(always)]
    #[track_caller]
    pub fn wait_for_stores<const PENDING: usize>(self, warp: Warp) {
        warp.core.wait_for_groups::<PENDING>(Background::Stores);
        warp.sync();
    }
}

/// A thread's part of 64 × `COLS` sums, to which its warpgroup adds products in the background.
/// Each of the four warps has 16 rows, laid out as a row of [`Accumulator`](crate::fragment::Accumulator)s.
pub struct GroupSums<'a, const COLS: usize> {
    core: Core<'a>,
    sums: [f32; MAX_SUMS],
}

impl<'a, const COLS: usize> GroupSums<'a, COLS> {
    /// Sums of zero, in a block of whole warpgroups.
    #[inline(always)]
    #[track_caller]
    pub fn new(thread: &Thread<'a>) -> Self {
        const { assert!(COLS == 128 || COLS == 256) };
        check_target(thread.core);
        let threads = thread.fixed_block;
        assert!(
            threads > 0 && threads.is_multiple_of(WARPGROUP),
            "`block` must be a multiple of 128"
        );
        Self {
            core: thread.core,
            sums: thread.core.zero_sums::<COLS>(),
        }
    }

    /// Lets the tensor cores see the thread's own writes to slabs, after the next barrier.
    #[inline(always)]
    pub fn publish_writes(&self) {
        self.core.fence_background();
    }

    /// Starts to add the product of one slab of `a` and `COLS / 64` slabs of `b`. A row of a slab runs
    /// along the inner size, unless its factor is `ACROSS`.
    #[inline(always)]
    #[track_caller]
    pub fn add_product<T: Narrow, const A_ACROSS: bool, const B_ACROSS: bool>(
        &mut self,
        a: Shared<T>,
        b: Shared<T>,
    ) {
        let slabs = (
            box_address(a, slab_len::<T>()),
            box_address(b, COLS * side::<T>()),
        );
        // SAFETY: `box_address` checked the slabs, and only `finish` gives the sums away.
        unsafe {
            (self.core).start_product::<COLS, A_ACROSS, B_ACROSS>(T::HALF, slabs, &mut self.sums)
        };
        self.core.commit(Background::Products);
    }

    /// Waits until the warp is done with the slabs of all but its latest product.
    #[inline(always)]
    pub fn wait_for_earlier(&self) {
        self.core.wait_for_groups::<1>(Background::Products);
    }

    /// Waits for all the products. The thread's sums are the first `COLS / 2`.
    #[inline(always)]
    pub fn finish(mut self) -> [f32; MAX_SUMS] {
        self.core.wait_for_groups::<0>(Background::Products);
        self.core.finish_products::<COLS>(&mut self.sums);
        self.sums
    }
}
