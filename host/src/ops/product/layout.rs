//! Where the elements of a batch of matrices lie.

use crate::memory::buffer::within;
use crate::{Error, Result};
use kernels_gpu::matmul::Strides;
use std::fmt;
use std::ops::{Range, RangeBounds};

/// The lengths and strides of the batch, the rows and the columns. It prints as its shape.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub shape: [usize; 3],
    strides: [usize; 3],
}

/// All three axes of a vector, a matrix or a batch, with `fill` for those that it lacks.
pub fn three_axes(axes: &[usize], fill: usize) -> Result<[usize; 3]> {
    match *axes {
        [rows] => Ok([fill, rows, fill]),
        [rows, cols] => Ok([fill, rows, cols]),
        [batches, rows, cols] => Ok([batches, rows, cols]),
        _ => Err(Error::invalid(format!(
            "a vector has 1 axis, a matrix 2 and a batch 3, but this has {}",
            axes.len()
        ))),
    }
}

impl Layout {
    /// Row-major matrices with no gaps, which must have `len` elements in all.
    pub fn dense(len: usize, shape: &[usize]) -> Result<Self> {
        let shape @ [_, rows, cols] = three_axes(shape, 1)?;
        let strides = [rows.saturating_mul(cols), cols, 1];
        let layout = Self { shape, strides };
        let needed = (shape.iter()).fold(1u128, |all, &len| all.saturating_mul(len as u128));
        match needed == len as u128 {
            true => Ok(layout),
            false => Err(Error::invalid(format!(
                "there are {len} elements, but {layout} has {needed}"
            ))),
        }
    }

    /// Matrices with these strides, which must lie within `len` elements.
    pub fn strided(len: usize, shape: &[usize], strides: &[usize]) -> Result<Self> {
        let layout = Self {
            shape: three_axes(shape, 1)?,
            strides: three_axes(strides, 0)?,
        };
        match layout.span() {
            span if span <= len as u128 => Ok(layout),
            span => Err(Error::invalid(format!(
                "there are {len} elements, but {layout} with strides {strides:?} spans {span}"
            ))),
        }
    }

    pub fn is_empty(self) -> bool {
        self.shape.contains(&0)
    }

    /// The length and stride of each axis that has more than one element.
    fn long_axes(self) -> impl Iterator<Item = (u128, u128)> {
        let axes = self.shape.into_iter().zip(self.strides);
        axes.filter(move |&(len, _)| len > 1 && !self.is_empty())
            .map(|(len, stride)| (len as u128, stride as u128))
    }

    /// The elements from the first to the last.
    pub fn span(self) -> u128 {
        let reaches = self.long_axes().map(|(len, stride)| (len - 1) * stride);
        reaches.fold(u128::from(!self.is_empty()), u128::saturating_add)
    }

    /// Checks that each axis steps over all of those with shorter strides, so that no two elements meet.
    pub fn check_apart(self) -> Result<Self> {
        let mut axes: smallvec::SmallVec<[_; 3]> = self.long_axes().collect();
        axes.sort_by_key(|&(_, stride)| stride);
        let mut span = 1;
        for (len, stride) in axes {
            if stride < span {
                return Err(Error::invalid(format!(
                    "elements of {self} to write may overlap: its stride of {stride} must be at least {span}"
                )));
            }
            span += (len - 1) * stride;
        }
        Ok(self)
    }

    pub fn transposed(mut self) -> Self {
        self.shape.swap(1, 2);
        self.strides.swap(1, 2);
        self
    }

    /// Some rows and columns of each matrix, and the elements that they span.
    pub fn part(
        self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<(Self, Range<usize>)> {
        let rows = within(rows, self.shape[1], "rows")?;
        let cols = within(cols, self.shape[2], "columns")?;
        let part = Self {
            shape: [self.shape[0], rows.len(), cols.len()],
            ..self
        };
        let start = match part.is_empty() {
            true => 0,
            false => self.strides().offset(0, rows.start, cols.start),
        };
        Ok((part, start..start + part.span() as usize))
    }

    /// The strides as kernels take them.
    pub fn strides(self) -> Strides {
        let [batch, row, col] = std::array::from_fn(|axis| {
            if self.shape[axis] > 1 {
                self.strides[axis]
            } else {
                0
            }
        });
        Strides { batch, row, col }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape {
            [1, rows, cols] => write!(f, "a {rows} × {cols} matrix"),
            [batches, rows, cols] => write!(f, "a batch of {batches} matrices of {rows} × {cols}"),
        }
    }
}
