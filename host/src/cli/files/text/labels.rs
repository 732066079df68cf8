//! Tells a first column of row labels, which pandas and R add, from one of data.

use super::Problem;
use super::cells::Splitter;
use super::header::counts;
use super::lines::Line;

/// What stands above a table's rows.
pub(super) struct Heading<'a> {
    pub lines: &'a [Line<'a>],
    pub names: Vec<String>,
    /// Whether the user said that the first line is a header.
    pub stated: bool,
}

impl Heading<'_> {
    /// Whether the first of the `width` columns of `rows` is labels, and is to be left out.
    pub fn has_row_labels(
        &self,
        rows: &[Line],
        separator: char,
        width: usize,
        notes: &mut Vec<Problem>,
    ) -> Result<bool, Problem> {
        let (Some(name), Some(&last), true) = (self.names.first(), self.lines.last(), width > 1)
        else {
            return Ok(false);
        };
        let first_cells = rows.iter().map(|row| {
            let text = row.text.trim_start_matches(' ');
            text.split(separator)
                .next()
                .unwrap_or_default()
                .trim_matches(['"', ' '])
        });
        let numbered = matches!(first_cells.clone().next(), Some("0" | "1")) && counts(first_cells);

        if separator == ' '
            && self
                .lines
                .iter()
                .any(|line| is_aligned(line.text, rows[0].text))
        {
            return Ok(true);
        }
        if self.names.len() == width {
            let name = name.to_ascii_lowercase();
            let named_index = ["index", "idx", "id", "row", "no", "no.", "nr"].contains(&&*name);
            let unnamed = name.is_empty() || name == "unnamed: 0";
            return match (unnamed, numbered) {
                (true, true) => Ok(true),
                _ if unnamed || named_index && numbered => Err(Problem::at(
                    rows[0].number,
                    "the first column may be row numbers and not data; choose the columns to read \
                     with --column",
                )),
                _ => Ok(false),
            };
        }

        let one_short = self.names.len() + 1 == width;
        // R's `write.table` quotes its row numbers.
        let quoted_in_r = rows[0].text.starts_with("\"1\" ") && numbered;
        if one_short && (self.stated || quoted_in_r) {
            return Ok(true);
        }
        let words = Splitter::new(separator)
            .split(last)
            .map_or(0, |cells| cells.len());
        if words + 1 != width || last.number + 1 != rows[0].number {
            return Ok(false);
        }
        // A title has spaces too, and one of a single word looks like any name.
        let is_header = words > 1 && (separator != ' ' || last.text.starts_with('"'));
        let cure = format!(
            "use {}--header if it is a header and the first column labels the rows, or --skip {} \
             if it is a title",
            if last.number > 1 {
                format!("--skip {} ", last.number - 1)
            } else {
                String::new()
            },
            last.number
        );
        let doubt = Problem::at(
            last.number,
            format!("this line is one cell shorter than the rows; {cure}"),
        );
        match (numbered && rows.len() > 1, is_header) {
            (true, true) => Ok(true),
            (true, false) => Err(doubt),
            (false, _) => {
                notes.push(doubt.and("; read the first column as data"));
                Ok(false)
            }
        }
    }
}

/// Whether `header` is blank above the first cell of `row`, and has a word that ends above the end
/// of each other cell, as pandas and R print a table.
fn is_aligned(header: &str, row: &str) -> bool {
    fn word_ends(text: &str) -> impl Iterator<Item = usize> {
        let pairs = text.chars().zip(text.chars().skip(1).chain([' ']));
        pairs
            .enumerate()
            .filter_map(|(at, (c, next))| (c != ' ' && next == ' ').then_some(at))
    }
    let indent = header.len() - header.trim_start_matches(' ').len();
    let (mut names, mut cells) = (word_ends(header), word_ends(row));
    cells.next().is_some_and(|end| end < indent)
        && cells.all(|end| names.any(|name| name == end))
        && names.next().is_none()
}
