//! NumPy's `.npy` format. `npyz` does the header; the elements are used where they lie.

use super::array::{Array, Bytes, size_of_type};
use super::error::{Problem, quoted};
use kernels_gpu::{Number, NumberType};
use npyz::{DType, Endianness, NpyHeader, Order, WriterBuilder};
use std::io::{self, Write};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit, which keeps the header's parser within its stack.
const LONGEST_HEADER: usize = 10_000;

const TYPES: [(NumberType, &str, &str); 6] = [
    (NumberType::F32, "f4", "float32"),
    (NumberType::F64, "f8", "float64"),
    (NumberType::I32, "i4", "int32"),
    (NumberType::U32, "u4", "uint32"),
    (NumberType::I64, "i8", "int64"),
    (NumberType::U64, "u8", "uint64"),
];

pub(super) fn read(bytes: Bytes, wanted: Option<NumberType>) -> Result<Array, Problem> {
    let start = header_end(&bytes)?;
    let header = NpyHeader::from_reader(&bytes[..start]).map_err(|error| {
        let text = String::from_utf8_lossy(&bytes[..start]);
        match text
            .split('\'')
            .skip_while(|&piece| piece != "descr")
            .nth(2)
        {
            Some(descr) if error.to_string().contains("type string") => unsupported(descr),
            _ => Problem::new(format!(
                "its header is damaged: {}",
                quoted(&error.to_string())
            )),
        }
    })?;
    let (ty, swapped) = element_type(&header.dtype())?;
    if let Some(wanted) = wanted.filter(|&wanted| wanted != ty) {
        return Err(Problem::new(format!(
            "it holds {ty}, not {wanted}; use --type {ty}, or convert it in NumPy with \
             .astype('{}')",
            names(wanted).1
        )));
    }

    let size = size_of_type(ty);
    let side = |&side| usize::try_from(side).unwrap_or(usize::MAX);
    let shape: Vec<usize> = header.shape().iter().map(side).collect();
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

    let by_column =
        header.order() == Order::Fortran && shape.iter().filter(|&&side| side > 1).count() > 1;
    if !swapped && !by_column && data.as_ptr().addr().is_multiple_of(size) {
        return Ok(Array::new(ty, shape, bytes, start));
    }
    let count = claimed / size;
    let mut elements = Bytes::for_elements(ty, count);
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

/// Checked here because `npyz` allocates whatever length the file claims.
fn header_end(bytes: &[u8]) -> Result<usize, Problem> {
    let cut_short = || Problem::new("it ends inside its header; copy or save it again");
    let (start, len) = match bytes[MAGIC.len()..] {
        [1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
        [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return Err(cut_short()),
    };
    let header = bytes[start..].get(..len).ok_or_else(cut_short)?;
    // The parser takes time exponential in the nesting, and a plain array needs one tuple.
    let brackets = header.iter().filter(|byte| b"([{".contains(byte)).count();
    if header.windows(2).any(|pair| pair == b"[(") {
        return Err(unsupported("records"));
    }
    if len > LONGEST_HEADER || brackets > 4 {
        return Err(Problem::new(
            "its header does not describe a plain array; save it again",
        ));
    }
    if shape_overflows(&String::from_utf8_lossy(header)) {
        return Err(Problem::new(
            "its header claims over 2^64 elements; save it again",
        ));
    }
    Ok(start + len)
}

/// `npyz` multiplies the sides unchecked.
fn shape_overflows(header: &str) -> bool {
    let shape = header.split(['(', ')']).nth(1).unwrap_or_default();
    let mut sides = shape
        .split(',')
        .filter_map(|side| side.trim().parse::<u64>().ok());
    sides
        .try_fold(1u64, |count, side| count.checked_mul(side.max(1)))
        .is_none()
}

/// The type, and whether its bytes are in the other order than this machine's.
fn element_type(dtype: &DType) -> Result<(NumberType, bool), Problem> {
    let DType::Plain(plain) = dtype else {
        return Err(unsupported("records"));
    };
    let descr = plain.to_string();
    let known = TYPES.iter().find(|(_, code, _)| descr[1..] == **code);
    let (ty, ..) = known.ok_or_else(|| unsupported(&descr))?;
    Ok((*ty, plain.endianness() != Endianness::of_machine()))
}

fn unsupported(descr: &str) -> Problem {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let bits = code
        .get(1..)
        .and_then(|size| size.parse::<u8>().ok())
        .map(|n| u32::from(n) * 8);
    let (name, cure) = match (code.chars().next(), bits) {
        (Some('b'), _) => ("bool".into(), ".astype('int32')"),
        (Some('i'), Some(bits)) => (format!("int{bits}"), ".astype('int32')"),
        (Some('u'), Some(bits)) => (format!("uint{bits}"), ".astype('uint32')"),
        (Some('f'), Some(bits)) => (format!("float{bits}"), ".astype('float64')"),
        (Some('c'), Some(bits)) => (format!("complex{bits}"), ".real, .imag or abs()"),
        (Some('r'), _) => ("records".into(), "array['field']"),
        (Some('O'), _) => ("Python objects".into(), ".astype('float64')"),
        (Some('U' | 'S'), _) => ("strings".into(), ".astype('float64')"),
        (Some('M' | 'm'), _) => ("dates or durations".into(), ".astype('int64')"),
        _ => (quoted(descr), ".astype('float64')"),
    };
    let known = TYPES.map(|(.., name)| name).join(", ");
    Problem::new(format!(
        "it holds {name}, not one of {known}; convert it in NumPy with {cure}"
    ))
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
