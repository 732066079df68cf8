//! Compiles a crate to PTX with plain rustc, by running cargo again for the GPU target.

use crate::package::{Package, watch};
use crate::{Compiled, Failure};
use std::ops::RangeInclusive;
use std::process::{Command, Output};
use std::{env, fs, path::Path, path::PathBuf};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// The minor versions of Rust that the kernels are tested with. They use its unstable features.
const TESTED: RangeInclusive<u32> = 95..=96;

const LIBRARY_CALL: &str = "note: the GPU compiler cannot cast between a float and a 128-bit \
    integer; go through `i64` or `u64`\n";

const FLAGS: &[&str] = &[
    "--cfg=kernels_gpu_builder",
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx70",
    // A panic becomes a bare trap, which `fault` rewrites. No formatting code reaches the PTX.
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // Jump threading copies barriers into branches (rust-lang/rust#137086), and so does LLVM
    // unless it sees the intrinsic itself.
    "-Zmir-enable-passes=-JumpThreading",
    "-Zcross-crate-inline-threshold=always",
    "-Zmerge-functions=disabled",
    "-Ztrap-unreachable=no",
    // A call keeps its arguments in local memory, so inline whatever can be.
    "-Cllvm-args=-inline-threshold=100000",
    "-Cno-vectorize-slp",
    "-Cno-vectorize-loops",
];

const PROFILE: &[&str] = &[
    "inherits='release'",
    "opt-level=3",
    // Fat LTO has rustc join the crates itself, so no linker is needed.
    "lto='fat'",
    "codegen-units=1",
    "debug=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "incremental=false",
];

/// A Rust with its source, and the turn to use it in the build directory that all crates share.
pub struct Toolchain {
    cargo: PathBuf,
    rustc: PathBuf,
    pub version: String,
    pub build: PathBuf,
    _turn: fs::File,
}

pub fn compile(package: &Package) -> Result<Compiled, Failure> {
    let toolchain = Toolchain::find(package)?;
    let features = ["--no-default-features", "--features", &package.features];
    match toolchain.compile(package, &package.name, &features, &[])? {
        (Some(compiled), _) => {
            package.watch_sources(&toolchain.artifacts());
            Ok(compiled)
        }
        (None, output) => {
            let log = String::from_utf8_lossy(&output.stderr);
            Err(Failure::Broken(format!(
                "\n{log}{}",
                toolchain.advice(&log)
            )))
        }
    }
}

impl Toolchain {
    pub fn find(package: &Package) -> Result<Self, Failure> {
        let (cargo, rustc) = (tool("CARGO", "cargo"), tool("RUSTC", "rustc"));
        let library =
            Path::new(ask(&rustc, "--print=sysroot")?.trim()).join("lib/rustlib/src/rust/library");
        // While this is missing, the folder above shows its arrival. To watch a missing file would
        // have cargo compile the crate again on every build.
        let manifest = library.join("core/Cargo.toml");
        let mut nearest = manifest.ancestors();
        watch(nearest.find(|path| path.exists()).unwrap_or(&manifest));
        if !library.join("core").is_dir() {
            let cure =
                "compiling edited kernels needs Rust's source: run `rustup component add rust-src`";
            return Err(Failure::Unavailable(cure.into()));
        }
        let build = package.shared_build_directory();
        fs::create_dir_all(&build)?;
        // Another profile's build script may be compiling the same crate to the same file.
        let turn = fs::File::create(build.join("lock"))?;
        turn.lock()?;
        Ok(Self {
            version: version(&rustc)?,
            cargo,
            rustc,
            build,
            _turn: turn,
        })
    }

