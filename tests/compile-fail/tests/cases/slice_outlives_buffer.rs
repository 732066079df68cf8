use host::{Buffer, Result, Stream};

fn run(stream: &Stream, a: Buffer<f32>) -> Result<()> {
    let slice = a.slice(1..)?;
    drop(a);
    stream.download(slice).map(drop)
}

fn main() {}
