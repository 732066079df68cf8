//! What cargo knows of the package: its targets and its dependencies.

use crate::package::Package;
use serde_json::Value;
use std::{collections::BTreeMap, env, path::PathBuf, process::Command};

/// A crate of the package.
pub struct Target {
    /// `library`, `program` or `test`: as much as a macro can tell of the crate that it is in.
    pub kind: &'static str,
    pub name: String,
    pub edition: String,
    pub root: PathBuf,
}

/// Cargo's description of each dependency, by the name that code uses for it.
pub type Dependencies = BTreeMap<String, Value>;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

/// The library comes first, if there is one.
pub fn describe(package: &Package) -> Option<(Vec<Target>, Dependencies)> {
    let mut cargo = Command::new(env::var_os("CARGO")?);
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let metadata: Value =
        serde_json::from_slice(&cargo.current_dir(&package.directory).output().ok()?.stdout)
            .ok()?;
    let own = list(&metadata["packages"]).find(|each| each["name"] == *package.name)?;

    let target = |target: &Value| {
        let kind = match text(&target["kind"][0]) {
            "custom-build" | "proc-macro" => return None,
            "bin" | "example" => "program",
            "test" | "bench" => "test",
            _ => "library",
        };
        let (name, edition) = (
            text(&target["name"]).replace('-', "_"),
            text(&target["edition"]).to_owned(),
        );
        Some(Target {
            kind,
            name,
            edition,
            root: text(&target["src_path"]).into(),
        })
    };
    let mut targets: Vec<_> = list(&own["targets"]).filter_map(target).collect();
    targets.sort_by_key(|target| target.kind != "library");

    let mut dependencies = Dependencies::new();
    for dependency in list(&own["dependencies"]).filter(|each| each["kind"] != "build") {
        let name = dependency["rename"]
            .as_str()
            .unwrap_or(text(&dependency["name"]));
        let known = dependencies
            .entry(name.replace('-', "_"))
            .or_insert(dependency.clone());
        // A crate may be listed again for tests or for a platform, with more features.
        let features = list(&known["features"]).chain(list(&dependency["features"]));
        known["features"] = features.cloned().collect();
    }
    Some((targets, dependencies))
}
