//! Every adapter and terminal gives what it gives on an `Iterator`.

mod buffers;
mod in_place;
mod values;
mod walks;

use crate::lengths;
use host::prelude::*;
use tests::*;

/// The map `x -> f[0] * x + f[1]`, whose composition does not commute.
fn compose(first: [u32; 2], second: [u32; 2]) -> [u32; 2] {
    [
        first[0].wrapping_mul(second[0]),
        first[1].wrapping_mul(second[0]).wrapping_add(second[1]),
    ]
}

/// Three columns of different widths, on the host and on the device.
struct Table {
    host: (Vec<u32>, Vec<u8>, Vec<i64>),
    device: (Buffer<u32>, Buffer<u8>, Buffer<i64>),
    offset: usize,
}

/// Each length, aligned and not.
fn tables(stream: &Stream) -> impl Iterator<Item = Table> {
    lengths(stream)
        .into_iter()
        .flat_map(|len| [(len, 0), (len, 1)])
        .map(|(len, offset)| {
            let (a, c) = (random::<u32>(len, len as u64), random::<i64>(len, 2));
            let b: Vec<u8> = c.iter().map(|&c| c as u8).collect();
            let up = || {
                host::Result::<_>::Ok((
                    upload_at(stream, offset, &a)?,
                    upload_at(stream, offset, &b)?,
                    upload_at(stream, offset, &c)?,
                ))
            };
            Table {
                device: up().unwrap(),
                host: (a, b, c),
                offset,
            }
        })
}
