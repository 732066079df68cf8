//! Tells whether shipped PTX was made from the source at hand.

use crate::package::watch;
use std::{fs, io, path::Path, path::PathBuf};

/// The file beside the PTX that lists a hash for each source directory.
const RECORD: &str = "sources.txt";

/// One line for `src` and for each of the `others` that exists.
pub fn fingerprint(root: &Path, others: &[PathBuf]) -> io::Result<Vec<String>> {
    let mut lines = Vec::new();
    for name in std::iter::once(Path::new("src")).chain(others.iter().map(PathBuf::as_path)) {
        let directory = root.join(name);
        if directory.is_dir() {
            watch(&directory);
            let mut hash = 0xcbf2_9ce4_8422_2325;
            hash_directory(&directory, &mut hash)?;
            lines.push(format!("{hash:016x} {}", name.display()));
        }
    }
    Ok(lines)
}

pub fn is_current(shipped: &Path, fingerprint: &[String]) -> bool {
    watch(&shipped.join(RECORD));
    fs::read_to_string(shipped.join(RECORD)).is_ok_and(|record| {
        fingerprint
            .iter()
            .all(|line| record.lines().any(|known| known == line))
    }) && !has_wrong_arithmetic(shipped)
}

/// Whether a module has a float `%` or a 16-bit negation from a builder that left those as LLVM
/// compiles them. Such a builder wrote only an id and a layout in the header.
fn has_wrong_arithmetic(shipped: &Path) -> bool {
    let suspects = ["cvt.rzi.f", "neg.s16", "abs.s16"];
    let is_old = |ptx: &str| {
        ptx.lines()
            .nth(1)
            .is_some_and(|line| line.split(' ').count() == 4)
    };
    let files = fs::read_dir(shipped).into_iter().flatten().flatten();
    files
        .filter_map(|file| fs::read_to_string(file.path()).ok())
        .any(|ptx| is_old(&ptx) && suspects.iter().any(|suspect| ptx.contains(suspect)))
}

pub fn record(shipped: &Path, fingerprint: &[String]) -> io::Result<()> {
    watch(shipped);
    fs::write(shipped.join(RECORD), fingerprint.join("\n") + "\n")
}

fn hash_directory(directory: &Path, hash: &mut u64) -> io::Result<()> {
    let mut paths = fs::read_dir(directory)?
        .map(|file| Ok(file?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        if path.is_dir() {
            hash_directory(&path, hash)?;
        } else if name.ends_with(b".rs") && !name.starts_with(b".") {
            // FNV-1a. Carriage returns are left out, since a checkout may add them.
            for &byte in name
                .iter()
                .chain(&fs::read(&path)?)
                .filter(|&&byte| byte != b'\r')
            {
                *hash = (*hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_makes_shipped_ptx_stale_and_line_endings_do_not() -> io::Result<()> {
        let root = std::env::temp_dir().join(format!("kernels-gpu-builder-{}", std::process::id()));
        fs::create_dir_all(root.join("src/inner"))?;
        let with_source = |text: &str| {
            fs::write(root.join("src/inner/add.rs"), text)?;
            fingerprint(&root, &["absent".into()])
        };
        record(&root, &with_source("a + b\n")?)?;
        assert!(is_current(&root, &with_source("a + b\r\n")?));
        assert!(!is_current(&root, &with_source("a - b\n")?));
        let sources = with_source("a + b\n")?;
        for (header, current) in [("// entry: 1 2", false), ("// entry: 1 2 3", true)] {
            fs::write(
                root.join("rem.ptx"),
                format!("\n{header}\ncvt.rzi.f32.f32 %r2, %r1;"),
            )?;
            assert_eq!(is_current(&root, &sources), current);
        }
        fs::remove_dir_all(root)
    }
}
