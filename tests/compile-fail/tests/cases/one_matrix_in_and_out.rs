use host::{Buffer, Matrix, MatrixMut, Result, Stream, ops};

fn square(stream: &Stream, mut data: Buffer<f32>) -> Result<()> {
    let a = Matrix::new(&data, [2, 2])?;
    let c = MatrixMut::new(&mut data, [2, 2])?;
    ops::gemm(stream, 1.0, a, a, 0.0, c)
}

fn main() {}
