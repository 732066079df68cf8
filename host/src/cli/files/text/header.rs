//! Tells titles, headers and row numbers from data, which must never be skipped as one of them.

use super::cells::Splitter;
use super::lines::Line;
use super::number::{is_missing, is_number, why_not_a_number};
use super::{Problem, quoted};
use crate::cli::memory;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Label {
    /// `mass`, `[kg]`, `-----`.
    Name,
    /// `x1`, `Run 3`.
    NumberedName,
    /// `1.5`, `1.5x`, `l.5`, `about 1.5`, `N/A`.
    Value,
}

fn label(cell: &str) -> Label {
    let is_digit = |c: char| c.is_numeric() && !"²³¹".contains(c);
    let is_word = |word: &str| {
        ["true", "false"]
            .iter()
            .any(|w| word.eq_ignore_ascii_case(w))
    };
    if is_missing(cell) || is_number(cell) || is_word(cell) {
        return Label::Value;
    }
    if !cell.contains(is_digit) {
        return Label::Name;
    }
    let words = cell.split_whitespace().count();
    let numbers = cell
        .split_whitespace()
        .filter(|word| is_number(word))
        .count();
    // In `PM2.5` the fraction is part of the name.
    let is_code = |word: &str| {
        let rest = word.trim_start_matches(|c: char| c.is_alphabetic() || c == '_');
        word[..word.len() - rest.len()].chars().count() >= 2 && rest.starts_with(is_digit)
    };
    let has_fraction = (cell.split_whitespace().filter(|word| !is_code(word)))
        .flat_map(|word| word.as_bytes().windows(2))
        .any(|pair| matches!(pair, [b'.' | b',', b'0'..=b'9']));
    let digit_first = cell
        .chars()
        .find(|c| c.is_alphanumeric())
        .is_some_and(is_digit);
    let mistyped = is_number(&cell.replace(['O', 'o'], "0").replace(['l', 'I'], "1"));
    let is_reciprocal_unit = cell.starts_with(['[', '(']) && cell.contains("1/");
    let is_sentence = words - numbers >= 2 && 2 * numbers < words;
    if !is_sentence
        && !is_reciprocal_unit
        && (digit_first || mistyped || has_fraction || numbers > 1)
    {
        Label::Value
    } else {
        Label::NumberedName
    }
}

/// Whether the cell is a name, and no value that was damaged.
pub(super) fn is_name(cell: &str) -> bool {
    !cell.is_empty() && label(cell) < Label::Value
}

pub(super) fn skipped(line: Line, what: &str) -> Problem {
    Problem::at(
        line.number,
        format!("skipped {} as {what}", quoted(line.text.trim())),
    )
}

/// The cells of a line above the data. A title is one cell, whatever spaces it has.
fn cells(line: Line, splitter: &mut Splitter, separator: char, columns: usize) -> Vec<String> {
    match splitter.split(line) {
        Ok(cells) if separator != ' ' || cells.len() == columns || line.text.contains('"') => {
            cells.into_iter().map(str::to_owned).collect()
        }
        _ => vec![line.text.trim().to_owned()],
    }
}

/// Checks that the lines above the first row of numbers are not damaged data, and returns the
/// column names, if any.
pub(super) fn check(
    above: &[Line],
    separator: char,
    columns: usize,
    notes: &mut Vec<Problem>,
) -> Result<Vec<String>, Problem> {
    // A line's cells and its note.
    let room = |line: &Line| 512 + 32 * line.text.len() as u128;
    memory::check_limit(above.iter().map(room).sum())?;
    let mut splitter = Splitter::new(separator);
    let lines: Vec<_> = above
        .iter()
        .map(|&line| cells(line, &mut splitter, separator, columns))
        .collect();
    let all_below = |cells: &[String], limit| {
        // Among units, a dash means that there is none.
        let has_word = cells.iter().any(|cell| cell.contains(char::is_alphabetic));
        cells
            .iter()
            .all(|cell| label(cell) < limit || (has_word && cell == "-"))
    };
    let is_header = |index: usize| {
        let cells = &lines[index];
        // Straight under a header, `about 4` is more likely a value than `Run 4` a second header.
        let follows_line = index > 0 && above[index - 1].number + 1 == above[index].number;
        let suspect = follows_line && cells.len() == 1 && cells[0].split(' ').any(is_number);
        cells.iter().any(|cell| !cell.is_empty())
            && all_below(
                cells,
                if suspect {
                    Label::NumberedName
                } else {
                    Label::Value
                },
            )
    };
    let last_header = (0..lines.len()).rfind(|&index| is_header(index));
    for (index, (line, cells)) in above.iter().zip(&lines).enumerate() {
        // `Exported,2024-05-01` is no data if a header is still to come.
        let is_detail = Some(index) < last_header && label(&cells[0]) < Label::Value;
        if !is_detail && !is_header(index) {
            let culprit = cells
                .iter()
                .find(|cell| !cell.is_empty() && !is_number(cell));
            let cause = match culprit {
                Some(cell) => format!("{} {}", quoted(cell), why_not_a_number(cell)),
                None => "a cell is empty; put a number or NaN there".to_owned(),
            };
            let message = format!(
                "{cause} (if this line is a title or header, use --skip {} or --header{})",
                line.number,
                if columns > 1 {
                    "; --column reads some columns alone"
                } else {
                    ""
                }
            );
            return Err(Problem::at(line.number, message));
        }
        notes.push(skipped(*line, "a title or header"));
    }
    // A row of units may stand under the names, so prefer the first line that fits the table.
    let fits = |&index: &usize| is_header(index) && lines[index].len() == columns;
    let names = (0..lines.len()).find(fits).or(last_header);
    Ok(names.map(|index| lines[index].clone()).unwrap_or_default())
}

/// Whether these cells count up by one.
pub(super) fn counts<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let first = cells.next().and_then(|cell| cell.parse::<u32>().ok());
    first.is_some_and(|first| {
        cells
            .zip(u64::from(first) + 1..)
            .all(|(cell, expected)| cell.parse() == Ok(expected))
    })
}

/// Whether this is `,0,1,2`, which pandas writes above row numbers and unnamed columns.
pub(super) fn is_pandas_header(cells: &[&str]) -> bool {
    cells.starts_with(&["", "0"]) && counts(cells[1..].iter().copied())
}

/// Whether a first row such as `0,1,2` or `2023,2024` stands out from the fractions below it.
pub(super) fn may_be_numeric_header(first: &[&str], below: &[Line], separator: char) -> bool {
    let all_fractions = |row: &Line| {
        let marks = row
            .text
            .matches(|c| c == '.' || (c == ',' && separator != ','));
        marks.count() >= first.len()
    };
    let starts_as_one = first[0] == "0" || first[0].len() == 4 && first.len() > 1;
    starts_as_one
        && counts(first.iter().copied())
        && !below.is_empty()
        && below.iter().all(all_fractions)
}
