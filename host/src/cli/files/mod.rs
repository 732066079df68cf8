//! Users' files: `.npy`, and text as people really save it.
//!
//! No value is dropped or misread silently. A file with two readings is an error, and whatever is
//! skipped or assumed in any other is listed in [`Array::notes`].

mod array;
mod error;
mod npy;
mod part;
mod text;
mod whole;

pub use array::Array;
pub use error::FileError;
pub use part::Part;
pub use whole::{check_writable, write_whole};

use array::Bytes;
use error::Problem;
use kernels_gpu::{Number, NumberType};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Reads a `.npy` or text file, told apart by content. `-` is standard input.
///
/// Text is `f64` unless `wanted` says otherwise. A `.npy` file has its own type, and wanting
/// another is an error.
pub fn read(path: &Path, wanted: Option<NumberType>) -> Result<Array, FileError> {
    read_part(path, wanted, &Part::default())
}

/// Like [`read`], for a part of the file.
pub fn read_part(path: &Path, wanted: Option<NumberType>, part: &Part) -> Result<Array, FileError> {
    let name = name_of(path, "standard input");
    let array = load(path).map_err(Problem::from).and_then(|bytes| {
        if bytes.starts_with(npy::MAGIC) {
            npy::choose(npy::read(bytes, wanted)?, part)
        } else if extension(path) == "npy" {
            Err(Problem::new(
                "it does not start as a .npy file does; save it with numpy.save, or name it .txt \
                 if it is text",
            ))
        } else {
            text::read(&bytes, wanted, part)
        }
    });
    match array {
        Ok(array) => Ok(array.named(name)),
        Err(problem) => Err(problem.in_file(name)),
    }
}

/// Writes row-major `values`, whole or not at all: as `.npy` if `path` ends so, and else as text
/// that reads back exactly. `-` is standard output.
pub fn write<T: Number>(path: &Path, values: &[T], shape: &[usize]) -> Result<(), FileError> {
    let refuse = |why: String| Err(Problem::new(why).in_file(name_of(path, "standard output")));
    if element_count(shape) != Some(values.len()) {
        return refuse(format!(
            "{} values do not have the shape {shape:?}",
            values.len()
        ));
    }
    check_format(path)?;
    let separator = match extension(path).as_str() {
        "npy" => return write_whole(path, |out| npy::write(out, values, shape)),
        "csv" => ',',
        "tsv" => '\t',
        _ => ' ',
    };
    let columns = match *shape {
        [] | [_] => 1,
        [_, columns] => columns.max(1),
        _ => return refuse(format!("text cannot hold the shape {shape:?}; use .npy")),
    };
    write_whole(path, |out| text::write(out, values, columns, separator))
}

/// Refuses a name that promises a format which [`write()`] lacks.
pub fn check_format(path: &Path) -> Result<(), FileError> {
    match extension(path).as_str() {
        format @ ("npz" | "xls" | "xlsx" | "ods" | "mat" | "h5" | "parquet" | "json" | "bin"
        | "gz" | "zip") => {
            let why = format!("cannot write .{format}; use .npy, .txt, .csv or .tsv");
            Err(Problem::new(why).in_file(name_of(path, "standard output")))
        }
        _ => Ok(()),
    }
}

/// Maps a `.npy` file and reads anything else, pipes included.
fn load(path: &Path) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    if path == "-" {
        io::stdin().lock().read_to_end(&mut bytes)?;
        return Ok(Bytes::Read(bytes));
    }
    let mut file = File::open(path)?;
    (&mut file)
        .take(npy::MAGIC.len() as u64)
        .read_to_end(&mut bytes)?;
    if bytes == npy::MAGIC && file.metadata()?.is_file() {
        // SAFETY: the map is read-only and every bit pattern is a number. We replace files by
        // renaming, never in place; that no other program rewrites an input while it is in use is
        // a documented condition of the command line.
        if let Ok(map) = unsafe { memmap2::Mmap::map(&file) } {
            return Ok(Bytes::Mapped(map));
        }
    }
    file.read_to_end(&mut bytes)?;
    Ok(Bytes::Read(bytes))
}

fn name_of(path: &Path, dash: &str) -> String {
    if path == "-" {
        dash.to_owned()
    } else {
        path.display().to_string()
    }
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}

fn element_count(shape: &[usize]) -> Option<usize> {
    shape
        .iter()
        .try_fold(1usize, |count, &side| count.checked_mul(side))
}
