//! The crate whose build script is running.

use std::{env, fs, path::Path, path::PathBuf};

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

    /// Watches every source file that went into the PTX, those of path dependencies too.
    /// `artifacts` is where the GPU build left its dependency lists.
    pub fn watch_sources(&self, artifacts: &Path) {
        watch(&self.directory.join("Cargo.toml"));
        if let Some(workspace) = locked_workspace(&self.directory) {
            watch(&workspace.join("Cargo.lock"));
        }
        // The crates that are generated there for this one's dependents change with every build.
        let build = self.shared_build_directory();
        sources_with(artifacts, &self.directory)
            .iter()
            .filter(|source| !source.starts_with(&build))
            .for_each(|source| watch(source));
    }
}

/// The files of each build in `artifacts` that has a source in `directory`.
pub fn sources_with(artifacts: &Path, directory: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(artifacts).into_iter().flatten().flatten();
    let lists = files
        .map(|file| file.path())
        .filter(|path| path.extension().is_some_and(|it| it == "d"));
    let builds = lists.map(|list| listed_sources(&list));
    builds
        .filter(|sources| sources.iter().any(|it| it.starts_with(directory)))
        .flatten()
        .collect()
}

/// The nearest directory at or above `path` that has a lock file.
pub fn locked_workspace(path: &Path) -> Option<&Path> {
    path.ancestors().find(|up| up.join("Cargo.lock").exists())
}

/// The files that exist among those that a Makefile rule depends on.
fn listed_sources(list: &Path) -> Vec<PathBuf> {
    let rule = fs::read_to_string(list).unwrap_or_default();
    rule.replace("\\ ", "\0")
        .split_whitespace()
        .skip(1)
        .map(|path| PathBuf::from(path.replace('\0', " ")))
        .filter(|path| path.exists())
        .collect()
}

/// Has cargo run the build script again when `path` changes.
pub fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
