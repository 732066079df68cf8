//! A warp's part of a tile, as items parked in shared memory.
//!
//! Shared memory holds more than the registers can, so more of the input is in flight while blocks
//! wait for their prefix. A part has rows of a run to each lane.

use crate::hardware::unroll::{opaque, rolled};
use crate::iter::widths::{fitting, fitting_power};
use crate::iter::{Columns, RunOf, Runs, Sink, Yields};
use crate::simt::run::{MAX_RUN, Run, RunLen, Slots, Wide};
use crate::{Out, Pod, Shared, WARP_SIZE, Warp, unroll};
use core::{marker::PhantomData, ops::Range};

/// The most rows in a part.
pub(crate) const MAX_ROWS: usize = 11;
/// The bytes that a lane has in flight, unless its tiling says otherwise.
pub(crate) const LANE_BYTES: usize = 144;

/// The shape of a part.
pub(crate) trait Tiling: RunLen {
    const ROWS: usize;
    /// The most bytes that a lane has in flight.
    const IN_FLIGHT: usize = LANE_BYTES;
}

/// A lane's elements in one round of a partial or misaligned part: one for each row.
struct Round<G>(PhantomData<G>);

impl<G: Tiling> RunLen for Round<G> {
    const LEN: usize = G::ROWS;
}

/// Parts in which a lane's stretch has at most 32 items, so that a word has a bit for each.
pub(crate) struct Stretches<T>(PhantomData<T>);

impl<T> RunLen for Stretches<T> {
    const LEN: usize = fitting_power(size_of::<T>(), 32, 4);
}

impl<T> Tiling for Stretches<T> {
    /// An odd count keeps the lanes' stretches in different banks.
    const ROWS: usize = (fitting(Self::LEN * size_of::<T>(), 160, 7) - 1) | 1;
}

impl<T> Stretches<T> {
    /// The items in a lane's stretch.
    pub const OWN_LEN: usize = Self::ROWS * Self::LEN;
}

pub(crate) struct Staged<'a, T, G> {
    warp: Warp<'a>,
    elements: Shared<'a, T>,
    tiling: PhantomData<G>,
}

impl<T: Pod, G> Clone for Staged<'_, T, G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Pod, G> Copy for Staged<'_, T, G> {}

/// The rows that are loaded ahead of the one whose closures run.
pub(crate) const fn rows_in_flight<R: Runs, G: Tiling>() -> usize {
    fitting(G::LEN * R::WIDTHS.total, G::IN_FLIGHT, G::ROWS)
}

impl<'a, T: Pod, G: Tiling> Staged<'a, T, G> {
    /// The elements in a warp's part.
    pub const LEN: usize = WARP_SIZE * G::ROWS * G::LEN;

    /// The running warp's share of `shared`.
    #[inline(always)]
    pub fn new(warp: Warp<'a>, shared: Shared<'a, u32>) -> Self {
        Self::over(
            warp,
            shared.cast().slice(warp.index() * Self::LEN, Self::LEN),
        )
    }

    /// The part that is parked in `elements`.
    #[inline(always)]
    pub fn over(warp: Warp<'a>, elements: Shared<'a, T>) -> Self {
        Self {
            warp,
            elements,
            tiling: PhantomData,
        }
    }

