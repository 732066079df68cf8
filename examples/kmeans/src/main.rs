//! Lloyd's k-means, with one pass over the points for each iteration: `kmeans [POINTS]`.

use host::prelude::*;
use std::array::from_fn;

pub const ITERATIONS: usize = 10;
pub const K: usize = 32;
pub const D: usize = 8;

pub type Point = [f32; D];
/// The sums of a cluster's coordinates, and then its number of points.
pub type Sums = [f32; D + 1];

fn nearest(point: Point, centres: &[Point]) -> u32 {
    let mut best = (0, f32::INFINITY);
    for (k, centre) in centres[..K].iter().enumerate() {
        let gaps = (0..D).map(|d| point[d] - centre[d]);
        let distance = gaps.fold(0.0, |sum, gap| gap.mul_add(gap, sum));
        if distance < best.1 {
            best = (k as u32, distance);
        }
    }
    best.0
}

pub fn alone(point: Point) -> Sums {
    from_fn(|d| if d < D { point[d] } else { 1.0 })
}

pub fn add(a: Sums, b: Sums) -> Sums {
    from_fn(|d| a[d] + b[d])
}

/// A centre with no points stays where it is.
pub fn recentre((centre, sums): (&mut Point, Sums)) {
    if sums[D] > 0.0 {
        *centre = from_fn(|d| sums[d] / sums[D]);
    }
}

#[gpu]
fn assign(points: &[Point], centres: &[Point]) -> Buffer<Sums> {
    points
        .gpu_iter()
        .map(|point| (nearest(point, centres), alone(point)))
        .groups(K)
        .reduce([0.0; D + 1], add)
}

#[gpu]
fn update(centres: &mut [Point], sums: &[Sums]) {
    (centres, sums).gpu_iter().for_each(recentre);
}

/// Starts from the first `K` points, and never waits for the device.
pub fn cluster(stream: &Stream, points: &Buffer<Point>) -> host::Result<Buffer<Point>> {
    let mut centres = stream.duplicate(points.slice(..K)?)?;
    for _ in 0..ITERATIONS {
        let sums = assign(stream, points, &centres)?;
        update(stream, &mut centres, &sums)?;
    }
    Ok(centres)
}

/// Random points in `K` boxes, which overlap.
pub fn points(len: usize) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(1);
    let corners: [Point; K] = from_fn(|_| from_fn(|_| random.f32()));
    let point = |_| corners[random.usize(..K)].map(|x| x + 0.5 * random.f32());
    (0..len).map(point).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stream = Device::auto().stream()?;
    let device = stream.device();
    let usual = if device.is_gpu() { 1 << 22 } else { 500 };
    let len = std::env::args().nth(1).map_or(Ok(usual), |n| n.parse())?;
    assert!(len >= K, "give at least {K} points");

    let points = points(len);
    let centres = stream.download(&cluster(&stream, &stream.upload(&points)?)?)?;
    println!("the first centre is {:.3?}", centres[0]);

    let mut expected = points[..K].to_vec();
    for _ in 0..ITERATIONS {
        let mut sums = [[0.0f64; D + 1]; K];
        for &point in &points {
            let (sums, point) = (&mut sums[nearest(point, &expected) as usize], alone(point));
            *sums = from_fn(|d| sums[d] + f64::from(point[d]));
        }
        let sums = sums.map(|sums| sums.map(|sum| sum as f32));
        expected.iter_mut().zip(sums).for_each(recentre);
    }
    // Rounding can put a point on the other side of a border, so the two differ a little.
    for (found, expected) in centres.iter().flatten().zip(expected.iter().flatten()) {
        assert!((found - expected).abs() < 1e-3, "{found} is not {expected}");
    }
    println!("verified {len} points on {}", device.info().name);
    Ok(())
}
