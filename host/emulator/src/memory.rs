//! Global memory. It is made of atomic words of one size, so a race is never undefined behaviour.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// One allocation of global memory. Clones share it.
///
/// It starts as zeros that count as never written. Its methods panic on a range outside it.
#[derive(Clone)]
pub struct Memory(Arc<Storage>);

struct Storage {
    len: usize,
    words: Box<[AtomicU64]>,
    /// One bit for each byte.
    written: Box<[AtomicU64]>,
    /// Whether any of it was written, or given to a kernel to write.
    used: AtomicBool,
}

impl Memory {
    /// Allocates `bytes`, or returns `None` if the system refuses.
    pub fn new(bytes: usize) -> Option<Self> {
        let zeroed = |words| bytemuck::allocation::try_zeroed_slice_box(words).ok();
        Some(Self(Arc::new(Storage {
            len: bytes,
            words: zeroed(bytes.div_ceil(8))?,
            written: zeroed(bytes.div_ceil(64))?,
            used: AtomicBool::new(false),
        })))
    }

    /// The size in bytes.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether the size is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Notes that a kernel is given this memory as an output, which it need not fill.
    pub fn mark_used(&self) {
        self.0.used.store(true, Relaxed);
    }

    pub(crate) fn is_used(&self) -> bool {
        self.0.used.load(Relaxed)
    }

    /// Copies bytes in.
    pub fn write(&self, offset: usize, from: &[u8]) {
        self.require(offset, from.len());
        self.store(offset, from);
        self.mark_written(offset, from.len());
        self.mark_used();
    }

    /// Copies bytes out.
    pub fn read(&self, offset: usize, into: &mut [u8]) {
        self.require(offset, into.len());
        self.load(offset, into);
    }

    /// Sets `bytes` bytes to `value`.
    pub fn fill(&self, offset: usize, bytes: usize, value: u8) {
        self.require(offset, bytes);
        for (word, mask) in masks(offset * 8, bytes * 8) {
            merge(&self.0.words[word], mask, u64::from_le_bytes([value; 8]));
        }
        self.mark_written(offset, bytes);
        self.mark_used();
    }

    /// Copies `bytes` bytes, and whether each was ever written. The ranges may overlap.
    pub fn copy_from(&self, offset: usize, source: &Memory, source_offset: usize, bytes: usize) {
        const CHUNK: usize = 4096;
        self.require(offset, bytes);
        source.require(source_offset, bytes);
        self.0.used.fetch_or(source.is_used(), Relaxed);
        let backwards = Arc::ptr_eq(&self.0, &source.0) && offset > source_offset;
        let chunks = bytes.div_ceil(CHUNK);
        let (mut values, mut written) = ([0; CHUNK], [false; CHUNK]);
        for step in 0..chunks {
            let start = CHUNK * if backwards { chunks - 1 - step } else { step };
            let (from, to, len) = (
                source_offset + start,
                offset + start,
                CHUNK.min(bytes - start),
            );
            source.load(from, &mut values[..len]);
            self.store(to, &values[..len]);
            if source.first_unwritten(from, len).is_none() {
                self.mark_written(to, len);
                continue;
            }
            for (byte, written) in (from..).zip(&mut written[..len]) {
                *written = source.first_unwritten(byte, 1).is_none();
            }
            for (byte, &written) in (to..).zip(&written[..len]) {
                let bit = byte % 64;
                merge(
                    &self.0.written[byte / 64],
                    1 << bit,
                    u64::from(written) << bit,
                );
            }
        }
    }

    #[inline]
    pub(crate) fn load(&self, offset: usize, into: &mut [u8]) {
        let word = |byte: usize| self.0.words[byte / 8].load(Relaxed) >> (byte % 8 * 8);
        if let (0, Ok(into)) = (offset % 4, <&mut [u8; 4]>::try_from(&mut *into)) {
            *into = (word(offset) as u32).to_le_bytes();
            return;
        }
        let (head, rest) = into.split_at_mut(head_len(offset, into.len()));
        let (body, tail) = rest.as_chunks_mut::<8>();
        let body_start = offset + head.len();
        for (index, chunk) in body.iter_mut().enumerate() {
            *chunk = word(body_start + index * 8).to_le_bytes();
        }
        for (start, part) in [(offset, head), (body_start + body.len() * 8, tail)] {
            for (byte, value) in (start..).zip(part) {
                *value = word(byte) as u8;
            }
        }
    }

