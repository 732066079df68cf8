//! The general matrix product.

pub(super) mod dispatch;
mod plain;
mod tensor;

use crate::Number;
use kernels_gpu::{NumberType, matmul::Format};

/// The format of a float.
pub(super) fn format_of<T: Number>() -> Option<Format> {
    match T::TYPE {
        NumberType::F32 => Some(Format::F32),
        NumberType::F64 => Some(Format::F64),
        _ => None,
    }
}
