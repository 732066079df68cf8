//! Every tiling, in every layout, against sums on the CPU. The public call would pick only some.

use host::ops::__tensor::{choose, multiply};
use host::{Device, Result, Stream, emulator::Options};
use kernels_gpu::fragment::{Bf16, F16};
use kernels_gpu::matmul::{Format, Product, Strides};
use kernels_gpu::tensor::{TILINGS, tensor_doubles};

/// How a case's matrices lie in memory, and what is asked of them.
#[derive(Clone, Copy, Debug)]
struct Case {
    size: (usize, usize, usize),
    transposes: [bool; 2],
    /// Whether rows start on packets.
    is_aligned: bool,
    batches: usize,
    pieces: usize,
    beta: f64,
}

const PLAIN: Case = Case {
    size: (70, 83, 136),
    transposes: [false; 2],
    is_aligned: true,
    batches: 1,
    pieces: 1,
    beta: 0.0,
};

fn encode(format: Format, value: f64) -> Vec<u8> {
    match format {
        Format::F16 => F16::from_f32(value as f32).to_bits().to_le_bytes().into(),
        Format::BF16 => Bf16::from_f32(value as f32).to_bits().to_le_bytes().into(),
        Format::F32 => (value as f32).to_le_bytes().into(),
        _ => value.to_le_bytes().into(),
    }
}

/// Small whole numbers, whose sums are exact in any order. Those for `f64` have every bit in use, and
/// where `is_tiny` they have products that round to -0.
fn value(format: Format, seed: usize, is_tiny: bool) -> f64 {
    let bits = (seed as u64 + 1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29);
    let bits = bits.wrapping_mul(0xbf58_476d_1ce4_e5b9);
    match format {
        Format::F64 if is_tiny => [1e-200, -1e-200][seed % 2],
        Format::F64 => bits as i64 as f64 / 2f64.powi(63),
        _ => (bits >> 61) as f64 - 4.0,
    }
}

fn check(
    stream: &Stream,
    (input, output): (Format, Format),
    tiling: usize,
    case: Case,
) -> Result<()> {
    let (rows, inner, cols) = case.size;
    let lay_out = |rows: usize, cols: usize, is_transposed: bool| {
        let (rows, cols) = if is_transposed {
            (cols, rows)
        } else {
            (rows, cols)
        };
        let row = cols.next_multiple_of(8) + 8 + usize::from(!case.is_aligned);
        let strides = Strides {
            batch: rows * row,
            row,
            col: 1,
        };
        if is_transposed {
            strides.transposed()
        } else {
            strides
        }
    };
    let product = Product {
        batches: case.batches,
        pieces: case.pieces,
        piece_len: if case.pieces > 1 { 512 } else { inner },
        a: lay_out(rows, inner, case.transposes[0]),
        b: Strides {
            batch: if case.batches == 2 {
                0
            } else {
                lay_out(inner, cols, case.transposes[1]).batch
            },
            ..lay_out(inner, cols, case.transposes[1])
        },
        c: lay_out(rows, cols, false),
        alpha: 0.5,
        beta: case.beta,
        output,
        ..Product::dense(input, case.size)
    };
    let matrices = case.batches * case.pieces;
    let values = |strides: Strides, matrices, rows: usize, cols: usize, which: usize| {
        let mut values = vec![f64::NAN; strides.offset(matrices, rows, cols)];
        for index in 0..matrices * rows * cols {
            let (matrix, row, col) = (index / cols / rows, index / cols % rows, index % cols);
            let is_tiny = [row == 1, col == 2, false][which];
            values[strides.offset(matrix, row, col)] = value(input, 4 * index + which, is_tiny);
        }
        values
    };
    let a = values(product.a, case.batches, rows, inner, 0);
    let b = values(product.b, case.batches, inner, cols, 1);
    let old = values(product.c, matrices, rows, cols, 2);
    let mut expected = old.clone();
    for index in 0..matrices * rows * cols {
        let (matrix, row, col) = (index / cols / rows, index / cols % rows, index % cols);
        let (batch, start) = (
            matrix / case.pieces,
            matrix % case.pieces * product.piece_len,
        );
        let sum = (start..inner.min(start + product.piece_len)).fold(0.0, |sum, k| {
            a[product.a.offset(batch, row, k)].mul_add(b[product.b.offset(batch, k, col)], sum)
        });
        let at = product.c.offset(matrix, row, col);
        expected[at] = product.scaled(sum, || old[at]);
    }

    let bytes = |format, values: &[f64]| {
        Vec::from_iter(values.iter().flat_map(|&value| encode(format, value)))
    };
    let (a, b) = (
        stream.upload(&bytes(input, &a))?,
        stream.upload(&bytes(input, &b))?,
    );
    let mut c = stream.upload(&bytes(output, &old))?;
    assert!(multiply(
        stream,
        (product, tiling),
        a.as_slice(),
        b.as_slice(),
        &mut c.as_slice_mut()
    )?);
    let (found, expected) = (stream.download(&c)?, bytes(output, &expected));
    let wrong = found
        .iter()
        .zip(&expected)
        .position(|(found, expected)| found != expected);
    let wrong = wrong.map(|byte| byte / output.bytes());
    assert_eq!(
        wrong, None,
        "tiling {tiling}, {input:?} to {output:?}, {case:?}"
    );
    Ok(())
}

