//! Reads the chosen columns of a table, whatever the others hold.

use super::dialect::{self, Doubt, Marks};
use super::elements::Elements;
use super::lines::{Line, Lines, is_data};
use super::number::{Mark, is_number};
use super::records::{Layout, NO_SEPARATOR, Record, Records};
use super::skipped::{Skipped, is_blank};
use super::{Array, Part, Problem, header, quoted};
use crate::cli::files::part::{is_position, position};
use kernels_gpu::NumberType;

/// The rows that are searched for a header, or looked at to judge one.
const TOP_ROWS: usize = 100;
const MAX_NAMES_SHOWN: usize = 30;

pub(super) fn read(
    mut lines: Lines,
    wanted: Option<NumberType>,
    part: &Part,
) -> Result<Array, Problem> {
    let mut notes = Vec::new();
    let declared = (lines.clone().next()).and_then(|line| dialect::declared_separator(line.text));
    if declared.is_some() {
        lines.next();
    }
    let records = below_titles(lines, declared, part, &mut notes);
    let fractions = wanted.is_none_or(NumberType::is_float);
    let Some(table) = Columns::find(records, part, &mut notes)? else {
        return super::empty(wanted, notes);
    };
    if declared.is_none() {
        table.check_separator(fractions, &mut notes)?;
    }
    let (rows, mark) = table.survey(fractions, &mut notes)?;

    let mut elements = Elements::new(wanted, mark, rows * table.chosen.len())?;
    let mut records = table.records;
    let mut hint = " (if this line is not data, use --header or --skip)";
    while let Some(row) = records.next_row()? {
        for &column in &table.chosen {
            let cell = row.cells.get(column).copied().unwrap_or_default();
            elements.push(row.line, column, cell, hint)?;
        }
        hint = "";
    }
    let mut array = elements.finish((rows, table.chosen.len()), &mut notes);
    array.notes = notes;
    Ok(array)
}

/// The records from the first line that has the names asked for, or else from the top.
fn below_titles<'a>(
    lines: Lines<'a>,
    declared: Option<char>,
    part: &Part,
    notes: &mut Vec<Problem>,
) -> Records<'a> {
    let records = |lines: &Lines<'a>| Records {
        lines: lines.clone(),
        separator: declared.unwrap_or_else(|| separator(lines)),
        layout: None,
    };
    let names = || part.columns.iter().filter(|column| !is_position(column));
    let (mut rest, mut titles) = (lines.clone(), Vec::new());
    for _ in 0..TOP_ROWS {
        let row = records(&rest).next_row().ok().flatten();
        if row.is_some_and(|row| names().all(|name| !named(&row, name).is_empty())) {
            notes.append(&mut titles);
            return records(&rest);
        }
        match rest.next() {
            Some(line) if part.header.is_some() || is_data(line.text) => break,
            Some(line) if is_blank(line.text) => {}
            Some(line) => titles.push(header::skipped(line, "a title")),
            None => break,
        }
    }
    records(&lines)
}

/// The separator that splits the first two rows best.
fn separator(lines: &Lines) -> char {
    let top = |separator| {
        let mut records = Records {
            lines: lines.clone(),
            separator,
            layout: None,
        };
        let first = records.next_row().ok()??;
        Some((first, records.next_row().ok().flatten()))
    };
    let rank = |&separator: &char| {
        let Some((first, second)) = top(separator) else {
            return 0;
        };
        if is_data(first.line.text)
            && dialect::separator(&[first.line]) == separator
            && first.filled() > 1
        {
            return 6;
        }
        let second = second.as_ref().unwrap_or(&first);
        let agree = first.cells.len() == second.cells.len() || first.filled() == second.filled();
        let labelled = first.cells.len() + 1 == second.cells.len();
        match (separator, first.cells.len() > 1) {
            (NO_SEPARATOR, _) => 1,
            (' ', _) if labelled => 2,
            (' ', true) if agree => 3,
            (' ', _) => 0,
            (_, true) if agree => 5,
            (_, true) if second.cells.len() > 1 => 4,
            (_, false) if labelled => 2,
            _ => 0,
        }
    };
    // The last of equals wins: text and numbers hold commas more often than the others.
    let candidates = [NO_SEPARATOR, ' ', ',', '|', ';', '\t'];
    candidates
        .into_iter()
        .max_by_key(rank)
        .unwrap_or(NO_SEPARATOR)
}

/// The indices of the cells of `header` that are `name`, or else are `name` in another case.
fn named(header: &Record, name: &str) -> Vec<usize> {
    let matching = |fold: fn(&str) -> String| {
        let is_name =
            |&index: &usize| fold(&header.cells[index].replace("\"\"", "\"")) == fold(name.trim());
        Vec::from_iter((0..header.cells.len()).filter(is_name))
    };
    match matching(str::to_owned) {
        exact if exact.is_empty() => matching(str::to_lowercase),
        exact => exact,
    }
}

