//! The tuned transpose.

use crate::expect;
use host::{Number, Stream, ops};
use tests::{Outcome, for_each_type, on_both, on_gpu, poisoned, random, upload_at, whole_gpu};

on_both!(transpose_is_exact_around_tile_edges);
on_gpu!(transpose_past_2_to_the_32);

pub fn transposed<T: Number>(input: &[T], (rows, cols): (usize, usize)) -> Vec<T> {
    (0..rows * cols)
        .map(|i| input[i % rows * cols + i / rows])
        .collect()
}

pub fn check_transpose<T: Number>(
    stream: &Stream,
    size: (usize, usize),
    at: [usize; 2],
) -> Outcome {
    let data = random::<T>(size.0 * size.1, 1);
    let input = upload_at(stream, at[0], &data)?;
    expect(
        stream,
        at[1],
        &transposed(&data, size),
        (size, at),
        |output| ops::transpose(stream, input.slice(at[0]..)?, size, output),
    )
}

fn transpose_is_exact_around_tile_edges(stream: &Stream) -> Outcome {
    for_each_type!(check_transpose(stream, (68, 36), [0, 0]));
    let edges = [1, 2, 3, 16, 31, 32, 33, 60, 63, 64, 65, 68, 130];
    let squat = edges
        .into_iter()
        .flat_map(|rows| edges.map(|cols| (rows, cols)));
    let skinny = [
        (1, 4097),
        (2, 2049),
        (3, 1025),
        (5, 513),
        (12, 260),
        (17, 129),
    ];
    for size in squat
        .chain(skinny)
        .chain(skinny.map(|(short, long)| (long, short)))
    {
        check_transpose::<f32>(stream, size, [0, 0])?;
        check_transpose::<f64>(stream, size, [0, 0])?;
    }
    for at in [[1, 0], [0, 1], [2, 2], [3, 1], [4, 4]] {
        check_transpose::<u32>(stream, (128, 64), at)?;
        check_transpose::<u64>(stream, (64, 128), at)?;
    }
    Ok(())
}

fn transpose_past_2_to_the_32(stream: &Stream) -> Outcome {
    let _turn = whole_gpu();
    let len = 65_540 * 65_540;
    let (mut input, mut output) = (stream.zeros::<u32>(len)?, poisoned::<u32>(stream, len)?);
    for (rows, cols) in [(65_540, 65_540), (65_539, 65_537)] {
        let last_row = random(cols, rows as u64);
        stream.write(&last_row, input.slice_mut((rows - 1) * cols..rows * cols)?)?;
        let (from, to) = (
            input.slice(..rows * cols)?,
            output.slice_mut(..rows * cols)?,
        );
        ops::transpose(stream, from, (rows, cols), to)?;
        for col in [0, 1, cols / 2, cols - 1] {
            let end = (col + 1) * rows;
            assert_eq!(
                stream.download(output.slice(end - 1..end)?)?,
                [last_row[col]]
            );
        }
    }
    Ok(())
}
