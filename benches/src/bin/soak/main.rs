//! A mixed load from many threads, to find wrong results, leaks and hangs.

mod chain;
mod load;
mod memory;
mod watchdog;

use anyhow::Result;
use clap::Parser;
use host::Device;
use load::Load;
use memory::Usage;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Runs every operation from many threads and streams, with out-of-memory errors on the way.
///
/// It fills GPU 0's memory now and then, so give it a GPU of its own. Exits with 1 on a wrong
/// result, an unexpected error, a leak or a hang.
#[derive(Parser)]
struct Options {
    /// How long to run, after loading the kernels
    #[arg(long, default_value_t = 600)]
    seconds: u32,

    /// The threads that queue work
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u8).range(1..))]
    threads: u8,

    /// Picks the work
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// Use the emulator in place of GPU 0
    #[arg(long)]
    emulator: bool,
}

fn main() -> ExitCode {
    // SAFETY: nothing has started a thread.
    unsafe { memory::use_one_arena() };
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("FAILED: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let device = match options.emulator {
        true => Device::emulator_with(host::emulator::Options::default()),
        false => Device::gpu(0)?,
    };
    let (start, length) = (Instant::now(), Duration::from_secs(options.seconds.into()));
    let mut rng = fastrand::Rng::with_seed(options.seed);
    let load = Load::new(&device, options.threads.into())?;

    // Kernels, pools and caches take their memory once, so leaks count from after a first spell.
    let progress = || eprintln!("{:6.1} s  {load}", start.elapsed().as_secs_f64());
    eprintln!("loading every kernel");
    load.warm_up(&mut rng)?;
    progress();
    load.run_for(length / 5, &mut rng)?;
    progress();
    let before = Usage::measure(&device)?;
    load.run_for(length - length / 5, &mut rng)?;
    let after = Usage::measure(&device)?;

    let seconds = start.elapsed().as_secs_f64();
    println!(
        "{}, {} threads, {seconds:.0} s: {load}",
        device.info().name,
        options.threads
    );
    after.report_growth_since(&before)?;
    println!("no wrong result, no leak, no hang");
    Ok(())
}
