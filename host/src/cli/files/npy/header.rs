//! The header of a `.npy` file: a Python dictionary of the type, the order and the shape.
//!
//! `npyz` reads only the spellings that today's NumPy writes, and the format allows more.

use super::{MAGIC, TYPES};
use crate::cli::files::error::{Problem, quoted};
use kernels_gpu::NumberType;
use py_literal::Value;

/// NumPy's own limit, which keeps the parser within its stack.
const LONGEST_HEADER: usize = 10_000;

pub(super) struct Header {
    pub ty: NumberType,
    /// Whether the bytes are in the other order than this machine's.
    pub swapped: bool,
    pub fortran_order: bool,
    pub shape: Vec<usize>,
    /// Where the elements start.
    pub end: usize,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Self, Problem> {
        let (text, end) = dictionary_text(bytes)?;
        let damaged = |why: &str| Problem::new(format!("its header is damaged: {why}"));
        let dictionary = (without_python_2(&String::from_utf8_lossy(text)).parse::<Value>())
            .map_err(|error| damaged(&quoted(&error.to_string())))?;
        let entry = |key: &str| {
            let mut entries = dictionary.as_dict()?.iter();
            let found = entries.rfind(|(name, _)| name.as_string().is_some_and(|name| name == key));
            found.map(|(_, value)| value)
        };
        let (ty, swapped) = match entry("descr") {
            Some(Value::String(descr)) => element_type(descr)?,
            Some(Value::List(_)) => return Err(unsupported("records")),
            _ => return Err(damaged("it names no type")),
        };
        let fortran_order = (entry("fortran_order").and_then(Value::as_boolean))
            .ok_or_else(|| damaged("it names no order"))?;
        let side = |side: &Value| usize::try_from(side.as_integer()?).ok();
        let shape: Vec<usize> = entry("shape")
            .and_then(|shape| shape.as_tuple().or(shape.as_list()))
            .and_then(|sides| sides.iter().map(side).collect())
            .ok_or_else(|| damaged("its shape is not a tuple of lengths"))?;
        let times = |count: usize, &side: &usize| count.checked_mul(side.max(1));
        if shape.iter().try_fold(1, times).is_none() {
            return Err(Problem::new(
                "its header claims over 2^64 elements; save it again",
            ));
        }
        Ok(Self {
            ty,
            swapped,
            fortran_order,
            shape,
            end,
        })
    }
}

/// The dictionary's text, and where it ends in the file.
fn dictionary_text(bytes: &[u8]) -> Result<(&[u8], usize), Problem> {
    let cut_short = || Problem::new("it ends inside its header; copy or save it again");
    let (start, len) = match bytes[MAGIC.len()..] {
        [1, 0, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
        [2 | 3, 0, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        [major, minor, _, _, _, _, ..] => {
            return Err(Problem::new(format!(
                "its format is {major}.{minor}, not 1.0, 2.0 or 3.0; save it again"
            )));
        }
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
    Ok((header, start + len))
}

/// On one line, and without the marks of `3L` and `u'descr'`.
fn without_python_2(text: &str) -> String {
    let mut plain = String::new();
    for (index, c) in text.char_indices() {
        let is_long = c == 'L' && plain.ends_with(|c: char| c.is_ascii_digit());
        let is_unicode = text[index..].starts_with("u'") && plain.ends_with(['{', ' ', ',', ':']);
        if !is_long && !is_unicode {
            plain.push(if c.is_whitespace() { ' ' } else { c });
        }
    }
    plain.trim().to_owned()
}

/// The type, and whether its bytes are in the other order than this machine's.
fn element_type(descr: &str) -> Result<(NumberType, bool), Problem> {
    let code = sized_code(descr.strip_prefix(['<', '>', '=', '|']).unwrap_or(descr));
    let known = TYPES.iter().find(|row| code == row.1 || code == row.2);
    let (ty, ..) = known.ok_or_else(|| unsupported(code))?;
    let other_order = if cfg!(target_endian = "big") {
        '<'
    } else {
        '>'
    };
    Ok((*ty, descr.starts_with(other_order)))
}

/// NumPy's letters and names for the types of C, as a kind and a size.
fn sized_code(code: &str) -> &str {
    let long_is_wide = size_of::<std::ffi::c_long>() == 8;
    match code {
        "?" | "bool" => "b1",
        "b" | "int8" => "i1",
        "B" | "uint8" => "u1",
        "h" | "int16" => "i2",
        "H" | "uint16" => "u2",
        "l" if long_is_wide => "i8",
        "L" if long_is_wide => "u8",
        "i" | "l" | "intc" => "i4",
        "I" | "L" | "uintc" => "u4",
        "q" | "longlong" => "i8",
        "Q" | "ulonglong" => "u8",
        "e" | "float16" => "f2",
        "f" | "single" => "f4",
        "d" | "double" | "float" => "f8",
        "F" | "complex64" => "c8",
        "D" | "complex128" => "c16",
        _ => code,
    }
}

fn unsupported(code: &str) -> Problem {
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
        _ => (quoted(code), ".astype('float64')"),
    };
    let known = TYPES.map(|(.., name)| name).join(", ");
    Problem::new(format!(
        "it holds {name}, not one of {known}; convert it in NumPy with {cure}"
    ))
}
