//! A stable sort that leaves each rank as many keys as it had.
//!
//! Each rank sorts its part. The ranks then search for the key at which each part of the result
//! begins, and keys that equal it are dealt out in the order of the ranks. So the cuts are exact,
//! whatever the keys. Each rank sorts the runs that it receives.

use crate::array::{offsets, part};
use crate::{Cluster, Distributed};
use host::distributed::{Sharded, bound};
use host::kernels_gpu::__arguments::Ranking;
use host::ops::{self, Order};
use host::{Buffer, Number, Pod, Result, Slice};

/// The bits of a cut's key that one round of the search settles.
const DIGIT_BITS: usize = 4;

/// Where the runs for each rank lie in this rank's sorted part, and where those from each will lie.
struct Runs {
    sent: Vec<usize>,
    received: Vec<usize>,
}

/// Each of these is the function of [`ops`] with the same name, on whole arrays. Every rank keeps
/// the length of its part. After an error, the arrays are as they were.
///
/// ```
/// use host::ops::Order;
/// use host_mpi::{Cluster, mpi};
///
/// let universe = mpi::initialize().expect("MPI starts once");
/// let cluster = Cluster::new(&universe.world())?;
/// let mut keys = cluster.upload(&[7, 2, 5])?;
/// cluster.sort(&mut keys, Order::Ascending)?;
/// assert_eq!(cluster.argmin(&keys)?, 0);
/// # Ok::<(), host::Error>(())
/// ```
impl Cluster {
    /// Sorts `keys`. Floats are ordered as by `total_cmp`.
    pub fn sort<K: Number>(&self, keys: &mut Distributed<K>, order: Order) -> Result<()> {
        let stream = self.stream();
        keys.local = self.call(("sort", &[keys.shard()], &format!(", {order:?}")), || {
            let mut sorted = stream.duplicate(keys.local())?;
            ops::sort(stream, &mut sorted, order)?;
            if self.ranks() > 1 {
                let runs = self.runs(sorted.as_slice(), &keys.offsets, order)?;
                sorted = self.deal(sorted, &runs)?;
                ops::sort(stream, &mut sorted, order)?;
            }
            Ok(sorted)
        })?;
        Ok(())
    }

    /// Sorts `keys`, and moves each of `values` with its key. Equal keys stay in the order that they
    /// had. On each rank, the two parts have the same length. A value is 4 or 8 bytes wide.
    pub fn sort_pairs<K: Number, V: Pod>(
        &self,
        keys: &mut Distributed<K>,
        values: &mut Distributed<V>,
        order: Order,
    ) -> Result<()> {
        let (stream, arrays) = (self.stream(), [keys.shard(), values.shard()]);
        (keys.local, values.local) =
            self.call(("sort_pairs", &arrays, &format!(", {order:?}")), || {
                let (mut sorted, mut moved) = (
                    stream.duplicate(keys.local())?,
                    stream.duplicate(values.local())?,
                );
                ops::sort_pairs(stream, &mut sorted, &mut moved, order)?;
                if self.ranks() > 1 {
                    let runs = self.runs(sorted.as_slice(), &keys.offsets, order)?;
                    (sorted, moved) = (self.deal(sorted, &runs)?, self.deal(moved, &runs)?);
                    ops::sort_pairs(stream, &mut sorted, &mut moved, order)?;
                }
                Ok((sorted, moved))
            })?;
        Ok(())
    }

    /// Cuts the rank's `sorted` keys, so that the parts of the result begin at these `starts`.
    fn runs<K: Number>(&self, sorted: Slice<K>, starts: &[usize], order: Order) -> Result<Runs> {
        let (stream, ranking) = (self.stream(), Ranking::of::<K>(order == Order::Descending));
        // The keys here that come before each of the `places` in the order, or that do not come after.
        let count = |places: &[u64], is_upper| {
            let key = |&place: &u64| ranking.key(K::Bits::from_word(place));
            let queries = stream.upload(&Vec::from_iter(places.iter().map(key)))?;
            let mut counts = stream.device().alloc::<u64>(places.len())?;
            let keys = (sorted, queries.as_slice().cast()?);
            bound(stream, keys, (order, is_upper), counts.as_slice_mut())?;
            stream.download(&counts)
        };

        // For each cut, the last place in the order that has at most the wanted number of keys before it.
        let wanted = &starts[1..self.ranks()];
        let (mut places, digits) = (vec![0; wanted.len()], 1 << DIGIT_BITS);
        for shift in (0..8 * size_of::<K>()).step_by(DIGIT_BITS).rev() {
            let tried = places
                .iter()
                .flat_map(|place| (0..digits).map(move |digit| place | digit << shift));
            let before = self.link.sums(&count(&Vec::from_iter(tried), false)?)?;
            for ((place, before), &wanted) in places
                .iter_mut()
                .zip(before.chunks(digits as usize))
                .zip(wanted)
            {
                let digit = before.partition_point(|&before| before <= wanted as u64) - 1;
                *place |= (digit as u64) << shift;
            }
        }

        let (before, through) = (count(&places, false)?, count(&places, true)?);
        let equal = Vec::from_iter(
            before
                .iter()
                .zip(through)
                .map(|(before, through)| through - before),
        );
        let (all_before, earlier_equal) =
            (self.link.sums(&before)?, self.link.earlier_sums(&equal)?);
        let cuts = (0..wanted.len()).map(|cut| {
            let missing = (wanted[cut] as u64 - all_before[cut]).saturating_sub(earlier_equal[cut]);
            (before[cut] + missing.min(equal[cut])) as usize
        });
        let sent: Vec<_> = [0].into_iter().chain(cuts).chain([sorted.len()]).collect();
        let lens = Vec::from_iter((0..self.ranks()).map(|rank| part(&sent, rank).len() as u64));
        let received = offsets(
            self.link
                .transposed(&lens)?
                .into_iter()
                .map(|len| len as usize),
        );
        Ok(Runs { sent, received })
    }

    fn deal<T: Pod>(&self, sorted: Buffer<T>, runs: &Runs) -> Result<Buffer<T>> {
        let mut received = self.stream().device().alloc(sorted.len())?;
        self.all_to_all(
            (sorted.as_slice(), |rank| part(&runs.sent, rank)),
            (received.as_slice_mut(), |rank| part(&runs.received, rank)),
        )?;
        Ok(received)
    }
}
