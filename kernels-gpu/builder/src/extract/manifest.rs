//! The generated crates: the extracted code, the part of the library that it uses, and a `host`
//! with only what a GPU has.

use super::reach::Reach;
use super::source::Source;
use super::targets::{Dependencies, list, text};
use crate::{Failure, package::Package, rustc::Toolchain, workspace};
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::{fs, path::Path};
use toml::{Table, Value, toml};

/// One name for all, since a change of it has `kernels-gpu` compiled again.
pub const PACKAGE: &str = "kernels-gpu-extracted";
pub const MAIN_FILE: &str = "extracted.rs";
pub const LIBRARY_FILE: &str = "extracted-library.rs";

const HOST: &str = "#![no_std]
pub use kernels_gpu::{self, Dim3, Integer, Pod, Shape, __function::prelude::{self, *}};
";

/// Writes the crates to `directory`. `sources` has the target's code, and then the library's.
pub fn write(
    package: &Package,
    toolchain: &Toolchain,
    reach: &Reach,
    sources: &[Source],
    directory: &Path,
) -> Result<(), Failure> {
    let survey = reach.resolver.survey;
    let ours = kernels_gpu(&survey.dependencies);
    let mut shared = Table::from_iter([("kernels-gpu".to_owned(), Value::Table(ours))]);
    let host = manifest("host", "2024", "lib.rs", &shared, "");
    write_crate(&directory.join("host"), ("lib.rs", HOST), &host)?;
    shared.insert(
        "host".into(),
        Value::Table(at_path(&directory.join("host"))),
    );

    let foreign: Vec<_> = reach
        .foreign()
        .map(|(name, _)| (name, &survey.dependencies[name]))
        .collect();
    let write_all = |features_of: &dyn Fn(&Json) -> Vec<String>| {
        let mut dependencies = shared.clone();
        for (name, description) in &foreign {
            let mut table = location(description);
            table.insert("package".into(), text(&description["name"]).into());
            table.insert("default-features".into(), false.into());
            table.insert("features".into(), features_of(description).into());
            dependencies.insert(name.to_string(), Value::Table(table));
        }
        if let Some(source) = sources.get(1) {
            let (library, folder) = (&survey.targets[0], directory.join("library"));
            let table = manifest(
                "extracted-library",
                &library.edition,
                LIBRARY_FILE,
                &dependencies,
                &package.features,
            );
            write_crate(&folder, (LIBRARY_FILE, &source.text), &table)?;
            let mut table = at_path(&folder);
            table.insert("package".into(), "extracted-library".into());
            dependencies.insert(library.name.clone(), Value::Table(table));
        }
        let edition = &survey.targets[reach.resolver.target].edition;
        let mut table = manifest(
            PACKAGE,
            edition,
            MAIN_FILE,
            &dependencies,
            &package.features,
        );
        table.extend(toml! { [workspace] resolver = "2" });
        // Written anew every time, so that cargo never takes another package's PTX for this one's.
        fs::write(directory.join(MAIN_FILE), &sources[0].text)?;
        workspace::write_manifest(package, table, directory)
    };
    write_all(&|_| Vec::new())?;
    if foreign.is_empty() {
        return Ok(());
    }
    // Only now can cargo say which features the dependencies have.
    let mut cargo = toolchain.cargo(package);
    cargo.args([
        "metadata",
        "--format-version=1",
        "--filter-platform=nvptx64-nvidia-cuda",
        "--manifest-path",
    ]);
    let metadata: Json =
        serde_json::from_slice(&cargo.arg(directory.join("Cargo.toml")).output()?.stdout)
            .unwrap_or_default();
    let root =
        list(&metadata["resolve"]["nodes"]).find(|node| node["id"] == metadata["resolve"]["root"]);
    let is_direct = |each: &&Json| {
        root.is_some_and(|root| list(&root["dependencies"]).any(|id| *id == each["id"]))
    };
    write_all(&|description| {
        let found = list(&metadata["packages"])
            .filter(is_direct)
            .find(|each| each["name"] == description["name"]);
        features_without_std(
            description,
            found.map_or(&Json::Null, |found| &found["features"]),
        )
    })
}

fn manifest(name: &str, edition: &str, file: &str, dependencies: &Table, features: &str) -> Table {
    let enabled: Vec<_> = features
        .split(',')
        .filter(|name| !["", "default"].contains(name))
        .collect();
    let mut features: Table = enabled
        .iter()
        .map(|name| (name.to_string(), Value::Array(Vec::new())))
        .collect();
    features.insert("default".into(), enabled.into());
    let dependencies = dependencies.clone();
    toml! {
        dependencies = dependencies
        features = features

        [package]
        name = name
        edition = edition

        [lib]
        path = file
    }
}

