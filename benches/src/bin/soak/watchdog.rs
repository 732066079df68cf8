//! Ends the process when some piece of work never does.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);

type Running = HashMap<ThreadId, (Instant, String)>;

static RUNNING: LazyLock<Mutex<Running>> = LazyLock::new(|| {
    thread::spawn(patrol);
    Mutex::default()
});

fn running() -> MutexGuard<'static, Running> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does `work`, which is called `name` if it hangs.
pub fn watch<R>(name: &str, work: impl FnOnce() -> R) -> R {
    let thread = thread::current().id();
    running().insert(thread, (Instant::now(), name.into()));
    let result = work();
    running().remove(&thread);
    result
}

fn patrol() {
    while running()
        .values()
        .all(|(start, _)| start.elapsed() < PATIENCE)
    {
        thread::sleep(Duration::from_secs(1));
    }
    eprintln!("FAILED: a hang. Still running:");
    for (start, name) in running().values() {
        eprintln!("  {name}, for {} s", start.elapsed().as_secs());
    }
    std::process::exit(1);
}
