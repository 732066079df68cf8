use host::{Buffer, Result, Stream, ops};

fn run(stream: &Stream, mut a: Buffer<f32>) -> Result<()> {
    ops::scale_in_place(stream, 2.0, &mut a)?;
    a[0] = 1.0;
    Ok(())
}

fn main() {}
