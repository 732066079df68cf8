//! Tells titles, headers and row numbers from data, which must never be skipped as one of them.

use super::cells::Splitter;
use super::lines::Line;
use super::number::{is_missing, is_number, why_not_a_number};
use super::{Problem, quoted};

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
    let has_fraction = cell
        .as_bytes()
        .windows(2)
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
            let message = format!("{cause} (if this line is a title or header, start it with #)");
            return Err(Problem::at(line.number, message));
        }
        let message = format!("skipped {} as a title or header", quoted(line.text.trim()));
        notes.push(Problem::at(line.number, message));
    }
    // A row of units may stand under the names, so prefer the first line that fits the table.
    let fits = |&index: &usize| is_header(index) && lines[index].len() == columns;
    let names = (0..lines.len()).find(fits).or(last_header);
    Ok(names.map(|index| lines[index].clone()).unwrap_or_default())
}

/// Whether these cells count up by one.
fn counts<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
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

/// Whether the first column is the row numbers that pandas or R adds, and is to be left out.
pub(super) fn has_row_numbers(
    names: &[String],
    rows: &[Line],
    separator: char,
    columns: usize,
) -> Result<bool, Problem> {
    let Some(name) = names.first().filter(|_| columns > 1) else {
        return Ok(false);
    };
    let first_cells = rows.iter().map(|row| {
        let text = row.text.trim_start_matches(' ');
        text.split(separator)
            .next()
            .unwrap_or_default()
            .trim_matches(['"', ' '])
    });
    let from_start = matches!(first_cells.clone().next(), Some("0" | "1")) && counts(first_cells);
    let name = name.to_ascii_lowercase();
    let named_index = ["index", "idx", "id", "row", "no", "no.", "nr"].contains(&name.as_str());
    let unnamed = name.is_empty() || name == "unnamed: 0";
    // R's `write.table` quotes its row numbers and gives them no header cell.
    let quoted_in_r = names.len() + 1 == columns && rows[0].text.starts_with("\"1\" ");
    if (unnamed && names.len() == columns || quoted_in_r) && from_start {
        return Ok(true);
    }
    if names.len() == columns && (unnamed || named_index && from_start) {
        return Err(Problem::at(
            rows[0].number,
            "the first column may be row numbers and not data; delete that column, or delete the \
             header to keep it",
        ));
    }
    Ok(false)
}
