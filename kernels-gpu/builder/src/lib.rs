//! Compiles a crate's `#[gpu]` and `#[kernel]` functions to PTX. Its whole build script is:
//!
//! ```no_run
//! kernels_gpu_builder::build();
//! ```
//!
//! A `no_std` library is compiled whole. From any other target, the builder extracts each marked
//! function with the items that it uses, so the rest of the code never meets the GPU's compiler.
//!
//! Compiling needs the `rust-src` component. Without it the build still succeeds: the kernels run
//! on the emulator, and a launch on a GPU says what to install.
//!
//! A crate that has the feature `rust-cuda = ["kernels-gpu/rust-cuda"]` is compiled with rust-cuda
//! while that is on.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `KERNELS_GPU_PTX=ship` | Compile, and replace the PTX that the crate ships. |
//! | `KERNELS_GPU_PTX=skip` | Never compile, for quick work on the emulator. |
//! | `KERNELS_GPU_TOOLCHAIN=DIR` | Compile with `DIR/bin/cargo` and `DIR/bin/rustc`. |

mod compact;
mod early;
#[cfg(feature = "extract")]
mod extract;
mod fault;
mod gather;
mod link;
mod narrow;
mod package;
mod remainder;
#[cfg(feature = "rust-cuda")]
mod rust_cuda;
mod rustc;
mod shipped;
mod syntax;
mod target;
mod twins;
#[cfg(any(feature = "extract", feature = "rust-cuda"))]
mod workspace;

use package::Package;
use std::{env, fs, path::Path, path::PathBuf};

/// Compiles the calling crate's kernels. The same as `Builder::new().build()`.
pub fn build() {
    Builder::new().build();
}

/// Compiles the calling crate's kernels, with options.
#[derive(Debug, Default)]
pub struct Builder {
    shipped: Option<PathBuf>,
    watched: Vec<PathBuf>,
    is_library_only: bool,
}

/// Why there is no PTX.
enum Failure {
    /// The machine cannot compile it. The emulator can still run the kernels.
    Unavailable(String),
    /// The build must stop.
    Broken(String),
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Broken(error.to_string())
    }
}

/// What a compiler made of a crate.
struct Compiled {
    compiler: String,
    ptx: String,
}

impl Builder {
    /// A builder that compiles on every change.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses the PTX in `directory` of the crate for as long as `src` is what it was made from.
    #[must_use]
    pub fn shipped(mut self, directory: impl Into<PathBuf>) -> Self {
        self.shipped = Some(directory.into());
        self
    }

    /// Counts the shipped PTX as stale when `directory` of the crate changes too, if it exists.
    #[doc(hidden)]
    #[must_use]
    pub fn also_watch(mut self, directory: impl Into<PathBuf>) -> Self {
        self.watched.push(directory.into());
        self
    }

    /// Compiles the library whole, and looks at nothing else.
    #[doc(hidden)]
    #[must_use]
    pub fn library_only(mut self) -> Self {
        self.is_library_only = true;
        self
    }

