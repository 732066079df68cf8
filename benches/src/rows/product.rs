//! The rows and cases of matrix products, on normally distributed data.

use super::on_buffers::{Prepared, on_buffers};
use super::{ADD, Row};
use crate::peer::{Gemm, Products};
use crate::{Input, Lab, Normal, Runner, Size, Work};
use anyhow::{Result, bail};
use host::reference::{Cores, Element, Mismatch, Verdict, cpu};
use host::{Buffer, Matrix, MatrixMut, Number, Slice, Stream, bf16, f16, ops};
use rayon::prelude::*;

const BATCHES: usize = 512;
/// About how many multiply-adds the CPU repeats of a large product.
const CHECKED_STEPS: usize = 1 << 24;
const FEWEST_CHECKED: usize = 16;
/// A sum may err by one rounding of a typical sum for each term, within these limits.
const ROUNDINGS: (usize, usize) = (32, 4096);

const MATMUL: Row = Row {
    name: "matmul",
    peer: "cuBLAS gemm",
    sizes: &[
        Size::cube(512),
        Size::cube(1000),
        Size::cube(2048),
        Size::cube(4096),
        Size::Product(4097, 4095, 4093),
        Size::cube(8192),
    ],
    work: |size| Work::Flops(2 * size.steps()),
    cpu_limits: (1 << 30, 1 << 33),
    prepare: matmul::<f32>,
    ..ADD
};

/// A row of the general product, for so many batches and these turned operands.
macro_rules! gemm {
    ($name:literal, $type:ty, $batches:expr, $turned:expr, $sizes:expr) => {
        Row {
            name: $name,
            element: stringify!($type),
            sizes: $sizes,
            work: |size| Work::Flops(2 * $batches * size.steps()),
            cpu_limits: ((1 << 27) / $batches, (1 << 30) / $batches),
            prepare: |lab, size| prepare(lab, products($batches, size, $turned)?, 1, gemm::<$type>),
            ..MATMUL
        }
    };
}

const NN: [bool; 2] = [false, false];
const TN: [bool; 2] = [true, false];
const NT: [bool; 2] = [false, true];
const TURNED_SIZES: &[Size] = &[Size::cube(4096)];

pub const ROWS: &[Row] = &[
    MATMUL,
    Row {
        element: "f64",
        prepare: matmul::<f64>,
        ..MATMUL
    },
    gemm!("matmul", bf16, 1, NN, MATMUL.sizes.split_at(1).1),
    gemm!("matmul", f16, 1, NN, MATMUL.sizes.split_at(1).1),
    gemm!("matmul-tn", f32, 1, TN, TURNED_SIZES),
    gemm!("matmul-tn", f64, 1, TN, TURNED_SIZES),
    gemm!("matmul-tn", bf16, 1, TN, TURNED_SIZES),
    gemm!("matmul-tn", f16, 1, TN, TURNED_SIZES),
    gemm!("matmul-nt", f32, 1, NT, TURNED_SIZES),
    gemm!("matmul-nt", f64, 1, NT, TURNED_SIZES),
    gemm!("matmul-nt", bf16, 1, NT, TURNED_SIZES),
    gemm!("matmul-nt", f16, 1, NT, TURNED_SIZES),
    gemm!("batched-512", f32, BATCHES, NN, &[Size::cube(128)]),
    gemm!("batched-512", bf16, BATCHES, NN, &[Size::cube(128)]),
    // Both operands are the same memory.
    Row {
        name: "gram",
        sizes: &[Size::Product(64, 1 << 22, 64)],
        cpu_limits: (1 << 27, 1 << 30),
        prepare: |lab, size| prepare(lab, products(1, size, TN)?, 0, gemm::<f32>),
        ..MATMUL
    },
    Row {
        peer: "cuBLAS gemv",
        work: |size| {
            Work::Bytes(4 * products(1, size, NN).map_or(0, |all| all.lens().iter().sum()))
        },
        ..gemm!("gemv", f32, 1, NN, &[Size::Product(16384, 16384, 1)])
    },
];

