//! Writes a file whole or not at all.

use super::error::{FileError, Problem};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Lets `fill` write a new file, which replaces `path` only if all went well.
///
/// A link is followed, and an existing file keeps its permissions. What cannot be replaced (a pipe,
/// a device, an open descriptor such as `/dev/stdout`, or `-` for standard output) is written
/// directly.
pub fn write_whole(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FileError> {
    let fill = |sink: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, sink);
        fill(&mut out)?;
        out.flush()
    };
    let descriptor = descriptor(path);
    let written = if path == "-" || descriptor == Some(1) {
        // A reader that has gone, as `head` does, is no failure.
        fill(&mut io::stdout().lock()).or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Ok(()),
            _ => Err(error),
        })
    } else if descriptor == Some(2) {
        fill(&mut io::stderr().lock())
    } else if descriptor.is_some() {
        let stream = File::options().append(true).open(path);
        stream.and_then(|mut stream| fill(&mut stream))
    } else if is_stream(path) {
        File::create(path).and_then(|mut stream| fill(&mut stream))
    } else {
        draft(path).and_then(|(mut draft, target)| {
            fill(draft.as_file_mut())?;
            draft.as_file().sync_all()?;
            draft
                .persist(target)
                .map(drop)
                .map_err(|failure| failure.error)
        })
    };
    written.map_err(|error| cannot_write(path, &error))
}

/// Finds out before a long run whether its result could be saved. Changes nothing.
pub fn check_writable(path: &Path) -> Result<(), FileError> {
    if path == "-" || is_stream(path) || (descriptor(path).is_some() && path.exists()) {
        return Ok(());
    }
    draft(path)
        .map(drop)
        .map_err(|error| cannot_write(path, &error))
}

fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The descriptor of this process that `path` leads to. The file behind it is the shell's to
/// empty or to keep.
fn descriptor(path: &Path) -> Option<u32> {
    let descriptors = fs::canonicalize("/dev/fd").ok()?;
    let step = links(path).find(|step| {
        let directory = step.parent().and_then(|parent| parent.canonicalize().ok());
        directory.as_ref() == Some(&descriptors)
    })?;
    step.file_name()?.to_str()?.parse().ok()
}

/// An empty file beside the one that `path` leads to, and that file's path.
fn draft(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = follow_links(path)?;
    let existing = fs::metadata(&target).ok();
    match &existing {
        Some(found) if found.is_dir() => return Err(io::Error::other("it is a directory")),
        Some(found) if found.permissions().readonly() => {
            return Err(io::Error::other("it is read-only"));
        }
        _ => {}
    }
    let directory = target
        .parent()
        .filter(|parent| *parent != "")
        .unwrap_or(Path::new("."));
    if !directory.is_dir() {
        return Err(io::Error::other(format!(
            "there is no directory {}",
            directory.display()
        )));
    }
    // Opened by us, to get the permissions of any new file and not a temporary file's.
    let draft = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    if let Some(found) = existing {
        draft.as_file().set_permissions(found.permissions())?;
    }
    Ok((draft, target))
}

/// `path`, and each path that its links lead to in turn.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |path: &PathBuf| Some(path.with_file_name(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(40)
}

/// Unlike `canonicalize`, also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let end = links(path).find(|step| !step.is_symlink());
    end.ok_or_else(|| io::Error::other("its links form a loop"))
}

fn cannot_write(path: &Path, error: &io::Error) -> FileError {
    Problem::new(format!("cannot write: {error}")).in_file(super::name_of(path, "standard output"))
}
