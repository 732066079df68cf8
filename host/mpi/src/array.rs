//! An array of which each rank holds a part.

use crate::Cluster;
use host::distributed::{Shard, Sharded, invalid};
use host::{Buffer, Pod, Result, Slice, SliceMut};
use std::any::type_name;
use std::{fmt, ops::Range};

/// An array of which each rank holds a contiguous part of any length, in the order of the ranks.
///
/// A `#[gpu]` function that ends in a value takes a reference to one for each of its sources, and
/// then reduces the whole array.
///
/// ```
/// use host_mpi::{Cluster, mpi};
///
/// let universe = mpi::initialize().expect("MPI starts once");
/// let cluster = Cluster::new(&universe.world())?;
/// let x = cluster.upload(&[1, 2, 3])?;
/// let doubled = cluster.agree(cluster.stream().scale(2, x.local()))?;
/// let doubled = cluster.join(doubled)?;
/// assert_eq!((doubled.range().len(), cluster.max(&doubled)?), (3, 6));
/// # Ok::<(), host::Error>(())
/// ```
pub struct Distributed<'c, T> {
    cluster: &'c Cluster,
    number: usize,
    /// Where each rank's part begins, and the last one ends.
    pub(crate) offsets: Vec<usize>,
    pub(crate) local: Buffer<T>,
}

impl Cluster {
    /// The array whose part on this rank is `local`.
    pub fn join<T: Pod>(&self, local: Buffer<T>) -> Result<Distributed<'_, T>> {
        self.make_array(|| match local.device() == self.stream().device() {
            true => Ok(local),
            false => Err(invalid(
                "the buffer belongs to another device than the cluster's",
            )),
        })
    }

    /// The array whose part on this rank is a copy of `local`.
    pub fn upload<T: Pod>(&self, local: &[T]) -> Result<Distributed<'_, T>> {
        self.make_array(|| self.stream().upload(local))
    }

    fn make_array<T: Pod>(
        &self,
        local: impl FnOnce() -> Result<Buffer<T>>,
    ) -> Result<Distributed<'_, T>> {
        const { assert!(size_of::<T>() > 0, "an element has at least one byte") };
        let (local, lens) = self.together(format!("join::<{}>", type_name::<T>()), || {
            let local = local()?;
            let lens = self.link.all_gather(&[local.len()])?;
            Ok((local, lens))
        })?;
        Ok(self.array(offsets(lens), local))
    }

    /// Numbers a new array. The call that made it must have ended well, so that all ranks count it.
    pub(crate) fn array<T>(&self, offsets: Vec<usize>, local: Buffer<T>) -> Distributed<'_, T> {
        Distributed {
            cluster: self,
            number: self.arrays.replace(self.arrays.get() + 1),
            offsets,
            local,
        }
    }

    /// [`Self::together`] for a call of `name` on `arrays`, and on `more` arguments, each after a comma.
    pub(crate) fn call<R>(
        &self,
        (name, arrays, more): (&str, &[Shard], &str),
        work: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let numbers: Vec<_> = arrays
            .iter()
            .map(|array| format!("array {}", array.number))
            .collect();
        self.together(format!("{name}({}{more})", numbers.join(", ")), || {
            self.check(arrays).and_then(|()| work())
        })
    }

    /// Checks that the `arrays` are this cluster's, and are split alike.
    pub(crate) fn check(&self, arrays: &[Shard]) -> Result<()> {
        for array in arrays {
            if !std::ptr::addr_eq(array.ranks, self) {
                return Err(invalid("an array belongs to another cluster"));
            }
            let lens = |rank| [arrays[0], *array].map(|array| part(array.offsets, rank).len());
            if let Some(rank) = (0..self.ranks()).find(|&rank| lens(rank)[0] != lens(rank)[1]) {
                let [first, other] = lens(rank);
                let cause = format!(
                    "unequal lengths: its part of array {} has {first} elements, but that of array {} has {other}",
                    arrays[0].number, array.number
                );
                // Every rank can see it, but the one that it concerns is to be named.
                return match rank == self.rank() {
                    true => Err(invalid(cause)),
                    false => self.link.agree([0; 2]).and(Err(invalid(cause))),
                };
            }
        }
        Ok(())
    }
}

impl<T: Pod> Distributed<'_, T> {
    /// The elements on all ranks together.
    pub fn len(&self) -> usize {
        self.offsets[self.cluster.ranks()]
    }

    /// Whether no rank has an element.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The indices of this rank's elements in the whole array.
    pub fn range(&self) -> Range<usize> {
        part(&self.offsets, self.cluster.rank())
    }

    /// This rank's elements, to read.
    pub fn local(&self) -> Slice<'_, T> {
        self.local.as_slice()
    }

    /// This rank's elements, to write.
    pub fn local_mut(&mut self) -> SliceMut<'_, T> {
        self.local.as_slice_mut()
    }

    /// This rank's elements, to keep.
    pub fn into_local(self) -> Buffer<T> {
        self.local
    }
}

// SAFETY: the bytes are those of a `Buffer<T>`.
unsafe impl<T: Pod> Sharded for Distributed<'_, T> {
    type Element = T;

    fn shard(&self) -> Shard<'_> {
        Shard {
            ranks: self.cluster,
            number: self.number,
            offsets: &self.offsets,
            bytes: self.local().cast().expect("any elements are whole bytes"),
            element_bytes: size_of::<T>(),
        }
    }
}

impl<T: Pod> fmt::Debug for Distributed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, len, range) = (type_name::<T>(), self.len(), self.range());
        write!(
            f,
            "array {}: [{element}; {len}], with {range:?} here",
            self.number
        )
    }
}

/// Where parts of these `lens` begin, and the last one ends.
pub fn offsets(lens: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let ends = lens.into_iter().scan(0, |end, len| {
        *end += len;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

/// The part of `rank`.
pub fn part(offsets: &[usize], rank: usize) -> Range<usize> {
    offsets[rank]..offsets[rank + 1]
}
