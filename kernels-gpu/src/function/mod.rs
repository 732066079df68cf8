//! What the code from `#[gpu]` calls on the device. Not public API.
//!
//! A function's body runs in every thread. Its sources come from the [`Call`], its adapters build
//! a pipeline, and its terminal runs an algorithm over that. The terminal's type says what the
//! launch needs, so the host learns that with no part of the body run.

mod call;
mod chain;
mod elements;
mod grouping;
mod math;
mod needs;
mod ordering;
pub mod prelude;
mod reductions;
mod sinks;

pub use crate::types::value::{Custom, flat_words, from_words, to_words};
pub use crate::types::words::Words;
pub use call::{Call, Length, Outcome, Pass, range_within};
pub use chain::Chain;
pub use elements::Elements;
pub use math::Math;
pub use needs::{Algorithm, Needs, Terminal, needs};