    /// Provides the PTX to the crate's functions. Call it from a build script.
    pub fn build(self) {
        let package = Package::from_environment();
        if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "nvptx64") {
            // This is the GPU build. `#[kernel]` reads the variable.
            println!("cargo::rerun-if-env-changed=KERNELS_GPU_ENTRIES");
            return;
        }
        println!("cargo::rerun-if-env-changed=KERNELS_GPU_PTX");
        match self.provide(&package) {
            Ok(()) => {}
            Err(Failure::Unavailable(reason)) => {
                println!("cargo::warning=the kernels will run on the emulator only: {reason}");
                println!("cargo::rustc-env=KERNELS_GPU_NO_PTX={reason}");
            }
            Err(Failure::Broken(reason)) => {
                eprintln!("cannot compile {} to PTX: {reason}", package.name);
                std::process::exit(1);
            }
        }
    }

    fn provide(&self, package: &Package) -> Result<(), Failure> {
        let mode = env::var("KERNELS_GPU_PTX").unwrap_or_default();
        if !["", "ship", "skip"].contains(&mode.as_str()) {
            return Err(Failure::Broken(format!(
                "KERNELS_GPU_PTX is `{mode}`; use `ship` or `skip`"
            )));
        }
        #[cfg(feature = "extract")]
        if let Some(survey) = (!self.is_library_only)
            .then(|| extract::Survey::of(package))
            .flatten()
        {
            let library = survey
                .has_no_std_library()
                .then(|| self.provide_library(package, &mode));
            let is_whole = match library {
                // A dependency needs `std`, and extraction leaves out those that the GPU does not use.
                Some(Err(Failure::Broken(log))) if log.contains("can't find crate for `std`") => {
                    false
                }
                other => other.transpose()?.is_some(),
            };
            return survey.provide(package, is_whole, mode == "skip");
        }
        self.provide_library(package, &mode)
    }

    fn provide_library(&self, package: &Package, mode: &str) -> Result<(), Failure> {
        let directory = package.out.join("ptx");
        self.compile_library(package, mode, &directory)?;
        for (stem, ptx) in twins::modules(&directory)? {
            if let Some(early) = early::form(&ptx) {
                let file = format!("{stem}.{}", early::EXTENSION);
                fs::write(directory.join(file), early)?;
            }
        }
        if other_compiler(package).is_some() {
            println!("cargo::rustc-env=KERNELS_GPU_SM_75_ONLY=rust-cuda compiles only for sm_75");
        }
        println!(
            "cargo::rustc-env=KERNELS_GPU_PTX_DIR={}",
            directory.display()
        );
        Ok(())
    }

    /// Leaves every module of the library in `directory`.
    fn compile_library(
        &self,
        package: &Package,
        mode: &str,
        directory: &Path,
    ) -> Result<(), Failure> {
        let _ = fs::remove_dir_all(directory);
        let sources = shipped::fingerprint(&package.directory, &self.watched)?;
        let shipped = self
            .shipped
            .as_ref()
            .map(|directory| package.directory.join(directory));
        let compile = other_compiler(package);
        // Shipped PTX is plain rustc's, so another compiler neither uses nor replaces it.
        match shipped.filter(|_| compile.is_none()) {
            Some(shipped) if mode == "ship" => {
                let compiled = rustc::compile(package).map_err(Failure::fatal)?;
                write_modules(&compiled, &shipped)?;
                twins::pack(&shipped)?;
                shipped::record(&shipped, &sources)?;
                Ok(twins::unpack(&shipped, directory)?)
            }
            Some(shipped) if shipped::is_current(&shipped, &sources) => {
                Ok(twins::unpack(&shipped, directory)?)
            }
            _ if mode == "skip" => Err(Failure::skipped()),
            _ => write_modules(&compile.unwrap_or(rustc::compile)(package)?, directory),
        }
    }
}

type Compile = fn(&Package) -> Result<Compiled, Failure>;

/// The compiler that the package's features ask for in place of plain rustc.
fn other_compiler(package: &Package) -> Option<Compile> {
    #[cfg(feature = "rust-cuda")]
    let rust_cuda: Compile = rust_cuda::compile;
    #[cfg(not(feature = "rust-cuda"))]
    let rust_cuda: Compile = |_| {
        let cure = "its feature `rust-cuda` must turn on `kernels-gpu/rust-cuda`";
        Err(Failure::Broken(cure.into()))
    };
    let mut features = package.features.split(',');
    features
        .any(|name| name == "rust-cuda")
        .then_some(rust_cuda)
}

impl Failure {
    fn skipped() -> Self {
        Self::Unavailable("KERNELS_GPU_PTX=skip is set; unset it".into())
    }

    fn fatal(self) -> Self {
        let (Self::Unavailable(reason) | Self::Broken(reason)) = self;
        Self::Broken(reason)
    }
}

/// Leaves `directory` with one module for each entry, and no other PTX.
fn write_modules(compiled: &Compiled, directory: &Path) -> Result<(), Failure> {
    let modules =
        link::modules(&compiled.ptx, &compiled.compiler, true).map_err(Failure::Broken)?;
    fs::create_dir_all(directory)?;
    for file in fs::read_dir(directory)? {
        let path = file?.path();
        if path
            .extension()
            .is_some_and(|it| it == "ptx" || it == twins::PATCH_EXTENSION)
        {
            fs::remove_file(path)?;
        }
    }
    for module in modules {
        for warning in module.warnings {
            println!("cargo::warning={warning}");
        }
        let compact = compact::compact(&module.ptx, &module.name);
        fs::write(directory.join(module.file_stem + ".ptx"), compact)?;
    }
    Ok(())
}
