use host::{Buffer, Result, Stream, ops};

fn run(stream: &Stream, mut a: Buffer<f32>) -> Result<()> {
    ops::add_in_place(stream, a.slice_mut(0..8)?, a.slice(4..12)?)
}

fn main() {}
