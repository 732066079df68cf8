//! The argument of a pipeline's step that the host must know.

use super::argument::Argument;
use crate::ops::{groups, indices, segments, statistics};
use crate::{Error, Result};
use kernels_gpu::__function::Algorithm;
use std::any::TypeId;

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
            Self::Offsets(offsets) => {
                // Kernels read offsets as unsigned, so a negative one must not be in range that way.
                if arguments[offsets].element_type == TypeId::of::<i32>() {
                    indices::check_holds::<i32>(len)?;
                }
                segments::count(arguments[offsets].len)?
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signed_offsets_must_hold_the_length() {
        let count =
            |offsets, len| Extent::Offsets(0).output_len(Algorithm::Reduce, len, &[offsets]);
        let (signed, unsigned) = (&[0, i32::MIN], &[0, 1u32 << 31]);
        let error = count(Argument::slice(&signed, false), 1 << 31).unwrap_err();
        assert!(error.to_string().contains("i32 cannot reach"), "{error}");
        assert_eq!(
            count(Argument::slice(&unsigned, false), 1 << 31).unwrap(),
            1
        );
    }
}
