//! A kernel's arithmetic gives what the same Rust gives on the CPU.

use host::{Kernel, Shape, Stream};
use kernels_gpu::{In, Out};
use test_kernels::arithmetic::*;
use tests::*;

on_both!(floats_agree_with_the_cpu, integers_agree_with_the_cpu);
#[cfg(not(feature = "rust-cuda"))]
on_both!(a_remainder_is_exact);

type Run = Kernel<(In<'static, [u64; 2]>, Out<'static, u64>)>;
type Evaluate = fn([u64; 2], &mut dyn FnMut(u64));

/// Every pair of `edges`, and random pairs of all sizes.
fn pairs(stream: &Stream, edges: &[u64]) -> Vec<[u64; 2]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut word = || rng.u64(..) >> if rng.bool() { 0 } else { rng.u32(..64) };
    let random = (0..if stream.device().is_gpu() {
        30_000
    } else {
        100
    })
        .map(|_| [word(), word()]);
    let edges = edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| [a, b]));
    let every = if stream.device().is_gpu() { 1 } else { 23 };
    edges.step_by(every).chain(random).collect()
}

fn compare(
    stream: &Stream,
    name: &str,
    (kernel, evaluate, cases): (Run, Evaluate, &[&str]),
    pairs: &[[u64; 2]],
) -> host::Result<Vec<String>> {
    let mut results = stream.device().alloc(pairs.len() * cases.len())?;
    stream.launch(
        kernel,
        Shape::covering(pairs.len(), 64),
        (&stream.upload(pairs)?, &mut results),
    )?;
    let mut wrong = std::collections::BTreeMap::new();
    for (pair, row) in pairs
        .iter()
        .zip(stream.download(&results)?.chunks(cases.len()))
    {
        let mut found = cases.iter().zip(row);
        evaluate(*pair, &mut |expected| {
            if let Some((case, found)) = found.next().filter(|(_, found)| **found != expected) {
                wrong
                    .entry(case)
                    .or_insert(format!("{pair:x?} gives {found:x}, not {expected:x}"));
            }
        });
    }
    Ok(wrong
        .iter()
        .map(|(case, how)| format!("{name} `{case}`: {how}"))
        .collect())
}

macro_rules! assert_agreement {
    ($stream:ident, $($edges:expr => $($module:ident),*;)*) => {
        let wrong = [$($(compare(
            $stream,
            stringify!($module),
            ($module::run::kernel(), $module::evaluate, $module::CASES),
            &pairs($stream, $edges),
        )?,)*)*].concat();
        assert!(wrong.is_empty(), "{wrong:#?}");
    };
}

fn floats_agree_with_the_cpu(stream: &Stream) -> Outcome {
    let mut edges = vec![
        0.0, 0.1, 0.5, 1.0, 1.5, 3.0, 1e10, 1e-45, 1e-39, 3e38, 5e-324, 1e-310,
    ];
    edges.extend([f64::MAX, f64::MIN_POSITIVE, f64::INFINITY, f64::NAN]);
    edges.extend([7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127, 128].map(|bits| 2f64.powi(bits)));
    let edges: Vec<f64> = edges.iter().flat_map(|x| [*x, -x, x.next_down()]).collect();
    let narrow = edges
        .iter()
        .flat_map(|&x| [x as f32, (x as f32).next_down()]);
    let narrow = Vec::from_iter(narrow.map(|x| x.to_bits().into()));
    let wide = Vec::from_iter(edges.iter().map(|x| x.to_bits()));
    assert_agreement!(stream, &narrow => of_f32; &wide => of_f64;);
    Ok(())
}

fn integers_agree_with_the_cpu(stream: &Stream) -> Outcome {
    let powers = [0, 1, 3, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63].map(|bits| 1u64 << bits);
    let edges = Vec::from_iter(
        powers
            .iter()
            .flat_map(|&x| [x - 1, x, x + 1, x.wrapping_neg()]),
    );
    assert_agreement!(stream,
        &edges => of_u8, of_i8, of_u16, of_i16, of_u32, of_i32, of_u64, of_i64, of_u128, of_i128;
    );
    Ok(())
}

#[cfg(not(feature = "rust-cuda"))]
fn a_remainder_is_exact(stream: &Stream) -> Outcome {
    let pairs = [[1e10f32, 3.0], [1.0, 0.1]].map(|pair| pair.map(|x| u64::from(x.to_bits())));
    let mut results = stream.device().alloc(2 * of_f32::CASES.len())?;
    stream.launch(
        of_f32::run::kernel(),
        Shape::new(1, 2),
        (&stream.upload(&pairs)?, &mut results),
    )?;
    let case = of_f32::CASES
        .iter()
        .position(|case| case.ends_with("(a % b)"))
        .unwrap();
    let remainders = stream
        .download(&results)?
        .into_iter()
        .skip(case)
        .step_by(of_f32::CASES.len());
    assert!(
        remainders
            .map(|word| f32::from_bits(word as u32))
            .eq([1.0, 0.099_999_99])
    );
    Ok(())
}
