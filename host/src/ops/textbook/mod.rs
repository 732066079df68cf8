//! The textbook kernels, with a launch shape that the caller picks.

mod matrix;

pub use matrix::*;
