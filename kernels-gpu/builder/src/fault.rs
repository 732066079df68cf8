//! Rewrites traps, which would poison the context, into a fault record and an exit.
//!
//! `kernels_gpu::entry::Fault` reads the record. It is written by one 16-byte store, so threads
//! that fail together cannot mix their positions.

use crate::syntax::{code, is_name_part};

/// Where an entry leaves the record's address for functions that were not inlined.
pub const SLOT: &str = "kernels_gpu_fault_record";

/// Declares the kind of fault, at the start of a function with redirected traps.
pub const KIND: &str = ".reg .b32 %why;";

/// `line` with a branch for each trap, if it has any. LLVM writes a panic as `trap; exit;`.
///
/// All branch to one label. With a label for each kind, ptxas leaves the lanes of a warp apart
/// after any condition that has a check inside it.
pub fn redirect(line: &str) -> Option<String> {
    let kind = match line.split_once("// refused ") {
        Some((_, kind)) => kind.trim(),
        None if line.contains("// out of bounds") => "2",
        None => "1",
    };
    let replace = |statement: &str| match statement.strip_suffix("trap;") {
        Some(before) if !before.ends_with(is_name_part) => {
            let guard = before.rfind('@').map_or("", |at| &before[at..]);
            format!("{before}mov.b32 %why,{kind};{guard}bra $fault;")
        }
        _ => statement.to_owned(),
    };
    let code = code(line);
    let redirected: String = code.split_inclusive(';').map(replace).collect();
    (redirected != code).then_some(redirected)
}

/// Fills [`SLOT`]. Every thread stores the same value.
pub fn publish_record(entry: &str) -> String {
    format!(
        "{{ .reg .b64 record;\nld.param.u64 record, [{entry}_param_0];\nst.shared.u64 [{SLOT}], record; }}"
    )
}

/// The end of a function with redirected traps. `load` and `source` fetch the record's address.
pub fn handler(load: &str, source: &str, entry_id: u32) -> String {
    format!(
        "exit;
.reg .b32 %fault<5>;
.reg .b64 %fault_record;
.reg .pred %fault_test;
$fault:
shl.b32 %fault0, %why, 28;
{load}.u64 %fault_record, [{source}];
setp.eq.u64 %fault_test, %fault_record, 0;
@%fault_test trap;
ld.volatile.global.b32 %fault4, [%fault_record];
setp.ne.b32 %fault_test, %fault4, 0;
@%fault_test exit;
mov.b32 %fault4, %tid.x;
add.u32 %fault0, %fault0, %fault4;
mov.b32 %fault4, %tid.y;
mad.lo.u32 %fault0, %fault4, 0x400, %fault0;
mov.b32 %fault4, %tid.z;
mad.lo.u32 %fault0, %fault4, 0x100000, %fault0;
mov.b32 %fault1, %ctaid.x;
mov.b32 %fault2, %ctaid.y;
mov.b32 %fault4, %ctaid.z;
mad.lo.u32 %fault2, %fault4, 0x10000, %fault2;
mov.b32 %fault3, {entry_id};
st.volatile.global.v4.b32 [%fault_record], {{%fault0, %fault1, %fault2, %fault3}};
exit;"
    )
}

#[cfg(test)]
mod tests {
    use super::redirect;

    #[test]
    fn a_trap_is_redirected_wherever_it_stands_in_its_line() {
        for (line, expected) in [
            ("\ttrap;", Some("mov.b32 %why,1;bra $fault;")),
            ("\ttrap; exit;", Some("mov.b32 %why,1;bra $fault; exit;")),
            (
                "@%p1 trap; // out of bounds",
                Some("@%p1 mov.b32 %why,2;@%p1 bra $fault;"),
            ),
            (
                "{ mov.b32 %r1, 0; trap; }",
                Some("{ mov.b32 %r1, 0; mov.b32 %why,1;bra $fault; }"),
            ),
            ("trap; // refused 4", Some("mov.b32 %why,4;bra $fault;")),
            ("mov.u64 %rd1, bootstrap;", None),
            ("exit; // trap;", None),
        ] {
            assert_eq!(redirect(line).as_deref(), expected, "{line}");
        }
    }
}
