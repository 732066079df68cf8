//! CPU versions of the operations, and validators, on plain slices.
//!
//! Nothing here uses the kernels' arithmetic: it is all the standard library's.

mod bins;
pub mod cpu;
mod element;
pub mod statistics;
mod total;
pub mod validate;
mod verdict;
pub(crate) mod work;

pub use element::Element;
pub use verdict::{Mismatch, Rounding, Verdict};
pub use work::Cores;
