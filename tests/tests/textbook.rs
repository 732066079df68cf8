//! The textbook vector kernels, with launch shapes that fit and shapes that do not.

use host::ops::textbook;
use host::{Dim3, Number, Shape, Stream};
use tests::{Outcome, assert_same, error_text, for_each_type, on_both, on_gpu};
use tests::{poisoned, random, schedules, upload_at};

on_both!(
    add_takes_any_shape,
    reductions_take_any_shape,
    sums_keep_every_element_of_odd_blocks,
    extremes_follow_the_float_rules,
    pi_matches_the_midpoint_rule,
    ids_count_x_fastest,
    bad_arguments_are_named_and_harmless,
);
on_gpu!(f32_sum_does_not_stall_large, indices_past_2_to_the_32);

/// Length, grid and block: exact, too few threads, too many, odd blocks, and three launches.
const SHAPES: [(usize, usize, usize); 9] = [
    (0, 1, 32),
    (1, 1, 1),
    (100, 10, 10),
    (100, 10, 3),
    (10, 6, 512),
    (100, 1, 1),
    (1000, 2, 33),
    (1025, 2, 1024),
    (700, 700, 1),
];

fn add_takes_any_shape(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream) -> Outcome {
        for (len, grid, block) in SHAPES {
            let (a, b) = (random::<T>(len, 1), random::<T>(len, 2));
            let expected: Vec<T> = a.iter().zip(&b).map(|(a, b)| a.wrapping_add(*b)).collect();
            let (a, b) = (upload_at(stream, 1, &a)?, stream.upload(&b)?);
            let (mut c, shape) = (poisoned(stream, len)?, Shape::new(grid, block));
            textbook::vec_add(stream, shape, a.slice(1..)?, &b, &mut c)?;
            assert_same(&stream.download(&c)?, &expected, (len, shape));
        }
        Ok(())
    }
    for_each_type!(check(stream));
    Ok(())
}

fn reductions_take_any_shape(stream: &Stream) -> Outcome {
    // Small whole numbers, so that float sums are exact in any order.
    fn check<T: Number>(stream: &Stream) -> Outcome {
        for (len, grid, block) in SHAPES {
            let whole = |seed| random::<u32>(len, seed).into_iter().map(|x| x % 99 + 1);
            let typed = |x: u32| T::from_f64(x.into());
            let a = stream.upload(&whole(1).map(typed).collect::<Vec<_>>())?;
            let b = stream.upload(&whole(2).map(typed).collect::<Vec<_>>())?;
            let (mut total, shape) = (poisoned::<T>(stream, 1)?, Shape::new(grid, block));
            let expect = |total: &host::Buffer<T>, value, name: &str| -> Outcome {
                assert_same(
                    &stream.download(total)?,
                    &[typed(value)],
                    (name, len, shape),
                );
                Ok(())
            };
            textbook::sum(stream, shape, &a, &mut total)?;
            expect(&total, whole(1).sum(), "sum")?;
            textbook::dot(stream, shape, &a, &b, &mut total)?;
            let products = whole(1).zip(whole(2)).map(|(a, b)| a * b);
            expect(&total, products.sum(), "dot")?;
            if let (Some(least), Some(most)) = (whole(1).min(), whole(1).max()) {
                textbook::min(stream, shape, &a, &mut total)?;
                expect(&total, least, "min")?;
                textbook::max(stream, shape, &a, &mut total)?;
                expect(&total, most, "max")?;
            }
        }
        Ok(())
    }
    for_each_type!(check(stream));
    Ok(())
}

fn sum_of<T: Number>(stream: &Stream, block: usize, values: &[T]) -> host::Result<T> {
    let (input, mut total) = (stream.upload(values)?, poisoned(stream, 1)?);
    let shape = Shape::covering(values.len(), block);
    textbook::sum(stream, shape, &input, &mut total)?;
    Ok(stream.download(&total)?[0])
}

fn sums_keep_every_element_of_odd_blocks(stream: &Stream) -> Outcome {
    assert_eq!(sum_of(stream, 48, &Vec::from_iter(1..=48))?, 1176);
    assert_eq!(sum_of(stream, 180, &[1.0f32; 2880])?, 2880.0);
    assert_eq!(sum_of(stream, 256, &[7u64])?, 7);
    assert_eq!(sum_of(stream, 2, &[i32::MAX, 1, 1])?, i32::MIN + 1);
    for block in 1..=70 {
        assert_eq!(sum_of(stream, block, &Vec::from_iter(1..=100))?, 5050);
    }
    Ok(())
}

#[test]
fn the_tree_is_clean_on_many_schedules() -> Outcome {
    for stream in schedules(20) {
        assert_eq!(sum_of(&stream, 37, &Vec::from_iter(1..=100))?, 5050);
    }
    Ok(())
}

#[test]
fn depth_counts_the_loop_and_every_tree() {
    assert_eq!(textbook::sum_depth(Shape::new(1, 1), 100), 99);
    assert_eq!(textbook::sum_depth(Shape::new(1, 48), 48), 6);
    assert_eq!(textbook::sum_depth(Shape::new(4, 8), 64), 1 + 3 + 2);
    assert_eq!(textbook::sum_depth(Shape::new(4096, 256), 1 << 20), 20);
}

