//! From a line to its cells.

use super::lines::Line;
use super::{Problem, quoted};
use std::io::{Cursor, SeekFrom};

/// Splits lines with `csv`, after refusing the stray quotes that it would pass over: it reads
/// `"1"2` as 12, and lets an open quote swallow the lines below.
pub(super) struct Splitter {
    separator: char,
    reader: csv::Reader<Cursor<Vec<u8>>>,
    record: csv::StringRecord,
}

impl Splitter {
    /// A space as `separator` stands for any run of spaces and tabs.
    pub fn new(separator: char) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator as u8)
            .has_headers(false)
            .flexible(true)
            .from_reader(Cursor::default());
        Self {
            separator,
            reader,
            record: csv::StringRecord::new(),
        }
    }

    /// The line's cells, trimmed, without the empty ones that a last separator leaves.
    pub fn split<'a>(&'a mut self, line: Line<'a>) -> Result<Vec<&'a str>, Problem> {
        line.check_room()?;
        let mut cells: Vec<&str> = if line.text.contains('"') {
            self.read_quoted(line.text).ok_or_else(|| {
                let text = quoted(line.text);
                Problem::at(
                    line.number,
                    format!("{text} has a stray quote; remove or close it"),
                )
            })?;
            self.record.iter().map(str::trim).collect()
        } else if self.separator == ' ' {
            line.text.trim().split_ascii_whitespace().collect()
        } else {
            line.text.split(self.separator).map(str::trim).collect()
        };
        while cells.len() > 1 && cells.last() == Some(&"") {
            cells.pop();
        }
        Ok(cells)
    }

    fn read_quoted(&mut self, text: &str) -> Option<()> {
        let pieces: Vec<&str> = text.split('"').collect();
        let last = pieces.len() - 1;
        let mut tidy = String::new();
        for (index, &piece) in pieces.iter().enumerate() {
            if index % 2 == 1 {
                tidy.extend(["\"", piece, "\""]);
                continue;
            }
            let between = match self.separator {
                ' ' => piece.replace('\t', " "),
                _ => piece.trim_matches(' ').to_owned(),
            };
            let fits = (index == 0 || between.starts_with(self.separator))
                && (index == last || between.ends_with(self.separator));
            if !fits && !between.is_empty() {
                return None;
            }
            for c in between.chars() {
                if !(c == ' ' && (tidy.is_empty() || tidy.ends_with(' '))) {
                    tidy.push(c);
                }
            }
        }
        *self.reader.get_mut().get_mut() = tidy.into_bytes();
        self.reader
            .seek_raw(SeekFrom::Start(0), csv::Position::new())
            .ok()?;
        (self.reader.read_record(&mut self.record).ok()? && last.is_multiple_of(2)).then_some(())
    }
}

/// The parts of a line that are outside quotes.
pub(super) fn unquoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('"').step_by(2)
}
