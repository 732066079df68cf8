//! Checks that the threads which meet at a barrier or a shuffle are all there, for the same call.

use crate::block::{Block, State};
use crate::{Problem, Report};
use kernels_gpu::WARP_SIZE;
use kernels_gpu::machine::WarpOp;

/// Checks a block whose threads have all reached a barrier or exited.
pub(crate) fn barrier(block: &Block, states: &[State]) -> Result<(), Box<Report>> {
    let first = states
        .iter()
        .position(|state| matches!(state, State::AtBarrier(_)))
        .unwrap_or(0);
    let Some(other) = states.iter().position(|&state| state != states[first]) else {
        return Ok(());
    };
    let present = states
        .iter()
        .filter(|&&state| state == states[first])
        .count();
    let share = format!("only {present} of the block's {} threads", states.len());
    let report = if states[other] == State::Exited {
        Report::new(
            Problem::DivergentBarrier,
            format!("{share} reach this barrier"),
        )
        .help("every thread must reach it: put the work under the condition, not the barrier")
    } else {
        let summary = format!("{share} wait at this barrier, and others wait elsewhere");
        Report::new(Problem::MismatchedBarriers, summary)
            .help("every thread must reach the same barrier: move it out of the branches")
    };
    let report = block.label(report, first, states[first]);
    Err(block.label(report, other, states[other]))
}

/// Checks that all of a warp's lanes wait at one call, as at least one does.
pub(crate) fn warp(block: &Block, states: &[State], warp: usize) -> Result<WarpOp, Box<Report>> {
    let start = warp * WARP_SIZE;
    let lanes = &states[start..states.len().min(start + WARP_SIZE)];
    let waiting = |(lane, &state): (usize, &State)| match state {
        State::AtWarp(op, _) => Some((lane, op)),
        _ => None,
    };
    let (first, op) = lanes
        .iter()
        .enumerate()
        .find_map(waiting)
        .expect("a lane waits");
    // CUDA lets the branches of a warp meet at different `__syncwarp`s.
    let joins = |&state: &State| match op {
        WarpOp::Sync => matches!(state, State::AtWarp(WarpOp::Sync, _)),
        WarpOp::Shuffle | WarpOp::Vote => state == lanes[first],
    };
    let Some(other) = lanes.iter().position(|state| !joins(state)) else {
        return Ok(op);
    };
    let (present, all) = (
        lanes.iter().filter(|state| joins(state)).count(),
        lanes.len(),
    );
    let summary = format!("only {present} of the {all} lanes of warp {warp} make this call");
    let report = Report::new(Problem::MissingLane, summary)
        .help("every lane of a warp must make each shuffle, vote and `sync` together");
    let report = block.label(report, start + first, lanes[first]);
    Err(block.label(report, start + other, lanes[other]))
}
