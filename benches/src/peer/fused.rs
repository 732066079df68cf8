//! The peers of the `#[gpu]` functions, from `fused.cu`.

use super::{Peer, input, int, output};
use anyhow::Result;
use host::{Buffer, Slice, SliceMut};
use kernels_gpu::Float;

impl Peer<'_> {
    /// CUB `TransformReduce` over four columns: the revenue of the rows that three conditions keep.
    pub fn q6(
        &self,
        (day, discount, quantity, price): (Slice<u32>, Slice<f32>, Slice<u16>, Slice<f64>),
        (from, to): (u32, u32),
        total: &mut Buffer<f64>,
    ) -> Result<()> {
        let len = day.len();
        call_named!(self.q6(
            input(day, len)?,
            input(discount, len)?,
            input(quantity, len)?,
            input(price, len)?,
            from,
            to,
            output(total, 1)?,
            int(len)?
        ))
    }

    /// CUB `ArgMin`, which leaves the least value in word 0 of `found`, and its index in word 2.
    pub fn argmin(&self, values: Slice<f32>, found: SliceMut<u32>) -> Result<()> {
        call_named!(self.argmin(
            values.device_address(),
            output(found, 4)?,
            int(values.len())?
        ))
    }

    /// CUB `TransformReduce` to the same, with the greatest value in word 1.
    pub fn extremes(&self, values: Slice<f32>, found: SliceMut<u32>) -> Result<()> {
        call_named!(self.extremes(
            values.device_address(),
            output(found, 4)?,
            int(values.len())?
        ))
    }

    /// CUB `DeviceSelect::If` into an iterator that squares the values below `bound`.
    pub fn filter_map(
        &self,
        values: Slice<f32>,
        bound: f32,
        (kept, count): (&mut Buffer<f32>, &mut Buffer<u64>),
    ) -> Result<()> {
        let (from, len) = (values.device_address(), values.len());
        call_named!(self.filter_map(
            from,
            bound,
            output(kept, len)?,
            output(count, 1)?,
            int(len)?
        ))
    }

    /// A CUDA C kernel that prices European calls and puts.
    pub fn black_scholes<T: Float>(
        &self,
        [spot, strike, years]: &[Buffer<T>; 3],
        (rate, volatility): (f64, f64),
        [call, put]: &mut [Buffer<T>; 2],
    ) -> Result<()> {
        let len = spot.len();
        call_named!(self.black_scholes(
            input(spot, len)?,
            input(strike, len)?,
            input(years, len)?,
            rate,
            volatility,
            output(call, len)?,
            output(put, len)?,
            int(len)?,
            i32::from(size_of::<T>() == 8)
        ))
    }
}