fn formats(tiling: usize) -> &'static [(Format, Format)] {
    match tiling {
        ..3 => &[(Format::F64, Format::F64)],
        _ => &[
            (Format::BF16, Format::BF16),
            (Format::F16, Format::F32),
            (Format::F16, Format::F16),
            (Format::BF16, Format::F32),
        ],
    }
}

#[rustfmt::skip]
const CASES: [Case; 6] = [
    PLAIN,
    Case { transposes: [true, false], size: (130, 20, 24), batches: 2, beta: -2.0, ..PLAIN },
    Case { transposes: [false, true], size: (9, 530, 16), pieces: 2, ..PLAIN },
    Case { transposes: [true, true], size: (21, 17, 259), is_aligned: false, ..PLAIN },
    Case { transposes: [false, true], size: (300, 700, 520), batches: 3, ..PLAIN },
    Case { transposes: [true, false], size: (2600, 40, 2100), beta: 1.0, ..PLAIN },
];

#[test]
fn every_tiling_is_right_on_the_emulator() -> Result<()> {
    for tiling in 0..TILINGS.len() {
        for (index, &case) in CASES[..4].iter().enumerate() {
            let options = Options::default().checks(true).seed(index as u64);
            let stream = Device::emulator_with(options).stream()?;
            let formats = formats(tiling);
            check(
                &stream,
                formats[(index + tiling) % formats.len()],
                tiling,
                case,
            )?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn every_tiling_is_right_on_the_gpu() -> Result<()> {
    let stream = Device::gpu(0)?.stream()?;
    if !stream.device().can_run(tensor_doubles::kernel::<0>()) {
        assert_eq!(
            choose(&stream, &Product::dense(Format::F64, (512, 512, 512))),
            None
        );
        return Ok(());
    }
    for tiling in 0..TILINGS.len() {
        for (index, &formats) in formats(tiling).iter().enumerate() {
            let cases = &CASES[..if index == 0 { 6 } else { 4 }];
            (cases.iter()).try_for_each(|&case| check(&stream, formats, tiling, case))?;
        }
    }
    Ok(())
}

#[test]
fn only_hopper_is_given_these_kernels() -> Result<()> {
    let product = Product::dense(Format::BF16, (512, 512, 512));
    for (major, minor) in [(7, 5), (8, 0), (9, 0), (10, 0), (12, 0)] {
        let stream =
            Device::emulator_with(Options::default().compute_capability(major, minor)).stream()?;
        assert_eq!(choose(&stream, &product).is_some(), major == 9);
    }
    Ok(())
}
