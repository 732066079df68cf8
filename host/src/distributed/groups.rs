//! The sums of [`ops::reduce_groups`] on floats, in units that different devices can work on.

use crate::ops::{self, groups};
use crate::{Buffer, Number, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::__arguments::{Phase, Step, Sum};
use kernels_gpu::groups::{BLOCK, Layout, reduce_groups};
use std::marker::PhantomData;

/// Each unit of the items gives a row with a sum for every group. A unit is a block's stretch, or
/// a batch where the items are sorted.
#[derive(Clone, Copy)]
pub struct GroupSums<T> {
    len: usize,
    groups: usize,
    /// `None` if the items are sorted.
    layout: Option<Layout>,
    value: PhantomData<T>,
}

impl<T: Number> GroupSums<T> {
    /// For `len` items in all, and at least one group.
    pub fn new(len: usize, groups: usize) -> Self {
        let bytes = size_of::<T>();
        Self {
            len,
            groups,
            layout: (!Layout::sorts(groups, bytes)).then(|| Layout::new(len, groups, bytes)),
            value: PhantomData,
        }
    }

    /// The items in a unit.
    pub fn unit(self) -> usize {
        (self.layout).map_or(groups::batch_len(self.len), |layout| layout.stretch().0)
    }

    /// The rows of some whole units, of which there is at least one.
    pub fn rows(self, stream: &Stream, keys: Slice<u32>, values: Slice<T>) -> Result<Buffer<T>> {
        let (unit, units) = (self.unit(), keys.len().div_ceil(self.unit()));
        // The kernel takes them as `u64`s.
        let mut rows = stream.device().alloc(padded(units * self.groups))?;
        if let Some(layout) = self.layout {
            let mut unused = stream.device().alloc(self.groups)?;
            let phase = (Phase::TILES, units * layout.stretch().1);
            self.launch(stream, phase, (keys, values), &mut rows, &mut unused)?;
        } else {
            stream.fill(&mut rows, T::from_f64(-0.0))?;
            for row in 0..units {
                let batch = row * unit..keys.len().min((row + 1) * unit);
                let items = (keys.slice(batch.clone())?, values.slice(batch)?);
                let totals = rows.slice_mut(row * self.groups..(row + 1) * self.groups)?;
                groups::run::<T, Sum>(stream, items, (0, unit), totals)?;
            }
        }
        rows.truncate(units * self.groups);
        Ok(rows)
    }

    /// The sums of all items. `gather` fills in the rows of all units, in order.
    pub fn finish(
        self,
        stream: &Stream,
        gather: impl FnOnce(SliceMut<T>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        let len = self.len.div_ceil(self.unit()) * self.groups;
        let mut rows = stream.device().alloc(padded(len))?;
        gather(rows.slice_mut(..len)?)?;
        let mut totals = stream.zeros(self.groups)?;
        if self.layout.is_some() {
            let none = (stream.device().alloc(0)?, stream.device().alloc(0)?);
            let (phase, none) = (
                (Phase::FINISH, self.groups),
                (none.0.as_slice(), none.1.as_slice()),
            );
            self.launch(stream, phase, none, &mut rows, &mut totals)?;
            return Ok(totals);
        }
        let mut next = stream.device().alloc(self.groups)?;
        for start in (0..len).step_by(self.groups) {
            ops::add(
                stream,
                &totals,
                rows.slice(start..start + self.groups)?,
                &mut next,
            )?;
            std::mem::swap(&mut totals, &mut next);
        }
        Ok(totals)
    }

    fn launch(
        self,
        stream: &Stream,
        (phase, blocks): (Phase, usize),
        (keys, values): (Slice<u32>, Slice<T>),
        rows: &mut Buffer<T>,
        totals: &mut Buffer<T>,
    ) -> Result<()> {
        let (step, mut no_buckets) = (Step::new(phase, self.len), stream.device().alloc(0)?);
        let rows = rows.as_slice_mut().cast()?;
        stream.launch(
            reduce_groups::kernel::<T, Sum>(),
            Shape::new(blocks, BLOCK),
            (keys, values, 0, totals, step, &mut no_buckets, rows),
        )
    }
}

fn padded(len: usize) -> usize {
    len.next_multiple_of(2)
}
