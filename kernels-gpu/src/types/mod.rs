//! Numbers and launch shapes.

mod float;
mod number;
mod shape;

pub use float::Float;
pub(crate) use number::additive_identity;
pub use number::{Integer, Number};
pub use shape::Shape;
