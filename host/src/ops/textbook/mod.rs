//! The plain kernels of a CUDA course, launched with a shape of your choice.
//!
//! Any shape within the device's limits gives a right result: where there are fewer threads than
//! elements, each thread takes several. The rounding of a float sum depends on the shape.
//! Arrays between launches stay on the stream until [`release_scratch`](crate::Stream::release_scratch).

mod matrix;
mod vector;

pub use matrix::*;
pub use vector::*;
