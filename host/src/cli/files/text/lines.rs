//! From bytes to the lines that hold something.

use super::Problem;
use std::borrow::Cow;

/// Decodes UTF-8, UTF-16 with or without a byte-order mark, or else Latin-1, with `\n` line ends.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    let not_text = |what: &str| Problem::new(format!("it is {what}; save it as .npy or .csv"));
    let text = match bytes {
        [b'P', b'K', 3, 4, ..] => return Err(not_text("a ZIP archive, such as .npz or .xlsx")),
        [0x1f, 0x8b, ..] => return Err(Problem::new("it is compressed; unpack it with gunzip")),
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Err(not_text("UTF-32")),
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes)?.into(),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes)?.into(),
        _ => match str::from_utf8(bytes) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => bytes.iter().map(|&byte| char::from(byte)).collect(),
        },
    };
    if text.contains('\0') {
        return Err(not_text("neither text nor a .npy file"));
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Problem> {
    let (pairs, odd) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().filter(|_| odd.is_empty()).ok_or_else(|| {
        Problem::new("it is damaged UTF-16, or not text at all; save it as .npy or UTF-8 text")
    })
}

/// A line with its comment taken off.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    pub text: &'a str,
}

/// The lines that are not blank or comments. Notes any of those that may have been values.
pub(super) fn content<'a>(text: &'a str, notes: &mut Vec<Problem>) -> Vec<Line<'a>> {
    let mut lines: Vec<Line> = Vec::new();
    let (mut comment, mut blank, mut gap) = (None, None, None);
    for (number, whole) in (1..).zip(text.lines()) {
        // Joined files have byte-order marks in the middle, and DOS ends a file with Ctrl-Z.
        let whole = whole.trim_matches(['\u{feff}', '\x1a']);
        let text = without_comment(whole);
        if text.len() < whole.len() && whole[text.len()..].contains(|c: char| c.is_ascii_digit()) {
            comment = comment.or(Some(number));
        }
        let text = without_brackets(text);
        if !text
            .chars()
            .all(|c| c.is_whitespace() || c == ',' || c == ';')
        {
            gap = gap.or(blank.take());
            lines.push(Line { number, text });
        } else if text.len() == whole.len() && lines.last().is_some_and(|last| is_data(last.text)) {
            blank = blank.or(Some(number));
        }
    }
    notes.extend(comment.map(|line| Problem::at(line, "skipped this comment, and any others")));
    notes.extend(gap.map(|line| Problem::at(line, "skipped this empty row, and any others")));
    lines
}

fn without_comment(line: &str) -> &str {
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
    let word = after_hash
        .split([',', ';', '\t', ' '])
        .next()
        .unwrap_or_default();
    word.starts_with(|c: char| c.is_uppercase() || c == '¡' || c == '¿')
        && !word.contains(char::is_lowercase)
        && (word.ends_with(['!', '?']) || word.contains('/') || word == "NV")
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
