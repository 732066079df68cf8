//! Why a command stops, and with which exit status.

use super::files::FileError;
use super::memory::{Shortage, no_thread};
use crate::emulator::Problem;
use crate::{Device, Error};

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
    /// The failure for an error of `device`. The emulator's memory is the host's.
    pub(crate) fn on(device: &Device, error: Error) -> Self {
        match error {
            Error::OutOfMemory { needed, .. } if !device.is_gpu() => {
                Shortage::of_bytes(needed).into()
            }
            _ => error.into(),
        }
    }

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
            | Error::InvalidArgument { .. } => Self::BadInput(error.to_string()),
            Error::OutOfMemory {
                memory: crate::Memory::Host,
                needed,
                ..
            } => Shortage::of_bytes(needed).into(),
            Error::Emulator(report) if report.kind() == Problem::OutOfMemory => {
                Shortage::new("the emulator has no room for its threads or its checks").into()
            }
            Error::Thread { cause } => no_thread(&cause),
            _ => Self::Device(error),
        }
    }
}

impl From<Shortage> for Failure {
    fn from(shortage: Shortage) -> Self {
        Self::BadInput(shortage.to_string())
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
