//! Numbers as text: one a line, one row, or a table.

mod cells;
mod dialect;
mod header;
mod lines;
mod number;

use super::array::{Array, Bytes};
use super::error::{Problem, quoted};
use crate::cli::Scalar;
use cells::Splitter;
use dialect::Doubt;
use kernels_gpu::{Number, NumberType};
use lines::Line;
use number::Mark;
use std::io::{self, Write};

pub(super) fn read(bytes: &[u8], wanted: Option<NumberType>) -> Result<Array, Problem> {
    let ty = wanted.unwrap_or(NumberType::F64);
    let text = lines::decode(bytes)?;
    let mut notes = Vec::new();
    let lines = lines::content(&text, &mut notes);
    let declared = lines
        .first()
        .and_then(|line| dialect::declared_separator(line.text));
    let lines = &lines[usize::from(declared.is_some())..];

    let mut array = if lines.is_empty() {
        notes.push(Problem::new("it is empty"));
        Array::new(ty, vec![0], Bytes::for_elements(ty, 0), 0)
    } else {
        Table::find(lines, declared, ty, &mut notes)?.read(wanted, &mut notes)?
    };
    array.notes = notes;
    array.is_text = true;
    Ok(array)
}

/// The rows of numbers in a file, and how to read them.
struct Table<'a> {
    rows: &'a [Line<'a>],
    separator: char,
    mark: Mark,
    /// Cells in a row, with the row number if there is one.
    width: usize,
    row_numbers: bool,
    not_a_vector: Option<Problem>,
}

