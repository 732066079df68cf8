//! `host report` from arguments to page.

use crate::shell::binary;
use host::cli::{report, table};
use std::path::Path;
use std::process::{Command, Output};

fn report(arguments: &str, output: &Path) -> Output {
    let mut command = Command::new(binary());
    command
        .arg("report")
        .args(arguments.split(' '))
        .arg("-o")
        .arg(output)
        .output()
        .unwrap()
}

fn page(arguments: &str, name: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    let output = report(arguments, &path);
    assert!(output.status.success(), "{output:?}");
    std::fs::read_to_string(path).unwrap()
}

fn assert_every_operation_is_verified(page: &str) {
    let mut runs = 0;
    for operation in table::OPERATIONS {
        assert!(page.contains(&format!("<section id='{}'>", operation.name)));
        if let Some(source) = operation.textbook_source {
            assert!(page.contains(&report::text::escape(source.trim_end())));
        }
        runs += 2 * (1 + usize::from(operation.textbook_source.is_some()));
    }
    assert!(page.contains(&format!("{runs} of {runs} runs verified.")));
    assert_eq!(page.matches("<svg").count(), table::OPERATIONS.len());
    for outside in ["<script", "<link", "<img", "url(", "@import", "href='http"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[test]
fn the_emulator_verifies_every_operation_and_claims_no_speed_up() {
    let page = page("--backend emulator --sizes 1000,1", "report.html");
    assert_every_operation_is_verified(&page);
    assert!(page.contains("claims no speed-up") && !page.contains("Speed-up"));
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_verifies_every_operation_and_measures_its_bandwidth() {
    let page = page("--backend gpu --sizes 1000,2^16", "report.html");
    assert_every_operation_is_verified(&page);
    assert!(page.contains("Measured bandwidth") && page.contains("Speed-up"));
}

#[test]
fn the_flags_choose_operations_type_and_shape() {
    let page = page(
        "pi sum sum --backend emulator --sizes 500 --type i64 --grid 3 --block 48",
        "a.html",
    );
    assert!(page.contains("4 of 4 runs verified."));
    assert!(page.contains("sum (i64)") && page.contains("pi (f64)") && page.contains("wrapped"));
    assert!(page.contains("textbook</td><td>3</td><td>48</td>"));
}

#[test]
fn a_plot_can_be_saved_alone() {
    let svg = page("dot --backend emulator --sizes 100,1000", "dot.svg");
    assert!(
        svg.starts_with("<svg xmlns=") && svg.ends_with("</svg>\n") && svg.contains("dot (f32)")
    );
}

#[test]
fn a_refused_report_leaves_the_old_one() {
    let directory = tempfile::tempdir().unwrap();
    for (arguments, name, cause) in [
        ("sum --sizes 10,2^60", "a.html", "memory"),
        ("min --sizes 0", "a.html", "empty input"),
        ("sum --block 2000", "a.html", "2000"),
        ("sum dot", "a.svg", "one operation"),
        ("sum", "a.pdf", "HTML"),
    ] {
        let path = directory.path().join(name);
        std::fs::write(&path, "old").unwrap();
        let output = report(&format!("{arguments} --backend emulator"), &path);
        assert_eq!(output.status.code(), Some(2));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
        assert_eq!(std::fs::read_to_string(path).unwrap(), "old");
    }
}
