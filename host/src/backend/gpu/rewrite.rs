//! What changes in a module's PTX before a GPU of compute capability 9.0 or later gets it.
//!
//! This file needs only `std`, so that CI can assemble exactly what a driver sees.

use std::borrow::Cow;

/// The first PTX version with `sm_90`.
const PTX_VERSION: (u32, u32) = (7, 8);
/// A grid of up to 32 blocks lets the next kernel in before its own wait, so that several can queue
/// up on the GPU. Larger grids would crowd each other, and then have their blocks placed unevenly.
const PROLOGUE: &str = "{ .reg .b32 blocks, side; .reg .pred few;
mov.u32 blocks, %nctaid.x; mov.u32 side, %nctaid.y; mul.lo.u32 blocks, blocks, side;
mov.u32 side, %nctaid.z; mul.lo.u32 blocks, blocks, side;
setp.le.u32 few, blocks, 32; @few griddepcontrol.launch_dependents; }
griddepcontrol.wait;
griddepcontrol.launch_dependents;
";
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

/// The module that waits for the kernel before it at its very start, if its form is known.
pub fn for_early_start(ptx: &str) -> Option<String> {
    let (_, rest) = ptx.split_once(".version ")?;
    let (version, rest) = rest.split_once("\n.target sm_75\n")?;
    let (major, minor) = version.split_once('.')?;
    let (major, minor) = PTX_VERSION.max((major.parse().ok()?, minor.parse().ok()?));
    let rest: String = rest
        .split_inclusive(char::is_whitespace)
        .map(coherent)
        .collect();
    let entry = rest.find(".visible .entry ")?;
    let (head, body) = rest.split_at(entry + rest[entry..].find("\n{\n")? + 3);
    Some(format!(
        ".version {major}.{minor}\n.target sm_90\n{head}{PROLOGUE}{body}"
    ))
}

/// The wait does not order `.nc` loads, which need memory that is constant from the early start.
fn coherent(word: &str) -> Cow<'_, str> {
    match word.contains("ld.") && word.contains(".nc.") {
        true => word.replace(".nc.", ".").into(),
        false => word.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(version: &str, body: &str) -> String {
        format!("// entry: 1\n.version {version}\n.target sm_75\n{body}ret;\n}}\n")
    }

    #[test]
    fn the_wait_is_the_first_instruction_of_the_entry_alone() {
        let body = ".func f()\n{\nret;\n}\n.visible .entry k()\n{\n";
        for (version, adapted) in [("7.0", "7.8"), ("9.0", "9.0")] {
            let expected = format!(".version {adapted}\n.target sm_90\n{body}{PROLOGUE}ret;\n}}\n");
            assert_eq!(for_early_start(&module(version, body)), Some(expected));
        }
    }

    #[test]
    fn every_form_of_load_becomes_coherent() {
        for cache in ["", ".ca", ".cg", ".cs"] {
            let body = format!(".visible .entry k()\n{{\n@p ld.global{cache}.nc.u32 a, [b];\n");
            let early = for_early_start(&module("7.0", &body)).unwrap();
            assert!(
                early.contains(&format!("@p ld.global{cache}.u32 a")),
                "{early}"
            );
        }
    }
}
