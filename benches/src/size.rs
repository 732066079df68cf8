//! The size of a benchmark, and how it is written.

use std::{fmt, str::FromStr};

/// How large a problem is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// A number of elements.
    Len(usize),
    /// The rows, inner length and columns of a matrix product.
    Product(usize, usize, usize),
}

impl Size {
    /// 2 to the `power` elements.
    pub const fn power(power: u32) -> Self {
        Self::Len(1 << power)
    }

    /// A product of two square matrices.
    pub const fn cube(side: usize) -> Self {
        Self::Product(side, side, side)
    }

    /// The elements, or a product's multiply-adds.
    pub fn steps(self) -> usize {
        match self {
            Self::Len(len) => len,
            Self::Product(rows, inner, cols) => rows * inner * cols,
        }
    }

    /// Whether both are lengths or both are products.
    pub fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match *self {
            Self::Len(len) if len.is_power_of_two() => format!("2^{}", len.ilog2()),
            Self::Len(len) => len.to_string(),
            Self::Product(side, ..) if *self == Self::cube(side) => format!("{side}^3"),
            Self::Product(rows, inner, cols) => format!("{rows}x{inner}x{cols}"),
        })
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.parse::<usize>().ok();
        let size = match (
            text.split_once('^'),
            &text.split('x').collect::<Vec<_>>()[..],
        ) {
            (Some(("2", power)), _) => (power.parse().ok())
                .and_then(|power| 1usize.checked_shl(power))
                .map(Self::Len),
            (Some((side, "3")), _) => number(side).map(Self::cube),
            (None, [len]) => number(len).map(Self::Len),
            (None, [rows, inner, cols]) => (number(rows).zip(number(inner)).zip(number(cols)))
                .map(|((rows, inner), cols)| Self::Product(rows, inner, cols)),
            _ => None,
        };
        let elements = match size.ok_or("write a size like 2^20, 1000003, 512^3 or 64x32x16")? {
            Self::Len(len) => vec![len],
            Self::Product(rows, inner, cols) => [(rows, inner), (inner, cols), (rows, cols)]
                .map(|(height, width)| height.saturating_mul(width))
                .into(),
        };
        size.filter(|_| elements.iter().all(|len| (1..1 << 31).contains(len)))
            .ok_or("an array needs at least 1 element, and under 2^31 for the peer's 32-bit counts")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_reads_back_as_it_is_written() {
        for text in ["2^0", "2^28", "1000003", "512^3", "4097x4095x4093"] {
            assert_eq!(text.parse::<Size>().unwrap().to_string(), text);
        }
        assert_eq!("4096".parse(), Ok(Size::power(12)));
    }

    #[test]
    fn empty_huge_and_malformed_sizes_are_refused() {
        for text in ["", "0", "2^31", "2^64", "3^4", "1x2", "4x0x4", "99999^3"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
