//! Checks that the clock times the work, and not just its queuing.

use crate::{Lab, Runner, Size, rows};
use anyhow::{Context, Result};
use cust::device::{Device, DeviceAttribute};
use std::time::Instant;

const CALLS: usize = 20;

/// Our add at 2^20 and 2^28 elements, in seconds a call.
#[derive(Clone, Copy, Debug)]
pub struct ClockCheck {
    /// The small one by events.
    pub small: f64,
    /// The large one by events.
    pub large: f64,
    /// The large one by the host's clock, with the wait for the stream.
    pub large_by_host: f64,
    /// The bytes a second that the large one's time implies.
    pub bandwidth: f64,
    /// The bytes a second that GPU 0's memory clock and bus allow.
    pub peak: f64,
}

impl ClockCheck {
    /// Times the two adds.
    pub fn measure(lab: &Lab) -> Result<Self> {
        let add = rows::find("add").next().context("there is no add row")?;
        let time = |power| {
            let mut case = add.prepare(lab, Size::power(power))?;
            case.time(lab.stream, Runner::Ours, 1)?;
            let start = Instant::now();
            let by_events = case.time(lab.stream, Runner::Ours, CALLS)?;
            let [by_events, by_host] =
                [by_events, start.elapsed()].map(|time| time.as_secs_f64() / CALLS as f64);
            anyhow::Ok((
                by_events,
                by_host,
                add.work(Size::power(power)).amount() as f64,
            ))
        };
        let ((small, ..), (large, large_by_host, bytes)) = (time(20)?, time(28)?);

        let gpu = Device::get_device(0)?;
        let hertz = f64::from(gpu.get_attribute(DeviceAttribute::MemoryClockRate)?) * 1e3;
        let bus_bits = f64::from(gpu.get_attribute(DeviceAttribute::GlobalMemoryBusWidth)?);
        Ok(Self {
            small,
            large,
            large_by_host,
            bandwidth: bytes / large,
            // Memory moves data on both edges of its clock.
            peak: 2.0 * hertz * bus_bits / 8.0,
        })
    }

    /// Whether time grows with the work, stays under the peak, and is what the host sees too.
    pub fn passes(&self) -> bool {
        self.large > 16.0 * self.small
            && self.bandwidth < self.peak
            && (0.8..=1.01).contains(&(self.large / self.large_by_host))
    }
}
