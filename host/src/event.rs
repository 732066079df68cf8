//! Points in a stream, to wait for and to time.

use crate::backend::Mark;
use crate::stream::StreamState;
use crate::{Error, Result, Stream};
use std::{fmt, sync::Arc, time::Duration};

/// A point in a stream's work.
pub struct Event {
    mark: Box<dyn Mark>,
    stream: Arc<StreamState>,
    epoch: u64,
}

impl Stream {
    /// Marks the end of the work queued so far.
    pub fn record(&self) -> Result<Event> {
        Ok(Event {
            mark: self.state.queue.mark()?,
            stream: self.state.clone(),
            epoch: self.state.epoch(),
        })
    }

    /// Makes later work on this stream wait for `event`. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event.check_device(&self.state)?;
        self.state.queue.wait_for(&*event.mark)
    }

    /// The device's time for the work that `queue_work` puts on this stream. Waits for the stream.
    ///
    /// A kernel's first launch includes its loading, so warm up first. On the emulator this is
    /// CPU time, and says nothing about a GPU.
    pub fn time(&self, queue_work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.record()?;
        queue_work()?;
        let end = self.record()?;
        self.synchronize()?;
        end.since(&start)
    }
}

impl Event {
    /// Whether the stream has reached this point.
    pub fn is_done(&self) -> Result<bool> {
        self.mark.is_done()
    }

    /// Waits until the stream has reached this point. Fails while the stream has a failed kernel
    /// that [`Stream::synchronize`] has not reported.
    pub fn synchronize(&self) -> Result<()> {
        self.mark.wait()?;
        match self.stream.queue.fault() {
            Some(fault) if self.epoch == self.stream.epoch() => Err(fault),
            _ => Ok(()),
        }
    }

    /// The device's time from `earlier` to this point, or zero if that came later. Waits for both.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        earlier.check_device(&self.stream)?;
        earlier.synchronize()?;
        self.synchronize()?;
        self.mark.since(&*earlier.mark)
    }

    fn check_device(&self, other: &StreamState) -> Result<()> {
        if self.stream.device != other.device {
            return Err(Error::invalid("the event belongs to another device"));
        }
        Ok(())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.stream.device).finish()
    }
}
