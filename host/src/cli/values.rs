//! Numbers in host memory, whose type is known only at run time.

use super::files::Array;
use crate::reference::work::PIECE;
use crate::reference::{Cores, Element};
use crate::{Error, Result};
use kernels_gpu::{Number, NumberType};
use memmap2::MmapMut;
use std::fmt;

/// The six types.
pub const ALL_TYPES: &[NumberType] = {
    use NumberType::*;
    &[F32, F64, I32, U32, I64, U64]
};

/// Evaluates `$body` with `$T` standing for the [`NumberType`] `$ty`.
macro_rules! with_type {
    ($ty:expr, $T:ident => $body:expr) => {
        $crate::cli::values::with_type!(@each $ty, $T, $body, F32 f32 F64 f64 I32 i32 U32 u32 I64 i64 U64 u64)
    };
    (@each $ty:expr, $T:ident, $body:expr, $($name:ident $rust:ident)*) => {
        match $ty {
            $(kernels_gpu::NumberType::$name => {
                type $T = $rust;
                $body
            })*
            other => unreachable!("the command line has no {other}"),
        }
    };
}
pub(crate) use with_type;

/// The bytes in one element.
pub fn width(number_type: NumberType) -> usize {
    with_type!(number_type, T => size_of::<T>())
}

/// The byte that fills an output before a run, so that an unwritten element shows: NaN for floats,
/// and for integers a pattern that is no likely minimum, maximum or count.
pub fn poison(number_type: NumberType) -> u8 {
    if number_type.is_float() { 0xff } else { 0xa5 }
}

/// One number. It prints with the fewest digits that read back as the same value.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    number_type: NumberType,
    word: u64,
}

impl Scalar {
    /// Wraps `value`.
    pub fn new<T: Number>(value: T) -> Self {
        Self {
            number_type: T::TYPE,
            word: value.to_word(),
        }
    }

    /// Reads `text` as this type. A float that is too large for it is `None`, not infinity.
    pub fn parse(number_type: NumberType, text: &str) -> Option<Self> {
        let scalar = with_type!(number_type, T => Self::new(text.parse::<T>().ok()?));
        let overflowed =
            scalar.float().is_infinite() && text.contains(|c: char| c.is_ascii_digit());
        (!overflowed).then_some(scalar)
    }

    /// The value, which must be a `T`.
    pub fn get<T: Number>(self) -> T {
        assert_eq!(T::TYPE, self.number_type);
        T::from_word(self.word)
    }

    /// The nearest `f64`.
    pub fn float(self) -> f64 {
        with_type!(self.number_type, T => self.get::<T>().float())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The sign of a NaN decides which end it sorts to, and `Debug` leaves it out.
        if self.float().is_nan() && self.word >> (8 * width(self.number_type) - 1) == 1 {
            f.write_str("-")?;
        }
        with_type!(self.number_type, T => write!(f, "{:?}", self.get::<T>()))
    }
}

/// An input or an output.
pub struct Values {
    number_type: NumberType,
    len: usize,
    store: Store,
}

enum Store {
    Pages(MmapMut),
    File(Array),
}

impl Values {
    /// `len` zeros, in pages that are not touched yet.
    pub(crate) fn zeros(number_type: NumberType, len: usize) -> Result<Self> {
        let needed = len as u128 * width(number_type) as u128;
        let pages = usize::try_from(needed.max(1))
            .ok()
            .and_then(|bytes| MmapMut::map_anon(bytes).ok());
        let pages = pages.ok_or_else(|| Error::OutOfMemory {
            memory: crate::Memory::Host,
            needed,
            free: crate::backend::host_memory().free,
        })?;
        // Only a hint: with small pages, a large input spends most of its time in page faults.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Ok(Self {
            number_type,
            len,
            store: Store::Pages(pages),
        })
    }

    /// Floats in [0, 1) or integers over their whole range. Element `i` depends on `seed`, on
    /// `input` (the operation's first or second) and on `i` alone.
    pub fn random(number_type: NumberType, len: usize, seed: u64, input: u64) -> Result<Self> {
        // SplitMix64, written out because a seed must mean the same data in every release.
        let draw = |key: u64, i: u64| {
            let x = key.wrapping_add((i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            x ^ x >> 31
        };
        let (key, mut values) = (draw(seed, input), Self::zeros(number_type, len)?);
        with_type!(number_type, T => Cores::All.fill(values.as_mut_slice(), PIECE, |at, piece| {
            for (x, i) in piece.iter_mut().zip(at) {
                *x = T::from_random(draw(key, i as u64));
            }
        }));
        Ok(values)
    }

    /// The type of the elements.
    pub fn number_type(&self) -> NumberType {
        self.number_type
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Element `index`.
    pub fn get(&self, index: usize) -> Scalar {
        with_type!(self.number_type, T => Scalar::new(self.as_slice::<T>()[index]))
    }

    /// The elements, which must be of type `T`.
    pub fn as_slice<T: Number>(&self) -> &[T] {
        assert_eq!(T::TYPE, self.number_type);
        let all = match &self.store {
            Store::Pages(pages) => bytemuck::cast_slice(&pages[..self.len * size_of::<T>()]),
            Store::File(array) => array.as_slice().expect("the type was checked"),
        };
        &all[..self.len]
    }

    pub(crate) fn as_mut_slice<T: Number>(&mut self) -> &mut [T] {
        assert_eq!(T::TYPE, self.number_type);
        bytemuck::cast_slice_mut(self.bytes_mut())
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        with_type!(self.number_type, T => bytemuck::cast_slice(self.as_slice::<T>()))
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        match &mut self.store {
            Store::Pages(pages) => &mut pages[..self.len * width(self.number_type)],
            Store::File(_) => unreachable!("an input is never written"),
        }
    }

    /// Fills every element with [`poison`], which also maps every page.
    pub(crate) fn poisoned(mut self) -> Self {
        let byte = poison(self.number_type);
        Cores::All.fill(self.bytes_mut(), 32 * PIECE, |_, piece| piece.fill(byte));
        self
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl From<Array> for Values {
    fn from(array: Array) -> Self {
        let number_type = array.number_type();
        let len = with_type!(number_type, T => array.as_slice::<T>().map_or(0, <[T]>::len));
        Self {
            number_type,
            len,
            store: Store::File(array),
        }
    }
}
