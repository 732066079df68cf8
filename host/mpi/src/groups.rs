//! Histograms, and totals by keys that number the groups.

use crate::array::part;
use crate::edges::Units;
use crate::{Cluster, Distributed};
use host::distributed::{GroupSums, Sharded, check_count};
use host::ops::Reduction;
use host::{Buffer, Number, Result, SliceMut};
use std::ops::Range;

/// Each of these is the method of [`host::Stream`] with the same name, on whole arrays. Every rank gets the result.
///
/// ```
/// use host::ops::Reduction;
/// use host_mpi::{Cluster, mpi};
///
/// let universe = mpi::initialize().expect("MPI starts once");
/// let cluster = Cluster::new(&universe.world())?;
/// let (keys, values) = (cluster.upload(&[1, 0, 1])?, cluster.upload(&[0.5, 2.0, 4.0])?);
/// let highs = cluster.reduce_groups(Reduction::Max, &keys, &values, 2)?;
/// assert_eq!(cluster.stream().download(&highs)?, [2.0, 4.0]);
/// # Ok::<(), host::Error>(())
/// ```
impl Cluster {
    /// The number of elements in each of `bins` even parts of `range`.
    pub fn histogram<T: Number>(
        &self,
        input: &Distributed<T>,
        range: Range<T>,
        bins: usize,
    ) -> Result<Buffer<u64>> {
        self.call(
            (
                "histogram",
                &[input.shard()],
                &format!(", {range:?}, {bins}"),
            ),
            || {
                let counts = self.stream().histogram(input.local(), range, bins)?;
                self.combine(Reduction::Sum, counts)
            },
        )
    }

    /// For each key below `groups`, the reduction of its `values`. On each rank, the two parts have
    /// the same length.
    pub fn reduce_groups<T: Number>(
        &self,
        reduction: Reduction,
        keys: &Distributed<u32>,
        values: &Distributed<T>,
        groups: usize,
    ) -> Result<Buffer<T>> {
        let more = format!(", {reduction:?}, {groups}");
        self.call(
            ("reduce_groups", &[keys.shard(), values.shard()], &more),
            || {
                check_count(groups, keys.len())?;
                if reduction == Reduction::Sum && T::TYPE.is_float() && !keys.is_empty() {
                    return self.sum_in_order(keys, values, groups);
                }
                let totals =
                    self.stream()
                        .reduce_groups(reduction, keys.local(), values.local(), groups)?;
                self.combine(reduction, totals)
            },
        )
    }

    /// Reduces the ranks' `totals` place by place, where the order cannot change the result. Each
    /// rank does so for a share of the places.
    fn combine<T: Number>(&self, reduction: Reduction, mut totals: Buffer<T>) -> Result<Buffer<T>> {
        let (stream, ranks) = (self.stream(), self.ranks());
        if ranks == 1 {
            return Ok(totals);
        }
        let shares: Vec<_> = (0..=ranks)
            .map(|rank| rank * totals.len() / ranks)
            .collect();
        let len = part(&shares, self.rank()).len();
        let mut by_rank = stream.device().alloc(ranks * len)?;
        self.all_to_all(
            (totals.as_slice(), |rank| part(&shares, rank)),
            (by_rank.as_slice_mut(), |rank| rank * len..(rank + 1) * len),
        )?;
        let by_place = stream.transpose(&by_rank, (ranks, len))?;
        let places = stream.scale(ranks as u64, &stream.iota(len + 1)?)?;
        let own = stream.segmented_reduce(reduction, &by_place, &places)?;
        self.all_gather(own.as_slice(), totals.as_slice_mut(), |rank| {
            part(&shares, rank)
        })?;
        Ok(totals)
    }

    /// The rank with the last unit adds up the rows of sums from all units, as one device would.
    fn sum_in_order<T: Number>(
        &self,
        keys: &Distributed<u32>,
        values: &Distributed<T>,
        groups: usize,
    ) -> Result<Buffer<T>> {
        let (stream, rank, sums) = (
            self.stream(),
            self.rank(),
            GroupSums::<T>::new(keys.len(), groups),
        );
        let units = Units {
            offsets: &keys.offsets,
            unit: sums.unit(),
        };
        let keys = self.whole_units(keys.shard(), units)?;
        let values = self.whole_units(values.shard(), units)?;
        let rows_of = |rank| units.of(rank).start * groups..units.of(rank).end * groups;
        let (mut own, mut done) = (stream.device().alloc(rows_of(rank).len())?, 0);
        for piece in units
            .body_and_seam(rank)
            .iter()
            .filter(|piece| !piece.is_empty())
        {
            let rows = sums.rows(
                stream,
                keys.bytes(piece)?.cast()?,
                values.bytes(piece)?.cast()?,
            )?;
            stream.copy(&rows, own.slice_mut(done..done + rows.len())?)?;
            done += rows.len();
        }

        let root = units.last_rank();
        let at_root = |rank, range| if rank == root { range } else { 0..0 };
        let gather = |all: SliceMut<T>| {
            self.all_to_all(
                (own.as_slice(), |other| at_root(other, 0..own.len())),
                (all, |other| at_root(rank, rows_of(other))),
            )
        };
        let mut found = stream.device().alloc(0)?;
        match rank == root {
            true => found = sums.finish(stream, gather)?,
            false => gather(found.as_slice_mut())?,
        }
        let mut totals = stream.device().alloc(groups)?;
        self.all_gather(found.as_slice(), totals.as_slice_mut(), |other| {
            at_root(other, 0..groups)
        })?;
        Ok(totals)
    }
}
