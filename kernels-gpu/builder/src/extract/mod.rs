//! Compiles the GPU code of an ordinary crate, which the GPU's compiler could not take whole.
//!
//! The package's `targets` are parsed into a `tree`. For each marked function, `reach` finds the
//! items that it needs, `source` and `manifest` make a `no_std` crate of them, and `compile` builds
//! that unless the `cache` has it. The macros find the results by the function's place in its file.

mod attributes;
mod cache;
mod cfg;
mod compile;
mod diagnostics;
mod manifest;
mod mentions;
mod reach;
mod resolve;
mod source;
mod statics;
mod stub;
mod targets;
mod tree;

use crate::package::{Package, watch};
use crate::{Failure, early, rustc::Toolchain, workspace};
use cache::{Cache, hash};
use compile::Compiler;
use reach::Reach;
use resolve::Resolver;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};
use targets::{Dependencies, Target};
use tree::{ItemId, Kind, Tree};

/// The package, as read from its files.
pub struct Survey {
    targets: Vec<Target>,
    dependencies: Dependencies,
    tree: Tree,
}

/// A marked function, and the keys of its PTX and of its errors, which name lines.
#[derive(Clone, Copy)]
struct Function {
    item: ItemId,
    keys: [u64; 2],
}

impl Survey {
    /// `None` if cargo cannot describe the package.
    pub fn of(package: &Package) -> Option<Self> {
        let (targets, dependencies) = targets::describe(package)?;
        let tree = Tree::load(&targets);
        Some(Self {
            targets,
            dependencies,
            tree,
        })
    }

    pub fn has_no_std_library(&self) -> bool {
        self.tree.has_no_std_library
    }

    /// Leaves each function's PTX or errors for the macros, but for those of a library that `is_whole`.
    pub fn provide(&self, package: &Package, is_whole: bool, skips: bool) -> Result<(), Failure> {
        let output = package.out.join("extracted");
        println!(
            "cargo::rustc-env=KERNELS_GPU_EXTRACTED={}",
            output.display()
        );
        self.watch(package)?;
        if output.exists() {
            fs::remove_dir_all(&output)?;
        }
        let builds = (0..self.targets.len()).flat_map(|target| {
            [false, true].map(|is_test| Resolver {
                survey: self,
                target,
                is_test,
            })
        });
        let builds: Vec<_> = builds
            .map(|build| (build, self.marked(build, is_whole)))
            .filter(|(_, items)| !items.is_empty())
            .collect();
        if builds.is_empty() {
            return Ok(());
        }
        if skips {
            return Err(Failure::skipped());
        }

        let (toolchain, mut cache) = (
            &Toolchain::find(package)?,
            Cache::new(package.out.join("cache")),
        );
        let settings = hash((
            // The build script holds this builder, and a newer one may give other PTX.
            fs::metadata(std::env::current_exe()?)?.modified()?,
            &toolchain.version,
            &package.features,
            manifests(package)
                .iter()
                .map(|path| fs::read(path).ok())
                .collect::<Vec<_>>(),
        ));
        for (resolver, items) in builds {
            let functions: Vec<_> = items
                .into_iter()
                .map(|item| Function::new(resolver, item, settings))
                .collect();
            let stale: Vec<_> = functions
                .iter()
                .copied()
                .filter(|function| function.cached(&mut cache).is_none())
                .collect();
            build(
                Compiler {
                    package,
                    toolchain,
                    resolver,
                },
                &stale,
                &cache,
            )?;
            for function in functions {
                let entry = function
                    .cached(&mut cache)
                    .ok_or_else(|| io::Error::other("a source file changed during the build"))?;
                deliver(&entry, &output.join(self.place(resolver, function.item)))?;
            }
        }
        Ok(cache.sweep()?)
    }

    fn marked(&self, build: Resolver, is_whole: bool) -> Vec<ItemId> {
        let is_marked = |&id: &ItemId| {
            let item = &self.tree.items[id];
            let is_own = self.tree.scopes[item.scope].target == build.target && build.has(id);
            matches!(item.kind, Kind::GpuCode(..))
                && is_own
                && !(is_whole && build.target == 0 && item.enabled[0])
        };
        (0..self.tree.items.len()).filter(is_marked).collect()
    }

    /// Where the macro looks for the results of a function. `identity.rs` of the macros says the same.
    fn place(&self, build: Resolver, id: ItemId) -> PathBuf {
        let (item, Target { kind, name, .. }) = (&self.tree.items[id], &self.targets[build.target]);
        let Kind::GpuCode(line, column) = item.kind else {
            unreachable!("only marked functions are compiled")
        };
        let fnv = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let file = self.tree.files[item.file]
            .0
            .to_string_lossy()
            .bytes()
            .fold(0x811c_9dc5, fnv)
            >> 1;
        Path::new(&format!("{kind}-{name}-{file:08x}-{line}-{column}")).join(if build.is_test {
            "test"
        } else {
            "plain"
        })
    }

