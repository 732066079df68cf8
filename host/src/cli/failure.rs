//! Why a command stops, and with which exit status.

use super::files::FileError;
use crate::Error;

/// A failure, sorted by whose it is.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The arguments or files are at fault.
    #[error("{0}")]
    BadInput(String),
    /// The device is at fault, or missing.
    #[error(transparent)]
    Device(Error),
}

impl Failure {
    /// The exit status.
    pub fn status(&self) -> u8 {
        match self {
            Self::BadInput(_) => 2,
            Self::Device(_) => 3,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::BadLaunch { .. }
            | Error::LengthMismatch { .. }
            | Error::InvalidArgument { .. }
            | Error::OutOfMemory {
                memory: crate::Memory::Host,
                ..
            } => Self::BadInput(error.to_string()),
            _ => Self::Device(error),
        }
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::BadInput(error.to_string())
    }
}

/// Returns a [`Failure::BadInput`] with this formatted text.
macro_rules! refuse {
    ($($text:tt)*) => {
        return Err($crate::cli::Failure::BadInput(format!($($text)*)))
    };
}
pub(crate) use refuse;
