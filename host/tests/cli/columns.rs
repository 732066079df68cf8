//! The flags that choose a part of a file.

use crate::shell::{Shell, assert_has};

fn shell() -> Shell {
    let shell = Shell::new();
    shell.write(
        "people.csv",
        "name,x,y\n\"Lovelace, Ada\",1,4\nBo,2,5\nCy,3,6\n",
    );
    shell.write("pandas.csv", "0\n5\n7\n");
    shell.ok("transpose wide.txt -o tall.npy");
    shell
}

#[test]
fn columns_make_vectors_and_matrices() {
    let shell = shell();
    for (line, result) in [
        ("sum people.csv --column y", 15.0),
        ("sum people.csv --column 2", 6.0),
        ("sum people.csv --column 3 --skip 2 --no-header", 11.0),
        ("dot people.csv --column x --column y", 32.0),
        ("dot people.csv people.csv --column x", 14.0),
        ("dot people.csv b.txt --column x", 140.0),
        ("dot people.csv tall.npy --column x --column 2", 32.0),
        ("min pandas.csv --header", 5.0),
        ("min pandas.csv --no-header", 0.0),
        ("min pandas.csv --column 0 --header", 5.0),
        ("sum a.txt --skip 1", 5.0),
    ] {
        assert_eq!(shell.json(line)["result"], result, "{line}");
    }
    assert_eq!(
        shell.saved("transpose people.csv --column y --column x"),
        [[4.0, 5.0, 6.0], [1.0, 2.0, 3.0]]
    );
    assert_eq!(
        shell.saved("matmul people.csv two.txt --column x --column y"),
        [[9.0], [12.0], [15.0]]
    );
}

#[test]
fn refusals_name_the_flag_that_cures_them() {
    let shell = shell();
    shell.write("years.csv", "2022,2023,2024\n0.5,1.5,2.5\n");
    shell.write("dated.csv", "2024-05-01\n1\n2\n");
    for (line, parts) in [
        ("sum people.csv", &["--column"][..]),
        ("sum wide.txt", &["--column"]),
        ("sum years.csv", &["--header", "--no-header"]),
        ("sum dated.csv", &["--skip 1"]),
        (
            "sum people.csv --column z",
            &["no column `z`", "`name`, `x`, `y`"],
        ),
        ("sum people.csv --column 4", &["from 1 to 3"]),
        ("sum people.csv --column x --column y", &["one --column"]),
        ("sum a.txt --skip 3", &["leaves nothing"]),
        ("sum a.txt --header --no-header", &["--no-header"]),
        ("sum --column 1", &["need a file"]),
        ("sum tall.npy --skip 1", &["for text"]),
        ("sum tall.npy --column x", &["no names"]),
    ] {
        let ran = shell.feed(line, "");
        assert_eq!((ran.status, &*ran.out), (2, ""), "{line}: {}", ran.err);
        assert_has(&ran.err, parts);
    }
}
