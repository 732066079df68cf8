//! The numbers of one file.

use super::error::{FileError, Problem};
use crate::cli::memory;
use crate::cli::values::with_type;
use kernels_gpu::{Number, NumberType};
use std::ops::Deref;

/// Row-major numbers of one type, with their shape.
#[derive(Debug)]
pub struct Array {
    file: String,
    number_type: NumberType,
    shape: Vec<usize>,
    bytes: Bytes,
    start: usize,
    pub(super) is_text: bool,
    pub(super) notes: Vec<Problem>,
    /// Why this is not a vector, where there is more to say than its shape.
    pub(super) not_a_vector: Option<Problem>,
}

impl Array {
    /// `bytes[start..]` must be aligned for the type.
    pub(super) fn new(ty: NumberType, shape: Vec<usize>, bytes: Bytes, start: usize) -> Self {
        let (file, notes) = Default::default();
        Self {
            file,
            number_type: ty,
            shape,
            bytes,
            start,
            is_text: false,
            notes,
            not_a_vector: None,
        }
    }

    /// A table, which is a vector if it has one column.
    pub(super) fn table(ty: NumberType, (rows, columns): (usize, usize), elements: Bytes) -> Self {
        let shape = if columns == 1 {
            vec![rows]
        } else {
            vec![rows, columns]
        };
        let mut array = Self::new(ty, shape, elements, 0);
        array.not_a_vector = (rows > 1 && columns > 1).then(|| {
            Problem::new(format!(
                "it is a table of {rows} rows and {columns} columns, where a vector is needed; \
                 choose one column with --column NAME or --column NUMBER"
            ))
        });
        array
    }

    pub(super) fn named(self, file: String) -> Self {
        Self { file, ..self }
    }

    /// The columns with these indices, from 0, in this order.
    pub(super) fn columns(&self, indices: &[usize]) -> Result<Self, Problem> {
        let (rows, width) = (self.shape[0], self.shape.get(1).copied().unwrap_or(1));
        let mut elements = Bytes::for_elements(self.number_type, rows * indices.len())?;
        with_type!(self.number_type, T => {
            for row in self.as_slice::<T>().unwrap_or_default().chunks(width) {
                indices.iter().for_each(|&index| elements.push(row[index].to_word()));
            }
        });
        let table = Self::table(self.number_type, (rows, indices.len()), elements);
        Ok(Self {
            is_text: self.is_text,
            ..table
        })
    }

    /// The two columns of a table, each as a vector.
    pub fn split(self) -> Result<[Self; 2], FileError> {
        let column = |index| {
            let column = self.columns(&[index]);
            column.map_err(|problem| problem.in_file(self.file.clone()))
        };
        Ok([column(0)?, column(1)?])
    }

    /// The type of the elements.
    pub fn number_type(&self) -> NumberType {
        self.number_type
    }

    /// A `.npy` file's own shape. For text, `[n]` if it has one column and else `[rows, columns]`.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements, row by row, or `None` if they are not of type `T`.
    pub fn as_slice<T: Number>(&self) -> Option<&[T]> {
        (T::TYPE == self.number_type).then(|| match &self.bytes[self.start..] {
            [] => &[],
            bytes => bytemuck::cast_slice(bytes),
        })
    }

    /// What was skipped or assumed in reading, a line each. Show these to the user.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.notes
            .iter()
            .map(|note| note.clone().in_file(self.file.clone()).to_string())
    }

    /// Call this before using the elements as a vector. It refuses text with several rows and
    /// columns, which is seldom one quantity, and `1,5`, which is two cells only in a matrix.
    pub fn check_vector(&self) -> Result<(), FileError> {
        self.not_a_vector
            .clone()
            .map_or(Ok(()), |why| Err(why.in_file(self.file.clone())))
    }

    /// Whether the file was text, and not `.npy`.
    pub fn is_text(&self) -> bool {
        self.is_text
    }

    /// Whether it has no direction of its own: one dimension, or one row of text.
    pub fn is_vector(&self) -> bool {
        let one_row = self.is_text && self.shape[0] == 1 && self.not_a_vector.is_none();
        self.shape.len() == 1 || one_row
    }

    /// Whether the elements are the file's own pages and not a copy.
    pub fn is_mapped(&self) -> bool {
        matches!(self.bytes, Bytes::Mapped(_))
    }
}

#[derive(Debug)]
pub(super) enum Bytes {
    Mapped(memmap2::Mmap),
    Read(Vec<u8>),
    Narrow(Vec<u32>),
    Wide(Vec<u64>),
}

impl Bytes {
    /// Room for elements of this type, which [`push`](Self::push) fills.
    pub fn for_elements(ty: NumberType, capacity: usize) -> Result<Self, Problem> {
        Ok(match size_of_type(ty) {
            4 => Self::Narrow(memory::with_capacity(capacity)?),
            _ => Self::Wide(memory::with_capacity(capacity)?),
        })
    }

    /// Appends an element, given as its bit pattern.
    pub fn push(&mut self, word: u64) {
        match self {
            Self::Narrow(words) => words.push(word as u32),
            Self::Wide(words) => words.push(word),
            Self::Mapped(_) | Self::Read(_) => unreachable!("a file's bytes do not grow"),
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Read(bytes) => bytes,
            Self::Narrow(words) => bytemuck::cast_slice(words),
            Self::Wide(words) => bytemuck::cast_slice(words),
        }
    }
}

pub(super) fn size_of_type(ty: NumberType) -> usize {
    if matches!(ty, NumberType::F32 | NumberType::I32 | NumberType::U32) {
        4
    } else {
        8
    }
}
