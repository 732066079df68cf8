//! A `std` library with GPU code in among its host code.

use anyhow::Context;
use host::prelude::*;
use std::{collections::HashMap, fmt, ops::Add};

pub mod geometry {
    //! Types that GPU code and host code share.

    use super::*;

    /// What a length is multiplied by.
    pub const SCALE: f32 = 2.0;

    /// A point in the plane.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Pod)]
    #[repr(C)]
    pub struct Point(pub f32, pub f32);

    impl Point {
        /// The distance from the origin.
        pub fn length(self) -> f32 {
            (self.0 * self.0 + self.1 * self.1).sqrt()
        }

        /// Reads `x,y`.
        pub fn parse(text: &str) -> anyhow::Result<Self> {
            let (x, y) = text.split_once(',').context("no comma")?;
            Ok(Self(x.parse()?, y.parse()?))
        }

        /// Has the name of a method that GPU code calls on other types.
        pub fn map(self) -> HashMap<&'static str, f32> {
            HashMap::from([("x", self.0), ("y", self.1)])
        }
    }

    impl Add for Point {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 + other.0, self.1 + other.1)
        }
    }

    impl fmt::Display for Point {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(&format!("{},{}", self.0, self.1))
        }
    }
}

use geometry::{Point, SCALE};

/// The sum of the points' lengths, scaled.
#[gpu]
pub fn total_length(points: &[Point]) -> f32 {
    points.gpu_iter().map(|point| point.length() * SCALE).sum()
}

/// Multiplies the first element. A test has a kernel with the same name and tokens.
#[kernel]
pub fn times(_thread: &Thread, values: Out<u32>) {
    values.set(0, values.get(0) * FACTOR);
}

const FACTOR: u32 = 2;

#[cfg(test)]
mod unit {
    use super::*;
    use tests::*;

    on_both!(a_unit_test_has_functions_of_its_own);

    #[gpu]
    fn centre(points: &[Point]) -> Point {
        let Point(x, y) = points.gpu_iter().reduce(Point::default(), |a, b| a + b);
        Point(x / points.len() as f32, y / points.len() as f32)
    }

    fn a_unit_test_has_functions_of_its_own(stream: &Stream) -> Outcome {
        let points = [Point(3.0, 4.0), Point(1.0, 0.0)];
        assert_eq!(centre(stream, &points)?, Point(2.0, 2.0));
        assert_eq!(total_length(stream, &points)?, 12.0);
        Ok(())
    }
}