fn extremes_follow_the_float_rules(stream: &Stream) -> Outcome {
    let (nan, inf) = (f32::NAN, f32::INFINITY);
    let cases: [(&[f32], [f32; 2]); 7] = [
        (&[nan, 1.0, 2.0], [nan, nan]),
        (&[1.0, nan, 2.0], [nan, nan]),
        (&[1.0, 2.0, nan], [nan, nan]),
        (&[inf; 10], [inf, inf]),
        (&[-inf; 10], [-inf, -inf]),
        (&[0.0, -0.0], [-0.0, 0.0]),
        (&[-0.0, 0.0], [-0.0, 0.0]),
    ];
    for (values, expected) in cases {
        let (input, mut both) = (stream.upload(values)?, poisoned(stream, 2)?);
        textbook::min(stream, Shape::new(2, 2), &input, both.slice_mut(..1)?)?;
        textbook::max(stream, Shape::new(2, 2), &input, both.slice_mut(1..)?)?;
        assert_same(&stream.download(&both)?, &expected, values);
    }
    Ok(())
}

fn pi_matches_the_midpoint_rule(stream: &Stream) -> Outcome {
    let mut total = poisoned(stream, 1)?;
    for shape in [Shape::covering(10_000, 4), Shape::new(3, 50)] {
        textbook::pi(stream, shape, 10_000, &mut total)?;
        let pi = stream.download(&total)?[0];
        assert_eq!(format!("{pi:.14}"), "3.14159265442313", "{shape:?}");
    }
    textbook::pi(stream, Shape::new(1, 4), 1, &mut total)?;
    assert_eq!(stream.download(&total)?, [3.2]);
    Ok(())
}

fn ids_count_x_fastest(stream: &Stream) -> Outcome {
    let positions = |size: Dim3| {
        let plane = move |z| (0..size.y).map(move |y| (y, z));
        let row = move |(y, z)| (0..size.x).map(move |x| Dim3::new(x, y, z));
        (0..size.z).flat_map(plane).flat_map(row)
    };
    let shape = Shape::new((2, 3, 2), (5, 2, 4));
    let expected = positions(shape.grid)
        .flat_map(|block| positions(shape.block).map(move |thread| (block, thread)))
        .enumerate();
    let ids = textbook::ids(stream, shape)?;
    let actual = ids.iter().map(|id| (id.global, (id.block, id.thread)));
    assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected));
    Ok(())
}

fn bad_arguments_are_named_and_harmless(stream: &Stream) -> Outcome {
    let (three, none) = (stream.upload(&[1.0, 2.0, 3.0])?, stream.zeros(0)?);
    let (mut total, mut two) = (stream.zeros::<f64>(1)?, stream.zeros(2)?);
    let good = Shape::new(1, 4);
    let mut sum = |shape| textbook::sum(stream, shape, &three, &mut total);
    let cases = [
        (sum(Shape::new(1, 1025)), "limit of 1024"),
        (sum(Shape::new(1, 0)), "must be from 1"),
        (sum(Shape::new(0, 1)), "must be from 1"),
        (sum(Shape::new((2, 2), 4)), "one dimension"),
        (textbook::sum(stream, good, &three, &mut two), "2 elements"),
        (textbook::min(stream, good, &none, &mut total), "no minimum"),
        (textbook::max(stream, good, &none, &mut total), "no maximum"),
        (textbook::pi(stream, good, 0, &mut total), "at least 1 step"),
        (textbook::pi(stream, good, usize::MAX, &mut total), "memory"),
        (
            textbook::dot(stream, good, &three, &two, &mut total),
            "b has 2",
        ),
        (
            textbook::vec_add(stream, good, &three, &three, &mut two),
            "c has 2",
        ),
    ];
    for (result, cause) in cases {
        let text = error_text(result);
        assert!(text.contains(cause), "{text}");
    }
    assert_eq!(sum_of(stream, 4, &[1, 2, 3])?, 6);
    Ok(())
}

fn f32_sum_does_not_stall_large(stream: &Stream) -> Outcome {
    assert_eq!(sum_of(stream, 256, &vec![1.0f32; 1 << 25])?, 33_554_432.0);
    Ok(())
}

fn indices_past_2_to_the_32(stream: &Stream) -> Outcome {
    let len = (1 << 32) + 1;
    let (mut input, mut total) = (stream.zeros::<u32>(len)?, poisoned(stream, 1)?);
    stream.write(&[1], input.slice_mut(..1)?)?;
    stream.write(&[2], input.slice_mut(len - 1..)?)?;
    for shape in [Shape::covering(len, 256), Shape::new(1000, 1000)] {
        textbook::sum(stream, shape, &input, &mut total)?;
        assert_eq!(stream.download(&total)?, [3]);
        textbook::max(stream, shape, &input, &mut total)?;
        assert_eq!(stream.download(&total)?, [2]);
    }
    Ok(())
}
