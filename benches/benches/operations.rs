//! A criterion group for every row of the table: ours, its peer, one core and all cores.
//!
//! With no GPU, ours runs on the emulator under that name, at small sizes.

use benches::rows::{Kind, ROWS};
use benches::{Case, Lab, Row, Runner, Size, Work};
use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use host::Device;
use host::reference::Cores;
use std::time::Duration;

/// Criterion makes at least ten calls, so it leaves the CPU's slowest sizes to the scoreboard.
const MAX_CPU_STEPS: usize = 1 << 27;
/// These stand in for the sizes of the table that take the emulator minutes.
const STAND_INS: [Size; 3] = [Size::cube(128), Size::cube(8), Size::Len(MAX_EMULATED)];
const MAX_EMULATED: usize = 1 << 20;
const MAX_EMULATED_FLOPS: usize = 1 << 22;
/// Calls between two waits, so that the host's time is never that of a full queue.
const BATCH: usize = 256;

fn main() -> anyhow::Result<()> {
    let device = Device::auto();
    if let Some(reason) = device.fallback_reason() {
        eprintln!("timing the CPU and the emulator only: {reason}");
    }
    let stream = device.stream()?;
    let lab = Lab::new(&stream);
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(1001)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(250))
        .configure_from_args();
    // Thousands of launches to a call would keep the emulator busy for hours.
    let is_worthwhile = |row: &&Row| device.is_gpu() || row.kind != Kind::Runtime;
    for row in ROWS
        .iter()
        .filter(is_worthwhile)
        .filter(|row| row.runs_on(&device))
    {
        bench_row(&mut criterion, &lab, row)?;
        stream.release_scratch();
    }
    criterion.final_summary();
    Ok(())
}

fn bench_row(criterion: &mut Criterion, lab: &Lab, row: &Row) -> anyhow::Result<()> {
    let on_gpu = lab.stream.device().is_gpu();
    let mut sizes: Vec<_> = row.sizes().collect();
    sizes.retain(|size| on_gpu || size.steps() <= MAX_EMULATED);
    let mut stand_ins = STAND_INS.into_iter().filter(
        |&size| !matches!(row.work(size), Work::Flops(flops) if flops > MAX_EMULATED_FLOPS),
    );
    sizes.extend(stand_ins.find(|&size| sizes.is_empty() && row.takes(size)));

    let mut group = criterion.benchmark_group(row.to_string().replace('/', "-"));
    group.sampling_mode(SamplingMode::Flat);
    for size in sizes {
        let work = row.work(size);
        group.throughput(match work {
            Work::Bytes(bytes) | Work::Uploaded(bytes) => Throughput::BytesDecimal(bytes as u64),
            Work::Flops(count) | Work::Steps(count) => Throughput::Elements(count as u64),
        });
        // Made on first use, so that a filter saves the set-up too.
        let mut case: Option<Box<dyn Case>> = None;
        for (runner, name) in [
            (Runner::Ours, if on_gpu { "gpu" } else { "emulator" }),
            (Runner::Peer, "peer"),
            (Runner::Cpu(Cores::One), "cpu"),
            (Runner::Cpu(Cores::All), "cpu-parallel"),
        ] {
            let on_cpu = matches!(runner, Runner::Cpu(_));
            if !lab.runs(row, runner, size) || (on_cpu && size.steps() > MAX_CPU_STEPS) {
                continue;
            }
            let mut valid = on_cpu;
            if let (Runner::Peer, Some(case)) = (runner, &mut case) {
                valid = case.validate_peer()?;
                if !valid {
                    continue;
                }
            }
            group.bench_function(BenchmarkId::new(name, size), |bencher| {
                let case = case.get_or_insert_with(|| row.prepare(lab, size).expect("set-up"));
                if !std::mem::replace(&mut valid, true) {
                    case.validate(runner).expect("validation");
                }
                bencher.iter_custom(|calls| {
                    let batches = (0..calls as usize).step_by(BATCH);
                    let batches = batches.map(|done| BATCH.min(calls as usize - done));
                    let time = |calls| case.time(lab.stream, runner, calls).expect("timing");
                    batches.map(time).sum()
                });
            });
        }
    }
    group.finish();
    Ok(())
}
