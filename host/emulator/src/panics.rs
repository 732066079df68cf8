//! Turns a kernel's panic into a value, and keeps the panic hook quiet about it.

use crate::report::Source;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    /// Why the running fiber is unwinding.
    static CAUSE: Cell<Option<Panic>> = const { Cell::new(None) };
}

pub(crate) struct Panic {
    pub message: String,
    /// Unknown if the program has since replaced the hook.
    pub source: Option<Source>,
}

impl Panic {
    fn new(message: Option<&str>, source: Option<Source>) -> Self {
        let message = message.unwrap_or("no message").to_owned();
        Self { message, source }
    }

    /// The panic of a fiber that was stranded on its way to [`catch`].
    pub fn uncaught() -> Self {
        CAUSE.take().unwrap_or_else(|| Self::new(None, None))
    }
}

/// Wraps the panic hook, once. Panics outside [`catch`] still reach the earlier hook.
pub(crate) fn install_hook() {
    static INSTALL: Once = Once::new();
    // Where a panic aborts, the earlier hook's message is the only report there will be.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        INSTALL.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !(CATCHING.get() && note_first(info)) {
                    earlier(info);
                }
            }));
        });
    }
}

/// Keeps a fiber's first panic. A second one aborts the process, so it has to be shown.
fn note_first(info: &PanicHookInfo) -> bool {
    let earlier = CAUSE.take();
    let is_first = earlier.is_none();
    let source = info.location().map(Source::from);
    CAUSE.set(earlier.or_else(|| Some(Panic::new(info.payload_as_str(), source))));
    is_first
}

/// Unwinds the running fiber, though it has not panicked.
#[cold]
pub(crate) fn unwind() -> ! {
    CAUSE.set(Some(Panic::new(None, None)));
    panic::resume_unwind(Box::new(()))
}

#[inline]
pub(crate) fn catch<R>(run: impl FnOnce() -> R) -> Result<R, Panic> {
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    CATCHING.set(outer);
    result.map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied();
        let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Panic::new(text, CAUSE.take().and_then(|cause| cause.source))
    })
}
