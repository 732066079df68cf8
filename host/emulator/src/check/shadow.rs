//! Remembers, for each byte of memory, the accesses that a later one could race with.

use super::Kind;
use super::history::{History, Stamp};
use super::order::Order;
use std::cmp::Reverse;
use std::collections::TryReserveError;

pub(super) const PAGE_BYTES: usize = 1024;
/// The most bytes that share a record: one packet.
const MAX_GRANULE_LOG2: u32 = 4;

/// Records for one memory. Pages appear on first use.
#[derive(Default)]
pub(super) struct Shadow {
    pages: Vec<Option<Box<Page>>>,
}

/// Its bytes share records in granules, which are as wide as its narrowest access so far.
struct Page {
    granule_log2: u32,
    records: Vec<Record>,
}

impl Shadow {
    /// The records of a range that lies in one page, and the bytes that each stands for.
    #[inline]
    pub fn records(
        &mut self,
        offset: usize,
        bytes: usize,
    ) -> Result<(&mut [Record], usize), TryReserveError> {
        let needed = (offset | bytes).trailing_zeros().min(MAX_GRANULE_LOG2);
        let index = offset / PAGE_BYTES;
        if index >= self.pages.len() {
            self.pages.try_reserve(index + 1 - self.pages.len())?;
            self.pages.resize_with(index + 1, || None);
        }
        let page = self.pages[index].get_or_insert_with(|| {
            Box::new(Page {
                granule_log2: PAGE_BYTES.ilog2(),
                records: vec![Record::default()],
            })
        });
        if needed < page.granule_log2 {
            page.split(needed)?;
        }
        let log2 = page.granule_log2;
        let records = &mut page.records[(offset % PAGE_BYTES) >> log2..][..bytes >> log2];
        Ok((records, 1 << log2))
    }
}

impl Page {
    fn split(&mut self, granule_log2: u32) -> Result<(), TryReserveError> {
        let mut records = Vec::new();
        records.try_reserve_exact(PAGE_BYTES >> granule_log2)?;
        let parts = 1 << (self.granule_log2 - granule_log2);
        for record in self.records.drain(..) {
            records.extend(std::iter::repeat_n(record, parts));
        }
        *self = Self {
            granule_log2,
            records,
        };
        Ok(())
    }
}

/// The last plain write to some bytes, and the accesses since.
#[derive(Clone, Default)]
pub(super) struct Record {
    write: Stamp,
    read: Stamp,
    more: Option<Box<More>>,
}

/// What only bytes with several readers, or with atomics, need.
#[derive(Clone, Default)]
struct More {
    reads: Readers,
    atomic_reads: Readers,
    /// The last one stands for all, since an atomic update observes those before it.
    atomic_write: Stamp,
    /// What an acquiring read of these bytes learns.
    released: History,
}

impl Record {
    #[inline]
    pub fn is_written(&self) -> bool {
        self.write.exists()
            || self
                .more
                .as_ref()
                .is_some_and(|more| more.atomic_write.exists())
    }

    /// An earlier access that races with this one.
    #[inline]
    pub fn conflict(&self, kind: Kind, current: Stamp, order: &Order) -> Option<(Kind, Stamp)> {
        let among = |kind: Kind, earlier: &[Stamp]| {
            let found = earlier
                .iter()
                .find(|&&stamp| order.is_concurrent(stamp, current));
            found.map(|&stamp| (kind, stamp))
        };
        let mut found = among(Kind::Write, &[self.write]);
        if kind.writes() {
            found = found.or_else(|| among(Kind::Read, &[self.read]));
        }
        if let Some(more) = &self.more {
            if !kind.is_atomic() {
                found = found.or_else(|| among(Kind::AtomicWrite, &[more.atomic_write]));
            }
            if kind.writes() {
                found = found.or_else(|| among(Kind::Read, &more.reads.0));
            }
            if kind == Kind::Write {
                found = found.or_else(|| among(Kind::AtomicRead, &more.atomic_reads.0));
            }
        }
        found
    }

    /// Notes an access that raced with none. `is_sealed` tells whether a block has ended without
    /// a release: a read by such a block races with every later write, so no other need be kept.
    #[inline]
    pub fn note(
        &mut self,
        kind: Kind,
        current: Stamp,
        order: &Order,
        is_sealed: impl Fn(u32) -> bool,
    ) {
        match kind {
            Kind::Write => {
                (self.write, self.read) = (current, Stamp::default());
                if let Some(more) = &mut self.more {
                    more.reads.0.clear();
                    more.atomic_reads.0.clear();
                    (more.atomic_write, more.released) = Default::default();
                }
            }
            Kind::Read if !self.read.exists() || order.precedes_locally(self.read, current) => {
                self.read = current;
            }
            Kind::Read if is_sealed(self.read.block) => {}
            Kind::Read => self.more().reads.add(current, order),
            Kind::AtomicRead => self.more().atomic_reads.add(current, order),
            Kind::AtomicWrite | Kind::AtomicUpdate => {
                let more = self.more();
                more.atomic_write = current;
                // Checking all the readers again for each atomic would take quadratic time.
                more.reads.0.clear();
            }
        }
    }

    pub fn released(&mut self) -> &mut History {
        &mut self.more().released
    }

    fn more(&mut self) -> &mut More {
        self.more.get_or_insert_default()
    }
}

/// Reads, less some of those that a later one stands for.
#[derive(Clone, Default)]
struct Readers(Vec<Stamp>);

impl Readers {
    #[inline]
    fn add(&mut self, current: Stamp, order: &Order) {
        let reads = &mut self.0;
        while reads
            .pop_if(|read| order.precedes_locally(*read, current))
            .is_some()
        {}
        if reads.len() == reads.capacity() && reads.len() >= 256 {
            reads.retain(|&read| !order.precedes_locally(read, current));
            reads.sort_unstable_by_key(|read| (read.block, read.rank, Reverse(read.time)));
            reads.dedup_by_key(|read| (read.block, read.rank));
            reads.reserve(reads.len());
        }
        reads.push(current);
    }
}
