//! Loans from a stream's scratch memory.

use super::buffer::{Slice, SliceMut};
use crate::runtime::{allocation::Allocation, scratch::Area, stream::Stream};
use crate::{Pod, Result};

/// A scratch area on loan.
pub(crate) struct Scratch<'a> {
    stream: &'a Stream,
    area: Option<Area>,
    generation: u64,
}

/// Who wrote the kernel that gets an area.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author {
    /// It leaves the area as the next launch expects it, or fails.
    Library,
    /// It may leave anything there.
    User,
}

impl Stream {
    /// Lends the area `name`, with at least `bytes`. It is zero when new, and otherwise as its last
    /// user left it. A failed launch makes every area new.
    pub(crate) fn scratch(&self, name: &'static str, bytes: usize) -> Result<Scratch<'_>> {
        self.lend(
            name,
            |area| area.memory.bytes >= bytes,
            bytes,
            |memory| self.clear(memory),
        )
    }

    /// Like [`Self::scratch`], with unspecified contents.
    pub(crate) fn dirty_scratch(&self, name: &'static str, bytes: usize) -> Result<Scratch<'_>> {
        self.lend(name, |area| area.memory.bytes >= bytes, bytes, |_| Ok(()))
    }

    /// [`Self::scratch`] for a job of one launch or several. Users' kernels have an area of their
    /// own, which is zeroed for the first launch of each job.
    pub(crate) fn job_scratch(
        &self,
        author: Author,
        name: &'static str,
        bytes: usize,
        is_first: bool,
    ) -> Result<Scratch<'_>> {
        if author == Author::Library {
            return self.scratch(name, bytes);
        }
        let mut scratch = self.dirty_scratch("user", bytes)?;
        if is_first {
            self.clear(scratch.first::<u8>(bytes)?)?;
        }
        Ok(scratch)
    }

    /// An area with the `len` values that `key` stands for. Unless the last one of this `name` has
    /// them, this makes and uploads them, which waits for the stream.
    pub(crate) fn table<T: Pod>(
        &self,
        name: &'static str,
        key: [u64; 4],
        len: usize,
        make: impl FnOnce() -> Vec<T>,
    ) -> Result<Scratch<'_>> {
        let upload = |memory: SliceMut<u8>| self.unrecorded(|| self.write(&make(), memory.cast()?));
        let mut table = self.lend(
            name,
            |area| area.table == Some(key),
            len * size_of::<T>(),
            upload,
        )?;
        table.area().table = Some(key);
        Ok(table)
    }

    fn lend(
        &self,
        name: &'static str,
        serves: impl FnOnce(&Area) -> bool,
        bytes: usize,
        prepare: impl FnOnce(SliceMut<u8>) -> Result<()>,
    ) -> Result<Scratch<'_>> {
        let area = match self.scratch.take(name).filter(serves) {
            Some(area) => area,
            None => {
                let memory = Allocation::new(self.device(), bytes as u128)?;
                prepare(SliceMut::over(&memory, bytes))?;
                Area {
                    name,
                    memory,
                    tag: 0,
                    table: None,
                }
            }
        };
        Ok(Scratch {
            stream: self,
            area: Some(area),
            generation: self.scratch.generation(),
        })
    }
}

impl Scratch<'_> {
    /// The first `len` elements.
    pub fn first<T: Pod>(&mut self, len: usize) -> Result<SliceMut<'_, T>> {
        let memory = &self.area().memory;
        let bytes = SliceMut::<u8>::over(memory, memory.bytes);
        bytes.split_at(len * size_of::<T>())?.0.cast()
    }

    /// The first `len` elements, to read.
    pub fn values<T: Pod>(&mut self, len: usize) -> Result<Slice<'_, T>> {
        self.first(len).map(SliceMut::into_slice)
    }

    /// A number that is not 0 and that no earlier job in the area had. Words marked with it tell
    /// this job's writes from older ones, which saves clearing the area.
    pub fn tag(&mut self, is_first: bool) -> Result<u32> {
        let (stream, area) = (self.stream, self.area());
        if is_first && area.tag == u32::MAX {
            stream.clear(SliceMut::<u8>::over(&area.memory, area.memory.bytes))?;
            area.tag = 0;
        }
        area.tag += u32::from(is_first);
        Ok(area.tag)
    }

    fn area(&mut self) -> &mut Area {
        self.area.as_mut().expect("the area is taken only on drop")
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.stream
            .scratch
            .put_back(self.area.take(), self.generation);
    }
}
