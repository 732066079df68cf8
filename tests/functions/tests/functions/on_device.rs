//! Results that stay on the device feed other calls, and record into graphs.

use host::{ops, prelude::*};
use tests::*;

on_both!(
    an_iteration_runs_as_a_graph,
    values_pass_between_functions_and_operations
);

#[gpu]
fn largest(x: &[f64]) -> Option<f64> {
    x.gpu_iter().map(f64::abs).max()
}

/// Multiplies by the diagonal matrix `1, 2, 3, …`, and divides by `scale`.
#[gpu]
fn step(x: &[f64], scale: Option<f64>) -> Buffer<f64> {
    let scale = scale.unwrap_or(1.0);
    x.gpu_iter()
        .enumerate()
        .map(|(i, x)| x * (i + 1) as f64 / scale)
        .collect()
}

#[gpu]
fn above(x: &[f64], limit: f64) -> Buffer<usize> {
    x.gpu_iter()
        .enumerate()
        .filter_map(|(i, x)| (x > limit).then_some(i))
        .collect()
}

/// The power method finds the largest eigenvalue, and its vector.
fn an_iteration_runs_as_a_graph(stream: &Stream) -> Outcome {
    let (mut x, mut eigenvalue) = (stream.upload(&[1.0; 4])?, Scalar::new(stream, None)?);
    let (mut places, mut count) = (stream.zeros(4)?, Scalar::new(stream, 0)?);
    let (graph, ()) = stream.capture(|| {
        let y = step(stream, &x, &largest::queue(stream, &x)?)?;
        step::queue_into(stream, &y, &largest::queue(stream, &y)?, &mut x)?;
        largest::queue_into(stream, &x, &mut eigenvalue)?;
        above::queue_into(stream, &x, 0.1, (&mut places, &mut count))
    })?;
    assert_eq!(eigenvalue.get(stream)?, None);
    (0..10).try_for_each(|_| stream.replay(&graph))?;
    assert_eq!(
        (
            eigenvalue.get(stream)?,
            count.get(stream)?,
            stream.get(&places, 0)?
        ),
        (Some(4.0), 1, 3)
    );
    Ok(())
}

#[gpu]
fn shifted_total(x: &[f64], by: f64) -> f64 {
    x.gpu_iter().map(|x| x - by).sum()
}

fn values_pass_between_functions_and_operations(stream: &Stream) -> Outcome {
    let (x, mut least, mut totals) = (
        stream.upload(&[5.0, 2.0, 4.0])?,
        stream.zeros(1)?,
        stream.zeros(2)?,
    );
    ops::min(stream, &x, &mut least)?;
    shifted_total::queue_into(stream, &x, &least, totals.slice_mut(1..)?)?;
    assert_eq!(stream.download(&totals)?, [0.0, 5.0]);
    let other = stream.device().stream()?;
    assert_eq!(shifted_total(&other, &x, totals.slice(1..)?)?, -4.0);
    Ok(())
}
