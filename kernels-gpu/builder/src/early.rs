//! Gives each module a second form, for compute capability 9.0 and later, whose launch may overlap
//! the end of the kernel before it.
//!
//! That form follows from the first, so it is not shipped. This file and `target.rs` need only `std`,
//! so that CI can assemble exactly what a driver sees.

use crate::target::{SM_90, raise};

/// That of the file beside a module's own. `identity.rs` of the macros says the same.
pub const EXTENSION: &str = "early";

/// The next kernel is let in only after the wait. Several that queue up on the GPU slow each other down.
const PROLOGUE: &str = "griddepcontrol.wait;\ngriddepcontrol.launch_dependents;\n";

/// The module that waits for the kernel before it at its very start, if the form of `ptx` is known.
pub fn form(ptx: &str) -> Option<String> {
    let (header, rest) = ptx.split_at(ptx.find("\n.address_size ")?);
    let header = Vec::from_iter(header.lines().map(|line| raise(line, SM_90))).join("\n");
    let rest = coherent(rest);
    let entry = rest.find(".visible .entry ")?;
    let (head, body) = rest.split_at(entry + rest[entry..].find("\n{\n")? + 3);
    (header.contains(".target sm_90")).then(|| [&header, head, PROLOGUE, body].concat())
}

/// The wait does not order `.nc` loads, which need memory that is constant from the early start.
fn coherent(ptx: &str) -> String {
    let mut coherent = String::with_capacity(ptx.len());
    for part in ptx.split_inclusive(".nc.") {
        let is_load = |word: &str| word.contains("ld.");
        coherent += match part.strip_suffix("nc.") {
            Some(plain) if plain.rsplit(char::is_whitespace).take(1).any(is_load) => plain,
            _ => part,
        };
    }
    coherent
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(header: &str, body: &str) -> String {
        format!("// entry: 1\n.version {header}\n.address_size 64\n{body}ret;\n}}\n")
    }

    #[test]
    fn the_wait_is_the_first_instruction_of_the_entry_alone() {
        let body = ".func f()\n{\nret;\n}\n.visible .entry k()\n{\n";
        for (header, raised) in [
            ("7.0\n.target sm_75", "7.8\n.target sm_90"),
            ("9.0\n.target sm_80", "9.0\n.target sm_90"),
            ("8.0\n.target sm_90a", "8.0\n.target sm_90a"),
        ] {
            let expected = module(raised, &[body, PROLOGUE].concat());
            assert_eq!(form(&module(header, body)), Some(expected));
        }
    }

    #[test]
    fn every_form_of_load_becomes_coherent() {
        for cache in ["", ".ca", ".cg", ".cs"] {
            let body = format!(".visible .entry k()\n{{\n@p ld.global{cache}.nc.u32 a, [b];\n");
            let early = form(&module("7.0\n.target sm_75", &body)).unwrap();
            assert!(
                early.contains(&format!("@p ld.global{cache}.u32 a")),
                "{early}"
            );
        }
    }
}
