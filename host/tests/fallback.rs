//! A fall back to the emulator is logged, once.

use std::sync::Mutex;

struct Warnings(Mutex<Vec<String>>);

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

#[test]
fn the_emulator_is_announced_once_and_a_gpu_never() {
    static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));
    log::set_logger(&WARNINGS).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    let device = [host::Device::auto(), host::Device::auto()][1].clone();
    let (warnings, reason) = (WARNINGS.0.lock().unwrap(), device.fallback_reason());
    assert_eq!(warnings.len(), usize::from(reason.is_some()));
    assert!(reason.is_none_or(|reason| warnings[0].contains(&reason.to_string())));
}