    #[inline(always)]
    pub fn elements(self) -> Shared<'a, T> {
        self.elements
    }

    /// The elements from the running lane's first on. Its runs follow `WARP_SIZE` runs apart, so
    /// one address serves them all, which saves registers.
    #[inline(always)]
    pub fn column(self) -> Shared<'a, T> {
        self.elements
            .slice(self.warp.lane() * G::LEN, Self::COLUMN_LEN)
    }

    const COLUMN_LEN: usize = Self::LEN - (WARP_SIZE - 1) * G::LEN;

    /// Parks the items for the part that begins at `start` of the pipeline's `len` elements, with
    /// `fill` where there is none. `note(row, k)` is told of each of the lane's.
    #[inline(always)]
    pub fn load<P: Yields<T>>(
        self,
        pipeline: &P,
        (start, len): (usize, usize),
        fill: T,
        note: impl FnMut(usize, usize),
    ) {
        self.load_within(pipeline, (start, 0..len), fill, note);
    }

    /// [`Self::load`] with no notes. A partial or misaligned part of narrow elements then loads
    /// coalesced and all at once, at a cost in code.
    #[inline(always)]
    pub fn load_all<P: Yields<T>>(self, pipeline: &P, (start, len): (usize, usize), fill: T) {
        if const { RunOf::<P>::WIDTHS.total > 8 } {
            return self.load(pipeline, (start, len), fill, |_, _| ());
        }
        let (columns, lane) = (pipeline.columns().window(0, len), self.warp.lane());
        if start + Self::LEN <= len && columns.has_runs::<G>() {
            load_whole::<G, _, _>(
                self.warp,
                (pipeline, columns.window(start, Self::LEN)),
                fill,
                |_, _| (),
                #[inline(always)]
                |row, items| self.set_run(row, items),
            );
        } else {
            let first = (start + lane).min(len);
            // As a word, this is compared in one instruction.
            let left = opaque((len - first).min(Self::LEN) as u32) as usize;
            let rest = columns.window(first, left);
            unroll!(round in 0..G::LEN => {
                let (at, mut items) = (round * G::ROWS * WARP_SIZE, [fill; MAX_ROWS]);
                let elements = (at, WARP_SIZE, left);
                pipeline.visit_elements::<Round<G>>(rest, elements, #[inline(always)] |k, item| items[k] = item);
                unroll!(k in 0..G::ROWS => { Wide(self.elements).set(lane + at + k * WARP_SIZE, items[k]) });
            });
        }
        self.warp.sync();
    }

    /// [`Self::load`] for the elements in a range, with `fill` for all others.
    #[inline(always)]
    pub fn load_within<P: Yields<T>>(
        self,
        pipeline: &P,
        elements: (usize, Range<usize>),
        fill: T,
        note: impl FnMut(usize, usize),
    ) {
        load_rows::<G, _, _>(
            self.warp,
            (pipeline, elements),
            fill,
            note,
            #[inline(always)]
            |row, items| self.set_run(row, items),
        );
    }

    /// Fills the running lane's run in `row`.
    #[inline(always)]
    pub fn set_run(self, row: usize, run: &Run<T>) {
        self.column().set_run::<G>(row * WARP_SIZE, run);
    }

    /// The running lane's stretch: neighbouring items, as many as it has loaded.
    #[inline(always)]
    pub fn stretch(self) -> Shared<'a, T> {
        let len = G::ROWS * G::LEN;
        self.elements.slice(self.warp.lane() * len, len)
    }

    /// The running lane's run in `row`.
    #[inline(always)]
    pub fn run(self, row: usize) -> Run<T> {
        self.column().get_run::<G>(row * WARP_SIZE)
    }

    /// Copies out to the start of `rest`, as far as that goes.
    #[inline(always)]
    pub fn store(self, rest: Out<T>) {
        self.warp.sync();
        if rest.len() >= Self::LEN && rest.has_runs::<G>() {
            let own = rest
                .slice(0, Self::LEN)
                .slice(self.warp.lane() * G::LEN, Self::COLUMN_LEN);
            unroll!(row in 0..G::ROWS => { own.set_run::<G>(row * WARP_SIZE, &self.run(row)) });
        } else {
            self.store_front(rest, (0, rest.len().min(Self::LEN)));
        }
    }

    /// Copies the first `len` items to `sink` from `start` on, with stores that line up with the cache.
    #[inline(always)]
    pub fn store_front(self, sink: impl Sink<Item = T>, places: (usize, usize)) {
        self.store_from(0, sink, places);
    }

    /// [`Self::store_front`] for the items from `first` on.
    #[inline(always)]
    pub fn store_from(self, first: usize, sink: impl Sink<Item = T>, (start, len): (usize, usize)) {
        let (source, target) = (
            Wide(self.elements.slice(first, len)),
            sink.window(start, len),
        );
        lined_up(
            self.warp,
            (start, len),
            #[inline(always)]
            |i| target.put(i, source.get(i)),
        );
    }
}

