//! What was made of each function, by a hash of all that went into it. So an edit to other code
//! compiles nothing.

use crate::package::watch;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fs, io, path::Path, path::PathBuf};

/// In each entry, the files of path dependencies that it was made from, after a hash of their times.
const INPUTS: &str = "inputs";

pub struct Cache {
    directory: PathBuf,
    used: BTreeSet<PathBuf>,
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn stamp(inputs: &[impl AsRef<Path>]) -> String {
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    hash(Vec::from_iter(
        inputs.iter().map(|path| modified(path.as_ref())),
    ))
    .to_string()
}

impl Cache {
    pub fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            used: BTreeSet::new(),
        }
    }

    /// The entry's folder, if it is there and its inputs are as they were. Cargo is told to watch them.
    pub fn get(&mut self, key: u64) -> Option<PathBuf> {
        let entry = self.directory.join(key.to_string());
        let list = fs::read_to_string(entry.join(INPUTS)).ok()?;
        let lines: Vec<_> = list.lines().collect();
        let (recorded, inputs) = lines.split_first()?;
        (*recorded == stamp(inputs)).then(|| {
            inputs
                .iter()
                .filter(|input| self.used.insert(input.into()))
                .for_each(|input| watch(input.as_ref()));
            self.used.insert(entry.clone());
            entry
        })
    }

    pub fn put(&self, key: u64, files: &[(String, String)], inputs: &[PathBuf]) -> io::Result<()> {
        let entry = self.directory.join(key.to_string());
        if entry.exists() {
            fs::remove_dir_all(&entry)?;
        }
        fs::create_dir_all(&entry)?;
        files
            .iter()
            .try_for_each(|(name, text)| fs::write(entry.join(name), text))?;
        let lines = inputs.iter().map(|input| format!("\n{}", input.display()));
        fs::write(
            entry.join(INPUTS),
            stamp(inputs) + &String::from_iter(lines),
        )
    }

    /// Removes the entries that this build did not ask for, and errors that name no line, since
    /// those may pass, as a lost connection or a mistake in a dependency does. The next build tries again.
    pub fn sweep(self) -> io::Result<()> {
        let may_pass = |entry: &Path| {
            fs::read_to_string(entry.join("error")).is_ok_and(|error| !error.contains(".rs:"))
        };
        let entries = fs::read_dir(&self.directory)
            .into_iter()
            .flatten()
            .flatten();
        entries
            .map(|entry| entry.path())
            .filter(|entry| !self.used.contains(entry) || may_pass(entry))
            .inspect(|entry| {
                // Cargo takes a missing file for an edited one.
                if self.used.contains(entry) {
                    watch(entry);
                }
            })
            .try_for_each(fs::remove_dir_all)
    }
}
