//! Compiles some functions of one build of one target together.

use super::diagnostics::{Diagnostic, diagnostics};
use super::manifest::{self, PACKAGE};
use super::reach::{Reach, Withdrawn};
use super::resolve::Resolver;
use super::source::Source;
use super::stub;
use super::tree::ItemId;
use crate::link::{self, Module};
use crate::package::{Package, sources_with};
use crate::{Failure, rustc::Toolchain};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// The most errors that are passed on.
const MAX_ERRORS: usize = 3;

/// A module with the function that it is from, or why there are none.
pub type Outcome<E = String> = Result<Vec<(ItemId, Module)>, E>;

#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    pub package: &'a Package,
    pub toolchain: &'a Toolchain,
    pub resolver: Resolver<'a>,
}

/// The code of a target, and then that of the library if it is another target.
pub fn sources(reach: &Reach) -> Vec<Source> {
    let Resolver { survey, target, .. } = reach.resolver;
    let library = (target != 0 && survey.targets[0].kind == "library").then_some(0);
    [target]
        .into_iter()
        .chain(library)
        .map(|target| Source::of(reach, target))
        .collect()
}

/// Whether the code itself may ask for `cfg(test)`.
pub fn depends_on_test(sources: &[Source]) -> bool {
    sources[0].tokens.split(' ').any(|token| token == "test")
}

impl Compiler<'_> {
    /// Where the crates are generated.
    fn directory(self) -> PathBuf {
        self.toolchain.build.join("extracted")
    }

    /// The files outside the generated crates that went into the latest PTX.
    pub fn inputs(self) -> Vec<PathBuf> {
        let mut files = sources_with(&self.toolchain.artifacts(), &self.directory());
        files.retain(|file| !file.starts_with(&self.toolchain.build));
        files
    }

    /// If names are missing, each crate that has a trait or a glob in scope gets a turn to supply them.
    pub fn compile(self, roots: &[ItemId]) -> Result<Outcome, Failure> {
        let errors = match self.with_guesses(roots, &[])? {
            Ok(modules) => return Ok(Ok(modules)),
            Err(errors) => errors,
        };
        if errors.iter().any(|error| error.is_unresolved) {
            let candidates =
                Vec::from_iter(Reach::of(self.resolver, roots, &Withdrawn::new(), &[]).candidates);
            for also in candidates
                .chunks(1)
                .chain((candidates.len() > 1).then_some(&candidates[..]))
            {
                if let Ok(modules) = self.with_guesses(roots, also)? {
                    return Ok(Ok(modules));
                }
            }
        }
        let mut texts: Vec<_> = errors.into_iter().map(|error| error.text).collect();
        texts.dedup();
        texts.truncate(MAX_ERRORS);
        let text = texts.join("\n");
        Ok(Err(format!("\n{text}\n{}", self.toolchain.advice(&text))
            .trim_end()
            .to_owned()))
    }

    /// Withdraws the guesses that cause errors, until none does. The errors of all rounds are kept,
    /// since a method that is missing at last may be one that was withdrawn.
    fn with_guesses(
        self,
        roots: &[ItemId],
        also: &[String],
    ) -> Result<Outcome<Vec<Diagnostic>>, Failure> {
        let (mut withdrawn, mut all_errors) = (Withdrawn::new(), Vec::new());
        loop {
            let reach = Reach::of(self.resolver, roots, &withdrawn, also);
            let errors = match self.attempt(&reach, roots[0])? {
                Ok(modules) => return Ok(Ok(modules)),
                Err(errors) => errors,
            };
            let causes = |error: &Diagnostic| match error.item {
                Some(item) => Vec::from_iter(reach.items[&item]),
                None => reach.foreign().filter_map(|(_, cause)| cause).collect(),
            };
            let blamed: BTreeSet<_> = errors.iter().flat_map(causes).collect();
            if blamed.is_empty() {
                // What was withdrawn explains only a name that is missing now.
                let explains = errors.iter().any(|error| error.is_unresolved);
                let mut errors = errors;
                errors.truncate(if explains && !all_errors.is_empty() {
                    1
                } else {
                    MAX_ERRORS
                });
                errors.extend(all_errors.into_iter().filter(|_| explains));
                return Ok(Err(errors));
            }
            blamed
                .into_iter()
                .for_each(|id| *withdrawn.entry(id).or_default() += 1);
            all_errors.extend(errors.into_iter().filter(|error| !causes(error).is_empty()));
        }
    }

    fn attempt(self, reach: &Reach, root: ItemId) -> Result<Outcome<Vec<Diagnostic>>, Failure> {
        let (sources, directory) = (sources(reach), self.directory());
        manifest::write(self.package, self.toolchain, reach, &sources, &directory)?;
        let manifest = directory.join("Cargo.toml");
        let for_cargo = [
            "--message-format=json",
            "--manifest-path",
            &manifest.to_string_lossy(),
        ];
        let for_rustc = Vec::from_iter(
            (self.resolver.is_test && depends_on_test(&sources)).then_some("--cfg=test"),
        );
        let (compiled, output) =
            self.toolchain
                .compile(self.package, PACKAGE, &for_cargo, &for_rustc)?;
        let errors = diagnostics(
            &output,
            reach,
            &sources,
            &self.package.directory.canonicalize()?,
        );
        let Some(compiled) = compiled.filter(|_| errors.is_empty()) else {
            return Ok(Err(errors));
        };
        let with_function = |module: Module| Some((sources[0].origin(module.line)?.0, module));
        Ok(link::modules(&compiled.ptx, &compiled.compiler, false)
            .map(|modules| modules.into_iter().filter_map(with_function).collect())
            .map_err(|text| {
                // A call to a stub is laid to a root, which no further withdrawal can hide.
                let is_unresolved = text.contains(stub::PREFIX);
                vec![Diagnostic {
                    item: is_unresolved.then_some(root),
                    is_unresolved,
                    text: text.replace(stub::PREFIX, ""),
                }]
            }))
    }
}
