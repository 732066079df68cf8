//! What every kernel of the general product is told.

use super::unit::Unit;
use crate::{Number, Out};
use kernels_gpu_macros::Pod;

/// How the bits of a matrix's elements are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod)]
#[repr(transparent)]
#[doc(hidden)]
pub struct Format(u32);

#[allow(missing_docs)]
impl Format {
    pub const F16: Self = Self(0);
    pub const BF16: Self = Self(1);
    pub const F32: Self = Self(2);
    pub const F64: Self = Self(3);

    /// The size of an element.
    #[inline(always)]
    pub const fn bytes(self) -> usize {
        match self {
            Self::F64 => 8,
            Self::F32 => 4,
            _ => 2,
        }
    }

    /// The format in which products of such elements are summed.
    pub const fn sum(self) -> Self {
        match self {
            Self::F64 => Self::F64,
            _ => Self::F32,
        }
    }
}

/// The elements from one matrix of a batch to the next, and from one row or column to the next.
///
/// A row-major matrix has a `col` of 1, and its transpose a `row` of 1. The host gives a stride of 0
/// to an axis of length 1, and to the batch of an operand that all products share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod)]
#[repr(C)]
#[allow(missing_docs)]
#[doc(hidden)]
pub struct Strides {
    pub batch: usize,
    pub row: usize,
    pub col: usize,
}

impl Strides {
    /// Those of row-major matrices that follow each other with no gaps.
    #[inline(always)]
    pub fn dense(batches: usize, rows: usize, cols: usize) -> Self {
        Self {
            batch: if batches > 1 { rows * cols } else { 0 },
            row: if rows > 1 { cols } else { 0 },
            col: usize::from(cols > 1),
        }
    }

    /// Those of the transposes.
    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self {
            row: self.col,
            col: self.row,
            ..self
        }
    }

    /// Whether matrices of `cols` columns that start on a unit of `len` elements have rows of whole units.
    #[inline(always)]
    pub fn has_rows_of(self, len: usize, cols: usize) -> bool {
        self.col == 1 && (self.batch | self.row | cols).is_multiple_of(len)
    }

    /// Where an element is.
    #[inline(always)]
    pub fn offset(self, batch: usize, row: usize, col: usize) -> usize {
        batch * self.batch + row * self.row + col * self.col
    }
}

/// `c = alpha × a × b + beta × c`, for each of `batches` sets of matrices. No size is 0.
///
/// `inner` is cut into `pieces`, and piece `p` of batch `i` is a product of its own, which goes to
/// matrix `i * pieces + p` of `c`.
#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
#[allow(missing_docs)]
#[doc(hidden)]
pub struct Product {
    pub batches: usize,
    /// `a` is `rows` × `inner`, and `b` is `inner` × `cols`.
    pub rows: usize,
    pub inner: usize,
    pub cols: usize,
    pub pieces: usize,
    /// The length of each piece but the last. It is a multiple of 512, or all of `inner`.
    pub piece_len: usize,
    pub a: Strides,
    pub b: Strides,
    pub c: Strides,
    /// Both factors are values of the type of the sums.
    pub alpha: f64,
    pub beta: f64,
    /// The format of `a` and `b`.
    pub input: Format,
    /// The format of `c`: that of the input, or of its sums.
    pub output: Format,
}

impl Product {
    /// `c = a × b` for one set of row-major matrices with no gaps, in one piece.
    #[inline(always)]
    pub fn dense(format: Format, (rows, inner, cols): (usize, usize, usize)) -> Self {
        Self {
            batches: 1,
            rows,
            inner,
            cols,
            pieces: 1,
            piece_len: inner,
            a: Strides::dense(1, rows, inner),
            b: Strides::dense(1, inner, cols),
            c: Strides::dense(1, rows, cols),
            alpha: 1.0,
            beta: 0.0,
            input: format,
            output: format,
        }
    }

    /// The same sums as `cᵀ = bᵀ × aᵀ`. Its kernel takes `b` before `a`.
    pub fn transposed(self) -> Self {
        Self {
            rows: self.cols,
            cols: self.rows,
            a: self.b.transposed(),
            b: self.a.transposed(),
            c: self.c.transposed(),
            ..self
        }
    }

    /// The new value of an element of `c`. Its `old` one is not read if `beta` is 0.
    #[inline(always)]
    pub fn scaled<T: Number>(&self, sum: T, old: impl FnOnce() -> T) -> T {
        match self.beta == 0.0 {
            true => self.term(sum),
            false => self.add_old(self.term(sum), old()),
        }
    }

    /// Gives the element of `c` at `place` its new value.
    #[inline(always)]
    pub(super) fn update<E: Unit>(&self, c: Out<E>, place: usize, sum: E::Sum) {
        let value = self.scaled(sum, || c.get(place).element(0, self.output));
        c.set(place, E::gather(self.output, |_| value));
    }

    /// `alpha × sum`.
    #[inline(always)]
    pub(super) fn term<T: Number>(&self, sum: T) -> T {
        // Adding -0 changes no bits, but it copies even if `alpha` is 1. A packet needs four registers
        // in a row, and sums that are tied to those conflict in the banks all through the main loop.
        sum.mul_add(T::from_f64(self.alpha), T::from_f64(-0.0))
    }

    /// `term + beta × old`.
    #[inline(always)]
    pub(super) fn add_old<T: Number>(&self, term: T, old: T) -> T {
        T::from_f64(self.beta).mul_add(old, term)
    }
}
