//! A span's items in shared memory, and where segments begin among them.

use super::{BLOCK, Boundaries, Span};
use crate::collective::staged::{Staged, Stretches};
use crate::hardware::Refusal;
use crate::iter::{Pair, Yields};
use crate::lookback::LookBack;
use crate::{Ordering::Relaxed, Pod, Shared, Thread, WARP_SIZE, unroll};

/// Whether a segment begins among some items, and their total since the last one did.
pub type Tail<T> = Pair<u32, T>;

/// `op` on tails.
#[inline(always)]
pub fn on_tails<T: Pod>(op: impl Fn(T, T) -> T) -> impl Fn(Tail<T>, Tail<T>) -> Tail<T> {
    move |Pair(a_heads, a), Pair(b_heads, b)| {
        Pair(a_heads | b_heads, if b_heads != 0 { b } else { op(a, b) })
    }
}

/// The offsets that a thread asks for at once.
const AT_ONCE: usize = 4;

/// Calls `visit` with each of the thread's share of the segments that end in `span`, and its ends.
#[inline(always)]
pub fn each_segment(
    thread: &Thread,
    (boundaries, span): (impl Boundaries, Span),
    mut visit: impl FnMut(usize, usize, usize),
) {
    let (count, mut first) = (
        (span.next - span.first) as u32,
        thread.thread_idx().x as u32,
    );
    if first >= count {
        return;
    }
    let offset = boundaries.offsets(span.first, count + 1);
    while first < count {
        let (mut ends, number) = ([(0, 0); AT_ONCE], |n: usize| first + (n * BLOCK) as u32);
        unroll!(n in 0..AT_ONCE => { ends[n] = (offset(number(n)), offset(number(n) + 1)) });
        unroll!(n in 0..AT_ONCE => {
            if number(n) < count {
                visit(span.first + number(n) as usize, ends[n].0, ends[n].1);
            }
        });
        first = number(AT_ONCE);
    }
}

pub struct Tile<'a, T> {
    /// The index of the tile's first element.
    pub start: usize,
    /// All of the tile's items.
    pub items: Shared<'a, T>,
    /// The running warp's items.
    pub staged: Staged<'a, T, Stretches<T>>,
    /// Bit `k` says that a segment begins at item `k` of the thread's stretch.
    pub heads: u32,
}

impl<'a, T: Pod> Tile<'a, T> {
    pub const OWN_LEN: usize = Stretches::<T>::OWN_LEN;
    pub const LEN: usize = BLOCK * Self::OWN_LEN;
    const HEADS_AT: usize = LookBack::shared_len::<Tail<T>>();
    pub const SHARED: usize = Self::HEADS_AT + BLOCK + Self::LEN * size_of::<T>() / 4;

    /// Loads the span, with `identity` in the rest of its tile, and checks its offsets.
    #[inline(always)]
    pub fn load(
        thread: &'a Thread,
        shared: Shared<'a, u32>,
        (boundaries, span): (impl Boundaries, Span),
        pipeline: &impl Yields<T>,
        identity: T,
    ) -> Self {
        let (rank, warp) = (thread.thread_idx().x, thread.warp());
        let (heads, staging) = (
            shared.slice(Self::HEADS_AT, BLOCK),
            shared.skip(Self::HEADS_AT + BLOCK),
        );
        let (staged, start) = (
            Staged::new(warp, staging),
            span.start / Self::LEN * Self::LEN,
        );
        heads.set(rank, u32::from(rank == 0 && span.start == 0));
        thread.sync_threads();
        boundaries.prefetch(span, rank);
        let last_offset = boundaries.offset(span.next);
        let part = start + warp.index() * WARP_SIZE * Self::OWN_LEN;
        staged.load_within(pipeline, (part, span.start..span.end), identity, |_, _| ());

        let mark = |offset: usize| {
            if offset.wrapping_sub(start) < Self::LEN {
                let (place, own_len) = ((offset - start) as u16 as u32, Self::OWN_LEN as u32);
                heads.atomic_or((place / own_len) as usize, 1 << (place % own_len), Relaxed);
            }
        };
        each_segment(
            thread,
            (boundaries, span),
            #[inline(always)]
            |_, begin, end| {
                if begin > end {
                    thread.core.refuse(Refusal::Offsets);
                } else if begin < end {
                    mark(begin);
                }
            },
        );
        if rank == 0 {
            mark(last_offset);
        }
        thread.sync_threads();
        Self {
            start,
            items: staging.cast().slice(0, Self::LEN),
            staged,
            heads: heads.get(rank),
        }
    }

    /// Whether a segment begins at item `k` of the thread's stretch.
    #[inline(always)]
    pub fn is_head(&self, k: usize) -> bool {
        self.heads >> k & 1 != 0
    }
}
