//! The crate whose build script is running.

use std::{env, path::Path, path::PathBuf};

pub struct Package {
    pub name: String,
    pub directory: PathBuf,
    pub out: PathBuf,
    /// The enabled features, separated by commas.
    pub features: String,
}

impl Package {
    pub fn from_environment() -> Self {
        let variable = |name| {
            env::var(name).unwrap_or_else(|_| {
                panic!("{name} is not set: call the builder from a build script")
            })
        };
        Self {
            name: variable("CARGO_PKG_NAME"),
            directory: variable("CARGO_MANIFEST_DIR").into(),
            out: variable("OUT_DIR").into(),
            features: env::var("CARGO_CFG_FEATURE").unwrap_or_default(),
        }
    }

    /// A build directory that all profiles and crates share, so that `core` is compiled once.
    pub fn shared_build_directory(&self) -> PathBuf {
        let is_target = |directory: &&Path| directory.join("CACHEDIR.TAG").exists();
        self.out
            .ancestors()
            .take(6)
            .find(is_target)
            .unwrap_or(&self.out)
            .join("kernels-gpu")
    }
}

/// Has cargo run the build script again when `path` changes.
pub fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
