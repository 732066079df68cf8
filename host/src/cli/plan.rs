//! Decides how a task will run, or refuses it, before any memory is touched.

use super::Failure;
use super::failure::refuse;
use super::table::{Layout, Output, Task};
use super::values::width;
use crate::backend::host_memory::{Limit, host_memory};
use crate::reference::Cores;
use crate::runtime::launch::check_shape;
use crate::{Device, Dim3, Error, Shape};
use kernels_gpu::textbook::BLOCK;

/// Which kernel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The fast one, which picks its own shape.
    Tuned,
    /// The fast one, on data that passes through the device in chunks.
    Chunked,
    /// The plain one.
    Textbook {
        /// By default, enough blocks to cover the data.
        grid: Option<Dim3>,
        /// By default, 256 threads, or 16 × 16 for matrices.
        block: Option<Dim3>,
    },
}

impl Form {
    /// The textbook kernel with its usual shape.
    pub const TEXTBOOK: Self = Self::Textbook {
        grid: None,
        block: None,
    };
}

/// How a task will run.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The textbook kernel's shape, or `None` for the tuned one.
    pub textbook: Option<Shape>,
}

impl Plan {
    /// Checks the task, its shape and its memory. `have_inputs` says that those take no more.
    pub fn new(
        task: &Task,
        device: &Device,
        form: Form,
        have_inputs: bool,
    ) -> Result<Self, Failure> {
        task.check()?;
        let textbook = shape(task, device, form)?;
        let mut on_host = host_bytes(task, form, have_inputs);
        let on_device = match form {
            Form::Chunked if !task.steps().has_chunked() => {
                refuse!("{} cannot work in chunks", task.operation.name)
            }
            // The chunks shrink to what is free.
            Form::Chunked => 0,
            _ => device_bytes(task, textbook),
        };
        if !device.is_gpu() {
            on_host = on_host.saturating_add(on_device);
        }
        fits_host(task, on_host)?;
        fits(task, "device", on_device, device.free_bytes()?)?;
        Ok(Self { textbook })
    }

    /// `form` if it can run, or else [`Form::Chunked`] where that can stand in for it.
    pub(crate) fn feasible_form(
        task: &Task,
        device: &Device,
        form: Form,
        have_inputs: bool,
    ) -> Result<Form, Failure> {
        let check = |form| Self::new(task, device, form, have_inputs).map(|_| form);
        check(form).or_else(|refusal| match form {
            Form::Tuned => check(Form::Chunked).map_err(|_| refusal),
            _ => Err(refusal),
        })
    }

    /// The checks that need no device.
    pub(crate) fn check_host(task: &Task, form: Form, have_inputs: bool) -> Result<(), Failure> {
        task.check()?;
        fits_host(task, host_bytes(task, form, have_inputs))
    }
}

fn shape(task: &Task, device: &Device, form: Form) -> Result<Option<Shape>, Failure> {
    let (Form::Textbook { grid, block }, name) = (form, task.operation.name) else {
        return Ok(None);
    };
    if task.operation.textbook_source.is_none() {
        refuse!("{name} has no textbook kernel, so it takes no launch shape");
    }
    let matrix = task.operation.is_matrix();
    let block = block.unwrap_or(if matrix {
        (16, 16).into()
    } else {
        BLOCK.into()
    });
    let (cover, limit) = (
        Shape::covering((task.size.cols, task.size.rows), block).grid,
        device.info().max_grid,
    );
    let cover = match task.size.elements() {
        0 => 1.into(),
        _ => Dim3::new(cover.x.min(limit.x), cover.y.min(limit.y), 1),
    };
    let grid = grid.unwrap_or(cover);
    let shape = Shape::new(grid, block);
    check_shape(shape, device.info()).map_err(|cause| Error::BadLaunch {
        kernel: name,
        cause,
    })?;
    if grid.z * block.z > 1 || (!matrix && grid.y * block.y > 1) {
        let takes = if matrix { "X or X,Y" } else { "one number" };
        refuse!("{name} takes {takes} for --grid and --block, not {grid} and {block}");
    }
    Ok(Some(shape))
}

fn elements_bytes(task: &Task) -> u128 {
    task.size.elements() as u128 * width(task.number_type) as u128
}

/// What the validator allocates: the columns of `b`, a sorted copy, or each core's counts.
pub(super) fn validator_bytes(task: &Task) -> u128 {
    match (task.operation.layout, task.operation.output) {
        (Layout::Product, _) => {
            task.size.inner.saturating_mul(task.size.cols) as u128 * width(task.number_type) as u128
        }
        _ if task.operation.sorts_a_copy => elements_bytes(task),
        (_, Output::Counts) => {
            let parts = task.size.cols.div_ceil(task.bins).min(Cores::All.count());
            task.output_bytes() * (parts as u128 + 1)
        }
        _ => 0,
    }
}

fn host_bytes(task: &Task, form: Form, have_inputs: bool) -> u128 {
    let inputs = if have_inputs { 0 } else { task.input_bytes() };
    let extra = match (task.operation.layout, task.operation.output) {
        // The midpoints, and the chunks' results.
        (Layout::Steps, _) if form != Form::Tuned => elements_bytes(task),
        (_, Output::Kept) if form == Form::Chunked => elements_bytes(task),
        _ => validator_bytes(task),
    };
    inputs.saturating_add(task.output_bytes() + extra)
}

fn device_bytes(task: &Task, textbook: Option<Shape>) -> u128 {
    let all = elements_bytes(task);
    let scratch = match (task.operation.output, textbook) {
        (Output::Total | Output::Extreme, Some(shape)) => {
            // Dot's products and π's midpoints are an array more.
            let terms = if task.operation.inputs == 1 { 0 } else { all };
            terms + (all / shape.block.x as u128).min(8 * shape.grid.x as u128)
        }
        (Output::InPlace, _) => all / 10,
        // Two copies of the candidates, each with an index.
        (Output::Top, _) => {
            32 * 4
                * (task.size.cols as u128 * task.k as u128)
                    .isqrt()
                    .min(task.size.cols as u128 / 4)
        }
        _ if task.operation.layout == Layout::Vector => all / 100,
        _ => 0,
    };
    task.input_bytes()
        .saturating_add(task.output_bytes() + scratch + task.operation.device_copies * all)
}

fn fits_host(task: &Task, needed: u128) -> Result<(), Failure> {
    match Limit::nearest() {
        Some(limit) if !limit.allows(needed) => refuse!(
            "{} of {} needs {needed} more bytes of host memory, but {}",
            task.operation.name,
            task.describe(),
            limit.advice()
        ),
        _ => fits(task, "host", needed, host_memory().free),
    }
}

fn fits(task: &Task, memory: &str, needed: u128, free: usize) -> Result<(), Failure> {
    if needed > free as u128 {
        refuse!(
            "{} of {} needs {needed} bytes of {memory} memory, and {free} are free; use a smaller size",
            task.operation.name,
            task.describe()
        );
    }
    Ok(())
}
