//! A span's items in shared memory, and where segments begin among them.

use super::boundaries::Place;
use super::{BLOCK, Boundaries, Span};
use crate::collective::staged::{Staged, Stretches};
use crate::collective::tails::Tail;
use crate::iter::Yields;
use crate::lookback::LookBack;
use crate::{Pod, Shared, Thread, WARP_SIZE};

pub struct Tile<'a, T> {
    pub place: Place,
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
        let (warp, staging) = (thread.warp(), shared.skip(Self::HEADS_AT + BLOCK));
        let (staged, start) = (
            Staged::new(warp, staging),
            span.start / Self::LEN * Self::LEN,
        );
        let part = start + warp.index() * WARP_SIZE * Self::OWN_LEN;
        let place = Place {
            span,
            start,
            own_len: Self::OWN_LEN as u32,
        };
        let heads = boundaries.heads(
            thread,
            place,
            shared.slice(Self::HEADS_AT, BLOCK),
            #[inline(always)]
            || staged.load_within(pipeline, (part, span.start..span.end), identity, |_, _| ()),
        );
        Self {
            place,
            items: staging.cast().slice(0, Self::LEN),
            staged,
            heads,
        }
    }

    /// Whether a segment begins at item `k` of the thread's stretch.
    #[inline(always)]
    pub fn is_head(&self, k: usize) -> bool {
        self.heads >> k & 1 != 0
    }
}
