//! The algorithms that launch a function's kernel several times, or among the library's own.

use super::extent::Extent;
use super::launch::Ready;
use crate::ops::indices::Integers;
use crate::ops::{self, groups, merge, permute, scan, segments};
use crate::{Buffer, Pod, Result, Shape, SliceMut, Stream};
use kernels_gpu::__arguments::{Phase, Step, carries};
use kernels_gpu::__function::{Algorithm, Needs, Pass};
use kernels_gpu::groups::{BUCKET, Layout};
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
            Extent::None => self.runs(),
        }
    }

    fn step(self, step: Step) -> Self {
        Self {
            pass: Pass { step, ..self.pass },
            ..self
        }
    }

    fn look_back(self, tiles: usize, words: usize, spare: SliceMut<u64>) -> Result<()> {
        scan::over_tiles(
            self.stream,
            (tiles, self.needs.block),
            words,
            |look_back, scratch| {
                (self.launch)(
                    Pass {
                        look_back,
                        ..self.pass
                    },
                    look_back.shape(),
                    [Some(scratch), Some(spare)],
                )
            },
        )
    }

    /// Room for the carries of so many `parts`.
    fn carries(self, parts: usize) -> Result<Buffer<u64>> {
        self.stream
            .device()
            .alloc(carries::scratch_len(parts, self.needs.widest))
    }

    fn add_carries(self, parts: usize, memory: [Option<SliceMut<u64>>; 2]) -> Result<()> {
        (self.launch)(
            self.step(Step::new(Phase::CARRY, parts)).pass,
            Shape::covering(parts, self.needs.block),
            memory,
        )
    }

    fn segments(self, count: usize, chunk_len: usize, spans: SliceMut<u64>) -> Result<()> {
        let tiles = self.step(Step::new(Phase::TILES, chunk_len));
        if self.needs.algorithm == Algorithm::SegmentScan {
            return tiles.look_back(count, self.needs.words, spans);
        }
        let mut carries = self.carries(count)?;
        (self.launch)(
            tiles.pass,
            Shape::new(count, self.needs.block),
            [Some(carries.as_slice_mut()), Some(spans)],
        )?;
        self.add_carries(count, [Some(carries.as_slice_mut()), None])
    }

    fn runs(self) -> Result<()> {
        let tiles = (self.pass.len + 1).div_ceil(self.needs.tile_len);
        let mut carries = self.carries(tiles)?;
        self.look_back(tiles, ops::COUNT_WORDS, carries.as_slice_mut())?;
        self.add_carries(tiles, [None, Some(carries.as_slice_mut())])
    }

    fn groups(self, count: usize) -> Result<()> {
        let (Self { stream, needs, .. }, bytes) = (self, self.needs.widest);
        if !Layout::sorts(count, bytes) {
            return groups::tabulate(
                stream,
                (self.pass.len, count, bytes),
                &mut |step, shape, scratch| {
                    (self.launch)(self.step(step).pass, shape, [Some(scratch), None])
                },
            );
        }
        // The sort moves values of 4 or 8 bytes. Others stay where they are staged, and it moves their indices.
        let (batch_len, is_moved) = (groups::batch_len(self.pass.len), matches!(bytes, 4 | 8));
        let [staged, keys, values] = if is_moved {
            [0, 4, bytes]
        } else {
            [bytes, 4, 4]
        }
        .map(|bytes| words(batch_len * bytes));
        let (side_len, bucket_ends) = (keys + values, count.div_ceil(BUCKET) + 1);
        let arrays = |side: usize| {
            [side * side_len, side * side_len + keys, 2 * side_len].map(|at| staged + at)
        };
        let mut spare: Buffer<u64> = stream
            .device()
            .alloc(arrays(0)[2] + words(4 * bucket_ends))?;
        (self.launch)(
            self.step(Step::new(Phase::CLEAR, 0)).pass,
            Shape::covering(count, needs.block),
            [None, None],
        )?;

        for start in (0..self.pass.len).step_by(batch_len) {
            let len = batch_len.min(self.pass.len - start);
            let batch = |step, arrays| Pass {
                start,
                len,
                step: Step { arrays, ..step },
                ..self.pass
            };
            let stage = batch(
                Step::new(Phase::STAGE, 0),
                [arrays(1)[0], if is_moved { arrays(1)[1] } else { 0 }, 0],
            );
            (self.launch)(
                stage,
                needs.map_shape(len),
                [None, Some(spare.as_slice_mut())],
            )?;
            let (first, rest) = spare.slice_mut(staged..)?.split_at(side_len)?;
            let (second, buckets) = rest.split_at(side_len)?;
            let (first, mut second, buckets) = (
                first.split_at(keys)?,
                second.split_at(keys)?,
                front(buckets, bucket_ends)?,
            );
            if !is_moved {
                ops::iota(stream, front::<u32>((&mut second.1).into(), len)?)?;
            }
            let side = match bytes {
                8 => groups::sort_into_buckets::<u64>(
                    stream,
                    None,
                    [sides(first, len)?, sides(second, len)?],
                    buckets,
                ),
                _ => groups::sort_into_buckets::<u32>(
                    stream,
                    None,
                    [sides(first, len)?, sides(second, len)?],
                    buckets,
                ),
            }?;
            groups::tabulate(stream, (len, count, bytes), &mut |step, shape, scratch| {
                (self.launch)(
                    batch(step, arrays(side)),
                    shape,
                    [Some(scratch), Some(spare.as_slice_mut())],
                )
            })?;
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
        let mut splits = device.alloc(kernels_gpu::merge::TASK_WORDS * layout.tiles)?;
        let place = |left: usize| match left % 2 {
            1 => 0,
            _ if is_whole || left == 0 => Step::OUTPUT,
            _ => copy,
        };
        let mut launch = |phase, pass, left, shape| {
            let step = Step {
                pass,
                arrays: [place(left + 1), place(left), 0],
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
                merge::split_shape(layout.tiles, kernels_gpu::merge::SEARCHERS),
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
            arrays: [0, words(8 * len), 0],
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
