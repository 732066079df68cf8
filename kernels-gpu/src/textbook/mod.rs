//! The plain kernels of a CUDA course. Each is a screen long and takes any launch shape.

mod add;
mod matrix_add;
mod matrix_multiply;
mod matrix_transpose;

pub use add::{vec_add, vec_add_grid_stride};
pub use matrix_add::matadd;
pub use matrix_multiply::matmul;
pub use matrix_transpose::transpose;

/// The threads in a block when the caller has no preference.
pub const BLOCK: usize = 256;
