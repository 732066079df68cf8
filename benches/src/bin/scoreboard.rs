//! Times every operation against its peer, the CPU and the card's ceiling.

use anyhow::{Context, Result, ensure};
use benches::board::{Board, Ceilings, ClockCheck, Score};
use benches::rows::{self, ROWS};
use benches::{Lab, Row, Size};
use clap::Parser;
use host::Device;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, time::Instant};

/// Times every operation against CUB or cuBLAS, the CPU and the card's ceiling, on GPU 0.
///
/// Exits with 1 if a result is wrong, and 2 if it cannot run.
#[derive(Parser)]
struct Options {
    /// The rows to run, by the start of their names, such as `sum`, `scan/u32` or `slices`
    operations: Vec<String>,

    /// Sizes in place of the usual ones: lengths like 2^20, products like 512^3 or 64x32x16
    #[arg(long, value_delimiter = ',')]
    sizes: Vec<Size>,

    /// Leave out the CPU's times
    #[arg(long)]
    no_cpu: bool,

    /// Also write scoreboard.md, scoreboard.json and scoreboard.svg in this folder
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,

    /// Only compile the peer for a GPU such as sm_90, and print its path. Copied beside this
    /// program, it serves a machine with no compiler
    #[arg(long, value_name = "ARCH", exclusive = true)]
    build_peer: Option<String>,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(sound) => ExitCode::from(u8::from(!sound)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(options: &Options) -> Result<bool> {
    if let Some(arch) = &options.build_peer {
        println!("{}", benches::peer::build(arch)?.display());
        return Ok(true);
    }
    let (start, plan) = (Instant::now(), plan(options)?);
    let device = Device::gpu(0).context("the scoreboard needs a GPU")?;
    if let Some(folder) = &options.output {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let stream = device.stream()?;
    let lab = Lab::new(&stream);
    let whole = options.operations.is_empty() && options.sizes.is_empty();
    let mut board = Board {
        device: device.info().clone(),
        compiler: host::cli::compiler(&device),
        cccl: lab.cccl_version(),
        cpu_threads: rayon::current_num_threads(),
        ceilings: Ceilings::measure(&lab)?,
        clock_check: whole.then(|| ClockCheck::measure(&lab)).transpose()?,
        scores: Vec::new(),
    };
    for (row, sizes) in plan.into_iter().filter(|(row, _)| row.runs_on(&device)) {
        let measure = |size| Score::measure(&lab, row, size, !options.no_cpu);
        board.scores.extend(sizes.into_iter().map(measure));
        stream.release_scratch();
        eprintln!("{:5.1} s  {row}", start.elapsed().as_secs_f64());
        // After every row, so that a run that is cut short keeps what it has.
        save(options, &board)?;
    }
    println!("{}", board.markdown());
    Ok(board.is_sound())
}

/// The rows to run, each with its sizes.
fn plan(options: &Options) -> Result<Vec<(&'static Row, Vec<Size>)>> {
    let mut chosen = Vec::new();
    for name in &options.operations {
        let all: Vec<_> = ROWS.iter().map(Row::to_string).collect();
        let known = rows::find(name).next().is_some();
        ensure!(
            known,
            "no row starts with `{name}`; the rows are {}",
            all.join(", ")
        );
        chosen.extend(rows::find(name).map(Row::to_string));
    }
    let sizes = |row: &Row| -> Vec<_> {
        if options.sizes.is_empty() {
            return row.sizes().collect();
        }
        let suits = |size: &Size| row.takes(*size);
        options.sizes.iter().copied().filter(suits).collect()
    };
    let plan: Vec<_> = (ROWS.iter())
        .filter(|row| chosen.is_empty() || chosen.contains(&row.to_string()))
        .map(|row| (row, sizes(row)))
        .filter(|(_, sizes)| !sizes.is_empty())
        .collect();
    ensure!(
        !plan.is_empty(),
        "matmul takes sizes like 512^3, and the others lengths like 2^20"
    );
    Ok(plan)
}

fn save(options: &Options, board: &Board) -> Result<()> {
    let Some(folder) = &options.output else {
        return Ok(());
    };
    let json = format!("{:#}\n", board.json());
    for (extension, text) in [
        ("md", board.markdown()),
        ("json", json),
        ("svg", board.svg()),
    ] {
        let path = folder.join("scoreboard").with_extension(extension);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
