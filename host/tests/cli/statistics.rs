//! The commands that describe or order a column.

use crate::shell::{Shell, assert_has};
use serde_json::json;

fn with_column() -> Shell {
    let shell = Shell::new();
    shell.write("x.txt", "2\n9\n-1\n9\n1\n");
    shell
}

#[test]
fn a_statistic_is_the_result() {
    let shell = with_column();
    for (line, result) in [
        ("argmin", json!(2)),
        ("argmax --type i32", json!(1)),
        ("mean", json!(4.0)),
        ("variance --ddof 1", json!(22.0)),
        ("quantile", json!(2.0)),
        ("quantile --q 0.625", json!(5.5)),
    ] {
        let found = &shell.json(&format!("{line} x.txt"))["result"];
        assert_eq!(found.is_u64(), result.is_u64(), "{line}");
        assert!(
            (found.as_f64().unwrap() - result.as_f64().unwrap()).abs() < 1e-13,
            "{line}: {found}"
        );
    }
}

#[test]
fn elements_come_in_the_order_that_is_asked_for() {
    let shell = with_column();
    assert_eq!(shell.saved("topk --k 3 x.txt").concat(), [9.0, 9.0, 2.0]);
    assert_eq!(
        shell.saved("topk x.txt"),
        shell.saved("sort --descending x.txt")
    );
    assert_eq!(shell.saved("unique x.txt").concat(), [-1.0, 1.0, 2.0, 9.0]);
}

#[test]
fn values_at_the_edges_of_the_range_verify() {
    let shell = Shell::new();
    for column in [
        "1e308 1.5e308 -1e308",
        "inf 1 2",
        "1 nan -inf",
        "5e-324 1e-323",
        "1e30 1 -1e30",
        "0 -0",
    ] {
        shell.write("x.txt", &column.replace(' ', "\n"));
        for command in [
            "argmin",
            "argmax",
            "mean",
            "variance",
            "quantile --q 0.3",
            "quantile --q 0.9",
            "topk",
            "unique",
        ] {
            assert_eq!(
                shell.json(&format!("{command} x.txt"))["verified"],
                true,
                "{command} of {column}"
            );
        }
    }
}

#[test]
fn a_flag_that_does_not_fit_the_data_is_named() {
    let shell = with_column();
    for (line, cause) in [
        ("topk --k 6", "--k is 6, but there are only 5"),
        ("variance --ddof 5", "--ddof must be less than the 5"),
        ("quantile --q 50", "--q must be from 0 to 1"),
        ("quantile --q nan", "--q must be from 0 to 1"),
    ] {
        let ran = shell.feed(&format!("{line} x.txt"), "");
        assert_eq!(ran.status, 2, "{line}");
        assert_has(&ran.err, &[cause]);
    }
}
