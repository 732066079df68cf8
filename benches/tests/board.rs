//! The rows, the scoreboard's arithmetic and the two programs, with no GPU.

use anyhow::Result;
use benches::board::{Board, Ceilings, ClockCheck, Pair, Score, Timed, Timing};
use benches::peer::Lacking;
use benches::rows::{self, Kind, ROWS};
use benches::{Case, Lab, PeerTime, Runner, Size};
use host::Device;
use std::process::Command;

#[test]
fn every_row_validates_and_is_timed_on_the_emulator() -> Result<()> {
    let stream = Device::emulator_with(Default::default()).stream()?;
    let lab = Lab::new(&stream);
    for row in ROWS {
        let sizes = [Size::Len(1001), Size::Product(17, 33, 19), Size::power(8)];
        let size = sizes.into_iter().find(|size| row.takes(*size)).unwrap();
        let score = Score::measure(&lab, row, size, true);
        let timed = score.timed.unwrap_or_else(|error| panic!("{row}: {error}"));
        assert!(timed.ours > 0.0 && timed.peer.is_none(), "{row}");
        assert_eq!(
            timed.cpu.is_some(),
            !matches!(row.kind, Kind::Launch | Kind::Runtime),
            "{row}"
        );
    }
    Ok(())
}

#[test]
fn every_operation_of_the_command_line_has_a_row() {
    for operation in host::cli::table::OPERATIONS {
        let name = match operation.name {
            "quantile" => "median",
            "topk" => "top",
            "unique" => "dedup",
            name => name.trim_start_matches("vec"),
        };
        assert!(rows::find(name).next().is_some(), "{name}");
    }
}

/// Ours takes a millisecond. A small row has half the `ratio` in a graph, and a quarter alone.
fn score(name: &str, size: Size, ratio: f64) -> Score {
    let row = rows::find(name).next().unwrap();
    let peer = |share: f64| PeerTime {
        seconds: share * ratio * 1e-3,
        spread: 0.0,
    };
    let small = |share| {
        Timing::Lone.suits(size).then(|| Pair {
            ours: 1e-3,
            peer: peer(share),
        })
    };
    let timed = Ok(Timed {
        work: row.work(size),
        fits_l2: Some(false),
        ours: 1e-3,
        peer: Some(peer(1.0)),
        graph: small(0.5),
        lone: small(0.25),
        cpu: None,
        cpu_parallel: None,
    });
    Score { row, size, timed }
}

fn board(scores: Vec<Score>) -> Board {
    Board {
        device: Device::emulator().info().clone(),
        compiler: "rustc",
        cccl: Some("3.0.1".into()),
        cpu_threads: 1,
        ceilings: Ceilings {
            copy: 4e12,
            upload: 5e10,
        },
        clock_check: None,
        scores,
    }
}

#[test]
fn large_and_small_rows_are_summed_up_apart() {
    let mut alone = score("gather", Size::power(28), 1.0);
    alone.timed.as_mut().unwrap().peer = None;
    let board = board(vec![
        score("add", Size::power(28), 0.5),
        score("matmul/f32", Size::cube(512), 1.0),
        score("sum", Size::Len((1 << 20) + 1), 54.0),
        score("sum", Size::power(20), 8.0),
        score("dot", Size::power(12), 2.0),
        score("slices-sum", Size::power(28), 0.1),
        alone,
    ]);
    let (table, json, svg) = (board.markdown(), board.json(), board.svg());
    for line in [
        "over 2^20 elements (3 rows): geometric mean **3.000**, median 1.000, worst 0.500 (add/f32 at 2^28).",
        "in a graph (2 rows): geometric mean **2.000**, median 2.500, worst 1.000 (dot/f32 at 2^12).",
        "as lone calls (2 rows): geometric mean **1.000**, median 1.250, worst 0.500 (dot/f32 at 2^12).",
        "| sum/f32 | 2^20 | 1.00 ms | 4.00 ms | 4.000 | 1.00 ms | 2.00 ms | 2.000 |",
        "Rows with no peer, which are in no mean: 1.",
        "CCCL 3.0.1",
    ] {
        assert!(table.contains(line), "{line}\n{table}");
    }
    for (path, expected) in [
        ("/geometric_mean", 432f64.powf(0.2)),
        ("/large/geometric_mean", 3.0),
        ("/large/worst/ratio", 0.5),
        ("/small/graph/median", 2.5),
        ("/small/lone/rows", 2.0),
        ("/rows/3/ratio", 8.0),
        ("/rows/3/lone/ratio", 2.0),
    ] {
        let found = json.pointer(path).unwrap().as_f64().unwrap();
        assert!((found - expected).abs() < 1e-12, "{path} is {found}");
    }
    assert_eq!(json["cccl"], "3.0.1");
    assert!(svg.contains("mean 3.00, median 1.00, worst 0.50") && svg.contains("CCCL 3.0.1"));
}

