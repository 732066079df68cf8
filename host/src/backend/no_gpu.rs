//! Stands in for the GPU back end when the `gpu` feature is off.

use super::{DeviceInfo, emulator::Emulator};
use crate::{Error, Result};

pub fn open(_ordinal: usize) -> Result<Emulator> {
    Err(absent())
}

pub fn list() -> Result<Vec<DeviceInfo>> {
    Err(absent())
}

fn absent() -> Error {
    Error::NoDriver {
        cause: "`host` was built without its `gpu` feature".into(),
    }
}
