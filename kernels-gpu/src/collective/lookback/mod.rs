//! Gives each tile of a one-pass algorithm the total of all tiles before it.
//!
//! Tiles are handed out in the order in which blocks start, so no block waits for one that has not
//! started. A [`LookBack`] carries one total of any type and operator, for scan and select. A [`Chain`]
//! carries a row of counts, for sort.

mod chain;
pub mod nodes;
mod plan;
mod tree;

pub(crate) use chain::Chain;
pub use plan::Plan;
pub(crate) use tree::{Grid, LookBack};

/// The levels of the tree. A block needs at least as many warps, and at most 16.
pub const LEVELS: u32 = 5;
/// The scratch holds the count of started blocks, then from here on the tree.
const TREE_AT: u32 = 16;