impl<'a> Table<'a> {
    fn find(
        lines: &'a [Line<'a>],
        declared: Option<char>,
        ty: NumberType,
        notes: &mut Vec<Problem>,
    ) -> Result<Self, Problem> {
        let Some(start) = lines.iter().position(|line| lines::is_data(line.text)) else {
            return Err(why_no_rows(lines, declared));
        };
        let (above, mut rows) = lines.split_at(start);
        let separator = declared.unwrap_or_else(|| dialect::separator(rows));
        let mut splitter = Splitter::new(separator);
        let top = rows[0];
        let first = splitter.split(top)?;
        let width = first.len();

        let mut names = header::check(above, separator, width, notes)?;
        if names.len() != width && rows.len() > 1 {
            let shown = quoted(top.text);
            if header::is_pandas_header(&first) {
                notes.push(Problem::at(
                    top.number,
                    format!("skipped {shown} as a header"),
                ));
                names = first.iter().map(|&name| name.to_owned()).collect();
                rows = &rows[1..];
            } else if header::may_be_numeric_header(&first, &rows[1..], separator) {
                let cure = "if it is a header, start the line with #";
                if width > 2 {
                    let message = format!(
                        "{shown} may be a header or data; {cure}; if it is data, write {}.0",
                        first[0]
                    );
                    return Err(Problem::at(top.number, message));
                }
                notes.push(Problem::at(
                    top.number,
                    format!("read {shown} as data; {cure}"),
                ));
            }
        }
        if names.len() > width && top.text.trim_end_matches(' ').ends_with(separator) {
            return Err(empty_cell(top, width));
        }

        let mut not_a_vector = None;
        if declared.is_none() && (width == 1 || names.len() != width) {
            match dialect::doubt(rows, separator, ty.is_float()) {
                Doubt::None => {}
                Doubt::AsVector(problem) => {
                    if names.len() == 1 {
                        let message = format!("read {} as {width} columns", quoted(top.text));
                        notes.push(Problem::at(top.number, message));
                    }
                    not_a_vector = Some(problem);
                }
                Doubt::Always(problem) => return Err(problem),
            }
        }
        let row_numbers = header::has_row_numbers(&names, rows, separator, width)?;
        if row_numbers {
            notes.push(Problem::new(
                "skipped the first column, which numbers the rows",
            ));
        }
        let mark = dialect::decimal_mark(rows, separator, ty.is_float(), notes)?;
        if mark == Mark::Comma && separator == ' ' && width > 1 {
            notes.push(Problem::new("read its commas as decimal marks"));
        }
        Ok(Self {
            rows,
            separator,
            mark,
            width,
            row_numbers,
            not_a_vector,
        })
    }

    fn read(self, wanted: Option<NumberType>, notes: &mut Vec<Problem>) -> Result<Array, Problem> {
        let ty = wanted.unwrap_or(NumberType::F64);
        let mut splitter = Splitter::new(self.separator);
        let mut elements = Bytes::for_elements(ty, self.rows.len());
        let mut rounded = None;
        for &row in self.rows {
            let cells = splitter.split(row)?;
            for (column, &cell) in cells.iter().enumerate().skip(usize::from(self.row_numbers)) {
                let fail = |why: &str| Problem::at(row.number, format!("{} {why}", quoted(cell)));
                let Some(plain) = number::plain(cell, self.mark) else {
                    return Err(match cell {
                        "" => empty_cell(row, column),
                        _ if number::is_number(cell) => fail(
                            "has another decimal mark than the numbers before it; use one \
                             throughout",
                        ),
                        _ => fail(number::why_not_a_number(cell)),
                    });
                };
                elements.push(number::word(&plain, ty).map_err(|why| fail(&why))?);
                if rounded.is_none() && number::is_rounded_integer(&plain, ty) {
                    if wanted.is_none() {
                        return Err(fail(
                            "has more digits than f64 holds; use --type i64 or u64 to keep them, \
                             or --type f64 to round",
                        ));
                    }
                    rounded = Some(fail(&format!("was rounded to fit {ty}")));
                }
            }
            if cells.len() != self.width {
                return Err(self.ragged(row, cells.len()));
            }
        }
        notes.extend(rounded);

        let (rows, columns) = (self.rows.len(), self.width - usize::from(self.row_numbers));
        let shape = if columns == 1 {
            vec![rows]
        } else {
            vec![rows, columns]
        };
        let mut array = Array::new(ty, shape, elements, 0);
        array.not_a_vector = self.not_a_vector.or((rows > 1 && columns > 1).then(|| {
            let message = format!(
                "it is a table of {rows} rows and {columns} columns, where a vector is needed; \
                 save the values to use as one column or one row"
            );
            Problem::at(self.rows[0].number, message)
        }));
        Ok(array)
    }

    fn ragged(&self, row: Line, cells: usize) -> Problem {
        let first = self.rows[0];
        let ends_empty = |row: Line| row.text.trim_end_matches(' ').ends_with(self.separator);
        if cells < self.width && ends_empty(row) && !ends_empty(first) {
            return empty_cell(row, cells);
        }
        if cells > self.width && ends_empty(first) && !ends_empty(row) {
            return empty_cell(first, self.width);
        }
        let message = format!(
            "this row has {cells} value{}, but line {} has {}; give every row the same number",
            if cells == 1 { "" } else { "s" },
            first.number,
            self.width
        );
        Problem::at(row.number, message)
    }
}

fn empty_cell(row: Line, column: usize) -> Problem {
    let cure = "put a number or NaN there, or delete the row";
    Problem::at(
        row.number,
        format!("column {} is empty; {cure}", column + 1),
    )
}

/// Points at the cell that keeps the first line with a digit from being a row of numbers.
fn why_no_rows(lines: &[Line], declared: Option<char>) -> Problem {
    let has_digit = |line: &&Line| line.text.contains(|c: char| c.is_ascii_digit());
    let line = *lines
        .iter()
        .skip(1)
        .chain(&lines[..1])
        .find(has_digit)
        .unwrap_or(&lines[0]);
    let mut splitter = Splitter::new(declared.unwrap_or_else(|| dialect::separator(&[line])));
    let cells = splitter.split(line).unwrap_or_default();
    let cell = cells
        .into_iter()
        .find(|cell| !number::is_number(cell))
        .unwrap_or(line.text);
    let why = number::why_not_a_number(cell);
    Problem::at(
        line.number,
        format!("no line is all numbers: {} {why}", quoted(cell)),
    )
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
