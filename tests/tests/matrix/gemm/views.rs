//! Views of matrices, and what they refuse.

use host::{Matrix, MatrixMut, Stream, ops};
use ndarray::{Array, Array2, ArrayD, ShapeBuilder, s};
use tests::{Outcome, error_text, on_both};

on_both!(
    sub_matrices_leave_the_rest_alone,
    a_stride_of_zero_repeats_elements,
    shapes_that_do_not_fit_are_refused,
    arrays_of_ndarray_convert,
);

fn counting(len: usize) -> Vec<f32> {
    (0..len).map(|i| i as f32).collect()
}

fn sub_matrices_leave_the_rest_alone(stream: &Stream) -> Outcome {
    let (data, mut output) = (stream.upload(&counting(12))?, stream.upload(&[-1.0; 12])?);
    let whole = Matrix::new(&data, [3, 4])?;
    let (a, b) = (
        whole.submatrix(1.., 2..)?,
        whole.transposed().submatrix(..=1, 2..)?,
    );
    let mut c = MatrixMut::new(&mut output, [3, 4])?;
    let column = MatrixMut::from(&mut c).submatrix(..2, 1..2)?;
    // [6 7; 10 11] × [8; 9]
    ops::gemm(stream, 1.0, a, b, 1.0, column)?;
    assert_eq!(Matrix::from(&c).submatrix(3.., 4..)?.shape(), [1, 0, 0]);
    let mut expected = [-1.0f32; 12];
    (expected[1], expected[5]) = (110.0, 178.0);
    assert_eq!(stream.download(&output)?, expected);
    Ok(())
}

fn a_stride_of_zero_repeats_elements(stream: &Stream) -> Outcome {
    let (data, one) = (stream.upload(&counting(200))?, stream.upload(&[1.0])?);
    let mut sums = stream.device().alloc::<f32>(4)?;
    let (a, ones) = (
        Matrix::new(&data, [2, 100])?,
        Matrix::strided(&one, [100, 2], [0, 0])?,
    );
    ops::gemm(
        stream,
        1.0,
        a,
        ones,
        0.0,
        MatrixMut::new(&mut sums, [2, 2])?,
    )?;
    assert_eq!(stream.download(&sums)?, [4950.0, 4950.0, 14950.0, 14950.0]);
    Ok(())
}

fn shapes_that_do_not_fit_are_refused(stream: &Stream) -> Outcome {
    let (data, mut output) = (stream.upload(&counting(12))?, stream.upload(&[7.0f32; 12])?);
    let mut multiply = |a: [usize; 3], b: [usize; 3], c: [usize; 3]| {
        let (a, b) = (
            Matrix::strided(&data, a, [0; 3])?,
            Matrix::strided(&data, b, [0; 3])?,
        );
        let c = MatrixMut::new(output.slice_mut(..c.iter().product::<usize>())?, c)?;
        ops::gemm(stream, 1.0, a, b, 0.0, c)
    };
    let (matrix, huge) = (Matrix::new(&data, [3, 4])?, usize::MAX);
    let refusals = [
        (
            error_text(multiply([1, 2, 3], [1, 2, 3], [1, 2, 3])),
            "a is a 2 × 3 matrix, b is a 2 × 3 matrix and c is a 2 × 3 matrix, but a must have as many columns",
        ),
        (
            error_text(multiply([1, 2, 5], [1, 5, 3], [1, 3, 2])),
            "c must have the rows of a",
        ),
        (
            error_text(multiply([2, 2, 5], [3, 5, 2], [3, 2, 2])),
            "a is a batch of 2 matrices of 2 × 5",
        ),
        (
            error_text(multiply([1, 2, 5], [3, 5, 2], [1, 2, 2])),
            "one matrix, or as many as c",
        ),
        (
            error_text(multiply([1, 3, huge], [1, huge, 4], [1, 3, 4])),
            "out of device memory",
        ),
        (
            error_text(Matrix::new(&data, [5, 2])),
            "12 elements, but a 5 × 2 matrix has 10",
        ),
        (
            error_text(Matrix::new(&data, [huge / 2 + 7, 2])),
            "has 18446744073709551628",
        ),
        (error_text(Matrix::new(&data, [1, 1, 3, 4])), "this has 4"),
        (
            error_text(Matrix::strided(&data, [3, 3], [5, 1])),
            "spans 13",
        ),
        (
            error_text(Matrix::strided(&data, [huge; 3], [huge; 3])),
            "there are 12 elements",
        ),
        (
            error_text(matrix.submatrix(..4, ..)),
            "0..4 is not a range within 3 rows",
        ),
        (
            error_text(matrix.submatrix(.., 5..)),
            "5..4 is not a range within 4 columns",
        ),
        (
            error_text(MatrixMut::strided(&mut output, [2, 4], [3, 1])),
            "may overlap",
        ),
        (
            error_text(MatrixMut::strided(&mut output, [2, 2, 2], [0, 2, 1])),
            "its stride of 0",
        ),
    ];
    for (text, cause) in refusals {
        assert!(text.contains(cause), "`{text}` should say `{cause}`");
    }
    // The matrices of a batch may be interleaved.
    MatrixMut::strided(&mut output, [2, 2, 3], [3, 6, 1])?;
    assert_eq!(stream.download(&output)?, [7.0; 12]);
    Ok(())
}

fn arrays_of_ndarray_convert(stream: &Stream) -> Outcome {
    let x = Array::from_shape_fn((6, 8), |(row, col)| (3 * row + col * col) as f64);
    let y = Array::from_shape_fn((6, 3).f(), |(row, col)| row as f64 - col as f64);
    let (b, first) = (stream.upload_array(&y)?, x.row(0));
    let views = [
        x.t(),
        x.slice(s![1..4, ..6]),
        x.slice(s![..;2, 2..;-1]),
        y.t().slice_move(s![..;-1, ..]),
    ];
    let unusual = [
        x.slice(s![..0, ..6]),
        first.slice(s![..6]).insert_axis(ndarray::Axis(0)),
    ];
    for view in views.into_iter().chain(unusual) {
        let a = stream.upload_array(view)?;
        assert_eq!(stream.download_array(&a)?, view);
        let mut c = stream.upload_array(&Array2::<f64>::ones((view.nrows(), 3).f()))?;
        ops::gemm(stream, 1.0, &a, &b, 2.0, &mut c)?;
        assert_eq!(stream.download_array(&c)?, view.dot(&y) + 2.0);
    }
    let repeated = first.broadcast((2, 3, 8)).expect("the last axes agree");
    let batch = stream.upload_array(repeated)?;
    assert_eq!(Matrix::from(&batch).shape(), [2, 3, 8]);
    assert_eq!(stream.download_array(&batch)?, repeated);
    assert_eq!(
        Matrix::from(&stream.upload_array(x.column(1))?).shape(),
        [1, 6, 1]
    );
    let text = error_text(stream.upload_array(&ArrayD::<f32>::zeros(vec![1; 4])));
    assert!(text.contains("this has 4"), "{text}");
    Ok(())
}
