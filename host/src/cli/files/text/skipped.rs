//! Comments and empty rows, and the account of them that the user gets.

use super::lines::Line;
use super::{Problem, quoted};

/// Comments among the data get a note each, up to this many.
const MAX_NOTED: usize = 5;

pub(super) fn is_blank(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_whitespace() || c == ',' || c == ';')
}

pub(super) fn without_comment(line: &str) -> &str {
    let start = line.trim_start();
    if ["//", "% ", "%%", "```"]
        .iter()
        .any(|mark| start.starts_with(mark))
    {
        return "";
    }
    let Some((before, after)) = line.split_once('#') else {
        return line;
    };
    let stands_apart = before.is_empty() || before.ends_with([' ', '\t']);
    if stands_apart && !is_spreadsheet_error(after) && !before.contains('"') {
        before
    } else {
        line
    }
}

/// Whether `#` and then this is a cell such as `#N/A` or `#DIV/0!`, in any language.
fn is_spreadsheet_error(after_hash: &str) -> bool {
    const UNPUNCTUATED: [&str; 7] = [
        "NV",
        "YOK",
        "HIÁNYZIK",
        "NEDOSTUPNÝ",
        "NENÍ_K_DISPOZICI",
        "GETTING_DATA",
        "PUUTTUU",
    ];
    let word = after_hash
        .split([',', ';', '\t', ' ', '|'])
        .next()
        .unwrap_or_default();
    word.starts_with(|c: char| c.is_uppercase() || c == '¡' || c == '¿')
        && !word.contains(char::is_lowercase)
        && (word.ends_with(['!', '?']) || word.contains('/') || UNPUNCTUATED.contains(&word))
}

/// Whether this is what a spreadsheet shows for a number that is wider than its column.
pub(super) fn is_hidden_number(cell: &str) -> bool {
    cell.len() >= 3 && cell.bytes().all(|byte| byte == b'#')
}

/// What was left out of a file.
#[derive(Default)]
pub(super) struct Skipped {
    among_data: Vec<Problem>,
    unnoted: usize,
    /// The first other comment that may have been a value.
    elsewhere: Option<usize>,
    hidden_number: Option<Problem>,
    has_comments: bool,
    /// The first empty row since the last row, and the first that has a row after it.
    blank: Option<usize>,
    gap: Option<usize>,
}

impl Skipped {
    /// The line is a comment from the byte `start` on.
    pub fn comment(&mut self, line: Line, start: usize, in_data: bool) {
        let (code, comment) = (&line.text[..start], line.text[start..].trim());
        let cell = comment
            .split([',', ';', '\t', '|'])
            .next()
            .unwrap_or_default();
        if !is_hidden_number(cell) {
            self.has_comments = true;
        } else if self.hidden_number.is_none() && (in_data || cell != line.text.trim()) {
            let message = format!(
                "{} may be a number that was too wide for its column; widen the column and save \
                 it again, or start a comment with `# `",
                quoted(cell)
            );
            self.hidden_number = Some(Problem::at(line.number, message));
        }
        if !in_data || !is_blank(code) {
            let may_be_cell = comment.starts_with('#') && !comment.contains(' ');
            if may_be_cell || comment.contains(|c: char| c.is_ascii_digit()) {
                self.elsewhere = self.elsewhere.or(Some(line.number));
            }
        } else if self.among_data.len() < MAX_NOTED {
            let message = format!("skipped this comment: {}", quoted(comment));
            self.among_data.push(Problem::at(line.number, message));
        } else {
            self.unnoted += 1;
        }
    }

    pub fn blank(&mut self, line: Line) {
        self.blank = self.blank.or(Some(line.number));
    }

    pub fn row(&mut self) {
        self.gap = self.gap.or(self.blank);
    }

    pub fn report(self, notes: &mut Vec<Problem>) -> Result<(), Problem> {
        // A spreadsheet writes no comments, so beside those a row of `#` is a ruled line.
        if let Some(problem) = self.hidden_number.filter(|_| !self.has_comments) {
            return Err(problem);
        }
        let note = |line: Option<usize>, what| {
            line.map(|line| Problem::at(line, format!("skipped this {what}, and any others")))
        };
        notes.extend(note(self.elsewhere, "comment"));
        notes.extend(self.among_data);
        if self.unnoted > 0 {
            let message = format!("skipped {} more comments among the data", self.unnoted);
            notes.push(Problem::new(message));
        }
        notes.extend(note(self.gap, "empty row"));
        Ok(())
    }
}
