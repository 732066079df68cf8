//! The cases of the operations on matrices.

use super::on_buffers::{Prepared, on_buffers};
use super::vector::pair;
use crate::peer::Blas;
use crate::{Lab, Random, Runner, Size};
use anyhow::bail;
use host::ops;
use host::reference::{Cores, Element, Verdict, cpu, validate};
use rayon::prelude::*;

/// About how many multiply-adds the CPU repeats of a large product.
const CHECKED_STEPS: usize = 1 << 30;
const FEWEST_CHECKED_ROWS: usize = 128;

/// The most nearly square matrix with exactly this many elements.
fn sides(size: Size) -> (usize, usize) {
    let len = size.steps();
    let rows = (1..=len.isqrt()).rfind(|rows| len.is_multiple_of(*rows));
    rows.map_or((0, 0), |rows| (rows, len / rows))
}

pub fn add<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let ((a, b), sides) = (pair(lab, size.steps())?, sides(size));
    on_buffers(
        lab,
        (2 * size_of_val(a.host), size.steps()),
        move |c| ops::matadd(lab.stream, a.device, b.device, sides, c),
        move |peer, c| peer.add(a.device, b.device, c),
        |cores, c| cpu::add(cores, a.host, b.host, c),
        |_, c| validate::add(a.host, b.host, c),
    )
}

pub fn transpose<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (a, sides) = (lab.input::<f32>(0, size.steps())?, sides(size));
    on_buffers(
        lab,
        (size_of_val(a.host), size.steps()),
        move |output| ops::transpose(lab.stream, a.device, sides, output),
        move |peer, output| peer.transpose(a.device, sides, output),
        move |cores, output| cpu::transpose(cores, a.host, sides, output),
        // The tiled reference is many times quicker than following each element.
        move |_, output| {
            let mut expected = lab.workspace(output.len());
            cpu::transpose(Cores::All, a.host, sides, &mut expected);
            validate::equal(output, &expected)
        },
    )
}

/// The CPU checks rows spread over each product, or all of a small one. Ours and the peer's must
/// also agree in every element, within rounding, and the CPU judges both where they do not.
pub fn matmul<'a, T: Element + Random + Blas>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let Size::Product(rows, inner, cols) = size else {
        bail!("a product has three sides");
    };
    let sides = (rows, inner, cols);
    let (a, b) = (
        lab.input::<T>(0, rows * inner)?,
        lab.input(1, inner * cols)?,
    );
    let mut has_ours = false;
    on_buffers(
        lab,
        (size_of_val(a.host) + size_of_val(b.host), rows * cols),
        move |c| ops::matmul(lab.stream, a.device, b.device, sides, c),
        move |peer, c| peer.matmul(a.device, b.device, sides, c),
        move |cores, c| cpu::matmul(cores, a.host, b.host, sides, c),
        move |runner, c| {
            let mut ours = lab.workspace::<T>(c.len());
            let mut checked = sample_rows(sides);
            if runner == Runner::Ours {
                let lines = ours.par_chunks_mut(cols).zip(c.par_chunks(cols));
                lines.for_each(|(kept, line)| kept.copy_from_slice(line));
                has_ours = true;
            }
            // A product compared with itself still shows its unwritten elements.
            let ours = if has_ours { &*ours } else { c };
            let disputed = row_that_differs(c, ours, sides);
            checked.extend(disputed);
            let verdict = check_rows(a.host, b.host, sides, c, &checked);
            match disputed.filter(|_| verdict.verified()) {
                Some(row) => check_rows(a.host, b.host, sides, ours, &[row]),
                None => verdict,
            }
        },
    )
}

/// Rows from the first to the last.
fn sample_rows((rows, inner, cols): (usize, usize, usize)) -> Vec<usize> {
    let count = (CHECKED_STEPS / (inner * cols))
        .max(FEWEST_CHECKED_ROWS)
        .min(rows);
    (0..count)
        .map(|i| i * (rows - 1) / (count - 1).max(1))
        .collect()
}

/// A row in which two products of non-negative matrices cannot both be right.
fn row_that_differs<T: Element>(
    c: &[T],
    other: &[T],
    (_, inner, cols): (usize, usize, usize),
) -> Option<usize> {
    let epsilon = if size_of::<T>() == 4 {
        f32::EPSILON.into()
    } else {
        f64::EPSILON
    };
    let agree =
        |(x, y): (&T, &T)| (x.float() - y.float()).abs() <= inner as f64 * epsilon * x.float();
    let lines = c.par_chunks(cols).zip(other.par_chunks(cols));
    lines.position_first(|(line, other)| !line.iter().zip(other).all(agree))
}

fn check_rows<T: Element>(
    a: &[T],
    b: &[T],
    (_, inner, cols): (usize, usize, usize),
    c: &[T],
    rows: &[usize],
) -> Verdict {
    let pick = |matrix: &[T], width: usize| -> Vec<T> {
        let lines = rows.iter().flat_map(|row| &matrix[row * width..][..width]);
        lines.copied().collect()
    };
    let mut verdict = validate::matmul(
        &pick(a, inner),
        b,
        (rows.len(), inner, cols),
        &pick(c, cols),
    );
    if let Some(first) = &mut verdict.first {
        first.index = rows[first.index / cols] * cols + first.index % cols;
    }
    verdict
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_spans_the_product_and_covers_a_small_one() {
        let large = sample_rows((8192, 8192, 8192));
        assert_eq!((large.len(), large[0], large[127]), (128, 0, 8191));
        assert!(sample_rows((1000, 1000, 1000)).into_iter().eq(0..1000));
        assert_eq!(sample_rows((1, 5, 5)), [0]);
    }

    #[test]
    fn a_wrong_or_unwritten_element_singles_out_its_row() {
        let (right, sides) = ([1.0f32; 6], (3, 4, 2));
        assert_eq!(row_that_differs(&right, &right, sides), None);
        for wrong in [1.001, f32::NAN] {
            let mut c = right;
            c[3] = wrong;
            assert_eq!(row_that_differs(&right, &c, sides), Some(1));
            let verdict = check_rows(&[0.5; 12], &[0.5; 8], sides, &c, &[2, 1]);
            assert_eq!(verdict.first.map(|first| first.index), Some(3));
        }
    }
}
