//! What a function can take, and where it can stand.

use host::prelude::*;
use test_functions::geometry::{self, Point};
use tests::*;

on_both!(
    a_slice_can_be_anywhere,
    a_function_takes_any_number_of_values,
    closures_index_other_slices,
    elements_can_be_large,
    a_test_uses_its_library,
    a_kernel_here_is_not_its_namesake_in_the_library,
    items_come_from_blocks_traits_and_macros,
);

#[gpu]
fn add_into(sums: &mut [i32], terms: &[i32]) {
    (sums, terms)
        .gpu_iter()
        .for_each(|(sum, term)| *sum += term);
}

#[gpu]
fn negate_middle(x: &mut [i32], margin: usize) {
    x[margin..x.len() - margin]
        .gpu_iter()
        .for_each(|x| *x = -*x);
}

fn a_slice_can_be_anywhere(stream: &Stream) -> Outcome {
    let (vec, buffer, mut pinned) = (
        vec![1, 2, 3],
        stream.upload(&[9, 10, 20, 30])?,
        stream.device().pinned(3)?,
    );
    let (mut array, mut sums) = ([0; 3], stream.zeros(3)?);
    add_into(stream, &mut array, &vec)?;
    add_into(stream, &mut array[..], buffer.slice(1..)?)?;
    add_into(stream, &mut pinned, &array)?;
    add_into(stream, &mut sums, &pinned)?;
    add_into(stream, sums.slice_mut(1..)?, &vec[..2])?;
    let mut sums = stream.download(&sums)?;
    negate_middle(stream, &mut sums, 1)?;
    assert_eq!(sums, [11, -23, 35]);
    Ok(())
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Line {
    slope: f64,
    offset: f64,
}

#[gpu]
fn many(
    a: u8,
    b: i16,
    c: u32,
    d: f32,
    e: f64,
    f: bool,
    g: Option<u64>,
    h: (u8, f64),
    line: Line,
    table: [u32; 40],
    i: i8,
    j: u16,
    k: i64,
    n: usize,
) -> f64 {
    let base =
        f64::from(a) + f64::from(b) + f64::from(c) + f64::from(d) + e + f64::from(u8::from(f));
    let more =
        g.unwrap_or(0) as f64 + f64::from(h.0) + h.1 + f64::from(i) + f64::from(j) + k as f64;
    (0..n)
        .gpu_iter()
        .map(|x| line.slope * f64::from(table[x]) + line.offset)
        .sum::<f64>()
        + base
        + more
}

fn a_function_takes_any_number_of_values(stream: &Stream) -> Outcome {
    let (line, table) = (
        Line {
            slope: 2.0,
            offset: 0.5,
        },
        std::array::from_fn(|i| i as u32),
    );
    let total = many(
        stream,
        1,
        -2,
        3,
        4.0,
        5.0,
        true,
        Some(7),
        (8, 9.0),
        line,
        table,
        -10,
        11,
        12,
        40,
    )?;
    assert_eq!(total, 1580.0 + 12.0 + 37.0);
    Ok(())
}

fn nearest(centres: &[[f32; 3]], point: [f32; 3]) -> usize {
    let distance = |centre: &[f32; 3]| {
        (0..3)
            .map(|axis| (centre[axis] - point[axis]).abs())
            .sum::<f32>()
    };
    let distances = centres.iter().map(distance).enumerate();
    distances
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0, |(index, _)| index)
}

#[gpu]
fn classify(points: &[[f32; 3]], centres: &[[f32; 3]], edges: &[f32]) -> Buffer<[usize; 2]> {
    let first = edges[0];
    let classes = points.gpu_iter().map(|point| {
        [
            nearest(centres, point),
            edges.partition_point(|&edge| edge - first <= point[0]),
        ]
    });
    classes.collect()
}

fn closures_index_other_slices(stream: &Stream) -> Outcome {
    let (points, centres) = (random::<f32>(6000, 1), random::<f32>(21, 2));
    let (points, centres, edges) = (
        points.as_chunks::<3>().0,
        centres.as_chunks::<3>().0,
        [1.0, 1.25, 1.5],
    );
    let classes = classify(
        stream,
        points,
        upload_at(stream, 1, centres)?.slice(1..)?,
        &edges,
    )?;
    let expected = points.iter().map(|&point| {
        [
            nearest(centres, point),
            edges.partition_point(|edge| edge - 1.0 <= point[0]),
        ]
    });
    assert!(stream.download(&classes)?.into_iter().eq(expected));
    assert_eq!(
        stream.download(&classify(stream, &[[9.0; 3]], &centres[..0], &edges)?)?,
        [[0, 3]]
    );
    Ok(())
}

