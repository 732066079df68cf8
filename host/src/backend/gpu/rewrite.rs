//! What changes in a module's PTX for an old driver on a GPU of compute capability 9.0 or later.
//!
//! This file needs only `std`, so that CI can assemble exactly what a driver sees.

use std::borrow::Cow;

/// The first driver that can allocate registers for `match_byte`'s ballots on these GPUs.
const TAKES_BALLOTS: (u32, u32) = (12, 5);

/// The module, without what a `driver` of this CUDA version cannot assemble.
pub fn for_driver(ptx: &str, driver: (u32, u32)) -> Cow<'_, str> {
    match driver >= TAKES_BALLOTS {
        true => ptx.into(),
        false => without_ballots(ptx).into(),
    }
}

/// The module with the slower `match.any.sync` in place of `match_byte`'s ballots.
pub fn without_ballots(ptx: &str) -> String {
    const START: &str = "{ .reg .b32 bit, low, high, ones, peers;";
    const END: &str = ", peers; }";
    let mut parts = ptx.split(START);
    let mut module = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let replaced = part.split_once(END).and_then(|(ballots, rest)| {
            let operand = |after: &str| {
                ballots
                    .split_once(after)?
                    .1
                    .trim_start()
                    .split([',', ';'])
                    .next()
            };
            let (members, value) = (operand("mov.b32 peers,")?, operand("and.b32 bit,")?);
            let peers = ballots.rsplit(' ').next()?;
            Some(format!(
                "{{ .reg .b32 byte; and.b32 byte, {value}, 255; \
                 match.any.sync.b32 {peers}, byte, {members}; }}{rest}"
            ))
        });
        module += &replaced.unwrap_or_else(|| [START, part].concat());
    }
    module
}
