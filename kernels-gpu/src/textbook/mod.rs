//! The plain kernels of a CUDA course. Each is a screen long and takes any launch shape.

mod add;

pub use add::{vec_add, vec_add_grid_stride};

/// The threads in a block when the caller has no preference.
pub const BLOCK: usize = 256;
