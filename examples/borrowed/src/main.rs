//! cudarc owns the context, the stream and the memory, and `host` works on them with no copy.

use cudarc::driver::{CudaContext, DevicePtrMut, sys};
use host::{Device, ops};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: this only tries to load NVIDIA's driver.
    if !unsafe { sys::is_culib_present() } {
        return Err("this needs an NVIDIA driver".into());
    }
    let context = CudaContext::new_non_primary(0, 0)?;
    let their_stream = context.new_stream()?;
    let values: Vec<u64> = (1..=1_000_003).collect();
    let mut their_values = their_stream.clone_htod(&values)?;
    let mut their_total = their_stream.alloc_zeros::<u64>(1)?;

    {
        let (values_at, _in_use) = their_values.device_ptr_mut(&their_stream);
        let (total_at, _also_in_use) = their_total.device_ptr_mut(&their_stream);
        // SAFETY: all of these outlive this block, and cudarc leaves the memory alone during it.
        let (stream, mut buffer, mut total) = unsafe {
            let device = Device::from_raw_context(context.cu_ctx().cast())?;
            (
                device.stream_from_raw(their_stream.cu_stream().cast())?,
                device.buffer_from_raw::<u64>(values_at, values.len())?,
                device.buffer_from_raw::<u64>(total_at, 1)?,
            )
        };
        ops::scale_in_place(&stream, 2, &mut buffer)?;
        ops::sum(&stream, &buffer, &mut total)?;
        stream.synchronize()?;
    }

    let total = their_stream.clone_dtoh(&their_total)?;
    their_stream.synchronize()?;
    assert_eq!(total[0], 2 * values.iter().sum::<u64>());
    println!("host doubled and summed cudarc's buffer: {}", total[0]);
    Ok(())
}
