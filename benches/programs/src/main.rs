//! The Rust half of `compare.py`: `programs tpch|kmeans|conjugate-gradient [SIZE|usual [FOLDER]]`.
//!
//! Times an example's own functions beside rayon, and prints a line of JSON for each job. The
//! inputs and our answers go to the folder as raw arrays.

mod on_cpu;

// Their own `main` is not called here.
#[allow(dead_code)]
#[path = "../../../examples/conjugate-gradient/src/main.rs"]
mod conjugate_gradient;
#[allow(dead_code)]
#[path = "../../../examples/kmeans/src/main.rs"]
mod kmeans;
#[allow(dead_code)]
#[path = "../../../examples/tpch/src/main.rs"]
mod tpch;

use host::prelude::*;
use std::time::{Duration, Instant};
use std::{hint::black_box, path::PathBuf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// As in `compare.py`, a version is warmed up for this long, and then timed for as long again.
const BUDGET: Duration = Duration::from_millis(500);
const LEAST_RUNS: usize = 3;

struct Bench {
    stream: Stream,
    folder: Option<PathBuf>,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    // The examples' own sizes, on a GPU and on the emulator.
    let (run, full, small): (fn(&Bench, usize) -> Result<()>, _, _) =
        match arguments.next().as_deref() {
            Some("tpch") => (queries, 60_000_000, 20_000),
            Some("kmeans") => (clusters, 1 << 22, 500),
            Some("conjugate-gradient") => (solution, 160, 8),
            _ => return Err("name tpch, kmeans or conjugate-gradient".into()),
        };
    let stream = Device::auto().stream()?;
    let size = match arguments.next().filter(|size| size != "usual") {
        Some(size) => size.parse()?,
        None if stream.device().is_gpu() => full,
        None => small,
    };
    let folder = arguments.next().map(PathBuf::from);
    run(&Bench { stream, folder }, size)
}

fn queries(bench: &Bench, rows: usize) -> Result<()> {
    assert!((1..=400_000_000).contains(&rows), "give 1 to 4e8 rows");
    let table: on_cpu::Table = tpch::line_items(rows).collect();
    let ship = &bench.input("ship", &table.0)?;
    let quantity = &bench.input("quantity", &table.1)?;
    let price = &bench.input("price", &table.2)?;
    let discount = &bench.input("discount", &table.3)?;
    let tax = &bench.input("tax", &table.4)?;
    let flag = &bench.input("flag", &table.5)?;
    let status = &bench.input("status", &table.6)?;
    let stream = &bench.stream;

    let ours = || tpch::q1(stream, ship, quantity, price, discount, tax, flag, status);
    let (found, expected) = bench.race("q1", rows, ours, || on_cpu::q1(&table))?;
    let found = stream.download(&found)?;
    assert_eq!(found, expected);
    bench.save("q1", &found)?;

    let ours = || tpch::q6::queue(stream, ship, quantity, price, discount);
    let (found, expected) = bench.race("q6", rows, ours, || on_cpu::q6(&table))?;
    let found = found.get(stream)?;
    assert_eq!(found, expected);
    bench.save("q6", &[found])
}

fn clusters(bench: &Bench, len: usize) -> Result<()> {
    assert!(len >= kmeans::K, "give a point for each centre");
    let points = kmeans::points(len);
    let on_device = bench.input("points", &points)?;
    let ours = || kmeans::cluster(&bench.stream, &on_device);
    let (found, expected) = bench.race("kmeans", len, ours, || on_cpu::cluster(&points))?;
    let found = bench.stream.download(&found)?;
    for (found, expected) in found.iter().flatten().zip(expected.iter().flatten()) {
        assert!((found - expected).abs() < 1e-3, "{found} is not {expected}");
    }
    bench.save("kmeans", &found)
}

fn solution(bench: &Bench, side: usize) -> Result<()> {
    assert!((4..=640).contains(&side), "give a side of 4 to 640");
    let (rows, columns, values, b) = conjugate_gradient::poisson(side);
    let a = (
        bench.input("rows", &rows)?,
        bench.input("columns", &columns)?,
        bench.input("values", &values)?,
    );
    let on_device = bench.input("b", &b)?;
    let ours = || conjugate_gradient::solve(&bench.stream, &a, &on_device);
    let rayon = || on_cpu::solve(&rows, &columns, &values, &b);
    let ((found, _), expected) = bench.race("solve", b.len(), ours, rayon)?;
    let found = bench.stream.download(&found)?;
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found / expected - 1.0).abs() < 1e-5,
            "{found} is not {expected}"
        );
    }
    bench.save("solve", &found)
}

impl Bench {
    fn save<T: Pod>(&self, name: &str, values: &[T]) -> Result<()> {
        if let Some(folder) = &self.folder {
            std::fs::write(folder.join(name), bytemuck::cast_slice(values))?;
        }
        Ok(())
    }

    fn input<T: Pod>(&self, name: &str, values: &[T]) -> Result<Buffer<T>> {
        self.save(name, values)?;
        Ok(self.stream.upload(values)?)
    }

    /// Prints both times, and returns both answers. The emulator gets no time.
    fn race<A, B>(
        &self,
        job: &str,
        len: usize,
        ours: impl Fn() -> host::Result<A>,
        rayon: impl Fn() -> B,
    ) -> Result<(A, B)> {
        let (answers, device) = ((ours()?, rayon()), self.stream.device());
        let finished = || ours().and_then(|answer| self.stream.synchronize().map(|()| answer));
        let gpu = match device.is_gpu() {
            true => median_seconds(finished)?.to_string(),
            false => "null".into(),
        };
        println!(
            r#"{{"job": "{job}", "len": {len}, "device": {:?}, "gpu": {gpu}, "rayon": {}, "threads": {}}}"#,
            device.info().name,
            median_seconds(|| Ok(rayon()))?,
            rayon::current_num_threads(),
        );
        Ok(answers)
    }
}

fn median_seconds<T>(run: impl Fn() -> host::Result<T>) -> host::Result<f64> {
    let samples = |least| -> host::Result<Vec<f64>> {
        let (begun, mut seconds) = (Instant::now(), Vec::new());
        while seconds.len() < least || begun.elapsed() < BUDGET {
            let start = Instant::now();
            black_box(run()?);
            seconds.push(start.elapsed().as_secs_f64());
        }
        Ok(seconds)
    };
    samples(1)?;
    let mut seconds = samples(LEAST_RUNS)?;
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[seconds.len() / 2])
}
