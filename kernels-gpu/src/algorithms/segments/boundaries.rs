//! Where segments begin and end: at listed offsets, or at the multiples of a length.

use super::BLOCK;
use super::spans::{SEGMENTS, Span};
use crate::collective::indices::Indices;
use crate::hardware::{Refusal, unroll::opaque};
use crate::view::{ReadOnlyMemory, Readable, View};
use crate::{Ordering::Relaxed, Shared, Thread};

/// A block's span, and the tile in which it lies.
#[derive(Clone, Copy)]
pub struct Place {
    pub(super) span: Span,
    /// The index of the tile's first element.
    pub(super) start: usize,
    /// The elements in a thread's stretch, which are fewer than 32.
    pub(super) own_len: u32,
}

impl Place {
    #[inline(always)]
    fn tile_len(self) -> u32 {
        BLOCK as u32 * self.own_len
    }

    /// The number of segments that end in the span.
    #[inline(always)]
    pub(super) fn segments(self) -> u32 {
        (self.span.next - self.span.first) as u32
    }
}

/// Where segments begin and end.
pub trait Boundaries: Copy {
    /// The span with this number, among tiles of `tile_len` elements.
    fn span(self, number: usize, tile_len: usize) -> Span;
    /// Where `segment` begins, which is where the one before it ends.
    fn offset(self, segment: usize) -> usize;
    /// The number of the span in which `segment` begins.
    fn first_span(self, segment: usize, tile_len: usize) -> usize;
    /// A word whose bit `k` says that a segment begins at item `k` of the thread's stretch. `load`
    /// runs while the offsets travel, and `bits` has a word for each thread.
    fn heads(self, thread: &Thread, place: Place, bits: Shared<u32>, load: impl FnOnce()) -> u32;
    /// Calls `visit` for the thread's share of the segments that end in the span, with the number of each
    /// among those, whether it is empty, and where in the tile it ends.
    fn each_end(self, thread: &Thread, place: Place, visit: impl FnMut(u32, bool, u32));
}

/// Segments between offsets, and the spans that `plan_spans` has made of them.
#[derive(Clone, Copy)]
pub struct Listed<'a, M> {
    pub(crate) offsets: Indices<'a, ReadOnlyMemory>,
    pub(crate) spans: View<'a, Span, M>,
}

impl<M: Readable> Boundaries for Listed<'_, M> {
    #[inline(always)]
    fn span(self, number: usize, _: usize) -> Span {
        self.spans.get(number)
    }

    #[inline(always)]
    fn offset(self, segment: usize) -> usize {
        self.offsets.get(segment)
    }

    #[inline(always)]
    fn first_span(self, segment: usize, tile_len: usize) -> usize {
        self.offset(segment) / tile_len + segment / SEGMENTS
    }

    /// This also checks the span's offsets.
    #[inline(always)]
    fn heads(self, thread: &Thread, place: Place, bits: Shared<u32>, load: impl FnOnce()) -> u32 {
        let (Place { span, start, .. }, rank) = (place, thread.thread_idx().x);
        bits.set(rank, u32::from(rank == 0 && span.start == 0));
        thread.sync_threads();
        if 16 * rank as u32 <= place.segments() {
            self.offsets.prefetch(span.first + 16 * rank);
        }
        let last_offset = self.offset(span.next);
        load();

        let mark = |offset: usize, is_head: bool| {
            let bit = (offset as u32).wrapping_sub(start as u32);
            if is_head & (offset >= start) & (offset < start + place.tile_len() as usize) {
                bits.atomic_or(bit as usize / 32 % BLOCK, 1 << (bit % 32), Relaxed);
            }
        };
        let mut is_bad = false;
        self.offsets.each_pair::<BLOCK>(
            (span.first, place.segments()),
            rank as u32,
            #[inline(always)]
            |_, [begin, end]| {
                is_bad |= begin > end;
                mark(begin, begin < end);
            },
        );
        if is_bad {
            thread.core.refuse(Refusal::Offsets);
        }
        mark(last_offset, rank == BLOCK - 1);
        thread.sync_threads();
        let first = rank * place.own_len as usize;
        let words = u64::from(bits.get(first / 32)) | u64::from(bits.get(first / 32 + 1)) << 32;
        (words >> (first % 32)) as u32 & !(u32::MAX << place.own_len)
    }

    #[inline(always)]
    fn each_end(self, thread: &Thread, place: Place, mut visit: impl FnMut(u32, bool, u32)) {
        self.offsets.each_pair::<BLOCK>(
            (place.span.first, place.segments()),
            thread.thread_idx().x as u32,
            #[inline(always)]
            |number, [begin, end]| {
                visit(
                    number,
                    begin >= end,
                    (end as u32).wrapping_sub(place.start as u32),
                )
            },
        );
    }
}

/// Segments of `chunk_len` among `len` elements, of which the last may be short. A span is a tile.
#[derive(Clone, Copy)]
pub struct Chunks {
    pub(crate) chunk_len: usize,
    pub(crate) len: usize,
}

impl Chunks {
    /// Where in the tile the first chunk ends, how far apart the later ends are, and the span's length.
    /// The first two are cut short where that makes no difference within a tile.
    #[inline(always)]
    fn ends(self, Place { span, start, .. }: Place) -> [u32; 3] {
        let first = (span.first + 1)
            .wrapping_mul(self.chunk_len)
            .wrapping_sub(start);
        [first, self.chunk_len.max(1), span.end - start].map(|len| len.min(1 << 16) as u32)
    }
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

    #[inline(always)]
    fn heads(self, thread: &Thread, place: Place, _: Shared<u32>, load: impl FnOnce()) -> u32 {
        load();
        let ([first, step, len], own) = (
            self.ends(place),
            thread.thread_idx().x as u32 * place.own_len,
        );
        let bit = |place: u32| 1u32.checked_shl(place).unwrap_or(0);
        let mut heads = bit(match own.checked_sub(first) {
            Some(past) => step - 1 - (past + step - 1) % step,
            None => first - own,
        });
        let mut width = step;
        while width < place.own_len {
            (heads, width) = (heads | heads << width, 2 * width);
        }
        let begins_tile = own == 0 && self.offset(place.span.first) == place.start;
        (heads | bit(len.wrapping_sub(own)) | u32::from(begins_tile)) & !(u32::MAX << place.own_len)
    }

    #[inline(always)]
    fn each_end(self, thread: &Thread, place: Place, mut visit: impl FnMut(u32, bool, u32)) {
        let ([first, step, len], mut number) = (self.ends(place), thread.thread_idx().x as u32);
        while number < place.segments() {
            visit(number, false, len.min(first + number * step));
            number = opaque(number + BLOCK as u32);
        }
    }
}
