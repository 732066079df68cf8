//! Reductions whose result depends on the order of their operations.
//!
//! Each rank reduces its segments, as one device would. Their totals go to the rank with the last
//! segment, where one more launch folds them all.

use crate::edges::Units;
use crate::{Cluster, Distributed};
use host::distributed::{self, Moments, Ranks, Reduction, Segments, Shard, Sharded};
use host::kernels_gpu::reduce::{self, Plan};
use host::{Error, Number, Pod, Result, SliceMut, Stream};
use std::ops::Range;

/// Each of these is the method of [`Stream`] with the same name, on a whole array. Every rank gets the result.
///
/// ```
/// use host_mpi::{Cluster, mpi};
///
/// let universe = mpi::initialize().expect("MPI starts once");
/// let cluster = Cluster::new(&universe.world())?;
/// let x = cluster.upload(&[1.0f32, 3.0])?;
/// assert_eq!((cluster.mean(&x)?, cluster.variance(&x, 0)?), (2.0, 1.0));
/// # Ok::<(), host::Error>(())
/// ```
impl Cluster {
    /// The sum, which is 0 for no elements.
    pub fn sum<T: Number>(&self, input: &Distributed<T>) -> Result<T> {
        let columns = [input.shard()];
        self.call(("sum", &columns, ""), || {
            self.value::<T, T, T>(&columns, &|Segments {
                                                  plan,
                                                  columns,
                                                  scratch,
                                                  result,
                                                  ..
                                              }| {
                let arguments = (columns[0].cast()?, plan, scratch, result.cast()?);
                self.stream()
                    .launch(reduce::sum::kernel::<T>(), plan.shape(), arguments)
            })
        })
    }

    /// The sum of `a[i] * b[i]`. On each rank, the two parts have the same length.
    pub fn dot<T: Number>(&self, a: &Distributed<T>, b: &Distributed<T>) -> Result<T> {
        let columns = [a.shard(), b.shard()];
        self.call(("dot", &columns, ""), || {
            self.value::<T, T, T>(&columns, &|Segments {
                                                  plan,
                                                  columns,
                                                  scratch,
                                                  result,
                                                  ..
                                              }| {
                let (a, b) = (columns[0].cast()?, columns[1].cast()?);
                let arguments = (a, b, plan, scratch, result.cast()?);
                self.stream()
                    .launch(reduce::dot::kernel::<T>(), plan.shape(), arguments)
            })
        })
    }

    /// The mean.
    pub fn mean<T: Number>(&self, input: &Distributed<T>) -> Result<f64> {
        let (columns, len) = ([input.shard()], input.len());
        self.call(("mean", &columns, ""), || {
            distributed::not_empty("mean", len)?;
            self.value::<T, Moments, f64>(&columns, &|own| {
                let launch = (own.plan, own.scratch, own.result.cast()?);
                distributed::launch_mean::<T>(self.stream(), (own.columns[0].cast()?, len), launch)
            })
        })
    }

    /// The sum of the squared deviations from the mean, over `len - ddof`.
    pub fn variance<T: Number>(&self, input: &Distributed<T>, ddof: usize) -> Result<f64> {
        let (columns, len, stream) = ([input.shard()], input.len(), self.stream());
        self.call(("variance", &columns, &format!(", {ddof}")), || {
            distributed::check_ddof(len, ddof)?;
            let (mut first, holder) = (
                stream.device().alloc(1)?,
                input.offsets.partition_point(|&start| start == 0) - 1,
            );
            let own = input.local().slice(..usize::from(holder == self.rank()))?;
            self.all_gather(own, first.as_slice_mut(), |rank| {
                0..usize::from(rank == holder)
            })?;
            self.value::<T, Moments, f64>(&columns, &|own| {
                let inputs = (own.columns[0].cast()?, first.as_slice());
                let launch = (own.plan, own.scratch, own.result.cast()?);
                distributed::launch_variance::<T>(stream, inputs, (len, ddof), launch)
            })
        })
    }

