//! Has the driver describe matrices to Hopper's copy engine.
//!
//! That happens at the launch, since a graph may move a view after it has recorded it.

use super::failure::Explain;
use crate::backend::{Launch, RawArg};
use crate::{Error, Result};
use cust::sys::CUresult;
use kernels_gpu::__hopper::{MapLayout, ROW_BYTES, STORED_ROWS};
use kernels_gpu::entry::{ParamKind, Target};
use std::ffi::c_void;

/// `CU_TENSOR_MAP_SWIZZLE_128B` and `CU_TENSOR_MAP_L2_PROMOTION_L2_128B`.
const SWIZZLE: i32 = 3;
const PROMOTION: i32 = 2;

/// `CUtensorMap`.
#[repr(C, align(128))]
pub struct Encoded([u64; 16]);

unsafe extern "C" {
    fn cuTensorMapEncodeTiled(
        map: *mut Encoded,
        data_type: i32,
        rank: u32,
        address: *mut c_void,
        lens: *const [u64; 3],
        byte_strides: *const [u64; 2],
        box_lens: *const [u32; 3],
        element_strides: *const [u32; 3],
        interleave: i32,
        swizzle: i32,
        promotion: i32,
        fill: i32,
    ) -> CUresult;
}

/// The maps that a launch takes, each with the index of its argument.
#[inline]
pub fn encode_all(launch: &Launch) -> Result<Vec<(usize, Encoded)>> {
    if launch.entry.target() != Target::Sm90a {
        return Ok(Vec::new());
    }
    let params = launch.entry.params().iter().enumerate();
    params
        .filter(|(_, param)| param.kind == ParamKind::TensorMap)
        .map(|(index, _)| Ok((index, encode(launch, index)?)))
        .collect()
}

fn encode(launch: &Launch, index: usize) -> Result<Encoded> {
    let misfit = || Error::BadLaunch {
        kernel: launch.entry.name(),
        cause: "a tensor map does not fit the view before it".into(),
    };
    let [.., RawArg::View(view), RawArg::Value(bytes)] = launch.arguments[..=index] else {
        return Err(misfit());
    };
    let layout: MapLayout = bytemuck::pod_read_unaligned(bytes);
    let mut map = Encoded([0; 16]);
    let param = launch.entry.params()[index - 1];
    // A kernel can write its output with no map.
    if layout.is_empty() && param.kind == ParamKind::Out {
        return Ok(map);
    }
    let size = param.element_bytes;
    // The unsigned integer of that size.
    let data_type = match size {
        2 => 1,
        4 => 2,
        8 => 4,
        _ => return Err(misfit()),
    };
    let rows = match param.kind {
        _ if !layout.fits(view.len as usize) => return Err(misfit()),
        ParamKind::In => ROW_BYTES / size,
        ParamKind::Out => STORED_ROWS,
        _ => return Err(misfit()),
    };
    // SAFETY: each array has an element for each axis that the driver reads, and it writes one map.
    unsafe {
        cuTensorMapEncodeTiled(
            &raw mut map,
            data_type,
            3,
            view.start as *mut c_void,
            &layout.lens.map(|len| len as u64),
            &layout
                .strides
                .map(|stride| stride.saturating_mul(size) as u64),
            &[(ROW_BYTES / size) as u32, rows as u32, 1],
            &[1; 3],
            0,
            SWIZZLE,
            PROMOTION,
            0,
        )
    }
    .or_explain("describe a matrix to the copy engine")?;
    Ok(map)
}
