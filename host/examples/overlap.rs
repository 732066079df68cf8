//! Overlaps copies with compute, and measures the gain.
//!
//! Each chunk goes up, is scaled, and comes down. On one stream those steps take turns. On several,
//! the GPU copies in both directions while it computes.

use host::{Buffer, Device, Pinned, Result, Stream, Transfer, ops};
use std::time::Duration;

const CHUNKS: usize = 16;
const STREAMS: usize = 4;

fn main() -> Result<()> {
    let device = Device::auto();
    let chunk_len = if device.is_gpu() { 1 << 22 } else { 1 << 10 };
    let [serial, overlapped] = [1, STREAMS].map(|streams| best_time(&device, streams, chunk_len));
    let (serial, overlapped) = (serial?, overlapped?);

    println!(
        "{CHUNKS} chunks of {chunk_len} floats verified on {}",
        device.info().name
    );
    if device.is_gpu() {
        let gain = serial.div_duration_f64(overlapped);
        println!("1 stream:  {serial:.2?}");
        println!("{STREAMS} streams: {overlapped:.2?}, {gain:.2} times as fast");
    } else {
        println!("The emulator does one thing at a time, so there is no gain to measure.");
    }
    Ok(())
}

/// The host's and the device's memory for one chunk.
struct Chunk {
    input: Pinned<f32>,
    output: Pinned<f32>,
    buffer: Buffer<f32>,
}

/// The best of a few runs, since the first one loads the kernel.
fn best_time(device: &Device, streams: usize, chunk_len: usize) -> Result<Duration> {
    let streams: Vec<_> = (0..streams)
        .map(|_| device.stream())
        .collect::<Result<_>>()?;
    let mut chunks = Vec::new();
    for index in 0..CHUNKS {
        let (mut input, output) = (device.pinned(chunk_len)?, device.pinned(chunk_len)?);
        input.fill(index as f32 + 1.0);
        let buffer = device.alloc(chunk_len)?;
        chunks.push(Chunk {
            input,
            output,
            buffer,
        });
    }

    let mut best = Duration::MAX;
    for factor in [2.0, 3.0, 4.0] {
        best = best.min(scale(&streams, &mut chunks, factor)?);
        for Chunk { input, output, .. } in &chunks {
            assert!(
                input
                    .iter()
                    .zip(output.iter())
                    .all(|(x, y)| factor * x == *y)
            );
        }
    }
    Ok(best)
}

/// Deals the chunks out to the streams, and returns the device's time for them all.
fn scale(streams: &[Stream], chunks: &mut Vec<Chunk>, factor: f32) -> Result<Duration> {
    let start = streams[0].record()?;
    // Nothing in this loop waits. Pinned memory moves into its transfer, out of reach until that ends.
    let mut in_flight: Vec<(Transfer<f32>, Transfer<f32>, Buffer<f32>)> = Vec::new();
    for (mut chunk, stream) in chunks.drain(..).zip(streams.iter().cycle()) {
        let upload = stream.write_async(chunk.input, &mut chunk.buffer)?;
        ops::scale_in_place(stream, factor, &mut chunk.buffer)?;
        let download = stream.read_async(&chunk.buffer, chunk.output)?;
        in_flight.push((upload, download, chunk.buffer));
    }
    for stream in &streams[1..] {
        streams[0].wait_for(&stream.record()?)?;
    }
    let end = streams[0].record()?;

    for (upload, download, buffer) in in_flight {
        let (input, output) = (upload.wait()?, download.wait()?);
        chunks.push(Chunk {
            input,
            output,
            buffer,
        });
    }
    end.since(&start)
}
