//! Times the kernels against CUB and cuBLAS: same buffers, same stream, same clock, turn about.
//!
//! [`rows::ROWS`] is the table that `cargo bench` and the scoreboard read. To compare variants of
//! a kernel, race them directly:
//!
//! ```no_run
//! use benches::{Peer, Race, random};
//!
//! let stream = host::Device::gpu(0)?.stream()?;
//! let peer = Peer::new(&stream)?;
//! let a = stream.upload(&random::<f32>(1 << 20, 1))?;
//! let mut c = stream.device().alloc(a.len())?;
//! let times = Race::new(&stream, &mut c)
//!     .ours("add", |c| host::ops::add(&stream, &a, &a, c))
//!     .peer(|c| peer.add(&a, &a, c))
//!     .run()?;
//! println!("{times}");
//! # anyhow::Ok(())
//! ```

pub mod board;
mod case;
mod data;
mod lab;
pub mod peer;
mod race;
pub mod rows;
mod size;

pub use case::{Case, Runner, Work, accept};
pub use data::{Normal, Random, random};
pub use lab::{Input, Lab};
pub use peer::Peer;
pub use race::{Clock, PeerTime, Race, Times};
pub use rows::Row;
pub use size::Size;
