//! How the elements and segments are shared among blocks, whatever their lengths.
//!
//! The work is cut at every tile of elements, and at every [`SEGMENTS`]-th segment too. So a block
//! has a bounded number of each, though millions of segments be empty.

use crate::collective::indices::{Indices, partition_point};
use crate::hardware::Refusal;
use crate::{In, Out, Thread, kernel};
use kernels_gpu_macros::Pod;

/// The most segments that end in a span.
pub(super) const SEGMENTS: usize = 1 << 15;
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
