//! Numbers and launch shapes.

mod float;
mod number;
mod shape;

pub use float::Float;
pub use number::{Integer, Number};
pub use shape::Shape;