    /// The `R` from a kernel that reduces columns of `T`s in totals of type `A`.
    fn value<T: Pod, A: Pod, R: Pod>(
        &self,
        columns: &[Shard],
        launch: &dyn Fn(Segments) -> Result<()>,
    ) -> Result<R> {
        let (mut result, whole_len) = (R::zeroed(), columns[0].whole_len());
        let plan = Plan::new::<T>(whole_len);
        // Given no elements, a sum would start from +0, and so lose the sign of a sum of -0s.
        let with_an_element = |own: Segments| {
            if !own.elements.is_empty() || whole_len == 0 {
                return launch(own);
            }
            let element = self.stream().zeros::<T>(1)?;
            launch(Segments {
                plan: plan.chunk(whole_len.next_multiple_of(plan.chunk_unit()), 1),
                columns: &vec![element.as_slice().cast()?; own.columns.len()],
                ..own
            })
        };
        let reduction = Reduction {
            columns,
            plan,
            words: size_of::<A>() / 4,
            launch: &with_an_element,
        };
        self.run(reduction, bytemuck::bytes_of_mut(&mut result))?;
        Ok(result)
    }

    fn run(&self, reduction: Reduction, result: &mut [u8]) -> Result<()> {
        let Reduction {
            columns,
            plan,
            words,
            launch,
        } = reduction;
        let (stream, rank, whole_len) = (self.stream(), self.rank(), columns[0].whole_len());
        let units = Units {
            offsets: columns[0].offsets,
            unit: plan.chunk_unit(),
        };
        let columns = columns.iter().map(|shard| self.whole_units(*shard, units));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        // No elements at the end stand for a spare segment, whose total nobody reads.
        let launch = |elements: Range<usize>, scratch: SliceMut<u64>, result: SliceMut<u8>| {
            let columns = columns.iter().map(|column| column.bytes(&elements));
            launch(Segments {
                plan: plan.chunk(elements.start.next_multiple_of(units.unit), elements.len()),
                columns: &columns.collect::<Result<Vec<_>>>()?,
                elements,
                scratch,
                result,
            })
        };

        let (root, segments) = (units.last_rank(), whole_len.div_ceil(units.unit));
        let is_shared = units.of(root).start > 0;
        let mut pieces = Vec::from(units.body_and_seam(rank));
        pieces.retain(|piece| !piece.is_empty());
        let last = if is_shared { None } else { pieces.pop() };

        let total_at = |segment| Plan::total_at(segment, words);
        let mut scratch = stream.zeros(total_at(segments + 1))?;
        for piece in pieces {
            let mut unused = stream.device().alloc(result.len())?;
            launch(piece, scratch.as_slice_mut(), unused.as_slice_mut())?;
        }
        if is_shared {
            let totals = |rank| total_at(units.of(rank).start)..total_at(units.of(rank).end);
            let (earlier, own) = scratch.as_slice_mut().split_at(totals(rank).start)?;
            let only_if = |is_sent, range| if is_sent { range } else { 0..0 };
            self.all_to_all(
                (own.as_slice(), |other| {
                    only_if(other == root && rank < root, 0..totals(rank).len())
                }),
                (earlier, |other| {
                    only_if(rank == root && other < root, totals(other))
                }),
            )?;
            // The next block to start takes itself for the last.
            stream.fill(scratch.slice_mut(..1)?, segments as u64 - 1)?;
        }
        if rank == root {
            let last = last.unwrap_or(whole_len..whole_len);
            distributed::read_result(stream, result, |result| {
                launch(last, scratch.as_slice_mut(), result)
            })?;
        }
        self.link.broadcast(root, result)
    }
}

// SAFETY: `run` cuts the plan and the columns to the same elements. A seam is a new allocation,
// which is aligned for any type.
unsafe impl Ranks for Cluster {
    fn stream(&self) -> &Stream {
        self.stream()
    }

    fn reduce(&self, call: String, reduction: Reduction, result: &mut [u8]) -> Result<()> {
        self.together(call, || {
            self.check(reduction.columns)?;
            self.run(reduction, result)
        })
    }

    fn fail(&self, error: Error) -> Error {
        self.link.fail(&error.to_string())
    }
}
