//! Runs the sum of kernels-gpu on this program's own buffers and stream, from the shipped PTX.

use cudarc::driver::{CudaContext, DevicePtr, DevicePtrMut, DeviceRepr};
use cudarc::driver::{LaunchConfig, PushKernelArg, sys};
use cudarc::nvrtc::Ptx;
use kernels_gpu::entry::{Fault, RawView};
use kernels_gpu::reduce::{self, Plan};

/// Lets cudarc pass any plain value.
#[repr(transparent)]
struct Value<T>(T);

// SAFETY: a `Pod` is plain bytes, with the same layout on the GPU.
unsafe impl<T: kernels_gpu::Pod> DeviceRepr for Value<T> {}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let entry = reduce::sum::kernel::<u64>().entry().ok_or("no u64 sum")?;
    let ptx = entry.ptx()?;

    // SAFETY: this only tries to load NVIDIA's driver.
    if !unsafe { sys::is_culib_present() } {
        return Err("this needs an NVIDIA driver".into());
    }
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let module = context.load_module(Ptx::from_src(ptx))?;
    let function = module.load_function(entry.name())?;

    let values: Vec<u64> = (1..=1_000_003).collect();
    let plan = Plan::new::<u64>(values.len());
    let scratch_len = plan.scratch_len::<u64>();
    let input = stream.clone_htod(&values)?;
    let mut scratch = stream.alloc_zeros::<u64>(scratch_len)?;
    let mut total = stream.alloc_zeros::<u64>(1)?;
    let mut record = stream.alloc_zeros::<u32>(4)?;

    let shape = plan.shape();
    let config = LaunchConfig {
        grid_dim: (shape.grid.x as u32, 1, 1),
        block_dim: (shape.block.x as u32, 1, 1),
        shared_mem_bytes: entry.shared_bytes() as u32,
    };
    // SAFETY: the fault record, then an argument for each of `entry.params()`.
    unsafe {
        stream
            .launch_builder(&function)
            .arg(&mut record)
            .arg(&view(input.device_ptr(&stream).0, values.len()))
            .arg(&Value(plan))
            .arg(&view(scratch.device_ptr_mut(&stream).0, scratch_len))
            .arg(&view(total.device_ptr_mut(&stream).0, 1))
            .launch(config)?;
    }

    let mut words = [0; 4];
    stream.memcpy_dtoh(&record, &mut words)?;
    let total = stream.clone_dtoh(&total)?;
    stream.synchronize()?;
    assert_eq!(Fault::from_record(words), None);
    assert_eq!(total[0], values.iter().sum());
    println!("{} gave {}", entry.name(), total[0]);
    Ok(())
}

fn view(start: u64, len: usize) -> Value<RawView> {
    let len = len as u64;
    Value(RawView { start, len })
}
