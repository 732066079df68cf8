//! Collects cells as the elements of an array.

use super::lines::Line;
use super::number::{self, Mark};
use super::{Problem, quoted};
use crate::cli::files::array::{Array, Bytes};
use kernels_gpu::NumberType;

pub(super) struct Elements {
    wanted: Option<NumberType>,
    ty: NumberType,
    mark: Mark,
    bytes: Bytes,
    rounded: Option<Problem>,
}

impl Elements {
    /// Room for all `count` of them.
    pub fn new(wanted: Option<NumberType>, mark: Mark, count: usize) -> Result<Self, Problem> {
        let ty = wanted.unwrap_or(NumberType::F64);
        let bytes = Bytes::for_elements(ty, count)?;
        Ok(Self {
            wanted,
            ty,
            mark,
            bytes,
            rounded: None,
        })
    }

    /// Adds the cell in `column` of `row`. `hint` follows the refusal of one that is text.
    pub fn push(
        &mut self,
        row: Line,
        column: usize,
        cell: &str,
        hint: &str,
    ) -> Result<(), Problem> {
        let fail = |why: &str| Problem::at(row.number, format!("{} {why}", quoted(cell)));
        let Some(plain) = number::plain(cell, self.mark) else {
            return Err(match cell {
                "" => empty_cell(row, column),
                _ if number::is_number(cell) => {
                    fail("has another decimal mark than the numbers before it; use one throughout")
                }
                _ => fail(number::why_not_a_number(cell)).and(hint),
            });
        };
        let word = number::word(&plain, self.ty).map_err(|why| fail(&why))?;
        self.bytes.push(word);
        if self.rounded.is_none() && number::is_rounded_integer(&plain, self.ty) {
            if self.wanted.is_none() {
                return Err(fail(
                    "has more digits than f64 holds; use --type i64 or u64 to keep them, or \
                     --type f64 to round",
                ));
            }
            self.rounded = Some(fail(&format!("was rounded to fit {}", self.ty)));
        }
        Ok(())
    }

    pub fn finish(self, shape: (usize, usize), notes: &mut Vec<Problem>) -> Array {
        notes.extend(self.rounded);
        Array::table(self.ty, shape, self.bytes)
    }
}

pub(super) fn empty_cell(row: Line, column: usize) -> Problem {
    let cure = "put a number or NaN there, or delete the row";
    Problem::at(
        row.number,
        format!("column {} is empty; {cure}", column + 1),
    )
}
