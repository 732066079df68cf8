//! The argument of a pipeline's step that the host must know.

use super::argument::Argument;
use crate::ops::{groups, segments, statistics};
use crate::{Error, Result};
use kernels_gpu::__function::Algorithm;

/// A number, or the place of a slice among the function's arguments.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Extent {
    None,
    Offsets(usize),
    Chunks(usize),
    Groups(usize),
    Top(usize),
    Target(usize),
}

impl Extent {
    /// The length of each output, or the most that it can be, for sources of `len` elements.
    pub(super) fn output_len(
        self,
        algorithm: Algorithm,
        len: usize,
        arguments: &[Argument],
    ) -> Result<usize> {
        let groups = match self {
            Self::None | Self::Target(_) => len,
            Self::Offsets(offsets) => segments::count(arguments[offsets].len)?,
            Self::Chunks(0) => return Err(Error::invalid("a chunk needs at least one element")),
            Self::Chunks(chunk_len) => len.div_ceil(chunk_len),
            Self::Groups(count) => groups::check_count(count, len).map(|()| count)?,
            Self::Top(k) => statistics::check_k(k, len).map(|()| k)?,
        };
        Ok(if algorithm == Algorithm::SegmentScan {
            len
        } else {
            groups
        })
    }
}
