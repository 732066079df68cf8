//! Lets a generated crate find the same dependencies as the workspace that is being built.

use crate::Failure;
use crate::package::{Package, locked_workspace, watch};
use std::{fs, path::Path};
use toml::{Table, Value};

/// The folder with the lock file. Cargo does not tell a build script which workspace it is building.
pub fn root(package: &Package) -> Option<&Path> {
    locked_workspace(&package.out).or_else(|| locked_workspace(&package.directory))
}

/// Writes `manifest` to `directory`, with the workspace's `[patch]` and lock file.
pub fn write_manifest(
    package: &Package,
    mut manifest: Table,
    directory: &Path,
) -> Result<(), Failure> {
    if let Some(workspace) = root(package) {
        manifest.extend(patches(workspace)?.map(|patches| ("patch".into(), patches)));
        fs::write(
            directory.join("Cargo.lock"),
            fs::read(workspace.join("Cargo.lock"))?,
        )?;
    }
    Ok(fs::write(
        directory.join("Cargo.toml"),
        manifest.to_string(),
    )?)
}

/// The workspace's `[patch]` table, with absolute paths.
fn patches(workspace: &Path) -> Result<Option<Value>, Failure> {
    let manifest = workspace.join("Cargo.toml");
    watch(&manifest);
    let mut table: Table = fs::read_to_string(&manifest)?
        .parse()
        .map_err(|error| Failure::Broken(format!("{}: {error}", manifest.display())))?;
    let mut patches = table.remove("patch");
    for (_, source) in patches.iter_mut().flat_map(Value::as_table_mut).flatten() {
        for (_, patch) in source.as_table_mut().into_iter().flatten() {
            if let Some(Value::String(path)) = patch.get_mut("path") {
                *path = workspace.join(&path).to_string_lossy().into_owned();
            }
        }
    }
    Ok(patches)
}
