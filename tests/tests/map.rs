//! Vector add in its three forms, and the other element-wise operations.

use host::{Number, Shape, Stream, ops};
use kernels_gpu::textbook::{self, vec_add, vec_add_grid_stride};
use tests::*;

on_both!(
    textbook_add_takes_any_shape,
    tuned_add_takes_any_length_and_alignment,
    misaligned_slices_add_up,
    every_map_matches_the_cpu,
    unequal_lengths_are_named,
);
on_gpu!(
    add_reaches_past_2_to_the_32,
    a_kernel_never_outruns_its_upload
);

fn zipped<T: Number>(a: &[T], b: &[T], f: impl Fn(T, T) -> T) -> Vec<T> {
    a.iter().zip(b).map(|(&a, &b)| f(a, b)).collect()
}

fn textbook_add_takes_any_shape(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream, n: usize, shape: Shape) -> Outcome {
        let (a, b) = (random::<T>(n, 1), random::<T>(n, 2));
        let expected = zipped(&a, &b, T::wrapping_add);
        let (a, b) = (stream.upload(&a)?, stream.upload(&b)?);
        let covers = shape.grid.x * shape.block.x >= n;
        for kernel in [vec_add_grid_stride::kernel()]
            .into_iter()
            .chain(covers.then(vec_add::kernel))
        {
            let mut c = poisoned(stream, n)?;
            stream.launch(kernel, shape, (&a, &b, &mut c))?;
            assert_same(&stream.download(&c)?, &expected, (kernel, shape));
        }
        Ok(())
    }
    for n in [0, 1, 10, 1000] {
        for_each_type!(check(stream, n, Shape::covering(n, textbook::BLOCK)));
    }
    for (n, grid, block) in [
        (100, 10, 10),
        (100, 10, 3),
        (10, 512, 512),
        (1_000_000, 512, 512),
    ] {
        check::<f32>(stream, n, Shape::new(grid, block))?;
    }
    Ok(())
}

fn tuned_add_takes_any_length_and_alignment(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream, n: usize, [i, j, k]: [usize; 3]) -> Outcome {
        let (a, b) = (random::<T>(n, 3), random::<T>(n, 4));
        let mut c = poisoned(stream, k + n + 4)?;
        let mut expected = stream.download(&c)?;
        expected[k..k + n].copy_from_slice(&zipped(&a, &b, T::wrapping_add));
        let (a, b) = (upload_at(stream, i, &a)?, upload_at(stream, j, &b)?);
        ops::add(stream, a.slice(i..)?, b.slice(j..)?, c.slice_mut(k..k + n)?)?;
        assert_same(&stream.download(&c)?, &expected, (n, i, j, k));
        Ok(())
    }
    for n in [0, 1, 10, 1025, 2047, 2048, 2049, 4095, 4096, 4097, 8195] {
        for offsets in [[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3], [1, 1, 1]] {
            for_each_type!(check(stream, n, offsets));
        }
    }
    check::<f32>(stream, 1_000_003, [0; 3])
}

fn misaligned_slices_add_up(stream: &Stream) -> Outcome {
    let line = |slope: u32, start: u32, n: u32| {
        (0..n)
            .map(|i| (slope * i + start) as f32)
            .collect::<Vec<_>>()
    };
    let (a, b) = (
        stream.upload(&line(1, 0, 1030))?,
        stream.upload(&line(2, 0, 1030))?,
    );
    let mut c = poisoned(stream, 1027)?;
    ops::add(stream, a.slice(1..1028)?, b.slice(2..1029)?, &mut c)?;
    assert_eq!(stream.download(&c)?, line(3, 5, 1027));
    Ok(())
}

