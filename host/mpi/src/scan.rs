//! Running sums, which follow one device's look-back tree.
//!
//! A first pass over each rank's tiles finds their totals. The ranks then share the nodes of the tree
//! that lie near their ends, and in a second pass each looks back over those. The first rank has
//! nothing to look back over, and nobody needs the last rank's totals, so these two make one pass.

use crate::edges::{Column, Units};
use crate::{Cluster, Distributed};
use host::distributed::{Sharded, launch_scan, within_limit};
use host::kernels_gpu::__arguments::LEVELS;
use host::kernels_gpu::__arguments::nodes::{self, FAN_OUT, REACH};
use host::kernels_gpu::scan::{self, Mode, Plan};
use host::{Buffer, Number, Result};
use std::ops::Range;

/// The nodes of a level that a rank shares: its first, which may have a parent that it shares with
/// earlier ranks, and its last.
const SHARED: usize = FAN_OUT + REACH;
const TAG: u32 = 1;

/// Each of these is the method of [`host::Stream`] with the same name, on a whole array. The result
/// is split as the input is.
///
/// ```
/// use host_mpi::{Cluster, mpi};
///
/// let universe = mpi::initialize().expect("MPI starts once");
/// let cluster = Cluster::new(&universe.world())?;
/// let sums = cluster.exclusive_scan(&cluster.upload(&[1, 1, 1])?)?;
/// let expected: Vec<_> = sums.range().map(|index| index as i32).collect();
/// assert_eq!(cluster.stream().download(sums.local())?, expected);
/// # Ok::<(), host::Error>(())
/// ```
impl Cluster {
    /// The sums of `input[..=i]`.
    pub fn inclusive_scan<T: Number>(&self, input: &Distributed<T>) -> Result<Distributed<'_, T>> {
        self.scan(("inclusive_scan", Mode::INCLUSIVE), input)
    }

    /// The sums of `input[..i]`.
    pub fn exclusive_scan<T: Number>(&self, input: &Distributed<T>) -> Result<Distributed<'_, T>> {
        self.scan(("exclusive_scan", Mode::EXCLUSIVE), input)
    }

    fn scan<T: Number>(
        &self,
        (name, mode): (&str, Mode),
        input: &Distributed<T>,
    ) -> Result<Distributed<'_, T>> {
        let output = self.call((name, &[input.shard()], ""), || {
            let (device, rank) = (self.stream().device(), self.rank());
            let whole = within_limit(scan::plan::<T>(input.len()))?;
            let units = Units {
                offsets: &input.offsets,
                unit: whole.chunk_unit(),
            };
            let [_, seam] = units.body_and_seam(rank);
            let mut job = Job {
                cluster: self,
                mode,
                units,
                input: self.whole_units(input.shard(), units)?,
                outputs: [
                    device.alloc(input.range().len())?,
                    device.alloc(seam.len())?,
                ],
            };
            job.run(whole)?;
            let [mut part, seam] = job.outputs;
            self.return_seams(units, seam.as_slice(), part.as_slice_mut())?;
            Ok(part)
        })?;
        Ok(self.array(input.offsets.clone(), output))
    }
}

struct Job<'a, T> {
    cluster: &'a Cluster,
    mode: Mode,
    units: Units<'a>,
    input: Column<'a>,
    /// For the rank's part, and for its seam.
    outputs: [Buffer<T>; 2],
}

