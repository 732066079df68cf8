//! The rows, the scoreboard's arithmetic and the two programs, with no GPU.

use anyhow::Result;
use benches::board::{Board, Ceilings, ClockCheck, Score, Timed};
use benches::rows::{self, Kind, ROWS};
use benches::{Lab, PeerTime, Size};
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

/// Ours takes a millisecond.
fn score(name: &str, size: Size, ratio: f64, spread: f64) -> Score {
    let row = rows::find(name).next().unwrap();
    let seconds = ratio * 1e-3;
    let timed = Ok(Timed {
        work: row.work(size),
        fits_l2: Some(false),
        ours: 1e-3,
        peer: Some(PeerTime { seconds, spread }),
        cpu: None,
        cpu_parallel: None,
    });
    Score { row, size, timed }
}

fn board(scores: Vec<Score>) -> Board {
    Board {
        device: Device::emulator().info().clone(),
        compiler: "rustc",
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
fn a_floor_is_met_only_within_the_spread() {
    let meets = |power, spread| score("add", Size::power(power), 0.98, spread).meets_floor();
    assert_eq!(
        (meets(28, 0.02), meets(28, 0.005)),
        (Some(true), Some(false))
    );
    assert_eq!((meets(20, 0.02), meets(21, 0.02)), (Some(false), None));
}

#[test]
fn losses_count_in_the_mean_and_stay_in_the_table() {
    let board = board(vec![
        score("add", Size::power(28), 0.5, 0.0),
        score("matmul/f32", Size::cube(1000), 0.8, 0.0),
        score("sum", Size::power(20), 20.0, 0.0),
        score("slices-sum", Size::power(28), 9.0, 0.0),
    ]);
    assert!((board.geometric_mean().unwrap() - 2.0).abs() < 1e-12);
    assert!(board.is_sound());

    let table = board.markdown();
    let add = "| add/f32 | 2^28 | 1.00 ms | 500 µs | 0.500 | 0.0% | 0.99 **missed** | 3221 GB/s | 81% | no |";
    let floors =
        "Floors met: 2 of 4. Missed: add/f32 at 2^28 (0.500), matmul/f32 at 1000^3 (0.800).";
    assert!(table.contains(add) && table.contains(floors), "{table}");

    let matmul = &board.json()["rows"][1];
    assert!((matmul["share_of_ceiling"].as_f64().unwrap() - 0.8).abs() < 1e-12);
    assert_eq!(matmul["meets_floor"], false);
    assert!(board.svg().contains(">20.00<"));
}

#[test]
fn a_failure_is_shown_as_text_and_has_no_time() {
    let mut failed = score("add", Size::power(28), 2.0, 0.0);
    failed.timed = Err("a | <b>\nc".into());
    let mut board = board(vec![failed]);
    board.device.name = "<GPU>".into();
    assert!(!board.is_sound() && board.geometric_mean().is_none());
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
