//! Arrays over the GPUs of an MPI job. Each result has the bits that one device gives, for any
//! number of ranks and any split.
//!
//! ```
//! use host_mpi::{Cluster, mpi};
//!
//! let universe = mpi::initialize().expect("MPI starts once");
//! let cluster = Cluster::new(&universe.world())?;
//! let x = cluster.upload(&[0.5f32; 100])?;
//! assert_eq!(cluster.sum(&x)?, 50.0 * cluster.ranks() as f32);
//! # Ok::<(), host::Error>(())
//! ```
//!
//! The ranks make each call on a [`Cluster`] together, in the same order and with the same
//! arguments. A call that fails anywhere gives every rank the same [`host::Error::Rank`].

// Each module imports only from those above it, apart from `Cluster`'s methods.
mod link;

mod transfer;

mod cluster;

mod array;

mod edges;

mod groups;
mod reduce;
mod scan;
mod select;
mod sort;

/// The manual's example is a test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/mpi.md")]
struct Manual;

pub use array::Distributed;
pub use cluster::Cluster;
pub use mpi;
