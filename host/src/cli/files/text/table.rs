//! Reads a file that is all numbers, below any titles and headers.

use super::cells::Splitter;
use super::dialect::{self, Doubt};
use super::elements::{Elements, empty_cell};
use super::labels::Heading;
use super::lines::{self, Line, Lines};
use super::number::{self, Mark};
use super::{Array, Problem, header, quoted};
use kernels_gpu::NumberType;

const COLUMN_HINT: &str = " (--column NAME or --column NUMBER reads some columns alone)";

/// `header` says whether the first line is one, if the user did.
pub(super) fn read(
    lines: Lines,
    wanted: Option<NumberType>,
    header: Option<bool>,
) -> Result<Array, Problem> {
    let mut notes = Vec::new();
    let lines = lines::content(lines, &mut notes)?;
    let declared = lines
        .first()
        .and_then(|line| dialect::declared_separator(line.text));
    let lines = &lines[usize::from(declared.is_some())..];
    if lines.is_empty() {
        return super::empty(wanted, notes);
    }
    let fractions = wanted.is_none_or(NumberType::is_float);
    let table = Table::find(lines, declared, header, fractions, &mut notes)?;
    let mut array = table.read(wanted, &mut notes)?;
    array.notes = notes;
    Ok(array)
}

/// The rows of numbers in a file, and how to read them.
struct Table<'a> {
    rows: &'a [Line<'a>],
    separator: char,
    mark: Mark,
    /// Cells in a row, with the label if there is one.
    width: usize,
    row_labels: bool,
    not_a_vector: Option<Problem>,
}

impl<'a> Table<'a> {
    fn find(
        lines: &'a [Line<'a>],
        declared: Option<char>,
        header: Option<bool>,
        fractions: bool,
        notes: &mut Vec<Problem>,
    ) -> Result<Self, Problem> {
        let stated = usize::from(header == Some(true));
        let start = match header {
            Some(false) => Some(0),
            _ => (stated..lines.len()).find(|&index| lines::is_data(lines[index].text)),
        };
        let Some(start) = start else {
            return Err(why_no_rows(lines, declared));
        };
        let (mut above, mut rows) = lines.split_at(start);
        let separator = declared.unwrap_or_else(|| dialect::separator(rows));
        let mut splitter = Splitter::new(separator);
        let top = rows[0];
        let first = splitter.split(top)?;
        let width = first.len();

        notes.extend(
            above[..stated]
                .iter()
                .map(|&line| header::skipped(line, "a header")),
        );
        let mut names = header::check(&above[stated..], separator, width, notes)?;
        if header == Some(true) {
            let mut splitter = Splitter::new(separator);
            names = splitter
                .split(above[0])?
                .into_iter()
                .map(str::to_owned)
                .collect();
        }
        if header.is_none() && names.len() != width && rows.len() > 1 {
            let shown = quoted(top.text);
            if header::is_pandas_header(&first) {
                notes.push(header::skipped(top, "a header"));
                names = first.iter().map(|&name| name.to_owned()).collect();
                (above, rows) = lines.split_at(start + 1);
            } else if header::may_be_numeric_header(&first, &rows[1..], separator) {
                let cure = "use --header if it is a header, or --no-header if it is data";
                if width > 2 {
                    let message = format!("{shown} may be a header or data; {cure}");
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
            match dialect::doubt(rows, separator, fractions) {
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
        let heading = Heading {
            lines: above,
            names,
            stated: header == Some(true),
        };
        // `mass` above `1,5` and `2,5` may as well be one number a line.
        let may_be_numbers = not_a_vector.is_some() && separator == ',' && heading.names.len() == 1;
        let row_labels =
            !may_be_numbers && heading.has_row_labels(rows, separator, width, notes)?;
        if row_labels {
            not_a_vector = None;
            notes.push(Problem::new(
                "skipped the first column, which labels the rows",
            ));
        }
        let mark = dialect::decimal_mark(rows, separator, fractions, notes)?;
        if mark == Mark::Comma && separator == ' ' && width > 1 {
            notes.push(Problem::new("read its commas as decimal marks"));
        }
        Ok(Self {
            rows,
            separator,
            mark,
            width,
            row_labels,
            not_a_vector,
        })
    }

    fn read(self, wanted: Option<NumberType>, notes: &mut Vec<Problem>) -> Result<Array, Problem> {
        let first = usize::from(self.row_labels);
        let (rows, columns) = (self.rows.len(), self.width - first);
        // A cell takes up some of its line, however ragged the rows are.
        let most_cells = |row: &Line| columns.min(row.text.len());
        let mut elements =
            Elements::new(wanted, self.mark, self.rows.iter().map(most_cells).sum())?;
        let mut splitter = Splitter::new(self.separator);
        let hint = if self.width > 1 { COLUMN_HINT } else { "" };
        for &row in self.rows {
            let cells = splitter.split(row)?;
            for (column, cell) in cells.iter().enumerate().take(self.width).skip(first) {
                elements.push(row, column, cell, hint)?;
            }
            if cells.len() != self.width {
                return Err(self.ragged(row, &cells));
            }
        }
        let mut array = elements.finish((rows, columns), notes);
        array.not_a_vector = self.not_a_vector.or(array.not_a_vector);
        Ok(array)
    }

    fn ragged(&self, row: Line, cells: &[&str]) -> Problem {
        if let Some(column) = cells.iter().position(|cell| cell.is_empty()) {
            return empty_cell(row, column);
        }
        let (first, cells) = (self.rows[0], cells.len());
        let ends_empty = |row: Line| row.text.trim_end_matches(' ').ends_with(self.separator);
        if cells < self.width && ends_empty(row) && !ends_empty(first) {
            return empty_cell(row, cells);
        }
        if cells > self.width && ends_empty(first) && !ends_empty(row) {
            return empty_cell(first, self.width);
        }
        let message = format!(
            "this row has {cells} value{}, but line {} has {}; give every row the same number, or \
             use --header or --skip if that line is not data",
            if cells == 1 { "" } else { "s" },
            first.number,
            self.width
        );
        Problem::at(row.number, message)
    }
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
    let hint = match cells.len() {
        0 | 1 => " (--skip LINES leaves out the top of a file)",
        _ => COLUMN_HINT,
    };
    let cell = cells
        .into_iter()
        .find(|cell| !number::is_number(cell))
        .unwrap_or(line.text);
    let why = number::why_not_a_number(cell);
    Problem::at(
        line.number,
        format!("no line is all numbers: {} {why}{hint}", quoted(cell)),
    )
}
