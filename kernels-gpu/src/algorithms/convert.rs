//! Casts between the number types, and counting. The types are chosen at launch, for each width.

use crate::iter::{Counting, Pipeline, Read, Write, Yields, Zip};
use crate::map::{MapRun, for_each};
use crate::simt::run::{Run, RunLen};
use crate::{In, Integer, Number, Out, Pod, Shape, Thread, kernel};

const BLOCK: usize = 256;

/// How the bits of a number are read.
#[derive(Clone, Copy, PartialEq, Eq, kernels_gpu_macros::Pod)]
#[repr(transparent)]
pub struct Kind(u32);

impl Kind {
    const FLOAT: Self = Self(0);
    const SIGNED: Self = Self(1);
    const UNSIGNED: Self = Self(2);

    /// That of `T`.
    pub fn of<T: Number>() -> Self {
        match T::TYPE.is_float() {
            true => Self::FLOAT,
            false if T::LOWEST < T::ZERO => Self::SIGNED,
            false => Self::UNSIGNED,
        }
    }

    /// `as` from this kind to another, through the widest type of this one, which holds every value.
    #[inline(always)]
    fn cast<A: Integer, B: Integer>(self, bits: A, to: Self) -> B {
        let (word, is_wide, to_wide) = (bits.to_word(), size_of::<A>() == 8, size_of::<B>() == 8);
        let signed = if is_wide {
            word as i64
        } else {
            (word as i32).into()
        };
        let float = if is_wide {
            f64::from_bits(word)
        } else {
            f32::from_word(word).into()
        };
        B::from_word(match (self, to, to_wide) {
            (Self::FLOAT, Self::FLOAT, false) => (float as f32).to_word(),
            (Self::FLOAT, Self::FLOAT, true) => float.to_word(),
            (Self::FLOAT, Self::SIGNED, false) => i32::from_f64(float).to_word(),
            (Self::FLOAT, Self::SIGNED, true) => i64::from_f64(float).to_word(),
            (Self::FLOAT, _, false) => u32::from_f64(float).to_word(),
            (Self::FLOAT, _, true) => u64::from_f64(float),
            (Self::SIGNED, Self::FLOAT, false) => (signed as f32).to_word(),
            (Self::SIGNED, Self::FLOAT, true) => (signed as f64).to_word(),
            (Self::SIGNED, ..) => signed as u64,
            (_, Self::FLOAT, false) => (word as f32).to_word(),
            (_, Self::FLOAT, true) => (word as f64).to_word(),
            _ => word,
        })
    }
}

/// The launch shape for `len` elements that go from `A` to `B`. For `iota`, both are its type.
pub fn shape<A: Pod, B: Pod>(len: usize) -> Shape {
    Shape::covering(len.div_ceil(MapRun::<(Run<A>, Run<B>)>::LEN), BLOCK)
}

#[inline(always)]
fn convert<P: Yields<A>, A: Integer, B: Integer>(
    thread: &Thread,
    input: P,
    [from, to]: [Kind; 2],
    output: Out<B>,
) {
    let columns = Zip((input, Write::<B>(output)));
    for_each::<BLOCK, _>(
        thread,
        columns.map(|(bits, place)| *place = from.cast(bits, to)),
        output.len(),
    );
}

/// `output[i] = input[i] as _`.
#[kernel(A = [u32, u64], B = [u32, u64], block = BLOCK)]
pub fn cast<A: Integer, B: Integer>(
    thread: &Thread,
    input: In<A>,
    kinds: [Kind; 2],
    output: Out<B>,
) {
    convert(thread, Read(input), kinds, output);
}

/// `output[i] = i as _`.
#[kernel(B = [u32, u64], block = BLOCK)]
pub fn iota<B: Integer>(thread: &Thread, kind: Kind, output: Out<B>) {
    convert(
        thread,
        Counting(0).map(|index| index as u64),
        [Kind::UNSIGNED, kind],
        output,
    );
}
