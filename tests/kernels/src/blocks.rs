//! Kernels that exercise the building blocks.

use kernels_gpu::{Constant, Float, In, Integer, Number, Ordering::*, Out, Shared, Thread, kernel};

/// The map `x -> f[0] * x + f[1]`.
pub type Affine = [u32; 2];

/// `first`, then `second`: associative, but not commutative.
#[inline(always)]
pub fn compose(first: Affine, second: Affine) -> Affine {
    [
        first[0].wrapping_mul(second[0]),
        first[1].wrapping_mul(second[0]).wrapping_add(second[1]),
    ]
}

/// Writes each thread's warp and block reduction, inclusive scan and exclusive scan.
#[kernel]
pub fn collectives(
    thread: &Thread,
    input: In<Affine>,
    start: Affine,
    output: Out<[Affine; 6]>,
    #[shared(32)] scratch: Shared<Affine>,
) {
    let (warp, block) = (thread.warp(), thread.block());
    let value = input.get(block.rank());
    let results = [
        warp.reduce(value, compose),
        warp.inclusive_scan(value, compose),
        warp.exclusive_scan(value, start, compose),
        block.reduce(value, compose, scratch),
        block.inclusive_scan(value, compose, scratch),
        block.exclusive_scan(value, start, compose, scratch),
    ];
    output.set(block.rank(), results);
}

/// Writes what each shuffle and vote gives each thread.
#[kernel]
pub fn shuffles_and_votes(thread: &Thread, output: Out<[u32; 8]>) {
    let (warp, rank) = (thread.warp(), thread.block().rank() as u32);
    let results = [
        warp.shuffle(rank, 20),
        warp.shuffle_up(rank, 3),
        (warp.shuffle_down(u64::from(rank) << 32, 3) >> 32) as u32,
        warp.shuffle_xor(rank as u8, 9).into(),
        warp.ballot(rank.is_multiple_of(3)),
        warp.any(rank == 40).into(),
        warp.all(rank != 40).into(),
        warp.match_any(rank % 2),
    ];
    output.set(rank as usize, results);
}

/// Every thread applies its value to `totals`: add, min, max, and, or, xor, and add by exchange.
#[kernel(T = [i32, u32, i64, u64])]
pub fn integer_atomics<T: Integer>(thread: &Thread, input: In<T>, totals: Out<T>) {
    let value = input.get(thread.global_index());
    totals.atomic_add(0, value, Relaxed);
    totals.atomic_min(1, value, Acquire);
    totals.atomic_max(2, value, Release);
    totals.atomic_and(3, value, AcqRel);
    totals.atomic_or(4, value, SeqCst);
    totals.atomic_xor(5, value, Relaxed);
    let mut seen = totals.atomic_load(6, Relaxed);
    loop {
        match totals.atomic_compare_swap(6, seen, seen.wrapping_add(value), Relaxed) {
            found if found == seen => break,
            found => seen = found,
        }
    }
}

/// Counts the threads in shared memory, then in `total`.
#[kernel(T = Number)]
pub fn count_threads<T: Number>(thread: &Thread, total: Out<T>, #[shared(1)] count: Shared<T>) {
    let first = thread.block().rank() == 0;
    if first {
        count.atomic_store(0, T::ZERO, Relaxed);
    }
    thread.sync_threads();
    count.atomic_add(0, T::ONE, Relaxed);
    thread.sync_threads();
    if first {
        total.atomic_add(0, count.atomic_swap(0, T::ZERO, Relaxed), Relaxed);
    }
}

/// Guarded read, barrier, guarded write: the shape in which compilers copy the barrier.
#[kernel]
pub fn copy_through_shared(thread: &Thread, input: In<u32>, output: Out<u32>, tile: Shared<u32>) {
    let (i, slot) = (
        thread.global_index(),
        tile.len() - 1 - thread.thread_idx().x,
    );
    if i < input.len() {
        tile.set(slot, input.get(i));
    }
    thread.sync_threads();
    if i < input.len() {
        output.set(i, tile.get(slot));
    }
}

/// `output[i] = bytes[i] * weights[i % weights.len()]`.
#[kernel]
pub fn weigh(thread: &Thread, bytes: Constant<u8>, weights: Constant<f64>, output: Out<f64>) {
    let i = thread.global_index();
    output.set(i, f64::from(bytes.get(i)) * weights.get(i % weights.len()));
}

/// Writes each float function of `a` and `b`.
#[kernel(T = [f32, f64])]
pub fn float_functions<T: Float>(thread: &Thread, a: In<T>, b: In<T>, output: Out<[T; 7]>) {
    let i = thread.global_index();
    let (a, b) = (a.get(i), b.get(i));
    output.set(
        i,
        [
            a.sqrt(),
            a.floor(),
            a.mul_add(b, b),
            a * b + b,
            a / b,
            a.lesser(b),
            a.greater(b),
        ],
    );
}

/// Prints `value`, and passes it on.
#[kernel(T = [f32, i64])]
pub fn print_value<T: Number>(thread: &Thread, value: T, output: Out<T>) {
    thread.print(c"value", value);
    output.set(0, value);
}

/// Copies the first of the constants.
#[kernel]
pub fn first_constant(_thread: &Thread, constants: Constant<u32>, output: Out<u32>) {
    output.set(0, constants.get(0));
}
