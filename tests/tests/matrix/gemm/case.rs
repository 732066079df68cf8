//! One general product on seeded data, and the check of all the memory that it could have written.

use crate::Size;
use crate::matmul::product;
use host::ops::{self, GemmElement, textbook};
use host::{Buffer, Matrix, MatrixMut, Number, Pod, Shape, Stream, bf16, f16};
use kernels_gpu::matmul::{Format, Product, Strides, split, strided::Strided};
use tests::{Outcome, random};

pub trait Element: Pod + Into<f64> {
    const FORMAT: Format;
    /// The most that rounding to this type changes a value by, as a share and near zero.
    const ROUNDING: (f64, f64);
    fn nearest(value: f64) -> Self;
}

macro_rules! elements {
    ($($type:ty: $format:ident, $nearest:expr;)*) => {$(
        impl Element for $type {
            const FORMAT: Format = Format::$format;
            const ROUNDING: (f64, f64) = (
                1.0 / (1u64 << <$type>::MANTISSA_DIGITS) as f64,
                if Format::$format.bytes() == 2 { 3e-8 } else { 0.0 },
            );
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
        }
    )*};
}

elements! {
    f32: F32, |value| value as f32;
    f64: F64, |value| value;
    f16: F16, f16::from_f64;
    bf16: BF16, bf16::from_f64;
}

/// How matrices lie in their buffer.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub is_turned: bool,
    /// The elements before the first, after each line, and from one neighbour to the next.
    pub offset: usize,
    pub gap: usize,
    pub step: usize,
}

pub const ROWS: Storage = Storage {
    is_turned: false,
    offset: 0,
    gap: 0,
    step: 1,
};
pub const COLUMNS: Storage = Storage {
    is_turned: true,
    ..ROWS
};

/// Random matrices, with NaN all around them.
struct Stored<T> {
    memory: Vec<T>,
    offset: usize,
    shape: [usize; 3],
    strides: [usize; 3],
}

impl<T: Element> Stored<T> {
    fn new(shape @ [batches, rows, cols]: [usize; 3], storage: Storage, seed: Option<u64>) -> Self {
        let (lines, len) = if storage.is_turned {
            (cols, rows)
        } else {
            (rows, cols)
        };
        let pitch = len * storage.step + storage.gap;
        let mut strides = [lines * pitch + storage.gap, pitch, storage.step];
        strides[1..].rotate_left(storage.is_turned.into());
        let memory = vec![T::nearest(f64::NAN); storage.offset + batches * strides[0] + 8];
        let mut stored = Self {
            memory,
            offset: storage.offset,
            shape,
            strides,
        };
        if let Some(seed) = seed {
            let places: Vec<_> = (0..batches)
                .flat_map(|batch| stored.places(batch))
                .collect();
            for (value, place) in random(places.len(), seed).into_iter().zip(places) {
                stored.memory[place] = T::nearest(value);
            }
        }
        stored
    }

    /// Where the elements of one product's matrix are, row by row.
    fn places(&self, batch: usize) -> impl Iterator<Item = usize> + use<T> {
        let ([batches, rows, cols], strides) = (self.shape, self.strides);
        let first = self.offset + batch % batches * strides[0];
        (0..rows).flat_map(move |row| {
            (0..cols).map(move |col| first + row * strides[1] + col * strides[2])
        })
    }

    fn dense<S: Number>(&self, batch: usize) -> Vec<S> {
        self.places(batch)
            .map(|place| S::from_f64(self.memory[place].into()))
            .collect()
    }

    fn view<'a>(&self, buffer: &'a Buffer<T>) -> host::Result<Matrix<'a, T>> {
        Matrix::strided(buffer.slice(self.offset..)?, self.shape, self.strides)
    }

    fn kernel_strides(&self) -> Strides {
        let [batch, row, col] =
            [0, 1, 2].map(|axis| self.strides[axis] * usize::from(self.shape[axis] > 1));
        Strides { batch, row, col }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub size: Size,
    /// The matrices in `a`, `b` and `c`.
    pub batches: [usize; 3],
    pub storage: [Storage; 3],
    /// With a `beta` of 0, `c` starts as NaN.
    pub alpha: f64,
    pub beta: f64,
}

