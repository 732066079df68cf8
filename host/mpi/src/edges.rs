//! Moves the ragged edges of the ranks' parts, so that each rank has whole units.
//!
//! A kernel's order of operations is fixed within units, such as segments or tiles, that begin at
//! multiples of their length. A unit is worked on by the rank that holds its first element. So a rank
//! has a *body* of units that it holds whole, and at most one *seam*, which later ranks complete.

use crate::Cluster;
use crate::array::part;
use host::distributed::Shard;
use host::{Buffer, Result, Slice, SliceMut};
use std::ops::Range;

/// Which rank works on which units.
#[derive(Clone, Copy)]
pub struct Units<'a> {
    pub offsets: &'a [usize],
    /// The elements in a unit.
    pub unit: usize,
}

impl Units<'_> {
    fn whole_len(self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    /// The numbers of the units of `rank`.
    pub fn of(self, rank: usize) -> Range<usize> {
        self.offsets[rank].div_ceil(self.unit)..self.offsets[rank + 1].div_ceil(self.unit)
    }

    /// The elements in those.
    pub fn elements(self, rank: usize) -> Range<usize> {
        let (units, start) = (self.of(rank), |unit: usize| {
            (unit * self.unit).min(self.whole_len())
        });
        start(units.start)..start(units.end)
    }

    /// The rank with the last unit, or rank 0 if there is none.
    pub fn last_rank(self) -> usize {
        (0..self.offsets.len() - 1)
            .rfind(|&rank| !self.of(rank).is_empty())
            .unwrap_or(0)
    }

    /// The elements in the body of `rank`, and those in its seam.
    pub fn body_and_seam(self, rank: usize) -> [Range<usize>; 2] {
        let (own, end) = (self.elements(rank), self.offsets[rank + 1]);
        let cut = match own.end > end && !own.is_empty() {
            true => end - end % self.unit,
            false => own.end,
        };
        [own.start..cut, cut..own.end]
    }

    fn seam(self, rank: usize) -> Range<usize> {
        let [_, seam] = self.body_and_seam(rank);
        seam
    }

    fn has_seams(self) -> bool {
        (0..self.offsets.len() - 1).any(|rank| !self.seam(rank).is_empty())
    }

    /// The bytes that the part of `holder` and the seam of `worker` share: within the one, and the other.
    fn overlap(self, (holder, worker): (usize, usize), element_bytes: usize) -> [Range<usize>; 2] {
        let (held, seam) = (part(self.offsets, holder), self.seam(worker));
        let common = held.start.max(seam.start)..held.end.min(seam.end);
        [held.start, seam.start].map(|start| match common.is_empty() {
            true => 0..0,
            false => (common.start - start) * element_bytes..(common.end - start) * element_bytes,
        })
    }
}

/// A column's units on this rank.
pub struct Column<'a> {
    shard: Shard<'a>,
    /// Where the rank's part begins, and where its seam does.
    starts: [usize; 2],
    seam: Buffer<u8>,
}

impl Column<'_> {
    /// The bytes of `elements`, which lie in the body or in the seam, or are none.
    pub fn bytes(&self, elements: &Range<usize>) -> Result<Slice<'_, u8>> {
        let (memory, start) = match self.starts {
            _ if elements.is_empty() => return self.seam.slice(..0),
            [_, seam] if elements.start >= seam => (self.seam.as_slice(), seam),
            [part, _] => (self.shard.bytes, part),
        };
        let size = self.shard.element_bytes;
        memory.slice((elements.start - start) * size..(elements.end - start) * size)
    }
}

impl Cluster {
    /// Completes each rank's seam.
    pub(crate) fn whole_units<'a>(&self, shard: Shard<'a>, units: Units) -> Result<Column<'a>> {
        let (rank, size) = (self.rank(), shard.element_bytes);
        let elements = units.seam(rank);
        let mut seam = self.stream().device().alloc(elements.len() * size)?;
        if units.has_seams() {
            self.all_to_all(
                (shard.bytes, |other| {
                    units.overlap((rank, other), size)[0].clone()
                }),
                (seam.as_slice_mut(), |other| {
                    units.overlap((other, rank), size)[1].clone()
                }),
            )?;
        }
        Ok(Column {
            shard,
            starts: [units.offsets[rank], elements.start],
            seam,
        })
    }

    /// Hands the results for each `seam` to the ranks whose `part` they belong in.
    pub(crate) fn return_seams<T: host::Pod>(
        &self,
        units: Units,
        seam: Slice<T>,
        part: SliceMut<T>,
    ) -> Result<()> {
        let rank = self.rank();
        match units.has_seams() {
            true => self.all_to_all(
                (seam, |other| units.overlap((other, rank), 1)[1].clone()),
                (part, |other| units.overlap((rank, other), 1)[0].clone()),
            ),
            false => Ok(()),
        }
    }
}
