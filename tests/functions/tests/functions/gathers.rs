//! Loops that gather. A GPU runs their rounds in batches, which must change no result and no fault.

use host::Stream;
use test_kernels::gathers::*;
use tests::*;

on_both!(
    rows_of_any_length_give_the_bits_of_the_cpu,
    a_bad_column_anywhere_in_a_row_is_an_error,
);

const COLUMNS: usize = 97;
const LONGEST: u32 = 13;

/// The offsets and columns of so many rows, which have every length up to [`LONGEST`].
fn pattern(count: usize) -> (Vec<u32>, Vec<u32>) {
    let mut rows = vec![0];
    for i in 0..count {
        rows.push(rows[i] + (5 * i as u32 + LONGEST) % (LONGEST + 1));
    }
    let words = random::<u32>(rows[count] as usize, 1);
    let columns = words.iter().map(|word| word % COLUMNS as u32);
    (rows, columns.collect())
}

fn rows_of_any_length_give_the_bits_of_the_cpu(stream: &Stream) -> Outcome {
    let count = if stream.device().is_gpu() {
        300_007
    } else {
        700
    };
    let (rows, columns) = pattern(count);

    let (values, x) = (random(columns.len(), 2), random(COLUMNS, 3));
    let expected = Vec::from_iter((0..count).map(|i| row_times(i, &rows, &columns, &values, &x)));
    let mut y = vec![f64::NAN; count];
    let positive = multiply_rows(stream, &rows, &columns, &values, &x, &mut y)?;
    assert_same(&y, &expected, "products");
    assert_eq!(positive as usize, y.iter().filter(|&&y| y > 0.0).count());

    let bytes = Vec::from_iter(random::<u32>(COLUMNS, 4).iter().map(|&word| word as i8));
    let expected = Vec::from_iter((0..count).map(|i| row_hash(i, &rows, &columns, &bytes)));
    let found = stream.download(&hash_rows(stream, &rows, &columns, &bytes)?)?;
    assert_same(&found, &expected, "hashes");

    let pairs = random::<f32>(2 * COLUMNS, 5).as_chunks().0.to_vec();
    let best = (0..count).map(|i| row_best(i, &rows, &columns, &pairs));
    let expected: (Vec<_>, Vec<_>) = best.unzip();
    let found = best_of_rows(stream, &rows, &columns, &pairs)?;
    assert_same(&stream.download(&found.0)?, &expected.0, "the best");
    assert_same(&stream.download(&found.1)?, &expected.1, "their columns");
    Ok(())
}

fn a_bad_column_anywhere_in_a_row_is_an_error(stream: &Stream) -> Outcome {
    let ((rows, columns), bytes) = (pattern(40), [1; COLUMNS]);
    let (values, x) = (vec![1.0; columns.len()], [1.0; COLUMNS]);
    let multiply =
        |columns: &Vec<u32>| multiply_rows(stream, &rows, columns, &values, &x, &mut [0.0; 40]);
    for place in 0..LONGEST as usize {
        let mut bad = columns.clone();
        // The larger one would kill the context if it were ever loaded from.
        bad[place] = [COLUMNS as u32, u32::MAX][place % 2];
        let text = error_text(multiply(&bad));
        assert!(text.contains("multiply_rows"), "{text}");

        let hashes = hash_rows(stream, &[0, LONGEST], &columns[..place], &bytes);
        let text = error_text(hashes.and_then(|hashes| stream.download(&hashes)));
        assert!(text.contains("hash_rows"), "{text}");
    }
    let filled = rows.windows(2).filter(|row| row[0] < row[1]).count();
    assert_eq!(multiply(&columns)? as usize, filled);
    Ok(())
}