/// Gives `park` each of the lane's runs of items, as [`Staged::load_within`] describes them.
#[inline(always)]
pub(crate) fn load_rows<G: Tiling, P: Yields<T>, T: Copy>(
    warp: Warp,
    (pipeline, (start, within)): (&P, (usize, Range<usize>)),
    fill: T,
    mut note: impl FnMut(usize, usize),
    park: impl Fn(usize, &Run<T>),
) {
    let (from, len, part_len) = (within.start, within.end, WARP_SIZE * G::ROWS * G::LEN);
    let (columns, first) = (pipeline.columns().window(0, len), warp.lane() * G::LEN);
    if from <= start && start + part_len <= len && columns.has_runs::<G>() {
        let part = columns.window(start, part_len);
        load_whole::<G, _, _>(warp, (pipeline, part), fill, note, park);
    } else if start >= len {
        rolled(
            G::ROWS,
            #[inline(always)]
            |row| park(row, &[fill; MAX_RUN]),
        );
    } else {
        rolled(
            G::ROWS,
            #[inline(always)]
            |row| {
                let (mut items, first) =
                    ([fill; MAX_RUN], start + first + row * WARP_SIZE * G::LEN);
                pipeline.visit_within::<G>(
                    columns,
                    (first, 1, from..len),
                    #[inline(always)]
                    |k, item| {
                        items[k] = item;
                        note(row, k);
                    },
                );
                park(row, &items);
            },
        );
    }
    warp.sync();
}

/// [`load_rows`] for a `part` that is whole and aligned.
#[inline(always)]
fn load_whole<G: Tiling, P: Yields<T>, T: Copy>(
    warp: Warp,
    (pipeline, part): (&P, P::Columns),
    fill: T,
    mut note: impl FnMut(usize, usize),
    park: impl Fn(usize, &Run<T>),
) {
    let own = part.window(
        warp.lane() * G::LEN,
        ((G::ROWS - 1) * WARP_SIZE + 1) * G::LEN,
    );
    let mut runs = [RunOf::<P>::blank(); MAX_ROWS];
    unroll!(row in 0..rows_in_flight::<RunOf<P>, G>() => { runs[row] = own.load::<G>(row * WARP_SIZE) });
    unroll!(row in 0..G::ROWS => {
        let mut items = [fill; MAX_RUN];
        pipeline.visit_run::<G>(own, (row * WARP_SIZE, runs[row]), #[inline(always)] |k, item| {
            items[k] = item;
            note(row, k);
        });
        park(row, &items);
        let ahead = row + rows_in_flight::<RunOf<P>, G>();
        if ahead < G::ROWS {
            runs[ahead] = own.load::<G>(ahead * WARP_SIZE);
        }
    });
}

/// Shares the numbers below `len` among the lanes, so that stores to `start + i` line up with the cache.
#[inline(always)]
pub(crate) fn lined_up(warp: Warp, (start, len): (usize, usize), visit: impl Fn(usize)) {
    let mut next = (warp.lane() as u32).wrapping_sub(start as u32) % 32;
    // These lanes write the end of a line that began before the start.
    if warp.lane() as u32 >= start as u32 % 32 {
        if (next as usize) < len {
            visit(next as usize);
        }
        next += 32;
    }
    while next as usize + 96 < len {
        unroll!(row in 0..4 => { visit(next as usize + 32 * row) });
        next = opaque(next + 128);
    }
    while (next as usize) < len {
        visit(next as usize);
        next = opaque(next + 32);
    }
}
