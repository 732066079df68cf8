//! The `host` command, run as a user runs it.
#![cfg(feature = "cli")]

mod bounds;
mod columns;
mod gpu;
#[cfg(target_os = "linux")]
mod memory;
mod report;
mod shell;
mod statistics;

use serde_json::{Value, json};
use shell::{Shell, assert_has};

#[test]
fn with_no_gpu_auto_says_why_it_fell_back_and_claims_no_speed_up() {
    let ran = Shell::new().ok("vecadd --n 1000");
    assert_has(&ran.err, &["falling back to the CPU emulator: "]);
    assert_eq!(ran.err.lines().count(), 1, "progress is for terminals");
    assert_has(
        &ran.out,
        &[
            "CPU emulator",
            "all 1000 elements match",
            "load",
            "upload",
            "download",
            "none is claimed",
        ],
    );
    assert!(!ran.out.contains('×'));
}

#[test]
fn backend_gpu_never_falls_back() {
    let ran = Shell::new().feed("vecadd --n 10 --backend gpu", "");
    assert_eq!((ran.status, &*ran.out), (3, ""), "{}", ran.err);
}

#[test]
fn devices_says_why_there_is_no_gpu() {
    assert_has(
        &Shell::new().ok("devices").out,
        &["No GPU: ", "CPU emulator", "1024 threads"],
    );
    let object: Value = Shell::new().ok("devices --json").out.parse().unwrap();
    assert!(object["gpus"] == json!([]) && object["no_gpu"].is_string());
}