/// The first cell of `row` that is not empty, if it calls the row a total of others.
fn total_label<'a>(row: &Record<'a>) -> Option<&'a str> {
    const WORDS: [&str; 9] = [
        "total",
        "totals",
        "grand total",
        "subtotal",
        "sum",
        "summe",
        "gesamt",
        "totale",
        "totaal",
    ];
    let label = row.cells.iter().find(|cell| !cell.is_empty())?;
    let is_label = |word: &&str| label.trim_end_matches(':').eq_ignore_ascii_case(word);
    WORDS.iter().any(is_label).then_some(label)
}

struct Columns<'a> {
    /// The rows of data.
    records: Records<'a>,
    /// The first of them.
    top: Record<'a>,
    /// The cells of the header, or 0.
    names: usize,
    chosen: Vec<usize>,
}

impl<'a> Columns<'a> {
    /// `None` if the file is empty.
    fn find(
        from_top: Records<'a>,
        part: &Part,
        notes: &mut Vec<Problem>,
    ) -> Result<Option<Self>, Problem> {
        let mut below = from_top.clone();
        let Some(first) = below.next_row()? else {
            return Ok(None);
        };
        let second = below.clone().next_row()?;
        let labelled = second
            .as_ref()
            .is_some_and(|row| row.filled() == first.cells.len() + 1);
        let has_header = match part.header {
            Some(stated) => stated,
            None if !part.columns.iter().all(|column| is_position(column)) => true,
            None => starts_with_header(&first, below.clone(), labelled, part, notes)?,
        };
        let labels = usize::from(has_header && labelled);
        let chosen: Vec<_> = (part.columns.iter())
            .map(|column| choose(column, &first, has_header, labels))
            .collect::<Result<_, _>>()?;
        let model = second.as_ref().filter(|_| has_header).unwrap_or(&first);
        let mut records = if has_header { below } else { from_top };
        records.layout = Some(Layout {
            start: first.line.number,
            width: model.cells.len(),
            chosen: chosen.clone(),
            has_labels: !is_number(model.cells[0]),
        });
        let top = records.clone().next_row()?;
        if !has_header {
            return Ok(Some(Self {
                records,
                top: top.unwrap_or(first),
                names: 0,
                chosen,
            }));
        }
        let at_header = |message: String| Problem::at(first.line.number, message);
        let top = top.ok_or_else(|| at_header("no rows follow this header".into()))?;
        let names = first.cells.len();
        if labelled {
            notes.push(at_header(
                "this header is one cell shorter than the rows, so their first is a label".into(),
            ));
        } else if top.filled() > names || top.cells.len() < first.filled() {
            return Err(ragged(&top, &first).and(", or use --skip if that line is a title"));
        }
        if part.header.is_none() && part.columns.iter().all(|column| is_position(column)) {
            notes.push(header::skipped(first.line, "a header"));
        }
        Ok(Some(Self {
            records,
            top,
            names,
            chosen,
        }))
    }

    /// Looks for rows such as `1,5`, where no header shows that they are two cells.
    fn check_separator(&self, fractions: bool, notes: &mut Vec<Problem>) -> Result<(), Problem> {
        let separator = self.records.separator;
        if self.names >= self.top.filled() && separator != NO_SEPARATOR {
            return Ok(());
        }
        match dialect::doubt(&top_lines(self.records.clone()), separator, fractions) {
            Doubt::None => {}
            Doubt::AsVector(problem) if self.names > 0 && separator == ',' => return Err(problem),
            Doubt::AsVector(_) => {
                let (text, cells) = (quoted(self.top.line.text), self.top.filled());
                let message = format!("read {text} as {cells} columns");
                notes.push(Problem::at(self.top.line.number, message));
            }
            Doubt::Always(problem) => return Err(problem),
        }
        Ok(())
    }

