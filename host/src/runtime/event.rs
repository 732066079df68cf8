//! Points in a stream, to wait for and to time.

use super::{device::Device, epoch::Point, stream::Stream};
use crate::{Error, Result, backend};
use std::{fmt, time::Duration};

/// A point in a stream's work.
pub struct Event {
    event: Box<dyn backend::Event>,
    point: Point,
    device: Device,
}

impl Stream {
    /// Marks the end of the work queued so far.
    pub fn record(&self) -> Result<Event> {
        self.refuse_to_record("an event")?;
        let event = self.device().with_room(|| self.queue.record())?;
        let epoch = self.epoch.borrow().clone();
        let point = Point {
            index: epoch.advance(),
            epoch,
        };
        Ok(Event {
            event,
            point,
            device: self.device().clone(),
        })
    }

    /// Makes later work on this stream wait for `event`. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.refuse_to_record("a wait")?;
        event.check_device(self.device())?;
        self.queue.wait_for(&*event.event)?;
        let epoch = self.epoch.borrow();
        if epoch.stream != event.point.epoch.stream {
            epoch.note_wait(event.point.clone(), None);
        }
        Ok(())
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
        self.event.is_done()
    }

    /// Waits until the stream has reached this point. Fails while the stream has a failed kernel
    /// that [`Stream::synchronize`] has not reported.
    pub fn synchronize(&self) -> Result<()> {
        self.event.wait()?;
        self.point.note_finished();
        self.point
            .epoch
            .unreported_fault(u64::MAX)
            .map_or(Ok(()), Err)
    }

    /// The device's time from `earlier` to this point, or zero if that came later. Waits for both.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        earlier.check_device(&self.device)?;
        earlier.synchronize()?;
        self.synchronize()?;
        self.event.since(&*earlier.event)
    }

    fn check_device(&self, other: &Device) -> Result<()> {
        if self.device != *other {
            return Err(Error::invalid("the event belongs to another device"));
        }
        Ok(())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.device).finish()
    }
}
