//! Device memory seen as matrices.

use super::layout::Layout;
use crate::{Pod, Result, Slice, SliceMut};
use std::fmt;
use std::ops::RangeBounds;

/// A vector, a matrix or a batch of matrices to read, for [`gemm`](crate::ops::gemm).
///
/// It borrows device memory and copies nothing. A shape is `[len]` for a column vector,
/// `[rows, cols]` for a matrix, or `[batches, rows, cols]`.
///
/// ```
/// use host::{Device, Matrix};
///
/// let buffer = Device::auto().stream()?.zeros::<f32>(24)?;
/// let corner = Matrix::new(&buffer, [4, 6])?.submatrix(1.., ..2)?;
/// assert_eq!(corner.transposed().shape(), [1, 2, 3]);
/// # Ok::<(), host::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    /// From the first element to the last.
    pub(super) elements: Slice<'a, T>,
    pub(super) layout: Layout,
}

/// The same as a [`Matrix`], to write. No two of its elements share a place.
///
/// Its methods consume it. `MatrixMut::from(&mut matrix)` borrows one for a while.
pub struct MatrixMut<'a, T> {
    pub(super) elements: SliceMut<'a, T>,
    pub(super) layout: Layout,
}

impl<'a, T: Pod> Matrix<'a, T> {
    /// All of `elements`, in row-major order.
    pub fn new<const N: usize>(
        elements: impl Into<Slice<'a, T>>,
        shape: [usize; N],
    ) -> Result<Self> {
        let elements = elements.into();
        let layout = Layout::dense(elements.len(), &shape)?;
        Ok(Self { elements, layout })
    }

    /// Some of `elements`, from the first on. `strides` has the elements from one index to the next
    /// on each axis, such as `[1, rows]` for a column-major matrix. A stride of 0 repeats them.
    pub fn strided<const N: usize>(
        elements: impl Into<Slice<'a, T>>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        let elements = elements.into();
        let layout = Layout::strided(elements.len(), &shape, &strides)?;
        let elements = elements.slice(..layout.span() as usize)?;
        Ok(Self { elements, layout })
    }

    /// These rows and columns of each matrix.
    pub fn submatrix(
        self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Self> {
        let (layout, range) = self.layout.part(rows, cols)?;
        let elements = self.elements.slice(range)?;
        Ok(Self { elements, layout })
    }
}

impl<'a, T: Pod> MatrixMut<'a, T> {
    /// All of `elements`, in row-major order.
    pub fn new<const N: usize>(
        elements: impl Into<SliceMut<'a, T>>,
        shape: [usize; N],
    ) -> Result<Self> {
        let elements = elements.into();
        let layout = Layout::dense(elements.len(), &shape)?;
        Ok(Self { elements, layout })
    }

    /// Like [`Matrix::strided`]. Each stride must step over all that the shorter ones span.
    pub fn strided<const N: usize>(
        elements: impl Into<SliceMut<'a, T>>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        let elements = elements.into();
        let layout = Layout::strided(elements.len(), &shape, &strides)?.check_apart()?;
        let elements = elements.split_at(layout.span() as usize)?.0;
        Ok(Self { elements, layout })
    }

    /// These rows and columns of each matrix.
    pub fn submatrix(
        self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Self> {
        let (layout, range) = self.layout.part(rows, cols)?;
        let elements = self
            .elements
            .split_at(range.end)?
            .0
            .split_at(range.start)?
            .1;
        Ok(Self { elements, layout })
    }
}

macro_rules! common {
    ($($name:ident),*) => {$(
        impl<T: Pod> $name<'_, T> {
            /// The transpose of each matrix. That of a column vector is a row.
            #[must_use]
            pub fn transposed(self) -> Self {
                Self { layout: self.layout.transposed(), ..self }
            }

            /// `[batches, rows, cols]`, with 1 for each axis that it was not given.
            pub fn shape(&self) -> [usize; 3] {
                self.layout.shape
            }
        }

        impl<T: Pod> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} in {:?}", self.layout, self.elements)
            }
        }
    )*};
}

common!(Matrix, MatrixMut);

impl<'a, T: Pod> From<&'a MatrixMut<'_, T>> for Matrix<'a, T> {
    fn from(matrix: &'a MatrixMut<'_, T>) -> Self {
        Self {
            elements: matrix.elements.as_slice(),
            layout: matrix.layout,
        }
    }
}

impl<'a, T: Pod> From<&'a mut MatrixMut<'_, T>> for MatrixMut<'a, T> {
    fn from(matrix: &'a mut MatrixMut<'_, T>) -> Self {
        Self {
            elements: (&mut matrix.elements).into(),
            layout: matrix.layout,
        }
    }
}
