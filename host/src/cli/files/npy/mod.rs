//! NumPy's `.npy` format. The elements are used where they lie.

mod header;

use super::array::{Array, Bytes, size_of_type};
use super::error::Problem;
use super::part::{Part, is_position, position};
use header::Header;
use kernels_gpu::{Number, NumberType};
use npyz::{DType, Endianness, WriterBuilder};
use std::io::{self, Write};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

const TYPES: [(NumberType, &str, &str); 6] = [
    (NumberType::F32, "f4", "float32"),
    (NumberType::F64, "f8", "float64"),
    (NumberType::I32, "i4", "int32"),
    (NumberType::U32, "u4", "uint32"),
    (NumberType::I64, "i8", "int64"),
    (NumberType::U64, "u8", "uint64"),
];

pub(super) fn read(bytes: Bytes, wanted: Option<NumberType>) -> Result<Array, Problem> {
    let Header {
        ty,
        swapped,
        fortran_order,
        shape,
        end: start,
    } = Header::read(&bytes)?;
    if let Some(wanted) = wanted.filter(|&wanted| wanted != ty) {
        return Err(Problem::new(format!(
            "it holds {ty}, not {wanted}; use --type {ty}, or convert it in NumPy with \
             .astype('{}')",
            names(wanted).1
        )));
    }

    let size = size_of_type(ty);
    let data = &bytes[start..];
    let claimed = super::element_count(&shape).and_then(|count| count.checked_mul(size));
    let Some(claimed) = claimed.filter(|&claimed| claimed <= data.len()) else {
        return Err(Problem::new(format!(
            "its header claims {ty} of shape {shape:?}, but only {} bytes follow; the file is cut \
             short, so copy or save it again",
            data.len()
        )));
    };
    match &data[claimed..] {
        [] => {}
        rest if rest.starts_with(MAGIC) => {
            return Err(Problem::new(
                "it holds several arrays; save each in a file of its own",
            ));
        }
        rest => {
            return Err(Problem::new(format!(
                "{} bytes follow the array of shape {shape:?} that its header describes; save it \
                 again",
                rest.len()
            )));
        }
    }

    let by_column = fortran_order && shape.iter().filter(|&&side| side > 1).count() > 1;
    if !swapped && !by_column && data.as_ptr().addr().is_multiple_of(size) {
        return Ok(Array::new(ty, shape, bytes, start));
    }
    let count = claimed / size;
    let mut elements = Bytes::for_elements(ty, count)?;
    for index in 0..count {
        let source = if by_column {
            fortran_index(index, &shape)
        } else {
            index
        };
        elements.push(word(&data[source * size..][..size], swapped));
    }
    Ok(Array::new(ty, shape, elements, 0))
}

/// The chosen columns of an array of one or two dimensions.
pub(super) fn choose(array: Array, part: &Part) -> Result<Array, Problem> {
    let width = match *array.shape() {
        _ if part.columns.is_empty() => return Ok(array),
        [_] => 1,
        [_, width] => width,
        _ => 0,
    };
    let indices = part.columns.iter().map(|column| position(column, width));
    match indices.collect::<Option<Vec<_>>>() {
        Some(indices) => array.columns(&indices),
        None if part.shared
            && (width == 1 || !part.columns.iter().any(|column| is_position(column))) =>
        {
            Ok(array)
        }
        None => Err(Problem::new(format!(
            "its shape is {:?}, and its columns have no names; --column takes the number of one, \
             from 1",
            array.shape()
        ))),
    }
}

fn names(ty: NumberType) -> (&'static str, &'static str) {
    let row = TYPES
        .iter()
        .find(|row| row.0 == ty)
        .expect("every type is listed");
    (row.1, row.2)
}

/// Where the element with this row-major index lies when the first axis varies fastest.
fn fortran_index(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |source, &side| {
        let position = index % side;
        index /= side;
        source * side + position
    })
}

fn word(bytes: &[u8], swapped: bool) -> u64 {
    let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
    if cfg!(target_endian = "big") == swapped {
        bytes.iter().rev().fold(0, append)
    } else {
        bytes.iter().fold(0, append)
    }
}

pub(super) fn write<T: Number>(
    out: &mut dyn Write,
    values: &[T],
    shape: &[usize],
) -> io::Result<()> {
    let descr = format!("{}{}", Endianness::of_machine().to_str(), names(T::TYPE).0);
    let dtype = DType::Plain(descr.parse().map_err(io::Error::other)?);
    let shape: Vec<u64> = shape.iter().map(|&side| side as u64).collect();
    macro_rules! write_as {
        ($ty:ty) => {{
            let options = npyz::WriteOptions::<$ty>::new().dtype(dtype).shape(&shape);
            let mut writer = options.writer(out).begin_nd()?;
            writer.extend(bytemuck::cast_slice::<T, $ty>(values).iter().copied())?;
            writer.finish()
        }};
    }
    match T::TYPE {
        NumberType::F32 => write_as!(f32),
        NumberType::F64 => write_as!(f64),
        NumberType::I32 => write_as!(i32),
        NumberType::U32 => write_as!(u32),
        NumberType::I64 => write_as!(i64),
        _ => write_as!(u64),
    }
}