    /// Checks that the rows line up, and returns their number and their decimal mark.
    fn survey(&self, fractions: bool, notes: &mut Vec<Problem>) -> Result<(usize, Mark), Problem> {
        let separator = self.records.separator;
        let (mut skipped, mut marks) = (Skipped::default(), Marks::default());
        let (mut rows, mut has_commas, mut spanning) = (0, separator == ';', None);
        let (mut total, mut marked) = (None, None);
        for record in self.records.clone() {
            let record = record?;
            let (line, in_data) = (record.line, rows > 0 || self.names > 0);
            if record.cells.is_empty() {
                match is_blank(line.text) {
                    true if rows > 0 => skipped.blank(line),
                    true => {}
                    false => skipped.comment(line, 0, in_data),
                }
                continue;
            }
            if record.cells.len() != self.top.cells.len() {
                return Err(ragged(&record, &self.top));
            }
            skipped.row();
            rows += 1;
            total = total.or_else(|| Some((rows, line.number, total_label(&record)?)));
            marked = marked.or(self.records.is_comment(line.text).then_some(line.number));
            spanning = spanning.or(record.spans_lines.then_some(line.number));
            for (column, cell) in record.cells.iter().enumerate() {
                let chosen = self.chosen.contains(&column);
                if chosen {
                    marks.see(line.number, cell);
                }
                // Beside `1,5` in another column, `1.234` may be a whole number.
                has_commas = has_commas
                    || ((chosen || separator != ',') && cell.contains(',') && is_number(cell));
            }
        }
        skipped.report(notes)?;
        if let Some((row, line, label)) = total.filter(|_| rows > 1) {
            let doubt = Problem::at(line, format!("the row {} may add up others", quoted(label)));
            // Further up, it is as likely to be one category among several.
            if row == rows {
                return Err(doubt.and("; delete it, or rename it if it is data"));
            }
            notes.push(doubt.and("; read it as data, and any like it"));
        }
        let spans = "a quoted cell carries this row, and any others like it, over several lines";
        notes.extend(spanning.map(|line| Problem::at(line, spans)));
        let fits = "this line starts as a comment does, but fits the table; read it as data, and any like it";
        notes.extend(marked.map(|line| Problem::at(line, fits)));
        match has_commas {
            true => Ok((rows, marks.decide(separator, fractions, notes)?)),
            false => Ok((rows, Mark::Point)),
        }
    }
}

fn top_lines(mut records: Records<'_>) -> Vec<Line<'_>> {
    let lines = std::iter::from_fn(|| Some(records.next_row().ok()??.line));
    lines.take(TOP_ROWS).collect()
}

/// Whether `first` is a header, where the columns are chosen by number and no flag says.
fn starts_with_header(
    first: &Record,
    below: Records,
    labelled: bool,
    part: &Part,
    notes: &mut Vec<Problem>,
) -> Result<bool, Problem> {
    let labels = usize::from(labelled);
    let width = first.cells.len() + labels;
    // A number past the last column is a name only with `--header`.
    if part
        .columns
        .iter()
        .any(|column| position(column, width).is_none())
    {
        return Ok(false);
    }
    let indices = part
        .columns
        .iter()
        .filter_map(|column| position(column, width));
    let mut own = indices.filter_map(|index| first.cells.get(index.checked_sub(labels)?));
    if own.clone().all(|cell| header::is_name(cell)) && own.next().is_some()
        || header::is_pandas_header(&first.cells)
    {
        return Ok(true);
    }
    let second = below
        .clone()
        .next_row()?
        .map(|row| row.cells)
        .unwrap_or_default();
    let names_a_number = |(above, cell): (&&str, &&str)| header::is_name(above) && is_number(cell);
    let shown = quoted(first.line.text);
    let cure = "use --header if it is a header, or --no-header if it is data";
    if labelled
        || first.cells.iter().zip(&second).any(names_a_number)
        || header::may_be_numeric_header(&first.cells, &top_lines(below.clone()), below.separator)
    {
        let message = format!("{shown} may be a header or data; {cure}");
        return Err(Problem::at(first.line.number, message));
    }
    notes.push(Problem::at(
        first.line.number,
        format!("read {shown} as data; {cure}"),
    ));
    Ok(false)
}

/// The index of `column` in rows that have `labels` cells before those of `first`.
fn choose(column: &str, first: &Record, is_header: bool, labels: usize) -> Result<usize, Problem> {
    let width = first.cells.len() + labels;
    if let Some(index) = position(column, width) {
        return Ok(index);
    }
    let found = if is_header {
        named(first, column)
    } else {
        Vec::new()
    };
    let shown = quoted(column);
    let message = match found[..] {
        [index] => return Ok(index + labels),
        [a, b, ..] => format!(
            "several columns are named {shown}; use --column {} or --column {}",
            a + labels + 1,
            b + labels + 1
        ),
        [] if is_header => {
            let names = first
                .cells
                .iter()
                .take(MAX_NAMES_SHOWN)
                .map(|name| quoted(name));
            format!(
                "there is no column {shown}; give --column a number from 1 to {width} or a name \
                 such as {}, or use --skip if the header is further down",
                Vec::from_iter(names).join(", ")
            )
        }
        [] => format!(
            "there is no column {shown}; give --column a number from 1 to {width}, or use \
             --header if this line names the columns"
        ),
    };
    Err(Problem::at(first.line.number, message))
}

fn ragged(row: &Record, model: &Record) -> Problem {
    let message = format!(
        "this row has {} cells, but line {} has {}; give every row the same number, with quotes \
         around a cell that holds the separator",
        row.cells.len(),
        model.line.number,
        model.cells.len()
    );
    Problem::at(row.line.number, message)
}
