//! A CUDA event.

use super::context::Context;
use super::failure::Explain;
use crate::Result;
use crate::backend::{Event, own_event};
use cust::event::{EventFlags, EventStatus};
use cust::{stream::Stream, sys::CUevent};
use std::time::Duration;

pub struct GpuEvent {
    context: Context,
    event: cust::event::Event,
}

impl GpuEvent {
    /// The end of the work on `stream` so far. The context must be current.
    pub fn record(context: Context, stream: &Stream) -> Result<Self> {
        let event = cust::event::Event::new(EventFlags::DEFAULT).or_explain("create an event")?;
        event.record(stream).or_explain("record an event")?;
        Ok(Self { context, event })
    }

    pub fn as_raw(&self) -> CUevent {
        const { assert!(size_of::<cust::event::Event>() == size_of::<CUevent>()) };
        // SAFETY: in cust 0.3.2 the handle is the only field, and it has no accessor.
        unsafe { std::mem::transmute_copy(&self.event) }
    }
}

impl Event for GpuEvent {
    fn is_done(&self) -> Result<bool> {
        let _current = self.context.enter()?;
        Ok(self.event.query().or_explain("check an event")? == EventStatus::Ready)
    }

    fn wait(&self) -> Result<()> {
        let _current = self.context.enter()?;
        self.event.synchronize().or_explain("reach an event")
    }

    fn since(&self, earlier: &dyn Event) -> Result<Duration> {
        let _current = self.context.enter()?;
        let milliseconds = self
            .event
            .elapsed_time_f32(&own_event::<Self>(earlier).event)
            .or_explain("time events")?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }
}
