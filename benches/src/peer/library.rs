//! Finds the peer's shared library, or builds it with nvcc on first use.

use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

const VARIABLE: &str = "KERNELS_GPU_PEER";
const FILE: &str = "libpeer.so";
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peer");
const BUILDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/peer");

/// Only cuBLAS is left to find at run time.
const FLAGS: [&str; 6] = [
    "-O3",
    "-std=c++17",
    "--shared",
    "-cudart=static",
    "-Xcompiler=-fPIC,-fvisibility=hidden,-static-libstdc++,-static-libgcc",
    "-Xlinker=--exclude-libs,ALL,-s,-rpath,/usr/local/cuda/lib64",
];

/// The library, which is never unloaded.
pub(super) fn load(arch: &str) -> Result<&'static Library> {
    static LOADED: OnceLock<Library> = OnceLock::new();
    if let Some(library) = LOADED.get() {
        return Ok(library);
    }
    let path = find(arch)?;
    // SAFETY: this is our peer, whose only initialisers are those of the CUDA libraries.
    let library = unsafe { Library::new(&path) }
        .with_context(|| format!("cannot load {}, which needs cuBLAS", path.display()))?;
    Ok(LOADED.get_or_init(|| library))
}

fn find(arch: &str) -> Result<PathBuf> {
    if let Some(path) = env::var_os(VARIABLE) {
        return Ok(std::path::absolute(path)?);
    }
    let beside = env::current_exe()?.with_file_name(FILE);
    if beside.exists() {
        return Ok(beside);
    }
    build(arch).with_context(|| format!("no {FILE} in ${VARIABLE} or beside the executable"))
}

/// Compiles the peer for `arch`, such as `sm_90`, unless that is up to date. Returns its path.
pub fn build(arch: &str) -> Result<PathBuf> {
    let path = Path::new(BUILDS).join(arch).join(FILE);
    let sources = fs::read_dir(SOURCES)
        .and_then(|files| files.map(|file| Ok(file?.path())).collect())
        .context("its source is not on this machine");
    let sources: Vec<PathBuf> = sources?;
    let modified = |path: &PathBuf| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified(&path) > sources.iter().filter_map(modified).max() {
        return Ok(path);
    }

    let nvcc = nvcc().context("nvcc is not in $PATH, $CUDA_PATH or /usr/local/cuda")?;
    eprintln!("building the CUB and cuBLAS peer for {arch}, which takes a minute");
    fs::create_dir_all(Path::new(BUILDS).join(arch))?;
    let partial = path.with_extension(format!("{}.so", std::process::id()));
    let is_cuda = |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "cu");
    let mut command = Command::new(&nvcc);
    command.args(FLAGS).arg(format!("-arch={arch}"));
    if let Some(toolkit) = nvcc.ancestors().nth(2) {
        let toolkit = toolkit.display();
        command.arg(format!("-Xlinker=-rpath,{toolkit}/lib64:{toolkit}/lib"));
    }
    command.args(sources.iter().filter(is_cuda));
    let output = command.args(["-lcublas", "-o"]).arg(&partial).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "nvcc failed:\n{log}");
    fs::rename(partial, &path)?;
    Ok(path)
}

fn nvcc() -> Option<PathBuf> {
    let toolkits = [env::var_os("CUDA_PATH"), Some("/usr/local/cuda".into())];
    let toolkits = toolkits.into_iter().flatten();
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .chain(toolkits.map(|toolkit| Path::new(&toolkit).join("bin")))
        .map(|folder| folder.join("nvcc"))
        .find(|nvcc| nvcc.is_file())
}