/// Leaves a file alone if it is right, so that cargo does not compile it again.
fn write_crate(
    directory: &Path,
    (file, code): (&str, &str),
    manifest: &Table,
) -> Result<(), Failure> {
    fs::create_dir_all(directory)?;
    if !fs::read_to_string(directory.join(file)).is_ok_and(|old| old == code) {
        fs::write(directory.join(file), code)?;
    }
    Ok(fs::write(
        directory.join("Cargo.toml"),
        manifest.to_string(),
    )?)
}

fn at_path(path: &Path) -> Table {
    Table::from_iter([(
        "path".to_owned(),
        path.to_string_lossy().into_owned().into(),
    )])
}

/// Where a dependency comes from, as a manifest says it.
fn location(description: &Json) -> Table {
    if let Some(path) = description["path"].as_str() {
        return at_path(path.as_ref());
    }
    let mut table = Table::from_iter([("version".to_owned(), text(&description["req"]).into())]);
    if let Some(address) = text(&description["source"]).strip_prefix("git+") {
        let (repository, query) = address.split_once('?').unwrap_or((address, ""));
        table.insert("git".into(), repository.into());
        table.extend(
            query
                .split_once('=')
                .map(|(kind, name)| (kind.to_owned(), name.replace("%2F", "/").into())),
        );
    } else if let Some(index) = description["registry"].as_str() {
        table.insert("registry-index".into(), index.into());
    }
    table
}

/// Where `kernels-gpu` is: where the package has it from, or else where it has `host` from.
fn kernels_gpu(dependencies: &Dependencies) -> Table {
    let named = |name| dependencies.values().find(|each| each["name"] == name);
    let released = || Table::from_iter([("version".to_owned(), env!("CARGO_PKG_VERSION").into())]);
    match (named("kernels-gpu"), named("host")) {
        // A checkout has it beside `host`. An unpacked package of `host` names it by version.
        (None, Some(host)) if host["path"].is_string() => {
            let beside = Path::new(text(&host["path"])).with_file_name("kernels-gpu");
            if beside.join("Cargo.toml").exists() {
                at_path(&beside)
            } else {
                released()
            }
        }
        (Some(found), _) | (None, Some(found)) => location(found),
        (None, None) => released(),
    }
}

/// The features that the package asks of a dependency, less those that need `std` or an allocator.
/// A crate that loses `std` gets its `libm`, which by custom stands in for that.
fn features_without_std(description: &Json, table: &Json) -> Vec<String> {
    fn needs_std(name: &str, table: &Json, depth: usize) -> bool {
        let is_weak = |part: &&Json| text(part).contains("?/");
        name.split(['_', '-', '/'])
            .any(|word| word == "std" || word == "alloc")
            && !name.starts_with("no")
            || depth < 8
                && list(&table[name])
                    .filter(|part| !is_weak(part))
                    .any(|part| needs_std(text(part), table, depth + 1))
    }
    let defaults = list(&table["default"]).filter(|_| description["uses_default_features"] == true);
    let wanted: BTreeSet<_> = list(&description["features"])
        .chain(defaults)
        .map(text)
        .filter(|name| !name.contains([':', '/']))
        .collect();
    let (lost, mut kept): (Vec<_>, Vec<_>) = wanted
        .into_iter()
        .partition(|name| needs_std(name, table, 0));
    kept.extend((!lost.is_empty() && table.get("libm").is_some()).then_some("libm"));
    kept.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_host_outside_a_checkout_takes_the_released_kernels() {
        let beside = |host: &Path| {
            let description = json!({"name": "host", "path": host});
            kernels_gpu(&Dependencies::from([("host".to_owned(), description)]))
        };
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        let checkout = folder.ancestors().nth(2).unwrap();
        assert_eq!(
            beside(&checkout.join("host")),
            at_path(&checkout.join("kernels-gpu"))
        );
        assert_eq!(
            beside(&folder.join("host-0.1.0"))["version"].as_str(),
            Some(env!("CARGO_PKG_VERSION"))
        );
    }

    #[test]
    fn only_the_features_that_need_std_are_lost() {
        let table =
            json!({"default": ["fast", "io"], "io": ["std"], "std": [], "fast": [], "libm": []});
        let asked = |defaults| json!({"features": ["bytemuck", "extern_crate_alloc"], "uses_default_features": defaults});
        assert_eq!(
            features_without_std(&asked(true), &table),
            ["bytemuck", "fast", "libm"]
        );
        assert_eq!(
            features_without_std(&asked(false), &json!({})),
            ["bytemuck"]
        );
    }
}