    /// Writes without marking the bytes as written.
    #[inline]
    pub(crate) fn store(&self, offset: usize, from: &[u8]) {
        let part = |byte: usize, values: &[u8]| {
            if !values.is_empty() {
                let shift = byte % 8 * 8;
                let mask = low_bits(values.len() * 8) << shift;
                merge(&self.0.words[byte / 8], mask, word_of(values) << shift);
            }
        };
        let (head, rest) = from.split_at(head_len(offset, from.len()));
        let (body, tail) = rest.as_chunks::<8>();
        let body_start = offset + head.len();
        part(offset, head);
        for (index, chunk) in body.iter().enumerate() {
            self.0.words[body_start / 8 + index].store(u64::from_le_bytes(*chunk), Relaxed);
        }
        part(body_start + body.len() * 8, tail);
    }

    /// Atomically replaces 4 or 8 aligned bytes with `update(old)`, if any, and returns `old`.
    pub(crate) fn update(
        &self,
        offset: usize,
        bytes: usize,
        update: impl Fn(u64) -> Option<u64>,
    ) -> u64 {
        let (shift, mask) = (offset % 8 * 8, low_bits(bytes * 8));
        let (Ok(old) | Err(old)) = self.0.words[offset / 8].fetch_update(SeqCst, SeqCst, |word| {
            let new = update(word >> shift & mask)? & mask;
            Some(word & !(mask << shift) | new << shift)
        });
        old >> shift & mask
    }

    #[inline]
    pub(crate) fn mark_written(&self, offset: usize, bytes: usize) {
        for (word, mask) in masks(offset, bytes) {
            let word = &self.0.written[word];
            if word.load(Relaxed) & mask != mask {
                merge(word, mask, u64::MAX);
            }
        }
    }

    /// The offset of the first byte in the range that nothing has written.
    #[inline]
    pub(crate) fn first_unwritten(&self, offset: usize, bytes: usize) -> Option<usize> {
        masks(offset, bytes).find_map(|(word, mask)| {
            let missing = mask & !self.0.written[word].load(Relaxed);
            (missing != 0).then(|| word * 64 + missing.trailing_zeros() as usize)
        })
    }

    #[track_caller]
    fn require(&self, offset: usize, bytes: usize) {
        let len = self.len();
        assert!(
            offset <= len && bytes <= len - offset,
            "{bytes} bytes at offset {offset} do not fit in an allocation of {len}"
        );
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Memory({} bytes)", self.len())
    }
}

/// The first eight bytes at most, as a little-endian number.
#[inline]
pub(crate) fn word_of(bytes: &[u8]) -> u64 {
    if let Some(word) = bytes.first_chunk() {
        u64::from_le_bytes(*word)
    } else if let Ok(half) = bytes.try_into() {
        u32::from_le_bytes(half).into()
    } else {
        let append = |word, &byte| word << 8 | u64::from(byte);
        bytes.iter().rev().fold(0, append)
    }
}

/// How much of a range comes before the first word boundary.
#[inline]
fn head_len(offset: usize, bytes: usize) -> usize {
    (offset.wrapping_neg() % 8).min(bytes)
}

#[inline]
fn low_bits(count: usize) -> u64 {
    u64::MAX >> (64 - count)
}

/// Each word that a range of bits touches, with the mask of those bits.
#[inline]
fn masks(mut start: usize, bits: usize) -> impl Iterator<Item = (usize, u64)> {
    let end = start + bits;
    std::iter::from_fn(move || {
        let (word, shift) = (start / 64, start % 64);
        let count = (64 - shift).min(end - start);
        start += count;
        (count > 0).then(|| (word, low_bits(count) << shift))
    })
}

/// Sets the bits of `mask` from `value`, and keeps what other threads do to the rest.
#[inline]
fn merge(word: &AtomicU64, mask: u64, value: u64) {
    if mask == u64::MAX {
        word.store(value, Relaxed);
    } else {
        word.update(Relaxed, Relaxed, |old| old & !mask | value & mask);
    }
}
