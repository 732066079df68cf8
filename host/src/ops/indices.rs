//! Offsets and indices of any integer type, as the kernels take them.

use crate::{Error, Integer, Result, Slice};

/// Integers of so many `bytes` each.
#[derive(Clone, Copy)]
pub struct Integers<'a> {
    pub words: Slice<'a, u32>,
    pub bytes: usize,
}

impl<'a> Integers<'a> {
    pub fn of<I: Integer>(integers: Slice<'a, I>) -> Result<Self> {
        Ok(Self {
            words: integers.cast()?,
            bytes: size_of::<I>(),
        })
    }

    /// Those that point into `len` elements. Kernels read them as unsigned, so a negative one must
    /// not be in range that way.
    pub fn within<I: Integer>(integers: Slice<'a, I>, len: usize) -> Result<Self> {
        if I::LOWEST < I::ZERO {
            check_holds::<I>(len)?;
        }
        Self::of(integers)
    }

    pub fn len(self) -> usize {
        4 * self.words.len() / self.bytes
    }
}

/// Checks that an `I` can hold `most`.
pub fn check_holds<I: Integer>(most: usize) -> Result<()> {
    match most as u64 <= I::HIGHEST.to_word() {
        true => Ok(()),
        false => Err(Error::invalid(format!(
            "an index of type {} cannot reach {most}; use u64",
            I::TYPE
        ))),
    }
}
