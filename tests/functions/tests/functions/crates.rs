//! Closures that call other crates.

use glam::Vec3;
use half::{bf16, f16};
use host::prelude::*;
use rand_distr::{Distribution, StandardNormal};
use tests::*;

on_both!(
    glam_and_libm_work,
    narrow_types_are_summed_in_wide_ones,
    a_simulation_repeats
);

#[gpu]
fn torque(arms: &[Vec3], force: Vec3) -> Vec3 {
    arms.gpu_iter()
        .map(|arm| arm.cross(force) * libm::cbrtf(8.0 * arm.length()))
        .reduce(Vec3::ZERO, |a, b| a + b)
}

fn glam_and_libm_work(stream: &Stream) -> Outcome {
    assert_eq!(torque(stream, &[Vec3::X; 1000], Vec3::Y)?, Vec3::Z * 2000.0);
    Ok(())
}

#[gpu]
fn half_sum(x: &[f16]) -> f32 {
    x.gpu_iter().sum()
}

#[gpu]
fn narrow_dot(a: &[bf16], b: &[i8], c: &[i16], d: &[u16]) -> f64 {
    (a, b, c, d)
        .gpu_iter()
        .map(|(a, b, c, d)| a.to_f32() * f32::from(b) + f32::from(c) + f32::from(d))
        .sum()
}

#[gpu]
fn to_half(x: &[f32]) -> Buffer<f16> {
    x.gpu_iter().map(f16::from_f32).collect()
}

fn narrow_types_are_summed_in_wide_ones(stream: &Stream) -> Outcome {
    assert_eq!(half_sum(stream, &[f16::ONE; 5000])?, 5000.0);
    assert_eq!(
        narrow_dot(
            stream,
            &[bf16::from_f32(1.5); 5000],
            &[-128; 5000],
            &[-30_000; 5000],
            &[65_000; 5000]
        )?,
        5000.0 * 34_808.0
    );
    let x = random::<f32>(3000, 1);
    assert!(
        stream
            .download(&to_half(stream, &x)?)?
            .into_iter()
            .eq(x.into_iter().map(f16::from_f32))
    );
    Ok(())
}

fn normal(seed: u64, path: usize) -> f64 {
    StandardNormal.sample(&mut Philox::new(seed, path as u64))
}

#[gpu]
fn normals(seed: u64, paths: usize) -> Buffer<f64> {
    (0..paths)
        .gpu_iter()
        .map(|path| normal(seed, path))
        .collect()
}

fn a_simulation_repeats(stream: &Stream) -> Outcome {
    let found = stream.download(&normals(stream, 42, 4000)?)?;
    // In its rare tails, `rand_distr` takes a logarithm from `std` on the host, and from libm on a GPU.
    assert!(
        found
            .iter()
            .enumerate()
            .all(|(path, x)| (x - normal(42, path)).abs() < 1e-14)
    );
    assert!((found.iter().map(|x| x * x).sum::<f64>() / 4000.0 - 1.0).abs() < 0.1);
    Ok(())
}