#[test]
fn json_has_the_promised_keys() {
    let object = Shell::new().json("sum a.txt --grid 2 --block 3");
    let expected = json!({
        "op": "sum", "device": "CPU emulator", "type": "f64", "n": 3, "kernel": "textbook",
        "grid": [2, 1, 1], "block": [3, 1, 1], "result": 6.0, "wrapped": false, "speed_up": null,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(object.get(key), Some(value), "{key}");
    }
    assert!(object["compiler"].is_string());
    for key in [
        "load",
        "upload",
        "kernel",
        "download",
        "cpu",
        "cpu_parallel",
    ] {
        assert!(object["seconds"][key].is_f64(), "{key}");
    }
}

fn known_answers(shell: &Shell) {
    for (line, result) in [
        ("dot a.txt b.txt", json!(140.0)),
        ("dot a.txt b.txt --type u32 --block 2", json!(140)),
        ("min mixed.txt", json!(-0.5)),
        ("max nan.txt", json!("NaN")),
        ("sum --n 0", json!(0.0)),
        ("pi --steps 1", json!(3.2)),
    ] {
        assert_eq!(shell.json(line)["result"], result, "{line}");
    }
    for line in ["pi", "pi --block 4"] {
        let object = shell.json(line);
        assert_eq!(
            format!("{:.14}", object["result"].as_f64().unwrap()),
            "3.14159265442313"
        );
        assert_eq!(
            format!("{:.2e}", object["distance_from_pi"].as_f64().unwrap()),
            "8.33e-10"
        );
    }
    let vectors: [(&str, &[f64]); 8] = [
        ("vecadd a.txt b.txt", &[11.0, 22.0, 33.0]),
        ("scan a.txt", &[1.0, 3.0, 6.0]),
        ("scan a.txt --exclusive --type i64", &[0.0, 1.0, 3.0]),
        ("select mixed.txt --gt -0.5 --lt 0.5", &[0.25, -0.25]),
        ("select a.txt", &[1.0, 2.0, 3.0]),
        ("select a.txt --lt -inf", &[]),
        ("sort mixed.txt", &[-0.5, -0.25, 0.25, 0.5]),
        (
            "histogram mixed.txt --bins 2 --min -0.5 --max 0.5",
            &[2.0, 1.0],
        ),
    ];
    for (line, expected) in vectors {
        assert_eq!(shell.saved(line).concat(), expected, "{line}");
    }
    for line in [
        "transpose wide.txt",
        "transpose six.txt --rows 2 --block 2,2",
    ] {
        assert_eq!(shell.saved(line), [[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    }
    assert_eq!(shell.saved("matmul wide.txt a.txt"), [[14.0], [32.0]]);
    assert_eq!(
        shell.saved("matadd wide.txt wide.txt")[1],
        [8.0, 10.0, 12.0]
    );
    let ids = shell.json("ids --grid 2,2 --block 3,1,2");
    let last =
        json!({ "block": [1, 1, 0], "thread": [2, 0, 1], "position": [5, 1, 1], "global": 23 });
    assert_eq!(ids["threads"][23], last);
}

#[test]
fn every_subcommand_gives_known_answers() {
    known_answers(&Shell::new());
}

fn course_shapes(shell: &Shell) {
    for flags in [
        "--n 0",
        "--n 1",
        "--n 10",
        "--n 1000003",
        "--n 100 --grid 10 --block 10",
        "--n 100 --grid 10 --block 3",
        "--n 10 --grid 512 --block 512",
        "--n 1000000 --grid 512 --block 512",
    ] {
        shell.json(&format!("vecadd {flags}"));
    }
    assert_eq!(
        shell.json("vecadd --n 1000 --block 64")["grid"],
        json!([16, 1, 1])
    );
    assert_eq!(
        shell.json("vecadd --n 1000 --grid 2")["block"],
        json!([256, 1, 1])
    );
    let tall = shell.json("matadd --rows 70000 --cols 1 --block 1,1");
    assert_eq!(tall["grid"], json!([1, 65535, 1]));
}

#[test]
fn any_launch_shape_verifies() {
    course_shapes(&Shell::new());
}

#[test]
fn a_seed_repeats_its_data_on_any_number_of_cores() {
    let shell = Shell::new();
    let sum = |seed, threads| {
        let mut command = shell.command(&format!("sum --n 200000 --type u64 --seed {seed} --json"));
        let out = command
            .env("RAYON_NUM_THREADS", threads)
            .output()
            .unwrap()
            .stdout;
        serde_json::from_slice::<Value>(&out).unwrap()["result"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(sum(1, "1"), sum(1, "5"));
    assert_ne!(sum(1, "1"), sum(2, "1"));
}

#[test]
fn wrapping_overflow_and_the_checks_are_mentioned() {
    let shell = Shell::new();
    let wrapped = shell.feed("sum - --type i32", "2147483647\n1\n");
    assert_has(
        &wrapped.out,
        &["-2147483648", "wrapped around the range of i32", "verified"],
    );
    let overflowed = shell.feed("sum - --type f32", "3e38\n3e38\n");
    assert_has(
        &overflowed.out,
        &["inf", "overflowed the range of f32", "verified"],
    );
    assert!(!shell.ok("sum a.txt --type i32").out.contains("wrapped"));
    assert_has(
        &shell.ok("dot --n 500 --block 48 --check").out,
        &["checks on"],
    );
}

#[test]
fn bad_input_exits_2_and_names_the_cause() {
    let shell = Shell::new();
    for (line, cause) in [
        ("vecadd --n 1000000000000000", "bytes of host memory"),
        (
            "vecadd --n 18446744073709551615 --backend gpu",
            "bytes of host memory",
        ),
        ("vecadd --n 99999999999999999999", "more than any memory"),
        ("matmul --n 18446744073709551615", "bytes of host memory"),
        (
            "pi --steps 1000000000000000 --block 4",
            "bytes of host memory",
        ),
        ("vecadd --n -1", "whole number"),
        ("vecadd --block 1025", "limit of 1024"),
        ("vecadd --grid 0", "must be from 1"),
        ("sum --block 0", "must be from 1"),
        ("sum --block 4,4", "one number"),
        ("matadd --grid 1,70000", "65535"),
        ("ids --block 1,1,65", "from 1 to 64"),
        ("ids --grid 2000000000", "smaller grid"),
        ("sort --block 32", "no textbook kernel"),
        ("sum --rows 3", "--rows"),
        ("sum --exclusive", "--exclusive"),
        ("transpose --inner 3", "--inner"),
        ("sum a.txt --n 3", "--n"),
        ("sum a.txt --seed 3", "--seed"),
        ("sum a.txt b.txt", "one file"),
        ("pi --seed 1", "--seed"),
        ("pi --type f32", "f64"),
        ("pi --steps 0", "from 1"),
        ("min --n 0", "empty"),
        ("vecadd a.txt", "two files"),
        ("vecadd - -", "only once"),
        (
            "vecadd a.txt two.txt",
            "a.txt has 3 elements, but two.txt has 2",
        ),
        ("sum missing.txt", "missing.txt"),
        ("matmul wide.txt two.txt", "2 × 3"),
        ("transpose six.txt --rows 4", "--rows 4"),
        ("transpose wide.txt --rows 3", "--rows 3"),
        ("select a.txt --type i32 --lt NaN", "NaN"),
        ("histogram --type i32 --min 0.5 --max 0.25", "less than"),
        ("histogram --type i32 --max inf", "finite"),
        ("select a.txt --lt NaN", "NaN"),
        ("select --gt 1e40", "f32"),
        ("histogram a.txt", "--min and --max"),
        ("histogram --bins 0", "--bins"),
        ("histogram --min 1 --max 1", "less than"),
        ("histogram --max inf", "finite"),
        ("sum --check --backend gpu", "--check"),
        ("sum -o - --json", "standard output"),
        ("sum -o out.xlsx", "cannot write .xlsx"),
        ("sum -o missing/out.txt", "missing/out.txt"),
    ] {
        let ran = shell.feed(line, "");
        assert_eq!((ran.status, &*ran.out), (2, ""), "{line}: {}", ran.err);
        assert_has(&ran.err, &[cause]);
    }
}

#[test]
fn outputs_round_trip_and_survive_a_failed_run() {
    let shell = Shell::new();
    shell.ok("vecadd a.txt b.txt --type i64 -o c.npy");
    let sum = shell.json("sum c.npy");
    assert_eq!((&sum["type"], &sum["result"]), (&json!("i64"), &json!(66)));
    assert_has(
        &shell.feed("dot c.npy a.txt", "").err,
        &["c.npy is i64", "a.txt is f64"],
    );
    assert_eq!(shell.ok("scan a.txt --type u32 -o -").out, "1\n3\n6\n");
    assert_eq!(shell.feed("vecadd a.txt two.txt -o b.txt", "").status, 2);
    assert_eq!(shell.read("b.txt"), "10\n20\n30\n");
}

#[test]
fn a_closed_pipe_is_not_a_failure() {
    for line in [
        "sum --n 9",
        "ids --grid 64 --block 64",
        "scan --n 50000 -o -",
        "devices",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let shell = Shell::new();
        let output = shell.command(line).stdout(writer).output().unwrap();
        assert!(
            output.status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn a_negative_nan_is_shown_with_its_sign() {
    let shell = Shell::new();
    shell.write("signs.txt", "1\nNaN\n-NaN\n");
    for ty in ["f32", "f64"] {
        let ran = shell.ok(&format!("sort signs.txt --type {ty}"));
        assert_has(&ran.out, &["[-NaN, 1.0, NaN]"]);
    }
    shell.write("negative.txt", "-NaN\n");
    assert_eq!(shell.json("sum negative.txt")["result"], "NaN");
}

#[cfg(target_os = "linux")]
#[test]
fn an_open_descriptor_is_written_to_and_not_replaced() {
    let shell = Shell::new();
    std::os::unix::fs::symlink("/dev/stdout", shell.folder.path().join("link")).unwrap();
    for (output, kept) in [
        ("/dev/stdout >>log", "old\n"),
        ("link >>log", "old\n"),
        ("/proc/self/fd/1 >>log", "old\n"),
        ("/dev/stderr 2>>log", "old\n"),
        ("/dev/fd/3 3>>log", "old\n"),
        ("/dev/stdout >log", ""),
    ] {
        shell.write("log", "old\n");
        let script = format!("\"$host\" scan a.txt --backend emulator -o {output}");
        assert!(shell.script(&script).status.success(), "{output}");
        let log = shell.read("log");
        let expected = format!("{kept}1.0\n3.0\n6.0\n");
        assert!(log.starts_with(&expected), "{output}: {log}");
    }
}

#[test]
fn matmul_takes_a_vector_on_either_side() {
    let shell = Shell::new();
    shell.write("row.txt", "1 2 3\n");
    shell.ok("sort two.txt -o two.npy");
    let products: [(&str, &[&[f64]]); 6] = [
        ("two.txt wide.txt", &[&[9.0, 12.0, 15.0]]),
        ("two.npy wide.txt", &[&[9.0, 12.0, 15.0]]),
        ("wide.txt row.txt", &[&[14.0], &[32.0]]),
        ("a.txt b.txt", &[&[140.0]]),
        ("row.txt row.txt", &[&[14.0]]),
        ("two.txt row.txt", &[&[1.0, 2.0, 3.0], &[2.0, 4.0, 6.0]]),
    ];
    for (files, product) in products {
        assert_eq!(shell.saved(&format!("matmul {files}")), product, "{files}");
    }
    assert_eq!(shell.feed("matmul two.txt wide.txt --rows 2", "").status, 2);
}

#[test]
fn a_long_product_is_summed_in_pieces_and_json_says_when_a_bound_is_loose() {
    let (shell, line) = (
        Shell::new(),
        "matmul --rows 1 --cols 1 --inner 200000 --type f32",
    );
    for (flags, is_loose) in [("", false), ("--block 1,1", true)] {
        let object = shell.json(&format!("{line} {flags}"));
        assert_eq!(object["verified"], true);
        assert_eq!(object["loose_bound"], is_loose, "{object}");
    }
}