impl Case {
    pub fn plain(size: Size) -> Self {
        Self {
            size,
            batches: [1; 3],
            storage: [ROWS; 3],
            alpha: 1.0,
            beta: 0.0,
        }
    }

    /// Any options. With a `unit` of 8, every line starts on a packet if the sizes allow it.
    pub fn random(size: Size, unit: usize, rng: &mut fastrand::Rng) -> Self {
        let batches = rng.usize(1..3);
        Self {
            size,
            batches: [rng.usize(1..=batches), rng.usize(1..=batches), batches],
            storage: [(); 3].map(|()| Storage {
                is_turned: rng.bool(),
                offset: unit * rng.usize(0..3),
                gap: unit * rng.usize(0..3),
                step: if unit == 1 && rng.u8(..4) == 0 { 2 } else { 1 },
            }),
            alpha: [1.0, -0.3][rng.usize(..2)],
            beta: [0.0, 1.7][rng.usize(..2)],
        }
    }

    pub fn check_all_types(self, stream: &Stream) -> Outcome {
        self.check::<f32, f32>(stream)?;
        self.check::<f64, f64>(stream)?;
        self.check::<f16, f16>(stream)?;
        self.check::<f16, f32>(stream)?;
        self.check::<bf16, bf16>(stream)?;
        self.check::<bf16, f32>(stream)
    }

    pub fn check<T: Element + GemmElement<C>, C: Element>(self, stream: &Stream) -> Outcome {
        self.check_with::<T, C>(stream, None)
    }

    /// Checks `gemm`, or else one `kernel` on a product in one piece.
    pub fn check_with<T: Element + GemmElement<C>, C: Element>(
        self,
        stream: &Stream,
        kernel: Option<Strided>,
    ) -> Outcome {
        let (rows, inner, cols) = self.size;
        let a = Stored::<T>::new([self.batches[0], rows, inner], self.storage[0], Some(1));
        let b = Stored::<T>::new([self.batches[1], inner, cols], self.storage[1], Some(2));
        let old = (self.beta != 0.0).then_some(3);
        let c = Stored::<C>::new([self.batches[2], rows, cols], self.storage[2], old);
        let (alpha, beta) = (T::Sum::from_f64(self.alpha), T::Sum::from_f64(self.beta));

        let (on_a, on_b) = (stream.upload(&a.memory)?, stream.upload(&b.memory)?);
        let mut on_c = stream.upload(&c.memory)?;
        let target = on_c.slice_mut(c.offset..)?;
        if let Some(kernel) = kernel {
            let product = Product {
                batches: self.batches[2],
                a: a.kernel_strides(),
                b: b.kernel_strides(),
                c: c.kernel_strides(),
                alpha: alpha.to_f64(),
                beta: beta.to_f64(),
                output: C::FORMAT,
                ..Product::dense(<T as Element>::FORMAT, self.size)
            };
            assert!(kernel.takes(&product, true), "{self:?}");
            let (a, b) = (
                on_a.slice(a.offset..)?.cast()?,
                on_b.slice(b.offset..)?.cast()?,
            );
            stream.launch(
                kernel.kernel(),
                kernel.shape(&product),
                (a, b, product, target.cast()?),
            )?;
        } else {
            let target = MatrixMut::strided(target, c.shape, c.strides)?;
            ops::gemm(stream, alpha, a.view(&on_a)?, b.view(&on_b)?, beta, target)?;
        }

        let mut found = stream.download(&on_c)?;
        let case = (
            <T as Element>::FORMAT,
            C::FORMAT,
            kernel.map(Strided::tile),
            self,
        );
        for batch in 0..self.batches[2] {
            let limits = match size_of::<T>() {
                2 => self.bounded::<C>(
                    stream,
                    [alpha, beta].map(Number::to_f64),
                    [a.dense(batch), b.dense(batch), c.dense(batch)],
                )?,
                _ => self.exact(
                    stream,
                    [alpha, beta],
                    [a.dense(batch), b.dense(batch), c.dense(batch)],
                )?,
            };
            for (index, (place, (expected, bound))) in c.places(batch).zip(limits).enumerate() {
                let value: f64 = std::mem::replace(&mut found[place], C::nearest(f64::NAN)).into();
                assert!(
                    value.to_bits() == expected.to_bits() || (value - expected).abs() < bound,
                    "element {index} of product {batch} is {value}, not {expected} ± {bound}: {case:?}"
                );
            }
        }
        let stray = found
            .into_iter()
            .position(|value| !f64::is_nan(value.into()));
        assert_eq!(stray, None, "a write outside c: {case:?}");
        Ok(())
    }

