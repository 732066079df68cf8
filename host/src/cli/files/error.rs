//! What is wrong with a file, and where.

use crate::cli::memory::Shortage;
use std::{fmt, io};

/// A file that could not be read or written. Shows as `file, line N: cause; cure`.
#[derive(Clone, Debug)]
pub struct FileError {
    file: String,
    problem: Problem,
}

impl FileError {
    /// The line at fault, counted from 1, if there is one.
    pub fn line(&self) -> Option<usize> {
        self.problem.line
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problem.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.problem.message),
            None => write!(f, "{}: {}", self.file, self.problem.message),
        }
    }
}

impl std::error::Error for FileError {}

/// An error or a note that does not know its file's name yet.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    line: Option<usize>,
    message: String,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            line: None,
            message: message.into(),
        }
    }

    pub fn at(line: usize, message: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            message: message.into(),
        }
    }

    pub fn and(self, more: &str) -> Self {
        Self {
            message: self.message + more,
            ..self
        }
    }

    pub fn in_file(self, file: String) -> FileError {
        FileError {
            file,
            problem: self,
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::OutOfMemory => Shortage::new("the file does not fit").into(),
            _ => Self::new(error.to_string()),
        }
    }
}

impl From<Shortage> for Problem {
    fn from(shortage: Shortage) -> Self {
        Self::new(shortage.to_string())
    }
}

/// A piece of a file, made short and safe for a terminal.
pub(super) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut shown = String::from('`');
    for c in text.chars().take(LONGEST) {
        match c {
            '"' | '\'' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    shown
        + if text.chars().nth(LONGEST).is_some() {
            "...`"
        } else {
            "`"
        }
}
