//! Devices and streams, and what keeps their work in order.
//!
//! An `allocation` remembers the points at which streams last used it, as `epoch`s count them. A
//! `stream` that conflicts with such a use waits for it on the device. A dropped allocation goes to
//! the `cache` with those points, so its next owner waits in the same way.

pub mod allocation;
mod cache;
pub mod device;
mod epoch;
pub mod event;
#[cfg(feature = "gpu")]
mod foreign;
pub mod graph;
pub mod launch;
mod recording;
pub mod scratch;
pub mod stream;
#[cfg(test)]
mod tests;