    /// The bits that the manual promises for `f32` and `f64`.
    fn exact<S: Number>(
        self,
        stream: &Stream,
        [alpha, beta]: [S; 2],
        [a, b, c]: [Vec<S>; 3],
    ) -> host::Result<Vec<(f64, f64)>> {
        let (rows, inner, cols) = self.size;
        let len = split::piece_len(self.size).max(1);
        let pieces = (0..inner).step_by(len).map(|k| {
            let len = len.min(inner - k);
            let a: Vec<S> = a
                .chunks(inner)
                .flat_map(|row| &row[k..k + len])
                .copied()
                .collect();
            chains(stream, &a, &b[k * cols..][..len * cols], (rows, len, cols))
        });
        let pieces = pieces.collect::<host::Result<Vec<_>>>()?;
        let chains = split::chains(pieces.len());
        let element = |(i, old): (usize, S)| {
            let chain = |first| {
                pieces
                    .iter()
                    .skip(first)
                    .step_by(chains)
                    .map(|piece| piece[i])
                    .fold(S::ZERO, S::wrapping_add)
            };
            let term = alpha.wrapping_mul((0..chains).map(chain).fold(S::ZERO, S::wrapping_add));
            (
                if beta == S::ZERO {
                    term
                } else {
                    beta.mul_add(old, term)
                }
                .to_f64(),
                0.0,
            )
        };
        Ok(c.into_iter().enumerate().map(element).collect())
    }

    /// The product in `f64`, and the manual's bound for 16-bit operands.
    fn bounded<C: Element>(
        self,
        stream: &Stream,
        [alpha, beta]: [f64; 2],
        [a, b, c]: [Vec<f64>; 3],
    ) -> host::Result<Vec<(f64, f64)>> {
        let absolute = |values: &[f64]| Vec::from_iter(values.iter().map(|value| value.abs()));
        let sums = chains(stream, &a, &b, self.size)?;
        let magnitudes = chains(stream, &absolute(&a), &absolute(&b), self.size)?;
        let drift = (split::depth(self.size) + 2) as f64 / f64::from(1 << 22);
        let element = |i: usize| {
            let old = if beta == 0.0 { 0.0 } else { beta * c[i] };
            let (value, magnitude) = (
                alpha * sums[i] + old,
                alpha.abs() * magnitudes[i] + old.abs(),
            );
            (
                value,
                drift * magnitude + C::ROUNDING.0 * value.abs() + C::ROUNDING.1,
            )
        };
        Ok((0..c.len()).map(element).collect())
    }
}

/// One chain for each element. The textbook kernel stands in for the CPU on a large product.
fn chains<S: Number>(
    stream: &Stream,
    a: &[S],
    b: &[S],
    size @ (rows, inner, cols): Size,
) -> host::Result<Vec<S>> {
    if rows * inner * cols < 1 << 20 || !stream.device().is_gpu() {
        return Ok(product(a, b, size));
    }
    let (a, b, mut c) = (
        stream.upload(a)?,
        stream.upload(b)?,
        stream.zeros(rows * cols)?,
    );
    textbook::matmul(
        stream,
        Shape::covering((cols, rows), (16, 16)),
        &a,
        &b,
        size,
        &mut c,
    )?;
    stream.download(&c)
}
