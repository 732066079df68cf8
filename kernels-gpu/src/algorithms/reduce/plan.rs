//! How a reduction splits its input. The split depends on the length alone, and fixes the order of
//! every operation.

use super::{BLOCK, PACKETS};
use crate::types::words::Words;
use crate::{Packet, Pod, Shape, WARP_SIZE, Zeroable};

/// Segments get several tiles once there are enough to fill a large GPU…
const MIN_SEGMENTS: usize = 512;
/// …since it takes this much to hide what a block costs.
const WORTHWHILE_BYTES: usize = 1 << 16;
/// Segments to aim for: several rounds of what a large GPU holds at once. It is no power of two,
/// which would send all blocks to the same memory channels.
pub(crate) const SEGMENTS: usize = 1980;
/// The same where the order is kept, and a block costs more: two rounds of what Hopper holds at once.
pub(crate) const ORDERED_SEGMENTS: usize = 792;
/// Segments grow no longer than this, so that a chunk of whole ones is small…
const LONG_SEGMENT: usize = 1 << 22;
/// …until there are this many, which bounds the scratch.
const MAX_SEGMENTS: usize = 1 << 14;

/// A kernel's argument that says which segments of an input to reduce, one to a block.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Plan {
    /// The elements in this launch.
    pub(super) len: usize,
    pub(super) segment_len: usize,
    pub(super) first_segment: usize,
    /// The segments in the whole input.
    pub(super) segments: usize,
}

// SAFETY: four words with no padding.
unsafe impl Zeroable for Plan {}
// SAFETY: as above.
unsafe impl Pod for Plan {}

impl Plan {
    /// The plan for `len` elements of `T`, or for `len` steps of an integral with `T = f64`.
    pub fn new<T: Pod>(len: usize) -> Self {
        let tile = BLOCK * PACKETS * Packet::<T>::LEN;
        Self::with_tiles(len, (tile, tile / 2), size_of::<T>(), SEGMENTS)
    }

    /// The plan for `len` elements of so many `bytes`, in about so many `segments` of whole `tile`s.
    /// An input of a few tiles is done sooner in `short` ones, as long as one warp can fold their totals.
    pub(crate) fn with_tiles(
        len: usize,
        (tile, short): (usize, usize),
        bytes: usize,
        segments: usize,
    ) -> Self {
        let worthwhile = (len / MIN_SEGMENTS).min(WORTHWHILE_BYTES / bytes.max(1));
        let wanted = len
            .div_ceil(segments)
            .clamp(worthwhile, LONG_SEGMENT)
            .max(len.div_ceil(MAX_SEGMENTS));
        let segment_len = match tile < len && len <= WARP_SIZE * short {
            true => short,
            false => wanted.max(1).next_multiple_of(tile),
        };
        Self {
            len,
            segment_len,
            first_segment: 0,
            segments: len.div_ceil(segment_len).max(1),
        }
    }

    /// The launch shape.
    pub fn shape(self) -> Shape {
        Shape::new(self.len.div_ceil(self.segment_len).max(1), BLOCK)
    }

    /// The `u64`s of scratch for totals of type `A`. They must be zero, and a finished reduction
    /// leaves them zero.
    pub fn scratch_len<A: Pod>(self) -> usize {
        self.scratch_for_words(A::WORDS)
    }

    pub(crate) fn scratch_for_words(self, words: usize) -> usize {
        Self::total_at(self.segments, words)
    }

    /// Where in the scratch a `segment` posts its total of so many `words`. The scratch's first
    /// word counts the segments that have started, and the one that starts last folds all totals.
    #[doc(hidden)]
    pub fn total_at(segment: usize, words: usize) -> usize {
        super::MAILBOXES_AT + segment * words
    }

    /// What every chunk but the last must be a multiple of.
    pub fn chunk_unit(self) -> usize {
        self.segment_len
    }

    /// The plan for the `len` elements from `start` on, which the launch gets as its whole input.
    ///
    /// Launching the chunks in order on one stream with one scratch gives the same bits as one
    /// launch. The last one writes the total.
    pub fn chunk(self, start: usize, len: usize) -> Self {
        Self {
            len,
            first_segment: start / self.segment_len,
            ..self
        }
    }
}

/// The most roundings between an element and the total of [`sum`](super::sum()),
/// [`dot`](super::dot()) or an integral's sum, over `len` elements. The total is within
/// `depth * u / (1 - depth * u) * sum(|x|)` of the truth, where `u` is the unit roundoff.
pub fn depth<T: Pod>(len: usize) -> usize {
    let Plan {
        segment_len,
        segments,
        ..
    } = Plan::new::<T>(len);
    let in_tile = Packet::<T>::LEN * PACKETS;
    let in_block = 5 + BLOCK / 32;
    in_tile + segment_len.div_ceil(BLOCK * in_tile) + in_block + segments.div_ceil(BLOCK) + in_block
}
