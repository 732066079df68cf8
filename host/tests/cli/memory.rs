//! The command under a limit on its memory.

use crate::shell::{Shell, assert_has};

/// The status and what was said, under `ulimit limit`.
fn limited(shell: &Shell, limit: &str, line: &str) -> (Option<i32>, String) {
    let script = format!(
        "ulimit {limit}; RAYON_NUM_THREADS=2 exec \"$host\" {line} --backend emulator 2>&1"
    );
    let output = shell.script(&script);
    (
        output.status.code(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[test]
fn a_shortage_exits_2_and_names_the_limit() {
    let shell = Shell::new();
    shell.write("column.txt", &"1\n".repeat(10_000_000));
    shell.write("row.txt", &"1,".repeat(10_000_000));
    let huge = std::fs::File::create(shell.folder.path().join("huge.txt"));
    huge.unwrap().set_len(300_000_000).unwrap();
    for (limit, line) in [
        ("-v 250000", "sum column.txt"),
        ("-v 250000", "sum row.txt"),
        ("-v 250000", "sum row.txt --column 1"),
        ("-v 250000", "sum huge.txt"),
        ("-v 400000", "sum --n 60000000"),
        ("-d 400000", "sort --n 40000000"),
        // The stacks of the emulator's threads.
        ("-v 400000", "sum --n 5000 --block 1024"),
    ] {
        let (status, said) = limited(&shell, limit, line);
        assert_eq!(status, Some(2), "{line}: {said}");
        assert_has(&said, &["host memory", &format!("`ulimit {limit}`")]);
    }
}

#[test]
fn what_fits_the_limit_runs() {
    let (status, said) = limited(&Shell::new(), "-v 400000", "sum a.txt --block 32");
    assert_eq!(status, Some(0), "{said}");
    assert_has(&said, &["6.0"]);
}
