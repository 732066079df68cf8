//! The three programs with rayon, fused as the examples are.

use crate::conjugate_gradient::{BATCH, TOLERANCE, row_times};
use crate::kmeans::{self, D, ITERATIONS, K, Point};
use crate::tpch::{self, GROUPS, SEPTEMBER_2_1998, Totals, YEAR_1994};
use rayon::prelude::*;
use std::array::from_fn;

/// The elements of one task.
const CHUNK: usize = 1 << 12;

/// The columns of a [`tpch::Row`].
pub type Table = (
    Vec<i16>,
    Vec<u8>,
    Vec<i32>,
    Vec<u8>,
    Vec<u8>,
    Vec<u8>,
    Vec<u8>,
);

pub fn q1(t: &Table) -> [Totals; GROUPS.len()] {
    let (len, empty) = (t.0.len(), || [[0; 6]; GROUPS.len()]);
    let parts = (0..len).into_par_iter().step_by(CHUNK).map(|first| {
        let mut groups = empty();
        for i in (first..len.min(first + CHUNK)).filter(|&i| t.0[i] <= SEPTEMBER_2_1998) {
            let row = (t.0[i], t.1[i], t.2[i], t.3[i], t.4[i], t.5[i], t.6[i]);
            let (group, totals) = tpch::group_and_totals(row);
            groups[group as usize] = tpch::add(groups[group as usize], totals);
        }
        groups
    });
    parts.reduce(empty, |a, b| from_fn(|i| tpch::add(a[i], b[i])))
}

pub fn q6((ship, quantity, price, discount, ..): &Table) -> i64 {
    let rows = (ship, quantity, price, discount).into_par_iter();
    // With no branch, the loop is vectorised.
    let revenues = rows.map(|(ship, &quantity, price, &discount)| {
        let counts = YEAR_1994.contains(ship) & (quantity < 24) & (5..=7).contains(&discount);
        i64::from(price * i32::from(discount) * i32::from(counts))
    });
    revenues.sum()
}

pub fn cluster(points: &[Point]) -> [Point; K] {
    let mut centres: [Point; K] = from_fn(|k| points[k]);
    for _ in 0..ITERATIONS {
        // Transposed, so that the distances to several centres share a vector register.
        let axes: [[f32; K]; D] = from_fn(|d| centres.map(|centre| centre[d]));
        let empty = || [[0.0; D + 1]; K];
        let parts = points.par_chunks(CHUNK).map(|points| {
            let mut sums = empty();
            for &point in points {
                let mut distances = [0.0f32; K];
                for (axis, x) in axes.iter().zip(point) {
                    for (distance, centre) in distances.iter_mut().zip(axis) {
                        *distance += (x - centre) * (x - centre);
                    }
                }
                // These floats are ordered as their bits are, and integer minima are vectorised.
                let bits = distances.map(f32::to_bits);
                let least = bits.into_iter().fold(u32::MAX, u32::min);
                let index = |k: usize| if bits[k] == least { k as u32 } else { u32::MAX };
                let k = (0..K).map(index).fold(u32::MAX, u32::min) as usize;
                sums[k] = kmeans::add(sums[k], kmeans::alone(point));
            }
            sums
        });
        let sums = parts.reduce(empty, |a, b| from_fn(|k| kmeans::add(a[k], b[k])));
        centres.iter_mut().zip(sums).for_each(kmeans::recentre);
    }
    centres
}

pub fn solve(rows: &[u32], columns: &[u32], values: &[f64], b: &[f64]) -> Vec<f64> {
    let (mut x, mut q) = (vec![0.0; b.len()], vec![0.0; b.len()]);
    let (mut r, mut p) = (b.to_vec(), b.to_vec());
    let bb: f64 = b.par_iter().map(|b| b * b).sum();
    let (mut rr, mut iterations) = (bb, 0);
    while iterations % BATCH > 0 || (rr > TOLERANCE.powi(2) * bb && iterations < b.len()) {
        let products = q.par_iter_mut().enumerate().map(|(i, q)| {
            *q = row_times(i, rows, columns, values, &p);
            p[i] * *q
        });
        let alpha = rr / products.sum::<f64>();
        let squares = (&mut r, &q).into_par_iter().map(|(r, q)| {
            *r -= alpha * q;
            *r * *r
        });
        let last = std::mem::replace(&mut rr, squares.sum());
        let (beta, vectors) = (rr / last, (&mut x, &mut p, &r).into_par_iter());
        vectors.for_each(|(x, p, r)| (*x, *p) = (*x + alpha * *p, r + beta * *p));
        iterations += 1;
    }
    x
}
