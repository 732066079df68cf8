//! Numbers, their functions, random numbers and launch shapes.

mod float;
mod math;
mod number;
mod philox;
mod shape;
pub(crate) mod value;
pub(crate) mod words;

pub use float::Float;
pub(crate) use number::additive_identity;
pub use number::{Integer, Number};
pub use philox::Philox;
pub use shape::Shape;
pub use value::DeviceValue;
