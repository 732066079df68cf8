//! Launches the kernel in `kernels` with cust, and checks it against the CPU.

use cust::prelude::*;
use host_driver as _;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const BLOCK: u32 = 256;
const SHARED_BYTES: u32 = 32 * 4;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    assert_eq!(PTX.matches(".entry ").count(), 1, "only its own entry");
    host_driver::load().map_err(|cause| format!("this needs an NVIDIA driver: {cause}"))?;
    let _context = cust::quick_init()?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let module = Module::from_ptx(PTX, &[])?;

    let values: Vec<u32> = (0..100_003).map(|i| i % 1000).collect();
    let expected: Vec<u32> = values
        .chunks(BLOCK as usize)
        .map(|block| block.iter().map(|x| x * x).sum())
        .collect();
    let input = DeviceBuffer::from_slice(&values)?;
    let totals = DeviceBuffer::<u32>::zeroed(expected.len())?;
    let grid = expected.len() as u32;
    // SAFETY: these are the kernel's parameters, with a total for each block.
    unsafe {
        launch!(module.sum_squares<<<grid, BLOCK, SHARED_BYTES, stream>>>(
            input.as_device_ptr(), input.len(), totals.as_device_ptr()
        ))?;
    }
    stream.synchronize()?;
    assert_eq!(totals.as_host_vec()?, expected);
    println!("{grid} block totals match the CPU");
    Ok(())
}