fn products(batches: usize, size: Size, turned: [bool; 2]) -> Result<Products> {
    let Size::Product(rows, inner, cols) = size else {
        bail!("a product has three sides");
    };
    Ok(Products {
        batches,
        size: (rows, inner, cols),
        turned,
    })
}

fn matmul<'a, T: Gemm<Sum: Element> + Number>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    prepare::<T>(
        lab,
        products(1, size, NN)?,
        1,
        |stream, products, [a, b], c| ops::matmul(stream, a, b, products.size, c),
    )
}

fn gemm<T: Gemm>(
    stream: &Stream,
    products: Products,
    [a, b]: [Slice<T>; 2],
    c: &mut Buffer<T>,
) -> host::Result<()> {
    let Products {
        batches,
        size: (rows, inner, cols),
        turned,
    } = products;
    let view = |elements, rows, cols, is_turned| match is_turned {
        true => Matrix::new(elements, [batches, cols, rows]).map(Matrix::transposed),
        false => Matrix::new(elements, [batches, rows, cols]),
    };
    let (a, b) = (
        view(a, rows, inner, turned[0])?,
        view(b, inner, cols, turned[1])?,
    );
    let c = MatrixMut::new(c, [batches, rows, cols])?;
    ops::gemm::<T, T>(stream, Number::ONE, a, b, Number::ZERO, c)
}

type Ours<T> = fn(&Stream, Products, [Slice<T>; 2], &mut Buffer<T>) -> host::Result<()>;

/// The CPU checks elements spread over each result, or all of a small one. Ours and the peer's must
/// also agree in every element, within rounding, and the CPU judges both where they do not.
fn prepare<'a, T: Gemm<Sum: Element>>(
    lab: &'a Lab,
    products: Products,
    b_seed: u64,
    ours: Ours<T>,
) -> Prepared<'a> {
    let normal = |seed, len| -> Result<_> {
        let Input { host, device } = lab.input::<Normal<T>>(seed, len)?;
        Ok((bytemuck::cast_slice(host), device.cast()?))
    };
    let [a_len, b_len, c_len] = products.lens();
    let ((host_a, a), (host_b, b)) = (normal(0, a_len)?, normal(b_seed, b_len)?);
    let operands = Operands {
        products,
        a: host_a,
        b: host_b,
    };
    let mut has_ours = false;
    on_buffers(
        lab,
        ((a_len + b_len) * size_of::<T>(), c_len),
        move |c| ours(lab.stream, products, [a, b], c),
        move |peer, c| peer.product(products, a, b, c),
        move |cores, c| operands.multiply(cores, c),
        move |runner, c| {
            let mut ours = lab.workspace::<T>(c.len());
            if runner == Runner::Ours {
                ours.par_iter_mut()
                    .zip(c)
                    .for_each(|(kept, value)| *kept = *value);
                has_ours = true;
            }
            // A product compared with itself still shows its unwritten elements.
            operands.judge(c, if has_ours { &ours } else { c })
        },
    )
}

#[derive(Clone, Copy)]
struct Operands<'a, T> {
    products: Products,
    a: &'a [T],
    b: &'a [T],
}

