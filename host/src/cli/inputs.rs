//! Reads the files that an operation was given.

use super::failure::refuse;
use super::files::{self, Array, Part};
use super::request::flag;
use super::table::Operation;
use super::{Failure, console};
use clap::ArgMatches;
use kernels_gpu::NumberType;
use std::path::{Path, PathBuf};

pub struct Input<'a> {
    path: &'a Path,
    pub array: Array,
}

/// The operation's inputs, or none if the data is to be random.
pub fn read<'a>(
    operation: &Operation,
    matches: &'a ArgMatches,
    wanted: Option<NumberType>,
) -> Result<Vec<Input<'a>>, Failure> {
    let paths = matches.try_get_many::<PathBuf>("files").ok().flatten();
    let paths = Vec::from_iter(paths.into_iter().flatten());
    if operation.inputs == 0 {
        return Ok(Vec::new());
    }
    let stated = |name| flag(matches, name).unwrap_or(false);
    let part = Part {
        columns: Vec::from_iter(matches.get_many("column").into_iter().flatten().cloned()),
        shared: paths.len() > 1,
        skip: flag(matches, "skip").unwrap_or(0),
        header: (stated("header") || stated("no-header")).then(|| stated("header")),
    };
    let (name, columns) = (operation.name, part.columns.len());
    if !operation.is_matrix() && columns > operation.inputs {
        refuse!("{name} takes one --column for each input, not {columns} in all");
    }
    let column_each = !operation.is_matrix() && columns == 2;
    if paths.iter().filter(|path| path.as_os_str() == "-").count() > 1 {
        refuse!("standard input can be read only once; put one input in a file");
    }

    let inputs = match paths[..] {
        [] => Vec::new(),
        [path] if column_each => {
            let arrays = read_one(path, wanted, &part)?.array.split()?;
            arrays.map(|array| Input { path, array }).into()
        }
        [a, b] if column_each => {
            let own = |index: usize| Part {
                columns: vec![part.columns[index].clone()],
                shared: false,
                ..part.clone()
            };
            vec![read_one(a, wanted, &own(0))?, read_one(b, wanted, &own(1))?]
        }
        _ if paths.len() == operation.inputs => {
            let inputs = paths.iter().map(|path| read_one(path, wanted, &part));
            inputs.collect::<Result<_, _>>()?
        }
        _ => {
            let files = match (operation.inputs, operation.is_matrix()) {
                (1, _) => "one file",
                (_, true) => "two files",
                (_, false) => "two files, one file with --column twice",
            };
            refuse!(
                "{name} takes {files}, or none for random data, not {}",
                paths.len()
            );
        }
    };
    let about_text = part.skip > 0 || part.header.is_some();
    if (about_text || columns > 0) && inputs.is_empty() {
        refuse!("--column, --skip, --header and --no-header need a file");
    }
    if about_text && !inputs.iter().any(|input| input.array.is_text()) {
        refuse!("--skip, --header and --no-header are for text, not for .npy");
    }
    if let [a, b] = &inputs[..]
        && let (a_type, b_type) = (a.array.number_type(), b.array.number_type())
        && a_type != b_type
    {
        refuse!(
            "{a} is {a_type}, but {b} is {b_type}; the types must agree, and --type sets that of text"
        );
    }
    Ok(inputs)
}

fn read_one<'a>(
    path: &'a Path,
    wanted: Option<NumberType>,
    part: &Part,
) -> Result<Input<'a>, Failure> {
    let read = || files::read_part(path, wanted, part);
    // A spinner would draw over what is being typed.
    let array = match path == "-" {
        true => read()?,
        false => console::with_progress(|stage| {
            stage("reading");
            read()
        })?,
    };
    array
        .notes()
        .for_each(|note| console::tell(&format!("note: {note}")));
    Ok(Input { path, array })
}

impl std::fmt::Display for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.path == "-" {
            true => f.write_str("standard input"),
            false => self.path.display().fmt(f),
        }
    }
}
