//! One cell to one number.

use kernels_gpu::NumberType;
use std::borrow::Cow;

/// The decimal mark. The other one may separate thousands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Point,
    Comma,
}

/// The cell as Rust spells a float, if it is a number with this decimal mark.
pub(super) fn plain(cell: &str, mark: Mark) -> Option<Cow<'_, str>> {
    if mark == Mark::Point && cell.parse::<f64>().is_ok() {
        return Some(cell.into());
    }
    let cell = cell.replace(['−', '–'], "-").replace('∞', "inf");
    let unsigned = cell.strip_prefix(['+', '-']).unwrap_or(&cell);
    let sign = &cell[..cell.len() - unsigned.len()];
    let (decimal, thousands) = if mark == Mark::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    // Fortran writes its exponents with a D.
    let (whole, rest) = unsigned.split_at(
        unsigned
            .find([decimal, 'e', 'E', 'd', 'D'])
            .unwrap_or(unsigned.len()),
    );
    let separators = [
        thousands, '\'', '’', '_', ' ', '\u{a0}', '\u{202f}', '\u{2009}',
    ];
    let whole = match whole.chars().find(|c| separators.contains(c)) {
        Some(separator) => ungrouped(whole, separator)?,
        None => whole.to_owned(),
    };
    if rest.contains(thousands) {
        return None;
    }
    let plain = format!(
        "{sign}{whole}{}",
        rest.replace(decimal, ".").replace(['d', 'D'], "e")
    );
    plain.parse::<f64>().is_ok().then_some(plain.into())
}

/// `1,234,567` without its separators, if they stand every three digits.
fn ungrouped(whole: &str, separator: char) -> Option<String> {
    let mut groups = whole.split(separator);
    let first = groups.next()?;
    let regular = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3);
    let digits = whole.replace(separator, "");
    (regular && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

/// Whether the cell is a number with either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    plain(cell, Mark::Point).is_some() || plain(cell, Mark::Comma).is_some()
}

/// Whether the cell is one of the usual ways to say that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 12] = [
        "na", "n/a", "n.a.", "<na>", "null", "none", "nil", "missing", "-", "--", "?", ".",
    ];
    let is_error_code =
        cell.len() > 1 && cell.starts_with('#') && !cell.contains(char::is_lowercase);
    is_error_code || WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The cause and the cure for a cell that is no number, to follow the cell in a message.
pub(super) fn why_not_a_number(cell: &str) -> &'static str {
    let in_brackets = cell
        .strip_prefix('(')
        .and_then(|cell| cell.strip_suffix(')'));
    let bare = cell.trim_matches(|c: char| !c.is_ascii_digit());
    if is_missing(cell) {
        "stands for a missing value; put a number or NaN there, or delete the row"
    } else if in_brackets
        .or(cell.strip_suffix('-'))
        .is_some_and(is_number)
    {
        "is not a number; write a negative number with the minus sign first"
    } else if cell.contains(|c: char| c.is_numeric() && !c.is_ascii()) {
        "is not a number; write it with the digits 0 to 9"
    } else if cell.contains("...") || cell.contains('…') {
        "stands for values that were left out in printing; save the array itself"
    } else if is_number(bare) {
        "is not a number; remove the unit, symbol or word beside the digits"
    } else {
        "is not a number; correct it, or remove its row or column"
    }
}

/// The bit pattern of a [`plain`] number in this type, or the cause and the cure.
pub(super) fn word(plain: &str, ty: NumberType) -> Result<u64, String> {
    let (word, value) = match ty {
        NumberType::F32 => plain
            .parse()
            .map(|x: f32| (u64::from(x.to_bits()), f64::from(x))),
        NumberType::F64 => plain.parse().map(|x: f64| (x.to_bits(), x)),
        _ => return integer_word(plain, ty),
    }
    .map_err(|error| error.to_string())?;
    let significand = || plain.split(['e', 'E']).next().unwrap_or_default();
    if (value.is_infinite() || value == 0.0) && significand().contains(|c| matches!(c, '1'..='9')) {
        let (size, limit) = if value == 0.0 {
            ("small", "0")
        } else {
            ("large", "inf")
        };
        let wider = if ty == NumberType::F32 {
            "use --type f64, or "
        } else {
            ""
        };
        return Err(format!(
            "is too {size} for {ty}; {wider}write {limit} if that is meant"
        ));
    }
    Ok(word)
}

fn integer_word(plain: &str, ty: NumberType) -> Result<u64, String> {
    let (lowest, highest): (i128, i128) = match ty {
        NumberType::I32 => (i32::MIN.into(), i32::MAX.into()),
        NumberType::U32 => (0, u32::MAX.into()),
        NumberType::I64 => (i64::MIN.into(), i64::MAX.into()),
        _ => (0, u64::MAX.into()),
    };
    match whole_number(plain) {
        Some(value) if (lowest..=highest).contains(&value) => Ok(value as u64),
        Some(_) => Err(format!(
            "is outside {ty}, {lowest} to {highest}; use another --type"
        )),
        None => Err(format!(
            "is not a whole number, as {ty} needs; round it, or use --type f64"
        )),
    }
}

/// The exact value of `12`, `12.0` or `1.2e1`, saturating. Going through a float would round.
fn whole_number(plain: &str) -> Option<i128> {
    if let Ok(value) = plain.parse() {
        return Some(value);
    }
    let (significand, exponent) = plain.split_once(['e', 'E']).unwrap_or((plain, "0"));
    let unsigned = significand.trim_start_matches(['+', '-']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = format!("{whole}{fraction}");
    let digits = digits.trim_end_matches('0');
    let value = digits.chars().try_fold(0i128, |value, digit| {
        Some(
            value
                .saturating_mul(10)
                .saturating_add(digit.to_digit(10)?.into()),
        )
    })?;
    let zeros = exponent.parse::<f64>().ok()? + whole.len() as f64 - digits.len() as f64;
    let value = value.saturating_mul(10i128.saturating_pow(zeros as u32));
    (zeros >= 0.0 || value == 0).then_some(if plain.starts_with('-') {
        -value
    } else {
        value
    })
}

/// Whether this is an integer that 64 bits would hold exactly and this float type does not.
pub(super) fn is_rounded_integer(plain: &str, ty: NumberType) -> bool {
    let Some(exact) = (plain.len() > 7)
        .then(|| plain.parse::<i128>().ok())
        .flatten()
    else {
        return false;
    };
    let stored = match ty {
        NumberType::F32 => exact as f32 as i128,
        NumberType::F64 => exact as f64 as i128,
        _ => exact,
    };
    stored != exact && (i64::MIN.into()..=u64::MAX.into()).contains(&exact)
}
