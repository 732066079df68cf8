//! The host's time for a typed launch, against a bare cust launch of the same PTX.

use crate::{Case, Clock, Lab, Runner, Size};
use anyhow::{Context, Result, anyhow, ensure};
use cust::function::Function;
use cust::module::Module;
use cust::stream::Stream as CustStream;
use host::{Buffer, Shape, Slice};
use kernels_gpu::entry::RawView;
use kernels_gpu::textbook::vec_add;
use std::ffi::c_void;
use std::mem::{self, ManuallyDrop};
use std::{ptr, sync::OnceLock};

const BLOCK: usize = 256;

struct Launch<'a> {
    lab: &'a Lab<'a>,
    values: &'a [f32],
    a: Slice<'a, f32>,
    c: Buffer<f32>,
    shape: Shape,
    bare: Option<(Function<'static>, ManuallyDrop<CustStream>)>,
}

pub fn prepare<'a>(lab: &'a Lab, size: Size) -> Result<Box<dyn Case + 'a>> {
    let input = lab.input(0, size.steps())?;
    let (values, a) = (input.host, input.device);
    let bare = lab.stream.as_raw().map(|raw| {
        // SAFETY: in cust 0.3.2 the handle is the only field. The stream is not dropped here.
        let stream = unsafe { mem::transmute::<*mut c_void, CustStream>(raw) };
        anyhow::Ok((bare_function()?, ManuallyDrop::new(stream)))
    });
    Ok(Box::new(Launch {
        lab,
        values,
        a,
        c: lab.stream.device().alloc(a.len())?,
        shape: Shape::covering(a.len(), BLOCK),
        bare: bare.transpose()?,
    }))
}

/// Loads into the context that the upload of the input has left current.
fn bare_function() -> Result<Function<'static>> {
    static MODULE: OnceLock<Module> = OnceLock::new();
    let entry = vec_add::kernel::<f32>().entry().context("no f32 entry")?;
    let module = Module::from_ptx(entry.ptx().map_err(|cause| anyhow!(cause))?, &[])?;
    Ok(MODULE.get_or_init(|| module).get_function(entry.name())?)
}

impl Launch<'_> {
    fn bare(&self) -> Result<()> {
        let (function, stream) = self.bare.as_ref().context("cust needs a GPU")?;
        let len = self.a.len() as u64;
        let view = |start| RawView { start, len };
        let (a, c) = (view(self.a.device_address()), view(self.c.device_address()));
        let no_fault_record = 0u64;
        let arguments: [*mut c_void; 4] = [
            ptr::from_ref(&no_fault_record).cast_mut().cast(),
            ptr::from_ref(&a).cast_mut().cast(),
            ptr::from_ref(&a).cast_mut().cast(),
            ptr::from_ref(&c).cast_mut().cast(),
        ];
        let grid = self.shape.grid.x as u32;
        // SAFETY: this is the entry's calling convention, on buffers of this stream.
        Ok(unsafe { stream.launch(function, grid, BLOCK as u32, 0, &arguments) }?)
    }
}

impl Case for Launch<'_> {
    fn footprint(&self) -> Option<usize> {
        None
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        if runner == Runner::Peer {
            return self.bare();
        }
        let (stream, arguments) = (self.lab.stream, (self.a, self.a, &mut self.c));
        Ok(stream.launch(vec_add::kernel(), self.shape, arguments)?)
    }

    fn validate(&mut self, runner: Runner) -> Result<()> {
        let (stream, device) = (self.lab.stream, self.lab.stream.device());
        // Loading the kernel takes device memory, so that comes before counting.
        self.run(runner)?;
        self.lab.spoil(&mut self.c)?;
        let before = device.allocated_bytes();
        let free = device.free_bytes()?;
        (0..100).try_for_each(|_| self.run(runner))?;
        // The emulator's free memory is the host's, which changes all the time.
        let driver_agrees = !device.is_gpu() || device.free_bytes()? >= free;
        ensure!(
            device.allocated_bytes() == before && driver_agrees,
            "a launch allocated device memory"
        );
        let doubled = self.values.iter().map(|value| value + value);
        ensure!(doubled.eq(stream.download(&self.c)?), "the sums are wrong");
        Ok(())
    }

    fn clock(&self) -> Clock {
        Clock::Host
    }
}
