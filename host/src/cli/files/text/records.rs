//! The rows of a table that may hold any text, with line breaks in quoted cells.
//!
//! `csv` is of no use here: it lets a stray quote swallow the rows below without a word.

use super::lines::{INVISIBLE, Line, Lines};
use super::number::is_number;
use super::skipped::{is_blank, is_hidden_number, without_comment};
use super::{Problem, quoted};

/// The separator of a table that has one column.
pub(super) const NO_SEPARATOR: char = '\n';

#[derive(Clone)]
pub(super) struct Records<'a> {
    pub lines: Lines<'a>,
    /// A space stands for any run of spaces and tabs.
    pub separator: char,
    pub layout: Option<Layout>,
}

/// What tells a row whose first cell starts as a comment does, such as `#ff0000`, from a comment.
#[derive(Clone)]
pub(super) struct Layout {
    /// The line of the header, or else of the first row.
    pub start: usize,
    pub width: usize,
    pub chosen: Vec<usize>,
    /// Whether the first column holds text.
    pub has_labels: bool,
}

pub(super) struct Record<'a> {
    /// The line on which it starts.
    pub line: Line<'a>,
    /// Trimmed and out of their quotes. A comment or an empty row has none.
    pub cells: Vec<&'a str>,
    pub spans_lines: bool,
}

impl Record<'_> {
    /// The cells up to the last that is not empty.
    pub fn filled(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.lines.rest;
        let line = self.lines.next()?;
        let text = start.trim_start_matches(INVISIBLE);
        let cells = self.is_row(line, text).and_then(|is_row| match is_row {
            true => self.cells(line, text),
            false => Ok(Vec::new()),
        });
        let spans_lines = self.lines.passed > line.number;
        Some(cells.map(|cells| Record {
            line,
            cells,
            spans_lines,
        }))
    }
}

impl<'a> Records<'a> {
    /// The next record that has cells.
    pub fn next_row(&mut self) -> Result<Option<Record<'a>>, Problem> {
        self.find(|record| !record.as_ref().is_ok_and(|record| record.cells.is_empty()))
            .transpose()
    }

    /// Whether the record at the start of `text` has cells.
    fn is_row(&self, line: Line, text: &'a str) -> Result<bool, Problem> {
        if !self.is_comment(line.text) {
            return Ok(!is_blank(line.text));
        }
        let Some(layout) = &self.layout else {
            return Ok(false);
        };
        let cells = self.clone().cells(line, text).unwrap_or_default();
        let has_number = |&column: &usize| cells.get(column).is_some_and(|cell| is_number(cell));
        if cells.len() != layout.width || !layout.chosen.iter().any(has_number) {
            return Ok(false);
        }
        let is_label = layout.has_labels
            && cells[0].contains(char::is_alphanumeric)
            && !["# ", "// "].iter().any(|mark| cells[0].starts_with(mark));
        if is_label || line.number < layout.start {
            return Ok(is_label);
        }
        let message = format!(
            "{} may be a comment or a row; delete it, or put its first cell in double quotes",
            quoted(line.text)
        );
        Err(Problem::at(line.number, message))
    }

    /// Only a whole line is a comment, since text may hold a `#`. So may the name of a column.
    pub fn is_comment(&self, text: &str) -> bool {
        let first = text
            .split_once(self.separator)
            .filter(|_| self.separator != ' ');
        let is_cell = first.is_some_and(|(cell, _)| cell == "#" || is_hidden_number(cell));
        without_comment(text).trim().is_empty() && !is_cell
    }

    /// Splits the record at the start of `text`, and passes any lines that it has after `line`.
    fn cells(&mut self, line: Line, mut text: &'a str) -> Result<Vec<&'a str>, Problem> {
        line.check_room()?;
        let (separator, mut cells) = (self.separator, Vec::new());
        let is_break = |c: char| c == separator || (separator == ' ' && c == '\t');
        let is_padding = |c: char| c == ' ' || c == '\x1a' || (c == '\t' && separator != '\t');
        let is_end = |text: &str| text.is_empty() || text.starts_with(['\n', '\r']);
        let stray_quote = || {
            let message = format!(
                "{} has a stray quote; remove or close it",
                quoted(line.text)
            );
            Problem::at(line.number, message)
        };
        loop {
            text = text.trim_start_matches(is_padding);
            let (cell, after) = match text.strip_prefix('"') {
                Some(inside) => up_to_closing_quote(inside).ok_or_else(stray_quote)?,
                None => {
                    let end = text.find(|c| is_break(c) || c == '\n' || c == '\r');
                    text.split_at(end.unwrap_or(text.len()))
                }
            };
            cells.push(cell.trim_end_matches(INVISIBLE).trim());
            text = after.trim_start_matches(is_padding);
            while self.lines.rest.len() > text.len() {
                self.lines.next().map_or(Ok(()), Line::check_room)?;
            }
            if is_end(text) {
                return Ok(cells);
            }
            let between = if separator == ' ' { after } else { text };
            text = between.strip_prefix(is_break).ok_or_else(stray_quote)?;
        }
    }
}

/// What is before and after the first quote that is not doubled.
fn up_to_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut at = text.find('"')?;
    while text[at + 1..].starts_with('"') {
        at += 2 + text[at + 2..].find('"')?;
    }
    Some((&text[..at], &text[at + 1..]))
}