impl<T: Gemm<Sum: Element>> Operands<'_, T> {
    fn a(self, batch: usize, row: usize, k: usize) -> f64 {
        let (rows, inner, _) = self.products.size;
        let place = if self.products.turned[0] {
            k * rows + row
        } else {
            row * inner + k
        };
        self.a[batch * rows * inner + place].into()
    }

    fn b(self, batch: usize, k: usize, col: usize) -> f64 {
        let (_, inner, cols) = self.products.size;
        let place = if self.products.turned[1] {
            col * inner + k
        } else {
            k * cols + col
        };
        self.b[batch * inner * cols + place].into()
    }

    /// The CPU's version, which first copies the operands to row-major matrices of the sums' type.
    fn multiply(self, cores: Cores, c: &mut [T]) {
        let size @ (rows, inner, cols) = self.products.size;
        let dense = |rows, cols, element: &dyn Fn(usize, usize) -> f64| -> Vec<T::Sum> {
            let places = (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col)));
            places
                .map(|(row, col)| Number::from_f64(element(row, col)))
                .collect()
        };
        let mut sums = vec![Number::ZERO; rows * cols];
        for (batch, c) in c.chunks_mut(rows * cols).enumerate() {
            let a = dense(rows, inner, &|row, k| self.a(batch, row, k));
            let b = dense(inner, cols, &|k, col| self.b(batch, k, col));
            cpu::matmul(cores, &a, &b, size, &mut sums);
            c.iter_mut()
                .zip(&sums)
                .for_each(|(c, sum)| *c = T::nearest(sum.to_f64()));
        }
    }

    /// Element `index` of the result, summed in `f64`.
    fn expected(self, index: usize) -> f64 {
        let (rows, inner, cols) = self.products.size;
        let (batch, row, col) = (index / (rows * cols), index / cols % rows, index % cols);
        (0..inner)
            .map(|k| self.a(batch, row, k) * self.b(batch, k, col))
            .sum()
    }

    /// Whether rounding explains the difference. A sum of normal terms is typically `√inner`.
    fn agree(self, x: f64, y: f64) -> bool {
        let inner = self.products.size.1;
        let epsilon = T::EPSILON.min(f32::EPSILON.into());
        let drift = inner.clamp(ROUNDINGS.0, ROUNDINGS.1) as f64 * epsilon;
        (x - y).abs() <= T::EPSILON * y.abs() + drift * y.abs().max((inner as f64).sqrt())
            && y.is_finite()
    }

    /// Checks a sample of `c`, and both results in the first element where `c` and `other` differ.
    fn judge(self, c: &[T], other: &[T]) -> Verdict {
        let pairs = c.par_iter().zip(other);
        let disputed = pairs.position_first(|(x, y)| !self.agree((*x).into(), (*y).into()));
        let sample = sample(c.len(), self.products.size.1).map(|index| (index, c[index]));
        let both = disputed
            .into_iter()
            .flat_map(|index| [(index, c[index]), (index, other[index])]);
        let checked: Vec<_> = both.chain(sample).collect();
        let wrong: Vec<_> = (checked.par_iter())
            .map(|&(index, found)| (index, found.into(), self.expected(index)))
            .filter(|&(_, found, expected)| !self.agree(found, expected))
            .collect();
        Verdict {
            checked: checked.len(),
            mismatches: wrong.len(),
            first: wrong.first().map(|&(index, found, expected)| Mismatch {
                index,
                actual: found.to_string(),
                expected: expected.to_string(),
            }),
            ..Verdict::default()
        }
    }
}

/// Indices from the first to the last.
fn sample(len: usize, inner: usize) -> impl Iterator<Item = usize> {
    let count = (CHECKED_STEPS / inner).max(FEWEST_CHECKED).min(len);
    (0..count).map(move |i| i * (len - 1) / (count - 1).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_spans_the_product_and_covers_a_small_one() {
        let large: Vec<_> = sample(1 << 26, 8192).collect();
        assert_eq!(
            (large.len(), large[0], large[2047]),
            (2048, 0, (1 << 26) - 1)
        );
        assert!(sample(1000, 1000).eq(0..1000));
        assert!(sample(1, 5).eq([0]));
    }

    #[test]
    fn a_wrong_or_unwritten_element_is_found_in_either_result() -> Result<()> {
        let products = products(1, Size::Product(3, 4, 2), NT)?;
        let operands = Operands {
            products,
            a: &[0.5f32; 12],
            b: &[0.5; 8],
        };
        let mut right = [0.0; 6];
        operands.multiply(Cores::One, &mut right);
        assert!(right == [1.0; 6] && operands.judge(&right, &right).verified());
        for wrong in [1.001, f32::NAN, f32::INFINITY] {
            let mut c = right;
            c[3] = wrong;
            for verdict in [operands.judge(&c, &right), operands.judge(&right, &c)] {
                assert_eq!(verdict.first.map(|first| first.index), Some(3));
            }
        }
        Ok(())
    }
}
