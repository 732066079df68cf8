//! The elementary functions, one family to a file, each written once for `f32` and `f64`.
//!
//! They use only correctly rounded operations, so every device gives the same bits. Each
//! polynomial is a minimax fit of the function that its comment names. Its coefficients were
//! rounded one by one, and the rest refitted after each.

// A fitted coefficient, or the head of a split constant, is close to a named constant on purpose.
#![allow(clippy::approx_constant)]

pub mod erf;
pub mod exp;
pub mod hyperbolic;
pub mod inverse_trig;
pub mod log;
pub mod power;
pub mod rounding;
pub mod trig;

mod polynomial;
mod quadrant;
mod real;
