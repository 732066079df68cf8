//! The extremes and the top k. Each rank finds its own, and all choose among those.

use crate::array::{offsets, part};
use crate::{Cluster, Distributed};
use host::distributed::{Sharded, check_k, not_empty};
use host::ops::{self, Order};
use host::{Buffer, Number, Result, Slice, Stream};

/// Each of these is the method of [`Stream`] with the same name, on a whole array. Every rank gets
/// the result, and an index counts from the start of the whole array.
///
/// ```
/// use host::ops::Order;
/// use host_mpi::{Cluster, mpi};
///
/// let universe = mpi::initialize().expect("MPI starts once");
/// let cluster = Cluster::new(&universe.world())?;
/// let x = cluster.upload(&[4, 9, 2])?;
/// assert_eq!((cluster.min(&x)?, cluster.argmin(&x)?), (2, 2));
/// let (_, places) = cluster.top_k(&x, 1, Order::Descending)?;
/// assert_eq!(cluster.stream().download(&places)?, [1]);
/// # Ok::<(), host::Error>(())
/// ```
impl Cluster {
    /// The least element: NaN if any is NaN, with -0 below +0.
    pub fn min<T: Number>(&self, input: &Distributed<T>) -> Result<T> {
        self.extreme(("min", "minimum"), input, |stream, values| {
            stream.min(values)
        })
    }

    /// The greatest element: NaN if any is NaN, with +0 above -0.
    pub fn max<T: Number>(&self, input: &Distributed<T>) -> Result<T> {
        self.extreme(("max", "maximum"), input, |stream, values| {
            stream.max(values)
        })
    }

    /// The index of the first NaN, or else that of the first of the least elements.
    pub fn argmin<T: Number>(&self, input: &Distributed<T>) -> Result<usize> {
        self.place(("argmin", "minimum"), input, |stream, values| {
            stream.argmin(values)
        })
    }

    /// The index of the first NaN, or else that of the first of the greatest elements.
    pub fn argmax<T: Number>(&self, input: &Distributed<T>) -> Result<usize> {
        self.place(("argmax", "maximum"), input, |stream, values| {
            stream.argmax(values)
        })
    }

    /// The `k` elements that a stable sort in that `order` would put first, and their indices.
    pub fn top_k<T: Number>(
        &self,
        input: &Distributed<T>,
        k: usize,
        order: Order,
    ) -> Result<(Buffer<T>, Buffer<u64>)> {
        let (stream, device) = (self.stream(), self.stream().device());
        self.call(
            ("top_k", &[input.shard()], &format!(", {k}, {order:?}")),
            || {
                check_k(k, input.len())?;
                let counts =
                    offsets((0..self.ranks()).map(|rank| part(&input.offsets, rank).len().min(k)));
                let (own, within) =
                    stream.top_k::<T, u64>(input.local(), input.local().len().min(k), order)?;
                let mut starts = device.alloc(own.len())?;
                stream.fill(&mut starts, input.range().start as u64)?;
                let own_places = stream.add(&within, &starts)?;

                // Equal candidates lie in the order of their indices, so a stable choice keeps that.
                let (mut values, mut places) = (
                    device.alloc(counts[self.ranks()])?,
                    device.alloc(counts[self.ranks()])?,
                );
                self.all_gather(own.as_slice(), values.as_slice_mut(), |rank| {
                    part(&counts, rank)
                })?;
                self.all_gather(own_places.as_slice(), places.as_slice_mut(), |rank| {
                    part(&counts, rank)
                })?;
                let (mut best, mut chosen) = (device.alloc(k)?, device.alloc::<u64>(k)?);
                ops::top_k(stream, &values, order, &mut best, &mut chosen)?;
                Ok((best, stream.gather(&places, &chosen)?))
            },
        )
    }

    fn extreme<T: Number>(
        &self,
        (name, result): (&str, &str),
        input: &Distributed<T>,
        find: fn(&Stream, Slice<T>) -> Result<T>,
    ) -> Result<T> {
        let stream = self.stream();
        self.call((name, &[input.shard()], ""), || {
            not_empty(result, input.len())?;
            match self.candidates(input, |local| find(stream, local))?[..] {
                [only] => Ok(only),
                ref values => find(stream, stream.upload(values)?.as_slice()),
            }
        })
    }

    fn place<T: Number>(
        &self,
        (name, result): (&str, &str),
        input: &Distributed<T>,
        find: fn(&Stream, Slice<T>) -> Result<usize>,
    ) -> Result<usize> {
        let stream = self.stream();
        self.call((name, &[input.shard()], ""), || {
            not_empty(result, input.len())?;
            let candidates = self.candidates(input, |local| {
                let index = find(stream, local)?;
                Ok([
                    stream.get(local, index)?.to_word(),
                    (input.range().start + index) as u64,
                ])
            })?;
            let values: Vec<_> = candidates
                .iter()
                .map(|[bits, _]| T::from_word(*bits))
                .collect();
            let [_, index] = candidates[find(stream, stream.upload(&values)?.as_slice())?];
            Ok(index as usize)
        })
    }

    /// What `find` makes of each part that is not empty.
    fn candidates<T: Number, C: host::Pod>(
        &self,
        input: &Distributed<T>,
        find: impl FnOnce(Slice<T>) -> Result<C>,
    ) -> Result<Vec<C>> {
        let own = match input.range().is_empty() {
            true => C::zeroed(),
            false => find(input.local())?,
        };
        let all = self.link.all_gather(&[own])?.into_iter().enumerate();
        let found = all.filter(|(rank, _)| !part(&input.offsets, *rank).is_empty());
        Ok(found.map(|(_, candidate)| candidate).collect())
    }
}
