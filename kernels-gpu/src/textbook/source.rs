//! The kernels' source text, for the report.
#![allow(missing_docs)]

pub const ADD: &str = include_str!("add.rs");
pub const TREE: &str = include_str!("tree.rs");
pub const DOT: &str = concat!(include_str!("dot.rs"), "\n", include_str!("tree.rs"));
pub const PI: &str = concat!(include_str!("pi.rs"), "\n", include_str!("tree.rs"));
pub const MATADD: &str = include_str!("matrix_add.rs");
pub const TRANSPOSE: &str = include_str!("matrix_transpose.rs");
pub const MATMUL: &str = include_str!("matrix_multiply.rs");