    fn watch(&self, package: &Package) -> io::Result<()> {
        let folders =
            ["src", "tests", "examples", "benches"].map(|name| package.directory.join(name));
        let files = self.tree.files.iter().map(|(path, _)| path);
        let manifests = manifests(package);
        (files.clone().chain(&folders).chain(&manifests))
            .filter(|path| path.exists())
            .for_each(|path| watch(path));

        // The macros add to this list the files that they miss.
        let list = package.out.join("files.txt");
        let known = fs::read_to_string(&list).unwrap_or_default();
        let lines: BTreeSet<_> = files
            .map(|path| path.to_string_lossy())
            .chain(known.lines().map(Into::into))
            .collect();
        fs::write(
            &list,
            String::from_iter(lines.iter().map(|line| format!("{line}\n"))),
        )?;
        watch(&list);
        // Otherwise cargo would take this very write for an edit.
        fs::File::options()
            .write(true)
            .open(list)?
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000))
    }
}

/// The files that say what the package depends on.
fn manifests(package: &Package) -> Vec<PathBuf> {
    let of_workspace = workspace::root(package)
        .into_iter()
        .flat_map(|root| ["Cargo.toml", "Cargo.lock"].map(|name| root.join(name)));
    of_workspace
        .chain([package.directory.join("Cargo.toml")])
        .collect()
}

impl Function {
    fn new(build: Resolver, item: ItemId, settings: u64) -> Self {
        // A retry, or another function of the batch, may bring in any crate, and with it more items.
        let crates = Vec::from_iter(build.survey.dependencies.keys().cloned());
        let reach = Reach::of(build, &[item], &BTreeMap::new(), &crates);
        let (sources, tree) = (compile::sources(&reach), &build.survey.tree);
        let tokens = Vec::from_iter(sources.iter().map(|source| &source.tokens));
        let is_test = build.is_test && compile::depends_on_test(&sources);
        let own = tree.items[item].mentions().tokens.to_string();
        let code = hash((
            settings,
            tokens,
            is_test,
            own,
            &build.survey.targets[build.target].edition,
        ));
        let files = BTreeSet::from_iter(
            reach
                .items
                .keys()
                .map(|&id| &tree.files[tree.items[id].file]),
        );
        Self {
            item,
            keys: [code, hash((code, files))],
        }
    }

    fn cached(self, cache: &mut Cache) -> Option<PathBuf> {
        self.keys.into_iter().find_map(|key| cache.get(key))
    }
}

/// Compiles the functions together, and if that fails, in halves, to find whose the errors are.
fn build(compiler: Compiler, functions: &[Function], cache: &Cache) -> Result<(), Failure> {
    if functions.is_empty() {
        return Ok(());
    }
    match (
        compiler.compile(&Vec::from_iter(
            functions.iter().map(|function| function.item),
        ))?,
        functions,
    ) {
        (Ok(modules), _) => {
            let inputs = compiler.inputs();
            for function in functions {
                let own = modules
                    .iter()
                    .filter(|(item, _)| *item == function.item)
                    .map(|(_, module)| module);
                own.clone()
                    .flat_map(|module| &module.warnings)
                    .for_each(|warning| println!("cargo::warning={warning}"));
                let files: Vec<_> = own
                    .flat_map(|module| {
                        let forms = [
                            ("ptx", Some(module.ptx.clone())),
                            (early::EXTENSION, early::form(&module.ptx)),
                        ];
                        forms.map(|(kind, ptx)| Some((format!("{}.{kind}", module.name), ptx?)))
                    })
                    .flatten()
                    .collect();
                cache.put(function.keys[0], &files, &inputs)?;
            }
        }
        (Err(errors), [function]) => cache.put(
            function.keys[1],
            &[("error".into(), errors)],
            &compiler.inputs(),
        )?,
        (Err(_), _) => {
            let (first, second) = functions.split_at(functions.len() / 2);
            build(compiler, first, cache)?;
            build(compiler, second, cache)?;
        }
    }
    Ok(())
}

/// Copies a cache entry to its `place`. Two functions with one place, as in a file that is a module
/// twice over, must be the same: a macro could not tell which is its own.
fn deliver(entry: &Path, place: &Path) -> io::Result<()> {
    let key = place.with_extension("entry");
    if fs::read_to_string(&key).is_ok_and(|earlier| Path::new(&earlier) != entry) {
        fs::remove_dir_all(place)?;
        fs::create_dir_all(place)?;
        return fs::write(
            place.join("error"),
            "its file is compiled twice with different meanings; move it to the library",
        );
    }
    if !key.exists() {
        fs::create_dir_all(place)?;
        fs::write(key, entry.to_string_lossy().as_bytes())?;
        for file in fs::read_dir(entry)? {
            let file = file?;
            fs::copy(file.path(), place.join(file.file_name()))?;
        }
    }
    Ok(())
}
