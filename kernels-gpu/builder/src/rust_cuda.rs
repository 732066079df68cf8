//! Compiles a crate to PTX with rust-cuda's `cuda_builder`.
//!
//! That wants a `cdylib`, so a wrapper crate is generated. The wrapper is a workspace of its own,
//! and gets the outer one's `[patch]` and lock file, which is how it finds the same `cuda_std`.

use crate::package::Package;
use crate::{Compiled, Failure, rustc, workspace};
use cuda_builder::CudaBuilder;
use std::time::{Duration, SystemTime};
use std::{env, fs, io, panic, path::Path};
use toml::toml;

/// The same guard against copied barriers as on the plain route.
const FLAGS: &str = "profile.release.rustflags=[\
    '-Zmir-enable-passes=-JumpThreading', \
    '-Zcross-crate-inline-threshold=always', \
    '-Zmerge-functions=disabled']";

const CURE: &str = "rust-cuda failed, as shown above. The `rust-cuda` feature needs its nightly \
    compiler, its code generator and a [patch.crates-io] for cuda_builder and cuda_std: see \
    docs/rust-cuda.md, or leave the feature off";

pub fn compile(package: &Package) -> Result<Compiled, Failure> {
    let wrapper = package.out.join("wrapper");
    write_wrapper(package, &wrapper)?;

    let entries = format!("--config=env.KERNELS_GPU_ENTRIES='{}'", package.name);
    let mut arguments = vec![
        "-Zprofile-rustflags".into(),
        format!("--config={FLAGS}"),
        entries,
    ];
    if has_custom_profile(package) {
        // There `cuda_builder` picks no target directory, and the outer one is locked.
        let directory = package.shared_build_directory().join("rust-cuda");
        arguments.push(format!("--target-dir={}", directory.display()));
    }
    let build = || {
        CudaBuilder::new(&wrapper)
            // Either would change the bits of a result.
            .fma_contraction(false)
            .override_libm(false)
            .generate_line_info(false)
            .build_args(&arguments)
            .build()
    };
    // It panics when it finds no code generator.
    let Ok(Ok(ptx)) = panic::catch_unwind(build) else {
        return Err(Failure::Broken(CURE.into()));
    };
    backdate(&wrapper)?;
    package.watch_sources(ptx.parent().unwrap_or(&ptx));
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    Ok(Compiled {
        compiler: format!("rust-cuda ({})", rustc::version(Path::new(&rustc))?),
        ptx: fs::read_to_string(ptx)?,
    })
}

fn write_wrapper(package: &Package, wrapper: &Path) -> Result<(), Failure> {
    let (wrapped, name) = (package.name.as_str(), format!("{}-ptx", package.name));
    let path = package.directory.to_string_lossy().into_owned();
    let features: Vec<_> = package.features.split(',').collect();
    let manifest = toml! {
        [package]
        name = name
        edition = "2024"

        [lib]
        path = "lib.rs"
        crate-type = ["cdylib"]

        [dependencies.kernels]
        package = wrapped
        path = path
        default-features = false
        features = features

        [workspace]
    };
    fs::create_dir_all(wrapper)?;
    workspace::write_manifest(package, manifest, wrapper)?;
    // A crate's entries reach the PTX only if the crate is named.
    Ok(fs::write(
        wrapper.join("lib.rs"),
        "extern crate kernels;\n",
    )?)
}

fn has_custom_profile(package: &Package) -> bool {
    let directory = package.out.ancestors().nth(3).and_then(Path::file_name);
    directory != env::var_os("PROFILE").as_deref()
}

/// `cuda_builder` has cargo watch the wrapper, which would count as edited during every build.
fn backdate(wrapper: &Path) -> io::Result<()> {
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    for file in fs::read_dir(wrapper)? {
        let file = fs::File::options().write(true).open(file?.path())?;
        file.set_modified(long_ago)?;
    }
    // Windows cannot open a directory this way. The script then runs once more.
    let _ = fs::File::open(wrapper).and_then(|directory| directory.set_modified(long_ago));
    Ok(())
}