impl<T: Number> Job<'_, T> {
    const WORDS: usize = size_of::<T>() / 4;

    fn run(&mut self, whole: Plan) -> Result<()> {
        let (cluster, units) = (self.cluster, self.units);
        let (stream, tiles) = (cluster.stream(), units.of(cluster.rank()));
        let (is_first, is_last) = (tiles.start == 0, cluster.rank() == units.last_rank());
        let mut totals = Vec::new();
        if !tiles.is_empty() && (is_first || !is_last) {
            // A tile's total does not depend on where the tile lies.
            let elements = units.elements(cluster.rank());
            let plan = within_limit(scan::plan::<T>(elements.len()))?;
            let mut scratch = stream.zeros(plan.scratch_len::<T>())?;
            self.pass(plan, elements.start, &mut scratch)?;
            if !is_last {
                let posted =
                    stream.download(scratch.slice(Self::words(plan, 0, 0..tiles.len()))?)?;
                totals.extend(posted.chunks(Self::WORDS).map(nodes::received::<T>));
            }
        }
        if units.of(units.last_rank()).start == 0 {
            return Ok(());
        }

        let tree = Tree {
            units,
            shared: cluster
                .link
                .all_gather(&shared_nodes(tiles.clone(), totals))?,
        };
        if tiles.is_empty() || is_first {
            return Ok(());
        }
        let mut scratch = stream.zeros(whole.scratch_len::<T>())?;
        for level in 0..LEVELS {
            let end = tiles.start / FAN_OUT.pow(level);
            let earlier = end.saturating_sub(REACH)..end;
            let posted = earlier
                .clone()
                .flat_map(|node| nodes::posted(tree.total(level, node), TAG));
            stream.write(
                &Vec::from_iter(posted),
                scratch.slice_mut(Self::words(whole, level, earlier))?,
            )?;
        }
        self.pass(whole, 0, &mut scratch)
    }

    /// Scans the rank's tiles, as a chunk of the elements from `origin` on, for which `plan` is made.
    fn pass(&mut self, plan: Plan, origin: usize, scratch: &mut Buffer<u64>) -> Result<()> {
        let (stream, rank) = (self.cluster.stream(), self.cluster.rank());
        let pieces = self.units.body_and_seam(rank);
        let starts = [self.units.offsets[rank], pieces[1].start];
        for ((piece, start), output) in pieces.iter().zip(starts).zip(&mut self.outputs) {
            if !piece.is_empty() {
                let input = self.input.bytes(piece)?.cast()?;
                let output = output.slice_mut(piece.start - start..piece.end - start)?;
                let plan = plan.tagged(TAG).chunk(piece.start - origin, piece.len());
                launch_scan::<T>(
                    stream,
                    (input, output),
                    self.mode,
                    (plan, scratch.as_slice_mut()),
                )?;
            }
        }
        Ok(())
    }

    /// Where in the scratch some `nodes` of a `level` are.
    fn words(plan: Plan, level: u32, nodes: Range<usize>) -> Range<usize> {
        let start = |node: usize| plan.mailbox(level, node as u32) * Self::WORDS;
        start(nodes.start)..start(nodes.end)
    }
}

/// The nodes of a `level` that lie wholly over these `tiles`.
fn nodes_over(tiles: &Range<usize>, level: u32) -> Range<usize> {
    tiles.start.div_ceil(FAN_OUT.pow(level))..tiles.end / FAN_OUT.pow(level)
}

/// Where one of a rank's `own` nodes is among those of its level that the rank shares, if it does.
fn slot(own: &Range<usize>, node: usize) -> Option<usize> {
    match (node - own.start, own.end - node) {
        (from_start, _) if from_start < FAN_OUT => Some(from_start),
        (_, from_end) => (from_end <= REACH).then(|| SHARED - from_end),
    }
}

/// What a rank shares, given the `totals` of its `tiles`, or none if no rank needs them.
fn shared_nodes<T: Number>(tiles: Range<usize>, mut totals: Vec<T>) -> Vec<T> {
    let mut shared = vec![T::ZERO; LEVELS as usize * SHARED];
    for (level, shared) in (0..).zip(shared.chunks_mut(SHARED)) {
        let own = nodes_over(&tiles, level);
        for (node, total) in own.clone().zip(&totals) {
            if let Some(slot) = slot(&own, node) {
                shared[slot] = *total;
            }
        }
        let orphans = totals
            .len()
            .min(own.start.next_multiple_of(FAN_OUT) - own.start);
        totals = Vec::from_iter(
            totals[orphans..]
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(nodes::parent),
        );
    }
    shared
}

/// The nodes that all ranks have shared.
struct Tree<'a, T> {
    units: Units<'a>,
    shared: Vec<T>,
}

impl<T: Number> Tree<'_, T> {
    /// The total of a node that ends near the start of some rank's tiles, or is a child of one that
    /// spans several ranks.
    fn total(&self, level: u32, node: usize) -> T {
        let first_element = node * FAN_OUT.pow(level) * self.units.unit;
        let rank = self
            .units
            .offsets
            .partition_point(|&start| start <= first_element)
            - 1;
        let own = nodes_over(&self.units.of(rank), level);
        if !own.contains(&node) {
            let child = |child| self.total(level - 1, FAN_OUT * node + child);
            return nodes::parent(std::array::from_fn(child));
        }
        let slot = slot(&own, node).expect("the node is near an end of its rank's tiles");
        self.shared[(rank * LEVELS as usize + level as usize) * SHARED + slot]
    }
}