    /// Cargo, with the package's configuration and nothing else of the outer build.
    pub fn cargo(&self, package: &Package) -> Command {
        let mut command = command(&self.cargo);
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(belongs_to_the_outer_build) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&package.directory)
            .env("RUSTC", &self.rustc)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"))
            .env("CARGO_BUILD_BUILD_DIR", &self.build);
        command
    }

    /// The PTX of the library of the package `name` if that compiles, and what cargo said.
    pub fn compile(
        &self,
        package: &Package,
        name: &str,
        for_cargo: &[&str],
        for_rustc: &[&str],
    ) -> Result<(Option<Compiled>, Output), Failure> {
        let ptx = self.build.join(format!("{name}.ptx"));
        let output = (self.cargo(package))
            .args([
                "rustc",
                "--lib",
                "--crate-type=staticlib",
                "-Zbuild-std=core",
            ])
            .args(["--target", TARGET, "--profile=ptx"])
            .args(
                PROFILE
                    .iter()
                    .map(|setting| format!("--config=profile.ptx.{setting}")),
            )
            .args(for_cargo)
            .arg("--target-dir")
            .arg(&self.build)
            .env("KERNELS_GPU_ENTRIES", name)
            .args(["--", "-Zcrate-attr=feature(abi_ptx)"])
            .args(for_rustc)
            .arg(format!("--emit=asm={}", ptx.display()))
            .output()?;
        if !output.status.success() {
            return Ok((None, output));
        }
        let compiled = Compiled {
            compiler: self.version.clone(),
            ptx: fs::read_to_string(ptx)?,
        };
        Ok((Some(compiled), output))
    }

    /// Where a build leaves the list of its sources.
    pub fn artifacts(&self) -> PathBuf {
        self.build.join(TARGET).join("ptx")
    }

    /// What to add to the `log` of a failure.
    pub fn advice(&self, log: &str) -> String {
        let cause = if log.contains("unsupported library call") {
            LIBRARY_CALL
        } else {
            ""
        };
        cause.to_owned() + &untested(&self.version).unwrap_or_default()
    }
}

/// What to add to a failure of this `version`, if the compiler itself may be the cause.
fn untested(version: &str) -> Option<String> {
    let minor = version
        .split('.')
        .nth(1)
        .and_then(|minor| minor.parse().ok());
    let is_tested = minor.is_some_and(|minor| TESTED.contains(&minor)) && !version.contains('-');
    (!is_tested).then(|| {
        format!(
            "note: {version} has not been tested for the GPU. If the error is not in your code, \
             install Rust 1.{0} with `rust-src`, and set KERNELS_GPU_TOOLCHAIN to the output of \
             `rustc +1.{0} --print=sysroot`",
            TESTED.end()
        )
    })
}

/// Such as `rustc 1.95.0`.
pub fn version(rustc: &Path) -> Result<String, Failure> {
    let answer = ask(rustc, "--version")?;
    let words: Vec<_> = answer.split_whitespace().take(2).collect();
    Ok(words.join(" "))
}

fn tool(variable: &str, name: &str) -> PathBuf {
    println!("cargo::rerun-if-env-changed=KERNELS_GPU_TOOLCHAIN");
    match env::var_os("KERNELS_GPU_TOOLCHAIN") {
        Some(toolchain) => Path::new(&toolchain).join("bin").join(name),
        None => env::var_os(variable).unwrap_or(name.into()).into(),
    }
}

fn command(tool: &Path) -> Command {
    let mut command = Command::new(tool);
    if env::var_os("KERNELS_GPU_TOOLCHAIN").is_some() {
        // Cargo's library path would make that rustc load the outer toolchain's compiler.
        command
            .env_remove("LD_LIBRARY_PATH")
            .env_remove("DYLD_FALLBACK_LIBRARY_PATH");
    }
    command
}

fn ask(rustc: &Path, question: &str) -> Result<String, Failure> {
    let output = command(rustc).arg(question).output();
    let output = output
        .map_err(|error| Failure::Broken(format!("cannot run {}: {error}", rustc.display())))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn belongs_to_the_outer_build(variable: &str) -> bool {
    let prefixes = [
        "CARGO_CFG_",
        "CARGO_FEATURE_",
        "CARGO_PROFILE_",
        "RUSTC_WORKSPACE_WRAPPER",
        "RUSTFLAGS",
    ];
    prefixes.iter().any(|prefix| variable.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::untested;

    #[test]
    fn a_failure_on_an_untested_compiler_names_the_way_to_another() {
        assert_eq!(untested("rustc 1.95.0"), None);
        for version in ["rustc 1.100.0", "rustc 1.96.0-nightly", ""] {
            assert!(untested(version).unwrap().contains("KERNELS_GPU_TOOLCHAIN"));
        }
    }
}
