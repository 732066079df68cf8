//! Turns a kernel's panic into a value, and keeps the panic hook quiet about it.

use crate::report::Source;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static SOURCE: Cell<Option<Source>> = const { Cell::new(None) };
}

pub(crate) struct Panic {
    pub message: String,
    /// Unknown if the program has since replaced the hook.
    pub source: Option<Source>,
}

/// Wraps the panic hook, once. Panics outside [`catch`] still reach the earlier hook.
pub(crate) fn install_hook() {
    static INSTALL: Once = Once::new();
    // Where a panic aborts, the earlier hook's message is the only report there will be.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        INSTALL.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |info| match CATCHING.get() {
                true => SOURCE.set(info.location().map(Source::from)),
                false => earlier(info),
            }));
        });
    }
}

#[inline]
pub(crate) fn catch<R>(run: impl FnOnce() -> R) -> Result<R, Panic> {
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    CATCHING.set(outer);
    result.map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied();
        let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Panic {
            message: text.unwrap_or("no message").to_owned(),
            source: SOURCE.take(),
        }
    })
}