fn every_map_matches_the_cpu(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream) -> Outcome {
        let (x, y, k) = (
            random::<T>(2500, 5),
            random::<T>(2500, 6),
            random::<T>(1, 7)[0],
        );
        let (a, b) = (&stream.upload(&x)?, &stream.upload(&y)?);
        // The output starts as a copy of `a`, for the operations that work in place.
        let case = |name, f: &dyn Fn(T, T) -> T, run: &dyn Fn(&mut host::Buffer<T>) -> Outcome| {
            let mut c = stream.upload(&x)?;
            run(&mut c)?;
            assert_same(&stream.download(&c)?, &zipped(&x, &y, f), name);
            Outcome::Ok(())
        };
        case("+=", &T::wrapping_add, &|c| ops::add_in_place(stream, c, b))?;
        case("-", &T::wrapping_sub, &|c| ops::subtract(stream, a, b, c))?;
        case("-=", &T::wrapping_sub, &|c| {
            ops::subtract_in_place(stream, c, b)
        })?;
        case("*", &T::wrapping_mul, &|c| ops::multiply(stream, a, b, c))?;
        case("*=", &T::wrapping_mul, &|c| {
            ops::multiply_in_place(stream, c, b)
        })?;
        case("scale", &|_, y| k.wrapping_mul(y), &|c| {
            ops::scale(stream, k, b, c)
        })?;
        case("scale=", &|x, _| k.wrapping_mul(x), &|c| {
            ops::scale_in_place(stream, k, c)
        })?;
        case("axpy", &|x, y| k.mul_add(x, y), &|c| {
            ops::axpy(stream, k, a, b, c)
        })?;
        case("axpy=", &|x, y| k.mul_add(y, x), &|c| {
            ops::axpy_in_place(stream, k, b, c)
        })
    }
    for_each_type!(check(stream));
    Ok(())
}

fn unequal_lengths_are_named(stream: &Stream) -> Outcome {
    let (a, b, mut c) = (stream.zeros::<u32>(3)?, stream.zeros(4)?, stream.zeros(3)?);
    let text = error_text(ops::add(stream, &a, &b, &mut c));
    assert_eq!(text, "unequal lengths: a has 3 elements, but b has 4");
    Ok(())
}

fn add_reaches_past_2_to_the_32(stream: &Stream) -> Outcome {
    let (_alone, n) = (whole_gpu(), (1 << 32) + 1);
    let mut a = stream.zeros::<u32>(n)?;
    stream.write(&[1, 2], a.slice_mut(..2)?)?;
    stream.write(&[3, 4], a.slice_mut(n - 2..)?)?;
    let mut c = stream.device().alloc(n)?;
    for form in ["textbook", "grid-stride", "tuned"] {
        stream.fill_bytes(&mut c, 0xa5)?;
        match form {
            "textbook" => {
                stream.launch(vec_add::kernel(), Shape::covering(n, 256), (&a, &a, &mut c))?
            }
            "grid-stride" => stream.launch(
                vec_add_grid_stride::kernel(),
                Shape::new(999, 256),
                (&a, &a, &mut c),
            )?,
            _ => ops::add(stream, &a, &a, &mut c)?,
        }
        assert_eq!(stream.download(c.slice(..3)?)?, [2, 4, 0], "{form}");
        assert_eq!(stream.download(c.slice(n - 3..)?)?, [0, 6, 8], "{form}");
    }
    Ok(())
}

fn a_kernel_never_outruns_its_upload(stream: &Stream) -> Outcome {
    let x: Vec<u32> = (0..100_000).collect();
    let (a, other) = (stream.upload(&x)?, stream.device().stream()?);
    let (mut b, mut c) = (stream.zeros(x.len())?, stream.zeros(x.len())?);
    let mut pinned = stream.device().pinned(x.len())?;
    pinned.copy_from_slice(&x);
    for round in 0..200 {
        stream.clear(&mut b)?;
        let in_flight = other.write_async(pinned, &mut b)?;
        ops::add(stream, &a, &b, &mut c)?;
        assert_same(
            &stream.download(&c)?,
            &zipped(&x, &x, u32::wrapping_add),
            round,
        );
        pinned = in_flight.wait()?;
    }
    Ok(())
}
