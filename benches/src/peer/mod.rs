//! CUB and cuBLAS on our buffers and our stream, through the C functions in `benches/peer`.

#[macro_use]
mod abi;
mod fused;
mod graph;
mod job;
mod library;
mod product;

pub use abi::{Blas, Scan};
pub(crate) use graph::PeerGraph;
pub use library::build;
pub use product::{Gemm, Products};

use abi::{Functions, check};
use anyhow::{Context, Result, ensure};
use host::{Pod, Slice, SliceMut, Stream};
use std::ffi::{c_int, c_void};
use std::{fmt, marker::PhantomData, ops::Range, ptr};

/// NVIDIA's libraries at their best ordinary use. A call queues work on the stream and leaves its
/// result on the device, and a repeated call allocates nothing.
///
/// The buffers must be on the stream's GPU, and in use on no other stream.
pub struct Peer<'s> {
    library: &'static libloading::Library,
    functions: Functions,
    state: *mut c_void,
    stream: PhantomData<&'s Stream>,
}

/// Where a sort left its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sorted {
    /// In the buffers that held the input.
    InPlace,
    /// In the spare buffers.
    InSpare,
}

/// The error of a call that the peer's CCCL was too old to compile.
#[derive(Clone, Copy, Debug)]
pub struct Lacking;

impl fmt::Display for Lacking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the peer's library lacks this function")
    }
}

impl std::error::Error for Lacking {}

fn int(count: usize) -> Result<c_int> {
    c_int::try_from(count).with_context(|| format!("the peer's counts are 32-bit, not {count}"))
}

/// The address of `slice`, which must have `len` elements.
fn input<'a, T: Pod>(slice: impl Into<Slice<'a, T>>, len: usize) -> Result<u64> {
    let slice = slice.into();
    let found = slice.len();
    ensure!(found == len, "the peer needs {len} elements, not {found}");
    Ok(slice.device_address())
}

fn output<'a, T: Pod>(slice: impl Into<SliceMut<'a, T>>, len: usize) -> Result<u64> {
    input(&slice.into(), len)
}

/// Calls a function of the peer on its state.
macro_rules! call {
    ($peer:ident, $function:expr $(, $argument:expr)*) => {
        // SAFETY: the state is live, and each address was checked to have the elements it needs.
        unsafe { check($function($peer.state $(, $argument)*)) }
    };
}

macro_rules! reductions {
    ($($name:ident),*) => {$(
        #[doc = concat!("CUB `DeviceReduce`'s ", stringify!($name), ".")]
        pub fn $name<'a>(
            &self,
            values: impl Into<Slice<'a, f32>>,
            total: impl Into<SliceMut<'a, f32>>,
        ) -> Result<()> {
            let (values, total) = (values.into(), output(total, 1)?);
            call!(self, self.functions.$name, values.device_address(), total, int(values.len())?)
        }
    )*};
}

impl<'s> Peer<'s> {
    /// Loads `libpeer.so` from `$KERNELS_GPU_PEER` or from beside the executable, or builds it.
    pub fn new(stream: &'s Stream) -> Result<Self> {
        let gpu = stream.device().info().compute_capability;
        let ((major, minor), raw) = gpu.zip(stream.as_raw()).context("the peer needs a GPU")?;
        let library = library::load(&format!("sm_{major}{minor}"))?;
        let functions = Functions::find(library)?;
        let mut state = ptr::null_mut();
        // SAFETY: the stream outlives the peer, and the function writes one pointer.
        unsafe { check((functions.create)(raw, &raw mut state))? };
        Ok(Self {
            library,
            functions,
            state,
            stream: PhantomData,
        })
    }

    /// The version of CCCL that the peer was built with, such as `3.0.1`.
    pub fn cccl_version(&self) -> Result<String> {
        let mut parts: [c_int; 3] = [0; 3];
        call_named!(self.cccl_version(parts.as_mut_ptr()))?;
        Ok(parts.map(|part| part.to_string()).join("."))
    }

