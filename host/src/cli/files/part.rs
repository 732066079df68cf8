//! The part of a file that the user chose.

/// What `--column`, `--skip`, `--header` and `--no-header` say. The default is the whole file.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Names, or numbers from 1. With none, every column is read.
    pub columns: Vec<String>,
    /// Whether the columns are asked of two files. One that has none to choose from is read whole.
    pub shared: bool,
    /// The lines to leave out at the top.
    pub skip: usize,
    /// Whether the first line after those names the columns, if the user said.
    pub header: Option<bool>,
}

pub(super) fn is_position(column: &str) -> bool {
    column.parse::<usize>().is_ok()
}

/// The index of `column`, if it is the number of one of `width` columns.
pub(super) fn position(column: &str, width: usize) -> Option<usize> {
    let index = column.parse::<usize>().ok()?.checked_sub(1)?;
    (index < width).then_some(index)
}
