//! Numbers as text: one a line, one row, or a table.

mod cells;
mod columns;
mod dialect;
mod elements;
mod header;
mod labels;
mod lines;
mod number;
mod records;
mod skipped;
mod table;

use super::Part;
use super::array::{Array, Bytes};
use super::error::{Problem, quoted};
use crate::cli::Scalar;
use kernels_gpu::{Number, NumberType};
use lines::Lines;
use std::io::{self, Write};

pub(super) fn read(
    bytes: &[u8],
    wanted: Option<NumberType>,
    part: &Part,
) -> Result<Array, Problem> {
    let text = lines::decode(bytes)?;
    let mut lines = Lines {
        rest: &text,
        passed: 0,
    };
    lines.by_ref().take(part.skip).for_each(drop);
    if part.skip > 0 && lines.rest.trim().is_empty() {
        return Err(Problem::new(format!(
            "--skip {} leaves nothing of it",
            part.skip
        )));
    }
    let whole = || table::read(lines.clone(), wanted, part.header);
    let mut array = match part.columns[..] {
        [] => whole()?,
        _ => columns::read(lines.clone(), wanted, part).or_else(|problem| {
            let vector = part.shared.then(whole).and_then(Result::ok);
            let mut vector = vector
                .filter(|array| array.shape().len() == 1)
                .ok_or(problem)?;
            vector.notes.push(Problem::new("read its only column"));
            Ok::<_, Problem>(vector)
        })?,
    };
    array.is_text = true;
    Ok(array)
}

fn empty(wanted: Option<NumberType>, mut notes: Vec<Problem>) -> Result<Array, Problem> {
    let ty = wanted.unwrap_or(NumberType::F64);
    let mut array = Array::table(ty, (0, 1), Bytes::for_elements(ty, 0)?);
    notes.push(Problem::new("it is empty"));
    array.notes = notes;
    Ok(array)
}

/// Writes the shortest digits that read back as the same bits, NaN payloads aside.
pub(super) fn write<T: Number>(
    out: &mut dyn Write,
    values: &[T],
    columns: usize,
    separator: char,
) -> io::Result<()> {
    for row in values.chunks(columns) {
        for (column, value) in row.iter().enumerate() {
            let end = if column + 1 == columns {
                '\n'
            } else {
                separator
            };
            write!(out, "{}{end}", Scalar::new(*value))?;
        }
    }
    Ok(())
}
