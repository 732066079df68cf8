//! Arrays of `ndarray` on the device.

use super::layout::{Layout, three_axes};
use super::view::{Matrix, MatrixMut};
use crate::{Buffer, Pod, Result, Stream};
use ndarray::{Array, AsArray, Dimension, ShapeBuilder};
use std::fmt;

/// A copy of an `ndarray` array in device memory, with 1, 2 or 3 axes. It needs the feature `ndarray`.
///
/// `&array` converts to a [`Matrix`], and `&mut array` to a [`MatrixMut`].
///
/// ```
/// use ndarray::{Array2, array};
///
/// let stream = host::Device::auto().stream()?;
/// let x = array![[1.0f64, 2.0], [3.0, 4.0], [5.0, 6.0]];
/// let (a, b) = (stream.upload_array(x.t())?, stream.upload_array(&x)?);
/// let mut c = stream.upload_array(&Array2::<f64>::zeros((2, 2)))?;
/// host::ops::gemm(&stream, 1.0, &a, &b, 0.0, &mut c)?;
/// assert_eq!(stream.download_array(&c)?, x.t().dot(&x));
/// # Ok::<(), host::Error>(())
/// ```
pub struct DeviceArray<T, D> {
    elements: Buffer<T>,
    layout: Layout,
    shape: D,
    strides: D,
}

impl Stream {
    /// Copies an array or a view to the device. Waits for the stream.
    ///
    /// One with gaps or a reversed axis is first made row-major on the host. Any other keeps its order.
    pub fn upload_array<'a, T: Pod, D: Dimension>(
        &self,
        array: impl AsArray<'a, T, D>,
    ) -> Result<DeviceArray<T, D>> {
        let view = array.into();
        three_axes(view.shape(), 1)?;
        let is_forward = view.strides().iter().all(|&stride| stride >= 0);
        let array = match view.as_slice_memory_order() {
            Some(_) if is_forward => view.view().into(),
            _ => view.as_standard_layout(),
        };
        let elements =
            (array.as_slice().or(array.as_slice_memory_order())).expect("the array has no gaps");
        let (shape, mut strides) = (array.raw_dim(), array.raw_dim());
        for (axis, stride) in array.strides().iter().enumerate() {
            strides[axis] = if array.is_empty() {
                0
            } else {
                stride.unsigned_abs()
            };
        }
        Ok(DeviceArray {
            layout: Layout::strided(elements.len(), shape.slice(), strides.slice())?
                .check_apart()?,
            elements: self.upload(elements)?,
            shape,
            strides,
        })
    }

    /// Copies an array to the host. Waits for the stream.
    pub fn download_array<T: Pod, D: Dimension>(
        &self,
        array: &DeviceArray<T, D>,
    ) -> Result<Array<T, D>> {
        let shape = array.shape.clone().strides(array.strides.clone());
        let array = Array::from_shape_vec(shape, self.download(&array.elements)?);
        Ok(array.expect("the shape and the strides are those of an array of these elements"))
    }
}

impl<'a, T: Pod, D> From<&'a DeviceArray<T, D>> for Matrix<'a, T> {
    fn from(array: &'a DeviceArray<T, D>) -> Self {
        Self {
            elements: array.elements.as_slice(),
            layout: array.layout,
        }
    }
}

impl<'a, T: Pod, D> From<&'a mut DeviceArray<T, D>> for MatrixMut<'a, T> {
    fn from(array: &'a mut DeviceArray<T, D>) -> Self {
        Self {
            elements: array.elements.as_slice_mut(),
            layout: array.layout,
        }
    }
}

impl<T: Pod, D> fmt::Debug for DeviceArray<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Matrix::from(self).fmt(f)
    }
}
