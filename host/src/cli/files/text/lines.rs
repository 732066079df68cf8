//! From bytes to the lines that hold something.

use super::Problem;
use super::skipped::{Skipped, is_blank, without_comment};
use crate::cli::memory;
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use std::borrow::Cow;

/// Joined files have byte-order marks in the middle, and DOS ends a file with Ctrl-Z.
pub(super) const INVISIBLE: [char; 2] = ['\u{feff}', '\x1a'];

/// Decodes UTF-8, UTF-16 with or without a byte-order mark, or else Windows-1252.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    let not_text = |what: &str| Problem::new(format!("it is {what}; save it as .npy or .csv"));
    let unmarked = match bytes {
        [b'P', b'K', 3, 4, ..] => return Err(not_text("a ZIP archive, such as .npz or .xlsx")),
        [0x1f, 0x8b, ..] => return Err(Problem::new("it is compressed; unpack it with gunzip")),
        [1..=0x7f, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    if unmarked != UTF_8 {
        memory::check_limit(4 * bytes.len() as u128)?;
    }
    match unmarked.decode(bytes) {
        (_, encoding, true) if encoding != UTF_8 => Err(not_text("damaged UTF-16, or not text")),
        (text, ..) if text.contains('\0') => Err(not_text(
            "neither text in UTF-8, UTF-16 or Windows-1252 nor a .npy file",
        )),
        // Byte 0x85 is white space in Latin-1.
        (text, encoding, _) if encoding == WINDOWS_1252 => Ok(text.replace('…', "\u{85}").into()),
        (text, ..) => Ok(text),
    }
}

/// A line, without its end.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    pub text: &'a str,
}

impl Line<'_> {
    /// Checks that there is memory to take this line apart, which may be a whole file.
    pub fn check_room(self) -> Result<(), Problem> {
        const LONG: usize = 1 << 12;
        if self.text.len() > LONG {
            let cells = self.text.bytes().filter(|byte| b",;|\t \"".contains(byte));
            memory::check_limit(6 * self.text.len() as u128 + 48 * cells.count() as u128)?;
        }
        Ok(())
    }
}

/// The lines of a text, which end in LF, CRLF or CR.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    pub rest: &'a str,
    /// How many came before `rest`.
    pub passed: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let end = self
            .rest
            .bytes()
            .position(|byte| byte == b'\n' || byte == b'\r');
        let (text, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        let rest = rest.strip_prefix('\r').unwrap_or(rest);
        self.rest = rest.strip_prefix('\n').unwrap_or(rest);
        self.passed += 1;
        Some(Line {
            number: self.passed,
            text: text.trim_matches(INVISIBLE),
        })
    }
}

/// The lines that are not blank, with their comments and brackets taken off.
pub(super) fn content<'a>(
    lines: Lines<'a>,
    notes: &mut Vec<Problem>,
) -> Result<Vec<Line<'a>>, Problem> {
    let mut kept = memory::with_capacity(lines.clone().count())?;
    let (mut skipped, mut in_data) = (Skipped::default(), false);
    for line in lines {
        line.check_room()?;
        let code = without_comment(line.text);
        let text = without_brackets(code);
        if code.len() < line.text.len() {
            skipped.comment(line, code.len(), in_data);
        } else if in_data && is_blank(line.text) {
            skipped.blank(line);
        }
        if !is_blank(text) {
            skipped.row();
            in_data = in_data || is_data(text);
            kept.push(Line { text, ..line });
        }
    }
    skipped.report(notes)?;
    Ok(kept)
}

/// Takes the brackets off a row of a printed list or array.
fn without_brackets(line: &str) -> &str {
    if !line.contains(['[', ']']) {
        return line;
    }
    let inner = line
        .trim()
        .trim_start_matches('[')
        .trim_end_matches([']', ',']);
    if inner.is_empty() || is_data(inner) {
        inner
    } else {
        line
    }
}

/// Whether the line is all numbers, whatever its separator and decimal mark turn out to be.
pub(super) fn is_data(line: &str) -> bool {
    let is_break = |c: char| c.is_whitespace() || ",;|\"'’_".contains(c);
    let mut pieces = line
        .split(is_break)
        .filter(|piece| !piece.is_empty())
        .peekable();
    pieces.peek().is_some() && pieces.all(super::number::is_number)
}