    /// `cudaMemcpy` from pageable memory. Waits for the stream.
    pub fn upload<'a, T: Pod>(&self, from: &[T], to: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let (source, target) = (from.as_ptr().cast(), output(to, from.len())?);
        call!(
            self,
            self.functions.upload,
            source,
            target,
            size_of_val(from)
        )
    }

    /// `cudaMemcpy` to pageable memory. Waits for the stream.
    pub fn download<'a, T: Pod>(&self, from: impl Into<Slice<'a, T>>, to: &mut [T]) -> Result<()> {
        let (source, bytes) = (input(from, to.len())?, size_of_val(to));
        call!(
            self,
            self.functions.download,
            source,
            to.as_mut_ptr().cast(),
            bytes
        )
    }

    /// CUB `DeviceTransform`: `c = a + b`.
    pub fn add<'a>(
        &self,
        a: impl Into<Slice<'a, f32>>,
        b: impl Into<Slice<'a, f32>>,
        c: impl Into<SliceMut<'a, f32>>,
    ) -> Result<()> {
        let a = a.into();
        let (b, c) = (input(b, a.len())?, output(c, a.len())?);
        call_named!(self.add_f32(a.device_address(), b, c, int(a.len())?))
    }

    reductions!(sum, min, max);

    /// cuBLAS `dot`.
    pub fn dot<'a, T: Blas>(
        &self,
        a: impl Into<Slice<'a, T>>,
        b: impl Into<Slice<'a, T>>,
        total: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let a = a.into();
        let (b, total) = (input(b, a.len())?, output(total, 1)?);
        call!(
            self,
            self.functions.dot[T::INDEX],
            a.device_address(),
            b,
            total,
            int(a.len())?
        )
    }

    /// CUB `TransformReduce` over a counting iterator: π by the midpoint rule.
    pub fn pi<'a>(&self, steps: usize, total: impl Into<SliceMut<'a, f64>>) -> Result<()> {
        call_named!(self.pi_f64(output(total, 1)?, int(steps)?))
    }

    /// cuBLAS `geam`, on a row-major matrix.
    pub fn transpose<'a, T: Blas>(
        &self,
        matrix: impl Into<Slice<'a, T>>,
        (rows, cols): (usize, usize),
        transposed: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let sides = (int(rows)?, int(cols)?);
        let (from, to) = (
            input(matrix, rows * cols)?,
            output(transposed, rows * cols)?,
        );
        call!(
            self,
            self.functions.transpose[T::INDEX],
            from,
            to,
            sides.0,
            sides.1
        )
    }

    /// CUB `DeviceScan::InclusiveSum`.
    pub fn inclusive_scan<'a, T: Scan>(
        &self,
        values: impl Into<Slice<'a, T>>,
        totals: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let values = values.into();
        let (from, to) = (values.device_address(), output(totals, values.len())?);
        call!(
            self,
            self.functions.scan[T::INDEX],
            from,
            to,
            int(values.len())?
        )
    }

    /// CUB `DeviceSelect::If`: keeps the values below `bound`, and counts them.
    pub fn select_below<'a>(
        &self,
        values: impl Into<Slice<'a, f32>>,
        bound: f32,
        kept: impl Into<SliceMut<'a, f32>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let values = values.into();
        let (from, to) = (values.device_address(), output(kept, values.len())?);
        call!(
            self,
            self.functions.select,
            from,
            bound,
            to,
            output(count, 1)?,
            int(values.len())?
        )
    }

    /// CUB `DeviceHistogram::HistogramEven`, with one bin for each of the 32-bit `counts`.
    pub fn histogram<'a>(
        &self,
        values: impl Into<Slice<'a, f32>>,
        Range { start, end }: Range<f32>,
        counts: impl Into<SliceMut<'a, u32>>,
    ) -> Result<()> {
        let (values, counts) = (values.into(), counts.into());
        let (from, len) = (values.device_address(), int(values.len())?);
        let (to, bins) = (counts.device_address(), int(counts.len() + 1)? - 1);
        call!(
            self,
            self.functions.histogram,
            from,
            start,
            end,
            to,
            bins,
            len
        )
    }

    /// CUB `DeviceRadixSort::SortKeys`, ascending, between `keys` and an equally long `spare`.
    pub fn sort<'a>(
        &self,
        keys: impl Into<SliceMut<'a, u32>>,
        spare: impl Into<SliceMut<'a, u32>>,
    ) -> Result<Sorted> {
        let (keys, mut place) = (keys.into(), 0);
        let (spare, len) = (output(spare, keys.len())?, int(keys.len())?);
        call!(
            self,
            self.functions.sort,
            keys.device_address(),
            spare,
            len,
            &raw mut place
        )?;
        Ok(Sorted::at(place))
    }

    /// CUB `DeviceRadixSort::SortPairs`, like [`Self::sort`].
    pub fn sort_pairs<'a>(
        &self,
        keys: impl Into<SliceMut<'a, u32>>,
        spare_keys: impl Into<SliceMut<'a, u32>>,
        values: impl Into<SliceMut<'a, u32>>,
        spare_values: impl Into<SliceMut<'a, u32>>,
    ) -> Result<Sorted> {
        let (keys, mut place) = (keys.into(), 0);
        let len = keys.len();
        let keys = (keys.device_address(), output(spare_keys, len)?);
        let values = (output(values, len)?, output(spare_values, len)?);
        let sort = self.functions.sort_pairs;
        call!(
            self,
            sort,
            keys.0,
            keys.1,
            values.0,
            values.1,
            int(len)?,
            &raw mut place
        )?;
        Ok(Sorted::at(place))
    }
}

impl Sorted {
    fn at(selector: c_int) -> Self {
        match selector {
            0 => Self::InPlace,
            _ => Self::InSpare,
        }
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        // A failure of the stream is also reported by the stream.
        let _ = call!(self, self.functions.destroy);
    }
}
