//! The calls on plain slices. They are one program, so that they can take turns on a GPU.

mod budget;
mod failures;
mod results;
mod staging;

use host::{Device, Stream};
use std::sync::{Mutex, MutexGuard, PoisonError};

const DEFAULT_BUDGET: usize = 1 << 30;
/// Room for a few tiles.
const SMALL_BUDGET: usize = 200_000;
/// Several times what fits that budget, and no multiple of anything.
const LONG: usize = 70_001;

/// The device with this budget and nothing cached. Tests take turns on a GPU, which they share.
fn alone(stream: &Stream, budget: usize) -> (&Device, Option<MutexGuard<'static, ()>>) {
    static TURN: Mutex<()> = Mutex::new(());
    let device = stream.device();
    let turn = (device.is_gpu()).then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner));
    device.set_memory_budget(budget);
    (device, turn)
}

fn held(device: &Device) -> (usize, usize) {
    (device.allocated_bytes(), device.pinned_bytes())
}
