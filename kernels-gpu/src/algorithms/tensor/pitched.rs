//! Copies a factor that the copy engine cannot read to where it can.

use crate::matmul::Strides;
use crate::{In, Out, Packet, Pod, Thread, kernel};

/// Copies matrices of `rows` × `cols` to rows of `pitch` packets, with a thread for each packet.
/// What follows the end of a row there repeats its last element.
#[kernel(W = [u16, u64], block = 256)]
pub fn repack<W: Pod>(
    thread: &Thread,
    input: In<W>,
    strides: Strides,
    rows: usize,
    cols: usize,
    pitch: usize,
    output: Out<Packet<W>>,
) {
    let index = thread.global_index();
    if index < output.len() {
        let (line, first) = (index / pitch, index % pitch * Packet::<W>::LEN);
        let row = input.skip(strides.offset(line / rows, line % rows, 0));
        let packet = Packet::from_fn(
            #[inline(always)]
            |i| row.get((first + i).min(cols - 1) * strides.col),
        );
        output.set(index, packet);
    }
}
