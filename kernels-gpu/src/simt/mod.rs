//! A thread, its warp and its block, and their atomics on [views](crate::view).

mod atomic;
mod block;
mod copy;
pub(crate) mod hopper;
pub(crate) mod run;
mod thread;
mod warp;

pub use block::Block;
pub use thread::Thread;
pub use warp::{WARP_SIZE, Warp};
