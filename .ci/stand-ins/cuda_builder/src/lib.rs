//! Compiles nothing.

use std::path::{Path, PathBuf};

pub struct CudaBuilder;

#[derive(Debug)]
pub struct CudaBuilderError;

macro_rules! options {
    ($($name:ident: $ty:ty),*) => {$(
        pub fn $name(self, _: $ty) -> Self {
            self
        }
    )*};
}

impl CudaBuilder {
    pub fn new(_: impl AsRef<Path>) -> Self {
        Self
    }

    options!(fma_contraction: bool, override_libm: bool, generate_line_info: bool, build_args: &[String]);

    pub fn build(self) -> Result<PathBuf, CudaBuilderError> {
        Err(CudaBuilderError)
    }
}
