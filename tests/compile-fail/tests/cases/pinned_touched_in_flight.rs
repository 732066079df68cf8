use host::{Buffer, Pinned, Result, Stream};

fn run(stream: &Stream, mut pinned: Pinned<f32>, a: &mut Buffer<f32>) -> Result<()> {
    let transfer = stream.write_async(pinned, a)?;
    pinned[0] = 1.0;
    transfer.wait()?;
    Ok(())
}

fn main() {}
