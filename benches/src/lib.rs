//! Times the kernels against CUB and cuBLAS: same buffers, same stream, same clock, turn about.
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

mod data;
pub mod peer;
mod race;

pub use data::{Random, random};
pub use peer::Peer;
pub use race::{PeerTime, Race, Times};
