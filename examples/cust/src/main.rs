//! Runs the sum of kernels-gpu on this program's own buffers and stream, from the shipped PTX.

use cust::{memory::DeviceCopy, prelude::*};
use kernels_gpu::entry::{Fault, RawView};
use kernels_gpu::reduce::{self, Plan};
use std::ffi::c_void;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let entry = reduce::sum::kernel::<u64>().entry().ok_or("no u64 sum")?;
    let ptx = entry.ptx()?;

    host_driver::load().map_err(|cause| format!("this needs an NVIDIA driver: {cause}"))?;
    let _context = cust::quick_init()?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let module = Module::from_ptx(ptx, &[])?;

    let values: Vec<u64> = (1..=1_000_003).collect();
    let plan = Plan::new::<u64>(values.len());
    let input = DeviceBuffer::from_slice(&values)?;
    let scratch = DeviceBuffer::<u64>::zeroed(plan.scratch_len::<u64>())?;
    let total = DeviceBuffer::<u64>::zeroed(1)?;
    let record = DeviceBuffer::<[u32; 4]>::zeroed(1)?;

    let shape = plan.shape();
    // SAFETY: the fault record, then an argument for each of `entry.params()`.
    unsafe {
        stream.launch(
            &module.get_function(entry.name())?,
            shape.grid.x as u32,
            shape.block.x as u32,
            entry.shared_bytes() as u32,
            &[
                argument(&record.as_device_ptr()),
                argument(&view(&input)),
                argument(&plan),
                argument(&view(&scratch)),
                argument(&view(&total)),
            ],
        )?;
    }
    stream.synchronize()?;

    assert_eq!(Fault::from_record(record.as_host_vec()?[0]), None);
    let total = total.as_host_vec()?[0];
    assert_eq!(total, values.iter().sum());
    println!("{} gave {total}", entry.name());
    Ok(())
}

fn view<T: DeviceCopy>(buffer: &DeviceBuffer<T>) -> RawView {
    RawView {
        start: buffer.as_device_ptr().as_raw(),
        len: buffer.len() as u64,
    }
}

fn argument<T>(value: &T) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}
