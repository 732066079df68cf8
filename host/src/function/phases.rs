//! The algorithms that launch a function's kernel several times, or among the library's own.

use super::extent::Extent;
use super::launch::Ready;
use crate::ops::indices::Integers;
use crate::ops::{self, groups, merge, permute, scan, segments};
use crate::{Buffer, Pod, Result, Shape, SliceMut, Stream};
use kernels_gpu::__arguments::{Phase, Step};
use kernels_gpu::__function::{Algorithm, Needs, Pass};
use kernels_gpu::groups::Layout;
use kernels_gpu::segments::span_count;

/// Queues the kernel, with its scratch and its spare memory.
type Launch<'a> = &'a dyn Fn(Pass, Shape, [Option<SliceMut<u64>>; 2]) -> Result<()>;

#[derive(Clone, Copy)]
pub struct Phases<'a> {
    pub stream: &'a Stream,
    pub needs: Needs,
    pub pass: Pass,
    pub launch: Launch<'a>,
}

impl Phases<'_> {
    pub fn run(self, extent: Extent, arguments: &[Ready]) -> Result<()> {
        let (Self { stream, needs, .. }, len) = (self, self.pass.len);
        let slice = |index: usize| arguments[index].bytes().expect("the argument is a slice");
        match extent {
            Extent::Offsets(index) => {
                let offsets = Integers {
                    words: slice(index).cast()?,
                    bytes: arguments[index].element_bytes,
                };
                let covers_all = needs.algorithm == Algorithm::SegmentScan;
                let mut spans = segments::plan(stream, offsets, (len, needs.tile_len), covers_all)?;
                self.segments(spans.len(), 0, spans.as_slice_mut().cast()?)
            }
            Extent::Chunks(chunk_len) => {
                let mut none = stream.device().alloc(0)?;
                self.segments(
                    span_count(len, 0, needs.tile_len),
                    chunk_len.min(len),
                    none.as_slice_mut(),
                )
            }
            Extent::Groups(count) => self.groups(count),
            Extent::Top(k) => self.sort(k),
            Extent::Target(index) => self.scatter(
                arguments[index]
                    .target()
                    .expect("the target is a mutable slice"),
            ),
            Extent::None if needs.algorithm == Algorithm::Sort => self.sort(len),
            Extent::None => self.look_back((len + 1).div_ceil(needs.tile_len), None),
        }
    }

    fn step(self, step: Step) -> Self {
        Self {
            pass: Pass { step, ..self.pass },
            ..self
        }
    }

    fn look_back(self, tiles: usize, spare: Option<SliceMut<u64>>) -> Result<()> {
        scan::over_tiles(
            self.stream,
            (tiles, self.needs.block),
            self.needs.words,
            |look_back, scratch| {
                (self.launch)(
                    Pass {
                        look_back,
                        ..self.pass
                    },
                    look_back.shape(),
                    [Some(scratch), spare],
                )
            },
        )
    }

    fn segments(self, count: usize, chunk_len: usize, mut spans: SliceMut<u64>) -> Result<()> {
        if self.needs.algorithm == Algorithm::SegmentScan {
            return self
                .step(Step::new(Phase::TILES, chunk_len))
                .look_back(count, Some(spans));
        }
        segments::reduce_spans(
            self.stream,
            (count, self.needs.widest),
            chunk_len,
            &mut |step, shape, scratch| {
                (self.launch)(
                    self.step(step).pass,
                    shape,
                    [Some(scratch), Some((&mut spans).into())],
                )
            },
        )
    }

    fn groups(self, count: usize) -> Result<()> {
        let (Self { stream, needs, .. }, bytes) = (self, self.needs.widest);
        let layout = Layout::new(self.pass.len, count, bytes);
        if layout.fits() {
            return groups::tabulate(
                stream,
                (layout, count, bytes),
                &mut |step, shape, scratch| {
                    (self.launch)(self.step(step).pass, shape, [Some(scratch), None])
                },
            );
        }
        // The sort moves values of 4 or 8 bytes. Others stay where they are staged, and it moves their indices.
        let (batch_len, is_moved) = (groups::batch_len(self.pass.len), matches!(bytes, 4 | 8));
        let [staged, keys, values] = match is_moved {
            true => [0, 4, bytes],
            false => [bytes, 4, 4],
        }
        .map(|bytes| words(batch_len * bytes));
        let mut spare: Buffer<u64> = stream.device().alloc(staged + 2 * (keys + values))?;
        let arrays = |side: usize| [0, keys].map(|at| staged + side * (keys + values) + at);
        (self.launch)(
            self.step(Step::new(Phase::CLEAR, count)).pass,
            Shape::covering(count, needs.block),
            [None, None],
        )?;

        for start in (0..self.pass.len).step_by(batch_len) {
            let len = batch_len.min(self.pass.len - start);
            let batch = |phase, arrays| {
                let step = Step {
                    arrays,
                    ..Step::new(phase, count)
                };
                Self {
                    pass: Pass {
                        start,
                        len,
                        step,
                        ..self.pass
                    },
                    ..self
                }
            };
            let stage = batch(
                Phase::STAGE,
                [arrays(1)[0], if is_moved { arrays(1)[1] } else { 0 }],
            );
            (self.launch)(
                stage.pass,
                needs.map_shape(len),
                [None, Some(spare.as_slice_mut())],
            )?;
            let (first, second) = spare.slice_mut(staged..)?.split_at(keys + values)?;
            let (first, mut second) = (first.split_at(keys)?, second.split_at(keys)?);
            if !is_moved {
                ops::iota(stream, front::<u32>((&mut second.1).into(), len)?)?;
            }
            let side = match bytes {
                8 => groups::sort_by_group::<u64>(
                    stream,
                    None,
                    [sides(first, len)?, sides(second, len)?],
                    count,
                ),
                _ => groups::sort_by_group::<u32>(
                    stream,
                    None,
                    [sides(first, len)?, sides(second, len)?],
                    count,
                ),
            }?;
            batch(Phase::RUNS, arrays(side)).look_back(
                (len + 1).div_ceil(needs.tile_len),
                Some(spare.as_slice_mut()),
            )?;
        }
        Ok(())
    }

    /// Sorts the tiles, and merges them back and forth so that the last pass writes the output.
    fn sort(self, limit: usize) -> Result<()> {
        if limit == 0 {
            return Ok(());
        }
        let (device, is_whole) = (self.stream.device(), limit == self.pass.len);
        let layout = kernels_gpu::merge::Layout::new(self.pass.len, limit, self.needs.tile_len);
        let (copy, passes) = (words(layout.kept() * self.needs.widest), layout.passes());
        let mut spare = device.alloc(copy * passes.min(if is_whole { 1 } else { 2 }))?;
        let mut splits = device.alloc(2 * layout.tiles)?;
        let place = |left: usize| match left % 2 {
            1 => 0,
            _ if is_whole || left == 0 => Step::OUTPUT,
            _ => copy,
        };
        let mut launch = |phase, pass, left, shape| {
            let step = Step {
                pass,
                arrays: [place(left + 1), place(left)],
                ..Step::new(phase, limit)
            };
            (self.launch)(
                self.step(step).pass,
                shape,
                [Some(splits.as_slice_mut()), Some(spare.as_slice_mut())],
            )
        };
        let tiles = Shape::new(layout.tiles, self.needs.block);
        launch(Phase::TILES, 0, passes, tiles)?;
        (0..passes).try_for_each(|pass| {
            launch(
                Phase::SPLIT,
                pass,
                passes - 1 - pass,
                merge::split_shape(layout.tiles),
            )?;
            launch(Phase::MERGE, pass, passes - 1 - pass, tiles)
        })
    }

    fn scatter(self, target: SliceMut<u8>) -> Result<()> {
        let (len, bytes) = (self.pass.len, self.needs.widest);
        let mut spare: Buffer<u64> = self
            .stream
            .device()
            .alloc(words(8 * len) + words(bytes * len))?;
        // If a closure fails, these indices are out of range, and so nothing reaches the target.
        self.stream.fill_bytes(spare.slice_mut(..len)?, 0x7f)?;
        let step = Step {
            arrays: [0, words(8 * len)],
            ..Step::new(Phase::STAGE, 0)
        };
        (self.launch)(
            self.step(step).pass,
            self.needs.map_shape(len),
            [None, Some(spare.as_slice_mut())],
        )?;
        let (indices, values) = (
            Integers::of(spare.slice(..len)?)?,
            spare.slice(words(8 * len)..)?.cast()?,
        );
        permute::scatter_bytes(
            self.stream,
            (values.slice(..bytes * len)?, bytes),
            (indices, true),
            target,
        )
    }
}

/// The `u64`s that hold so many `bytes`, and leave the next array aligned for any load.
fn words(bytes: usize) -> usize {
    bytes.next_multiple_of(256) / 8
}

fn front<T: Pod>(words: SliceMut<u64>, len: usize) -> Result<SliceMut<T>> {
    Ok(words.cast()?.split_at(len)?.0)
}

fn sides<'a, V: Pod>(
    (keys, values): (SliceMut<'a, u64>, SliceMut<'a, u64>),
    len: usize,
) -> Result<(SliceMut<'a, u32>, SliceMut<'a, V>)> {
    Ok((front(keys, len)?, front(values, len)?))
}
