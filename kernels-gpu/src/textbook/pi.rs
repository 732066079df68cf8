//! The first half of π by the midpoint rule. The second is the sum of the areas.

use crate::{Out, Thread, kernel};

/// Replaces each midpoint `x` with the area of its strip under 4 / (1 + x²).
#[kernel]
pub fn pi_areas(thread: &Thread, points: Out<f64>, width: f64) {
    let mut i = thread.global_index();
    while i < points.len() {
        let x = points.get(i);
        points.set(i, 4.0 / (1.0 + x * x) * width);
        i += thread.grid_stride().x;
    }
}
