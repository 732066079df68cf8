//! How the elements and segments are shared among blocks, whatever their lengths.
//!
//! The work is cut at every tile of elements, and at every [`SEGMENTS`]-th segment too. So a block
//! has a bounded number of each, though millions of segments be empty.

use crate::collective::indices::{Indices, partition_point};
use crate::hardware::Refusal;
use crate::view::{ReadOnlyMemory, View};
use crate::{In, Out, Thread, kernel};
use kernels_gpu_macros::Pod;

/// The most segments that end in a span.
const SEGMENTS: usize = 1 << 15;
/// The threads in a block of `plan_spans`.
pub const PLAN_BLOCK: usize = 64;

/// One block's work.
#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
pub struct Span {
    /// The elements, which lie within one tile.
    pub(super) start: usize,
    pub(super) end: usize,
    /// The segments from `first` up to `next` end in the span.
    pub(super) first: usize,
    pub(super) next: usize,
}

/// The number of spans for so many `segments` over `len` elements.
pub fn span_count(len: usize, segments: usize, tile_len: usize) -> usize {
    len.div_ceil(tile_len).max(1) + segments.div_ceil(SEGMENTS).max(1) - 1
}

/// Where segments begin and end.
pub trait Boundaries: Copy {
    /// The span with this number, among tiles of `tile_len` elements.
    fn span(self, number: usize, tile_len: usize) -> Span;
    /// Where `segment` begins, which is where the one before it ends.
    fn offset(self, segment: usize) -> usize;
    /// The `len` offsets from that of `first` on, by their number among those.
    #[inline(always)]
    fn offsets(self, first: usize, _len: u32) -> impl Fn(u32) -> usize {
        move |number| self.offset(first + number as usize)
    }
    /// The number of the span in which `segment` begins.
    fn first_span(self, segment: usize, tile_len: usize) -> usize;
    /// Asks the cache for thread `rank`'s share of the span's offsets.
    fn prefetch(self, _span: Span, _rank: usize) {}
}

/// Segments between offsets, and the spans that `plan_spans` has made of them.
#[derive(Clone, Copy)]
pub struct Listed<'a, M> {
    pub(crate) offsets: Indices<'a, ReadOnlyMemory>,
    pub(crate) spans: View<'a, Span, M>,
}

impl<M: crate::view::Readable> Boundaries for Listed<'_, M> {
    #[inline(always)]
    fn span(self, number: usize, _: usize) -> Span {
        self.spans.get(number)
    }

    #[inline(always)]
    fn offset(self, segment: usize) -> usize {
        self.offsets.get(segment)
    }

    #[inline(always)]
    fn offsets(self, first: usize, len: u32) -> impl Fn(u32) -> usize {
        self.offsets.window(first, len)
    }

    #[inline(always)]
    fn first_span(self, segment: usize, tile_len: usize) -> usize {
        self.offset(segment) / tile_len + segment / SEGMENTS
    }

    #[inline(always)]
    fn prefetch(self, span: Span, rank: usize) {
        if span.first + 16 * rank <= span.next {
            self.offsets.prefetch(span.first + 16 * rank);
        }
    }
}

/// Segments of `chunk_len` among `len` elements, of which the last may be short. A span is a tile.
#[derive(Clone, Copy)]
pub struct Chunks {
    pub(crate) chunk_len: usize,
    pub(crate) len: usize,
}

impl Boundaries for Chunks {
    #[inline(always)]
    fn span(self, number: usize, tile_len: usize) -> Span {
        let (start, chunk_len) = (number * tile_len, self.chunk_len.max(1));
        let end = self.len.min(start + tile_len);
        let rounding = if end == self.len { chunk_len - 1 } else { 0 };
        Span {
            start,
            end,
            first: start / chunk_len,
            next: (end + rounding) / chunk_len,
        }
    }

    #[inline(always)]
    fn offset(self, segment: usize) -> usize {
        self.len.min(segment.wrapping_mul(self.chunk_len))
    }

    #[inline(always)]
    fn first_span(self, segment: usize, tile_len: usize) -> usize {
        self.offset(segment) / tile_len
    }
}

/// Fills `spans`, with a thread to each. They cover all `len` elements if `covers_all` is not 0,
/// and else only those in a segment. Each block checks the offsets of its own span later.
#[kernel(block = PLAN_BLOCK)]
pub fn plan_spans(
    thread: &Thread,
    offsets: In<u32>,
    offset_bytes: usize,
    len: usize,
    tile_len: usize,
    covers_all: u32,
    spans: Out<Span>,
) {
    let (offsets, number) = (Indices::new(offsets, offset_bytes), thread.global_index());
    if number >= spans.len() {
        return;
    }
    let (segments, tiles) = (offsets.len() - 1, len.div_ceil(tile_len.max(1)).max(1));
    // The tile in which a span lies, and its first segment. The two kinds of cut are merged.
    let locate = |number: usize| {
        if number == spans.len() {
            return (tiles, segments);
        }
        let possible = (number + 1).saturating_sub(tiles)..number.min(spans.len() - tiles);
        let cuts = partition_point(possible, |cut| {
            offsets.get((cut + 1) * SEGMENTS) <= (number - cut) * tile_len
        });
        let (tile, first) = (number - cuts, cuts * SEGMENTS);
        let last = if tile == 0 {
            first
        } else {
            segments.min(first + SEGMENTS)
        };
        (
            tile,
            partition_point(first..last, |segment| {
                offsets.get(segment + 1) <= tile * tile_len
            }),
        )
    };
    // Neighbouring lanes take the same paths, so the second search finds its offsets in the cache.
    let ((tile, first), (next_tile, next)) = (locate(number), locate(number + 1));
    let (last_offset, tile_end) = (offsets.get(segments), len.min((tile + 1) * tile_len));
    let start = if covers_all != 0 && first == 0 {
        0
    } else {
        offsets.get(first)
    };
    let end = match next_tile == tile {
        true => offsets.get(next),
        false if covers_all != 0 => len,
        false => last_offset,
    };
    let start = start.max(tile * tile_len).min(tile_end);
    let end = end.max(start).min(tile_end);
    spans.set(
        number,
        Span {
            start,
            end,
            first,
            next: next.max(first),
        },
    );
    if next < first || last_offset > len {
        thread.core.refuse(Refusal::Offsets);
    }
}
