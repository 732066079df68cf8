//! What the card can do at best, measured in the same run.

use crate::{Lab, Race};
use anyhow::Result;

/// Far more than any L2, so that a copy goes through memory.
const COPY_LEN: usize = 1 << 28;
const UPLOAD_LEN: usize = 1 << 24;

/// Bytes a second.
#[derive(Clone, Copy, Debug)]
pub struct Ceilings {
    /// A copy of random data within the device, counting bytes read and bytes written.
    pub copy: f64,
    /// An upload from pinned memory.
    pub upload: f64,
}

impl Ceilings {
    /// Measures both.
    pub fn measure(lab: &Lab) -> Result<Self> {
        let (stream, device) = (lab.stream, lab.stream.device());
        let random = lab.input::<f32>(0, UPLOAD_LEN)?;
        let (values, source) = (random.host, random.device);
        let len = COPY_LEN.min(device.free_bytes()? / 16 / UPLOAD_LEN * UPLOAD_LEN);
        let len = len.max(UPLOAD_LEN);
        let (mut from, mut to) = (device.alloc(len)?, device.alloc(len)?);
        for start in (0..len).step_by(UPLOAD_LEN) {
            stream.copy(source, from.slice_mut(start..start + UPLOAD_LEN)?)?;
        }
        let mut pinned = device.pinned(UPLOAD_LEN)?;
        pinned.copy_from_slice(values);

        let times = Race::new(stream, &mut to)
            .ours("copy", |to| stream.copy(&from, to))
            .ours("upload", |to| {
                stream.write(&pinned, to.slice_mut(..UPLOAD_LEN)?)
            })
            .run()?;
        Ok(Self {
            copy: (2 * len * size_of::<f32>()) as f64 / times.ours[0].1,
            upload: size_of_val(values) as f64 / times.ours[1].1,
        })
    }
}
