//! `host ids`.

use super::backend::json_head;
use super::console::{self, field, json_dimensions};
use super::failure::refuse;
use super::{DeviceArgs, Failure};
use crate::ops::textbook::{self, ThreadId};
use crate::reference::Verdict;
use crate::runtime::launch::check_shape;
use crate::{Dim3, Error, Shape};
use serde_json::{Value, json};

/// Each thread is a line of output.
const MAX_THREADS: usize = 1 << 20;

pub fn run(matches: &clap::ArgMatches) -> Result<bool, Failure> {
    let [grid, block] =
        ["grid", "block"].map(|name| *matches.get_one::<Dim3>(name).expect("it has a default"));
    let (shape, choice) = (Shape::new(grid, block), DeviceArgs::of(matches));
    let device = choice.open()?;
    check_shape(shape, device.info()).map_err(|cause| Error::BadLaunch {
        kernel: "ids",
        cause,
    })?;
    if grid.volume().saturating_mul(block.volume()) > MAX_THREADS {
        refuse!("ids lists up to {MAX_THREADS} threads; use a smaller grid than {grid}");
    }
    let ids = textbook::ids(&device.stream()?, shape)?;
    let verdict = validate(shape, &ids);
    let position = |id: &ThreadId| {
        let (at, own) = (id.block, id.thread);
        let along = |at: usize, size, own| at.wrapping_mul(size).wrapping_add(own);
        Dim3::new(
            along(at.x, block.x, own.x),
            along(at.y, block.y, own.y),
            along(at.z, block.z, own.z),
        )
    };
    console::print(|out| {
        if matches.get_flag("json") {
            let thread = |id: &ThreadId| {
                let [block, thread, position] =
                    [id.block, id.thread, position(id)].map(json_dimensions);
                json!({ "block": block, "thread": thread, "position": position, "global": id.global })
            };
            let mut object = json_head("ids", &device);
            object["n"] = ids.len().into();
            object["grid"] = json_dimensions(grid);
            object["block"] = json_dimensions(block);
            object["verified"] = verdict.verified().into();
            object["threads"] = Value::from_iter(ids.iter().map(thread));
            return writeln!(out, "{object}");
        }
        write!(out, "{}", field("device", choice.describe(&device)))?;
        write!(
            out,
            "{}",
            field("launch", format!("grid {grid}, block {block}"))
        )?;
        writeln!(out, "{}", field("verdict", &verdict))?;
        writeln!(
            out,
            "{:<18} {:<18} {:<18} global",
            "block", "thread", "position"
        )?;
        ids.iter().try_for_each(|id| {
            let [block, thread, position] =
                [id.block, id.thread, position(id)].map(|at| at.to_string());
            writeln!(out, "{block:<18} {thread:<18} {position:<18} {}", id.global)
        })
    })?;
    Ok(verdict.verified())
}

fn validate(shape: Shape, ids: &[ThreadId]) -> Verdict {
    let place = |number: usize, size: Dim3| {
        Dim3::new(
            number % size.x,
            number / size.x % size.y,
            number / size.x / size.y,
        )
    };
    let mut verdict = Verdict {
        checked: ids.len(),
        ..Verdict::default()
    };
    for (global, id) in ids.iter().enumerate() {
        let block = place(global / shape.block.volume(), shape.grid);
        let thread = place(global % shape.block.volume(), shape.block);
        let expected = ThreadId {
            block,
            thread,
            global,
        };
        if *id != expected {
            verdict.reject(global, id, &expected);
        }
    }
    verdict
}
