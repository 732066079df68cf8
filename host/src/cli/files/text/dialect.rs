//! Works out a table's separator and decimal mark, or finds that it has two readings.

use super::cells::{Splitter, unquoted};
use super::lines::Line;
use super::number::{Mark, is_number, plain};
use super::{Problem, quoted};

/// The separator that a first line such as `sep=;` declares, as it does to Excel.
pub(super) fn declared_separator(line: &str) -> Option<char> {
    let declared = line.trim_matches(['"', ' ']).strip_prefix("sep=")?;
    declared
        .parse()
        .ok()
        .filter(|separator| ",;\t|".contains(*separator))
}

/// The separator of these rows. A space stands for any run of spaces and tabs.
pub(super) fn separator(rows: &[Line]) -> char {
    let any = |test: &dyn Fn(&str) -> bool| rows.iter().any(|row| unquoted(row.text).any(test));
    let first = rows[0].text;
    // pandas' header for one unnamed column.
    if first == "\t0"
        && rows
            .get(1)
            .is_some_and(|row| row.text.trim().contains('\t'))
    {
        return '\t';
    }
    if let Some(found) = [';', '|']
        .into_iter()
        .find(|&c| unquoted(first).any(|s| s.contains(c)))
    {
        return found;
    }
    let has_inner_space = |text: &str| text.trim().contains([' ', '\t']);
    // Otherwise a comma can be part of a number only where something else separates the cells.
    let has_loose_comma = |text: &str| {
        text.split_ascii_whitespace()
            .any(|word| word.starts_with(',') || word.ends_with(','))
    };
    if any(&|text| text.contains(','))
        && (unquoted(first).any(has_loose_comma) || !has_inner_space(first))
    {
        ','
    } else if first.trim().contains('\t') && !any(&|text| text.split('\t').any(has_inner_space)) {
        '\t'
    } else {
        ' '
    }
}

/// How sure it is that the rows are not numbers cut apart at their commas or spaces.
pub(super) enum Doubt {
    None,
    /// As a matrix it makes sense, but as a vector it may not be what was meant.
    AsVector(Problem),
    Always(Problem),
}

/// Looks for a second reading of rows that no header or declaration explains.
pub(super) fn doubt(rows: &[Line], separator: char, fractions: bool) -> Doubt {
    if separator != ',' && separator != ' ' {
        return Doubt::None;
    }
    let is_one_number = |text: &str| {
        plain(text, Mark::Point).is_some() || (fractions && plain(text, Mark::Comma).is_some())
    };
    let pieces = |row: &Line| row.text.trim().split(separator).count();
    let two_readings = |row: &Line| {
        let cure = match separator {
            ',' => {
                "for one number, use a decimal point and no thousands separator, or add the first \
                 line `sep=;`; for several, add the first line `sep=,`"
            }
            _ => "for one number, remove the spaces; for several, put semicolons between them",
        };
        let text = quoted(row.text.trim());
        Problem::at(
            row.number,
            format!("{text} may be one number or {}; {cure}", pieces(row)),
        )
    };

    if separator == ',' {
        // `1,5, 2,5`: two kinds of comma on one line.
        let mixed = |row: &&Line| {
            let mut parts = row.text.trim().split(", ");
            row.text.trim().contains(", ")
                && parts.clone().any(|part| part.contains(','))
                && parts.all(is_one_number)
        };
        if let Some(row) = rows.iter().find(mixed) {
            let message = format!(
                "in {}, the commas with no space after them may be part of the numbers; use \
                 semicolons between the cells, or space all commas alike",
                quoted(row.text.trim())
            );
            return Doubt::Always(Problem::at(row.number, message));
        }
    }
    let may_be_one = |text: &str| !text.ends_with(',') && is_one_number(text);
    if !rows.iter().all(|row| may_be_one(row.text.trim())) {
        return Doubt::None;
    }
    let Some(cut) = rows.iter().find(|row| pieces(row) > 1) else {
        return Doubt::None;
    };
    let is_padded = |piece: &str| matches!(piece.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let padded = rows
        .iter()
        .find(|row| row.text.trim().split(separator).skip(1).any(is_padded));
    if let Some(row) = padded {
        Doubt::Always(two_readings(row))
    } else if let Some(other) = rows.iter().find(|row| pieces(row) != pieces(cut)) {
        let ragged = format!(", and give line {} as many values", other.number);
        Doubt::Always(two_readings(cut).and(&ragged))
    } else if rows.len() == 1 && (separator == ' ' || pieces(cut) > 2) {
        // `100,200,300` alone in a file is a list.
        Doubt::None
    } else {
        Doubt::AsVector(two_readings(cut))
    }
}

/// The decimal mark: that of the first cell which can be read in one way only.
pub(super) fn decimal_mark(
    rows: &[Line],
    separator: char,
    fractions: bool,
    notes: &mut Vec<Problem>,
) -> Result<Mark, Problem> {
    let may_hold_comma =
        |row: &Line| row.text.contains(',') && (separator != ',' || row.text.contains('"'));
    if separator != ';' && !rows.iter().any(may_hold_comma) {
        return Ok(Mark::Point);
    }
    let (mut splitter, mut marks) = (Splitter::new(separator), Marks::default());
    for &row in rows {
        for cell in splitter.split(row)? {
            marks.see(row.number, cell);
        }
    }
    marks.decide(separator, fractions, notes)
}

/// What the cells so far say about the decimal mark.
#[derive(Default)]
pub(super) struct Marks {
    decided: Option<Mark>,
    /// Cells with two readings, and their lines: one with a point and one with a comma.
    unclear: Vec<(usize, String)>,
}

impl Marks {
    pub fn see(&mut self, line: usize, cell: &str) {
        if !cell.contains([',', '.']) || !is_number(cell) {
            return;
        }
        let is_new = |(_, seen): &(usize, String)| seen.contains(',') != cell.contains(',');
        match (plain(cell, Mark::Point), plain(cell, Mark::Comma)) {
            (Some(_), None) => self.decided = self.decided.or(Some(Mark::Point)),
            (None, _) => self.decided = self.decided.or(Some(Mark::Comma)),
            _ if self.unclear.iter().all(is_new) => self.unclear.push((line, cell.to_owned())),
            _ => {}
        }
    }

    pub fn decide(
        self,
        separator: char,
        fractions: bool,
        notes: &mut Vec<Problem>,
    ) -> Result<Mark, Problem> {
        let Self { decided, unclear } = self;
        let mark = match (decided, unclear.as_slice()) {
            (Some(mark), _) => mark,
            (None, []) => Mark::Point,
            // Semicolons are used where the comma is the decimal mark.
            (None, [(_, cell)]) if separator == ';' && fractions && cell.contains(',') => {
                Mark::Comma
            }
            (None, [(line, cell), ..]) => {
                let (whole, fraction) = (cell.replace([',', '.'], ""), cell.replace(',', "."));
                let message = format!(
                    "{} may be {whole} or {fraction}; write it as {whole} or as {fraction}0",
                    quoted(cell)
                );
                return Err(Problem::at(*line, message));
            }
        };
        for (line, cell) in unclear {
            let value = plain(&cell, mark).unwrap_or_default();
            if value != cell {
                notes.push(Problem::at(
                    line,
                    format!("read {} as {value}", quoted(&cell)),
                ));
            }
        }
        Ok(mark)
    }
}
