//! One launch of a function, and the sources that it provides.

use super::Chain;
use crate::collective::step::Step;
use crate::iter::{Counting, Read, Update, Write};
use crate::types::value::{DeviceValue, from_words};
use crate::types::words::{Words, each_word};
use crate::view::{ReadOnlyMemory, Readable, View};
use crate::{In, Out, Pod, Shared, Thread, Zeroable, lookback, reduce};
use core::marker::PhantomData;
use core::ops::{Bound, Range, RangeBounds};

/// Which of the pipeline's elements a launch covers. Only its algorithm's plan is set.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass {
    pub start: usize,
    pub len: usize,
    pub whole_len: usize,
    pub reduce: reduce::Plan,
    pub look_back: lookback::Plan,
    pub step: Step,
}

// SAFETY: words and `Pod` plans with no padding.
unsafe impl Zeroable for Pass {}
// SAFETY: as above.
unsafe impl Pod for Pass {}

/// The arguments that every function's kernel takes.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub thread: &'a Thread<'a>,
    pub pass: Pass,
    pub scratch: Out<'a, u64>,
    /// A second area, for the algorithms that take several launches.
    pub spare: Out<'a, u64>,
    pub result: Out<'a, u32>,
    pub shared: Shared<'a, u32>,
}

/// What a terminal `T` gives: a result in one thread at most.
pub struct Outcome<R, T>(pub Option<R>, pub(super) PhantomData<T>);

impl<R, T> Outcome<R, T> {
    /// Runs the rest of the function, where there is a result.
    #[inline(always)]
    pub fn then<U>(self, rest: impl FnOnce(R) -> U) -> Outcome<U, T> {
        Outcome(self.0.map(rest), PhantomData)
    }
}

/// Stands for a slice whose elements only its pipeline can reach.
#[derive(Clone, Copy)]
pub struct Length(pub usize);

impl Length {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// The indices that `range` picks from `len` elements, if it lies within them.
#[inline(always)]
pub fn range_within(range: impl RangeBounds<usize>, len: usize) -> Option<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.checked_add(1)?,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.checked_add(1)?,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    (start <= end && end <= len).then_some(start..end)
}

impl<'a> Call<'a> {
    /// The launch's elements of a view that holds the `range` of all of them.
    #[inline(always)]
    pub fn part_of<T: Pod, M: Readable>(
        self,
        view: View<'a, T, M>,
        range: impl RangeBounds<usize>,
    ) -> View<'a, T, M> {
        let range = range_within(range, view.len()).expect("the range is outside its slice");
        self.check_len(range.len());
        view.slice(range.start + self.pass.start, self.pass.len)
    }

    /// A source over the launch's own elements.
    #[inline(always)]
    pub fn read<T: Pod>(self, view: In<'a, T>) -> Chain<'a, Read<'a, T, ReadOnlyMemory>> {
        Chain {
            call: self,
            pipeline: Read(view),
        }
    }

    /// A mutable source over the launch's own elements.
    #[inline(always)]
    pub fn update<T: Pod>(self, view: Out<'a, T>) -> Chain<'a, Update<'a, T>> {
        Chain {
            call: self,
            pipeline: Write(view),
        }
    }

    /// A source of the numbers in `range`.
    #[inline(always)]
    pub fn count(self, range: impl ExactSizeIterator<Item = usize>) -> Chain<'a, Counting> {
        self.check_len(range.len());
        let first = { range }.next().unwrap_or(0);
        Chain {
            call: self,
            pipeline: Counting(first + self.pass.start),
        }
    }

    #[inline(always)]
    fn check_len(self, len: usize) {
        assert!(
            len == self.pass.whole_len,
            "a source's length differs between the host and the device"
        );
    }

    /// An argument, which is in `memory` unless that is empty.
    #[inline(always)]
    pub fn value<T: DeviceValue<K>, K, const N: usize>(
        self,
        words: [u32; N],
        memory: In<u32>,
    ) -> T {
        if memory.is_empty() {
            return from_words(&words);
        }
        let memory = memory.slice(0, N);
        T::restore(Words::from_words(|index| memory.get(index)))
    }

    /// Stores the function's result, in the thread that has it.
    #[inline(always)]
    pub fn finish<R: DeviceValue<K>, K>(self, result: Option<R>) {
        if let Some(flat) = result.map(R::flatten) {
            let target = self.result.slice(0, R::Flat::WORDS);
            each_word::<R::Flat>(|index| target.set(index, flat.word(index)));
        }
    }
}
