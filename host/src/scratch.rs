//! Device memory that a stream keeps for its operations between calls.

use crate::{Buffer, Pod, Result, Slice, SliceMut, Stream};
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub(crate) struct ScratchPool {
    idle: RefCell<Vec<Area>>,
    /// Changes when the areas can no longer be trusted, so that those on loan are dropped too.
    generation: Cell<u64>,
}

struct Area {
    name: &'static str,
    words: Buffer<u64>,
    /// The latest tag handed out since the area was zeroed.
    tag: u32,
    /// What [`Scratch::remembered`] last put there.
    holds: Option<[u64; 4]>,
}

/// A scratch area on loan.
pub(crate) struct Scratch<'a> {
    stream: &'a Stream,
    area: Option<Area>,
    generation: u64,
}

impl Stream {
    /// Frees the scratch memory that operations keep on this stream. The next call allocates anew.
    pub fn release_scratch(&self) {
        self.scratch
            .generation
            .set(self.scratch.generation.get() + 1);
        self.scratch.idle.take();
    }

    /// The bytes of scratch that are not on loan.
    pub(crate) fn scratch_bytes(&self) -> usize {
        let idle = self.scratch.idle.borrow();
        idle.iter().map(|area| 8 * area.words.len()).sum()
    }

    /// Lends the area `name`, with at least `bytes`. It is zero when new, and otherwise as its last
    /// user left it. A failed launch makes every area new.
    pub(crate) fn scratch(&self, name: &'static str, bytes: usize) -> Result<Scratch<'_>> {
        let words = bytes.div_ceil(8);
        let mut idle = self.scratch.idle.borrow_mut();
        let kept = idle
            .iter()
            .position(|area| area.name == name)
            .map(|index| idle.swap_remove(index));
        drop(idle);
        let area = match kept.filter(|area| area.words.len() >= words) {
            Some(area) => area,
            None => Area {
                name,
                words: self.zeros(words)?,
                tag: 0,
                holds: None,
            },
        };
        Ok(Scratch {
            stream: self,
            area: Some(area),
            generation: self.scratch.generation.get(),
        })
    }
}

impl Scratch<'_> {
    /// The first `len` elements.
    pub fn first<T: Pod>(&mut self, len: usize) -> Result<SliceMut<'_, T>> {
        let bytes = self.area().words.as_slice_mut().cast::<u8>()?;
        bytes.split_at(len * size_of::<T>())?.0.cast()
    }

    /// The `len` values that `key` stands for. Unless the area holds them already, this makes
    /// and uploads them, which waits for the stream.
    pub fn remembered<T: Pod>(
        &mut self,
        key: [u64; 4],
        len: usize,
        make: impl FnOnce() -> Vec<T>,
    ) -> Result<Slice<'_, T>> {
        if self.area().holds.take() != Some(key) {
            self.stream.write(&make(), self.first(len)?)?;
        }
        self.area().holds = Some(key);
        self.area()
            .words
            .as_slice()
            .cast::<u8>()?
            .slice(..len * size_of::<T>())?
            .cast()
    }

    /// A number that is not 0 and that no earlier user of the area had. Words marked with it tell
    /// this launch's writes from older ones, which saves clearing the area.
    pub fn fresh_tag(&mut self) -> Result<u32> {
        let (stream, area) = (self.stream, self.area());
        if area.tag == u32::MAX {
            stream.clear(&mut area.words)?;
            area.tag = 0;
        }
        area.tag += 1;
        Ok(area.tag)
    }

    fn area(&mut self) -> &mut Area {
        self.area.as_mut().expect("the area is taken only on drop")
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        if self.generation == self.stream.scratch.generation.get() {
            self.stream
                .scratch
                .idle
                .borrow_mut()
                .extend(self.area.take());
        }
    }
}