#[gpu]
fn reversed(rows: &[[u32; 50]]) -> Buffer<[u32; 50]> {
    rows.gpu_iter()
        .map(|row| core::array::from_fn(|i| row[49 - i]))
        .collect()
}

#[gpu]
fn column_sums(rows: &[[u32; 50]]) -> [u32; 32] {
    let fronts = rows.gpu_iter().map(|row| core::array::from_fn(|i| row[i]));
    fronts.reduce([0; 32], |a, b| {
        core::array::from_fn(|i| a[i].wrapping_add(b[i]))
    })
}

fn elements_can_be_large(stream: &Stream) -> Outcome {
    let words = random::<u32>(50 * 700, 1);
    let rows = words.as_chunks::<50>().0;
    let found = stream.download(&reversed(stream, rows)?)?;
    assert!(
        found
            .iter()
            .zip(rows)
            .all(|(found, row)| found.iter().eq(row.iter().rev()))
    );
    assert_eq!(
        column_sums(stream, rows)?,
        std::array::from_fn(|i| rows.iter().fold(0, |sum, row| row[i].wrapping_add(sum)))
    );
    Ok(())
}

#[gpu]
fn far(points: &[Point]) -> Buffer<Point> {
    points
        .gpu_iter()
        .filter(|point| point.length() > geometry::SCALE)
        .map(|point| point + point)
        .collect()
}

fn a_test_uses_its_library(stream: &Stream) -> Outcome {
    let points = ["3,4", "1,0"].map(|text| Point::parse(text).unwrap());
    assert_eq!(
        stream.download(&far(stream, &points)?)?[0].to_string(),
        "6,8"
    );
    assert_eq!(test_functions::total_length(stream, &points)?, 12.0);
    Ok(())
}

const FACTOR: u32 = 3;

#[kernel]
pub fn times(_thread: &Thread, values: Out<u32>) {
    values.set(0, values.get(0) * FACTOR);
}

fn a_kernel_here_is_not_its_namesake_in_the_library(stream: &Stream) -> Outcome {
    let mut value = stream.upload(&[1])?;
    for (kernel, product) in [(test_functions::times::kernel(), 2), (times::kernel(), 6)] {
        stream.launch(kernel, Shape::new(1, 1), (&mut value,))?;
        assert_eq!(stream.get(&value, 0)?, product);
    }
    Ok(())
}

mod helpers {
    pub trait Doubled {
        fn doubled(self) -> Self;
    }

    macro_rules! double {
        ($($ty:ty),*) => {$(
            impl Doubled for $ty {
                fn doubled(self) -> Self {
                    self + self
                }
            }
        )*};
    }

    double!(u32, f32);

    macro_rules! constant {
        ($name:ident) => {
            pub const $name: u32 = 5;
        };
    }

    constant!(FIVE);

    #[derive(Clone, Copy)]
    pub enum Rounding {
        Up,
        Down,
    }

    #[cfg(unix)]
    pub const ON_UNIX: u32 = 100;
    #[cfg(not(unix))]
    pub const ON_UNIX: u32 = 0;
}

fn items_come_from_blocks_traits_and_macros(stream: &Stream) -> Outcome {
    use helpers::{Doubled, Rounding::*, *};

    fn half(x: u32, rounding: Rounding) -> u32 {
        match rounding {
            Up => x.div_ceil(2),
            Down => x / 2,
        }
    }

    #[gpu]
    fn inner(x: &[u32]) -> u32 {
        const ONE: u32 = std::f32::consts::E as u32 - 1;
        x.gpu_iter()
            .map(|x| half(x, Up).doubled() + half(FIVE, Down) + ONE + ON_UNIX)
            .sum()
    }

    assert_eq!(inner(stream, &[3])?, 7 + ON_UNIX);
    Ok(())
}