#[test]
fn losses_stay_in_the_table() {
    let board = board(vec![
        score("add", Size::power(28), 0.5),
        score("matmul/f32", Size::cube(1000), 0.8),
        score("sum", Size::power(20), 20.0),
    ]);
    assert!(board.is_sound());

    let table = board.markdown();
    let add = "| add/f32 | 2^28 | 1.00 ms | 500 µs | 0.500 | 0.0% | 3221 GB/s | 81% | no |";
    let losses = "Under 1.0: add/f32 at 2^28 (0.500), matmul/f32 at 1000^3 (0.800).";
    assert!(table.contains(add) && table.contains(losses), "{table}");

    let matmul = &board.json()["rows"][1];
    assert!((matmul["share_of_ceiling"].as_f64().unwrap() - 0.8).abs() < 1e-12);
    assert!(board.svg().contains(">0.80<"));
}

#[test]
fn a_peer_that_lacks_a_call_drops_out_and_a_wrong_one_fails() {
    struct Checked(fn() -> Result<()>);
    impl Case for Checked {
        fn footprint(&self) -> Option<usize> {
            None
        }
        fn run(&mut self, _: Runner) -> Result<()> {
            unreachable!()
        }
        fn validate(&mut self, _: Runner) -> Result<()> {
            self.0()
        }
    }
    let takes_part = |check| <dyn Case>::validate_peer(&mut Checked(check)).ok();
    assert_eq!(takes_part(|| Ok(())), Some(true));
    assert_eq!(takes_part(|| Err(Lacking.into())), Some(false));
    assert_eq!(takes_part(|| anyhow::bail!("a wrong sum")), None);
}

#[test]
fn a_failure_is_shown_as_text_and_has_no_time() {
    let mut failed = score("add", Size::power(28), 2.0);
    failed.timed = Err("a | <b>\nc".into());
    let mut board = board(vec![failed]);
    board.device.name = "<GPU>".into();
    assert!(!board.is_sound() && board.summary(Timing::Queued).is_none());
    assert!(
        board
            .markdown()
            .contains(r"add/f32 at 2^28 failed**: a \| \<b\> c")
    );
    assert!(board.json()["rows"][0]["seconds"]["ours"].is_null());
    assert!(board.svg().contains("&lt;GPU&gt;"));
}

#[test]
fn a_clock_that_misses_the_work_fails_its_check() {
    let sound = ClockCheck {
        small: 4e-6,
        large: 8e-4,
        large_by_host: 8.1e-4,
        bandwidth: 4e12,
        peak: 4.8e12,
    };
    assert!(sound.passes());
    assert!(
        !ClockCheck {
            small: 7e-4,
            ..sound
        }
        .passes()
    );
    assert!(
        !ClockCheck {
            bandwidth: 5e12,
            ..sound
        }
        .passes()
    );
    assert!(
        !ClockCheck {
            large_by_host: 8e-3,
            ..sound
        }
        .passes()
    );
}

#[test]
fn the_scoreboard_refuses_a_filter_that_leaves_nothing() -> Result<()> {
    for (arguments, cause) in [
        (&["summ"][..], "sum/f32"),
        (&["matmul", "--sizes=2^20"], "512^3"),
    ] {
        let output = Command::new(env!("CARGO_BIN_EXE_scoreboard"))
            .args(arguments)
            .output()?;
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8(output.stderr)?.contains(cause));
    }
    Ok(())
}

#[test]
fn a_short_soak_passes_on_the_emulator() -> Result<()> {
    let output = Command::new(env!("CARGO_BIN_EXE_soak"))
        .args(["--emulator", "--seconds=1"])
        .output()?;
    let text = String::from_utf8([output.stdout, output.stderr].concat())?;
    assert!(
        output.status.success() && text.contains("jobs verified"),
        "{text}"
    );
    Ok(())
}
