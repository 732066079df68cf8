//! Every faulty kernel is caught, and every twin is clean and right, whatever the schedule.

use host::emulator::Options;
use host::{Device, Error, Result, Stream};
use mistakes::{FAULTY, FIXED, cases};

fn schedule(seed: u64) -> Result<Stream> {
    Device::emulator_with(Options::default().checks(true).seed(seed)).stream()
}

#[test]
fn every_faulty_kernel_is_caught() -> Result<()> {
    for case in cases::all() {
        for seed in 0..if case.can_hang { 3 } else { 32 } {
            let outcome = case.run(&schedule(seed)?, FAULTY);
            let Err(Error::Emulator(report)) = outcome else {
                panic!("{} with seed {seed} gave {outcome:?}", case.name);
            };
            assert_eq!(report.kind(), case.problem, "{report}");
            assert_eq!(report.kernel(), case.entry(FAULTY).name());
            assert_eq!(report.seed(), Some(seed));
            let in_this_crate = |(file, _): (&str, usize)| file.contains("mistakes");
            assert!(report.location().is_some_and(in_this_crate), "{report}");
        }
    }
    Ok(())
}

#[test]
fn work_in_the_background_is_named() -> Result<()> {
    for (name, words) in [
        ("barrier_as_wait", "before its copy is known to have landed"),
        (
            "tile_reused_during_product",
            "while a product may still read it",
        ),
    ] {
        let case = cases::all()
            .into_iter()
            .find(|case| case.name == name)
            .unwrap();
        let report = case.run(&schedule(0)?, FAULTY).unwrap_err().to_string();
        assert!(report.contains(words), "{report}");
    }
    Ok(())
}

fn assert_twins_are_right(stream: &Stream) -> Result<()> {
    for case in (cases::all().iter()).filter(|case| case.runs_on(stream.device())) {
        assert!(case.run(stream, FIXED)?, "{} is wrong", case.name);
    }
    Ok(())
}

#[test]
fn every_twin_is_clean_and_right() -> Result<()> {
    (0..32).try_for_each(|seed| assert_twins_are_right(&schedule(seed)?))
}

#[test]
fn every_twin_is_right_unchecked() -> Result<()> {
    assert_twins_are_right(&Device::emulator_with(Options::default()).stream()?)
}

#[test]
#[ignore = "needs a GPU"]
fn every_twin_is_right_on_the_gpu() -> Result<()> {
    assert_twins_are_right(&Device::gpu(0)?.stream()?)
}
