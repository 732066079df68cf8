//! Bounds on integers that their type cannot hold.

use crate::shell::{Shell, assert_has};

/// What `command` makes of the space-separated `values`.
fn output(command: &str, values: &str) -> String {
    let line = format!("{command} - -o - --backend emulator");
    let ran = Shell::new().feed(&line, &values.replace(' ', "\n"));
    assert_eq!(ran.status, 0, "{command}: {}", ran.err);
    ran.out.trim().replace('\n', " ")
}

#[test]
fn select_compares_integers_with_any_number() {
    for (flags, kept) in [
        ("--gt 6.5", "7"),
        ("--lt 6.5", "-7 -6 0 6"),
        ("--gt -6.5 --lt 1e-50", "-6 0"),
        ("--lt -6.5", "-7"),
        ("--gt 6.0 --lt 1e3", "7"),
        ("--gt 5.99999999999999999999", "6 7"),
        ("--gt -inf --lt 1e300", "-7 -6 0 6 7"),
        ("--gt 3e9", ""),
    ] {
        assert_eq!(
            output(&format!("select --type i32 {flags}"), "-7 -6 0 6 7"),
            kept,
            "{flags}"
        );
    }
    let ends = "0 18446744073709551615";
    for (flags, kept) in [
        ("--gt -1 --lt 18446744073709551616", ends),
        ("--gt 18446744073709551614.5", "18446744073709551615"),
        ("--lt -0.5", ""),
    ] {
        assert_eq!(
            output(&format!("select --type u64 {flags}"), ends),
            kept,
            "{flags}"
        );
    }
}

#[test]
fn a_histogram_of_integers_takes_any_range() {
    for (flags, values, counts) in [
        ("i64 --min -0.5 --max 2.5 --bins 3", "-1 0 1 1 2 3", "1 2 1"),
        ("u32 --min -2 --max 2 --bins 4", "0 1 1 2", "0 0 1 2"),
        ("i32 --min 0.1 --max 1.9 --bins 2", "0 1 2", "0 1"),
        (
            "u32 --min 0 --max 4294967296 --bins 2",
            "2147483647 2147483648 4294967295",
            "1 2",
        ),
        (
            "i32 --min 0 --max 2147483648 --bins 1",
            "-1 2147483647",
            "1",
        ),
        (
            "u64 --min 0 --max 18446744073709551616 --bins 3",
            "6148914691236517205 6148914691236517206 18446744073709551615",
            "1 1 1",
        ),
        (
            "i64 --min -9223372036854775808 --max 9223372036854775808 --bins 2",
            "-9223372036854775808 -1 0 9223372036854775807",
            "2 2",
        ),
    ] {
        assert_eq!(
            output(&format!("histogram --type {flags}"), values),
            counts,
            "{flags}"
        );
    }
    let shell = Shell::new();
    let random = shell.json("histogram --n 100 --type u32 --max 4294967296");
    assert!(random["type"] == "u32" && random["left_out"] == 0);
    let ran = shell.ok("histogram a.txt --type i32 --min 0.5 --max 2.5");
    assert_has(&ran.out, &["1 of 3 elements", "[0.5, 2.5)"]);
}
