//! The plain kernels of a CUDA course. Each is a screen long and takes any launch shape.

mod add;
mod dot;
mod matrix_add;
mod matrix_multiply;
mod matrix_transpose;
mod pi;
#[doc(hidden)]
pub mod source;
mod thread_ids;
mod tree;

pub use add::{vec_add, vec_add_grid_stride};
pub use dot::dot_products;
pub use matrix_add::matadd;
pub use matrix_multiply::matmul;
pub use matrix_transpose::transpose;
pub use pi::pi_areas;
pub use thread_ids::{ID_WORDS, ids};
pub use tree::{tree_max, tree_min, tree_sum};

/// The threads in a block when the caller has no preference.
pub const BLOCK: usize = 256;
