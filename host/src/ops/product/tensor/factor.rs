//! Describes matrices to the copy engine, and copies a factor that it cannot read where it lies.

use crate::{Buffer, Pod, Result, Shape, Slice, Stream};
use kernels_gpu::__hopper::{MapLayout, ROW_BYTES};
use kernels_gpu::matmul::{Format, Product, Strides};
use kernels_gpu::{Packet, Zeroable, tensor::repack};

/// The engine's strides are whole packets, and below this.
const MAX_STRIDE_BYTES: usize = 1 << 40;
const PACKET_BYTES: usize = size_of::<Packet<u8>>();

/// The map of row-major matrices in `bytes`, if the copy engine can follow it.
fn map(format: Format, bytes: Slice<u8>, strides: Strides, lens: [usize; 3]) -> Option<MapLayout> {
    let steps = [
        strides.row,
        if lens[2] > 1 {
            strides.batch
        } else {
            strides.row.saturating_mul(lens[1])
        },
    ];
    let suits = |step: usize| {
        let bytes = step.saturating_mul(format.bytes());
        bytes.is_multiple_of(PACKET_BYTES) && (1..MAX_STRIDE_BYTES).contains(&bytes)
    };
    let is_mapped =
        strides.col == 1 && bytes.is_aligned_to(PACKET_BYTES) && steps.into_iter().all(suits);
    is_mapped.then(|| MapLayout::new(lens, steps))
}

/// The map of `c` if the copy engine can write it, and else an empty one.
pub fn map_of_output(product: &Product, c: Slice<u8>) -> MapLayout {
    let lens = [product.cols, product.rows, product.batches * product.pieces];
    let has_whole_packets = (product.cols * product.output.bytes()).is_multiple_of(PACKET_BYTES);
    map(product.output, c, product.c, lens)
        .filter(|_| product.beta == 0.0 && has_whole_packets)
        .unwrap_or_else(Zeroable::zeroed)
}

/// `a` or `b`, where the copy engine can read it.
pub struct Factor<'a> {
    original: Slice<'a, u8>,
    copy: Option<Buffer<u8>>,
    pub strides: Strides,
    pub map: MapLayout,
}

impl<'a> Factor<'a> {
    pub fn new(
        stream: &Stream,
        format: Format,
        original: Slice<'a, u8>,
        strides: Strides,
        batches: usize,
        (rows, cols): (usize, usize),
    ) -> Result<Self> {
        let matrices = if strides.batch == 0 { 1 } else { batches };
        // The matrices are taken as they lie in memory.
        let is_transposed = strides.row < strides.col;
        let turn = |strides: Strides| {
            if is_transposed {
                strides.transposed()
            } else {
                strides
            }
        };
        let (rows, cols) = if is_transposed {
            (cols, rows)
        } else {
            (rows, cols)
        };
        let lens = [cols, rows, matrices];
        if let Some(map) = map(format, original, turn(strides), lens) {
            return Ok(Self {
                original,
                copy: None,
                strides,
                map,
            });
        }

        // Rows that start on a line of the cache are read fastest.
        let row_bytes = cols * format.bytes();
        let row_bytes = row_bytes.next_multiple_of(if row_bytes > ROW_BYTES {
            ROW_BYTES
        } else {
            PACKET_BYTES
        });
        let mut copy = stream
            .device()
            .alloc((matrices * rows).saturating_mul(row_bytes))?;
        let size = (rows, cols, row_bytes / PACKET_BYTES);
        match format {
            Format::F64 => copy_rows::<u64>(stream, original, turn(strides), size, &mut copy),
            _ => copy_rows::<u16>(stream, original, turn(strides), size, &mut copy),
        }?;
        let pitch = row_bytes / format.bytes();
        Ok(Self {
            original,
            copy: Some(copy),
            strides: turn(Strides::dense(matrices, rows, pitch)),
            map: MapLayout::new(lens, [pitch, rows * pitch]),
        })
    }

    pub fn elements<T: Pod>(&self) -> Result<Slice<'_, T>> {
        self.copy
            .as_ref()
            .map_or(self.original, Buffer::as_slice)
            .cast()
    }
}

fn copy_rows<W: Pod>(
    stream: &Stream,
    input: Slice<u8>,
    strides: Strides,
    (rows, cols, pitch): (usize, usize, usize),
    output: &mut Buffer<u8>,
) -> Result<()> {
    let (input, output) = (
        input.cast::<W>()?,
        output.as_slice_mut().cast::<Packet<W>>()?,
    );
    let shape = Shape::covering(output.len(), 256);
    stream.launch(
        repack::kernel::<W>(),
        shape,
        (input, strides, rows, cols, pitch, output),
    )
}
