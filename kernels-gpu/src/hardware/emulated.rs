//! The instruction set on a CPU: every operation goes to the emulator's [`Machine`].
//!
//! The memory methods are `unsafe` only to match the GPU's. Here addresses are the emulator's own.

use super::machine::{Access, Machine, Site, WarpOp};
use super::{Shuffle, Space, Update};
use crate::{Dim3, Number, Ordering};
use bytemuck::{Pod, bytes_of, bytes_of_mut};
use core::{ffi::CStr, panic::Location};

/// Whether `as` from a float to an integer saturates, as the language says.
pub const CASTS_SATURATE: bool = true;

/// The running thread's instruction set.
#[derive(Clone, Copy)]
pub struct Core<'a> {
    machine: &'a dyn Machine,
    /// Stands in for the caller's line inside a closure, which `#[track_caller]` cannot cross.
    site: Option<Site>,
}

macro_rules! registers {
    ($($name:ident),*) => {$(
        #[inline]
        pub(crate) fn $name(self) -> Dim3 {
            self.machine.$name()
        }
    )*};
}

impl Core<'_> {
    pub(crate) fn foreign() -> Self {
        panic!("Thread::current() works only on a GPU; use #[kernel] to run on the emulator")
    }

    registers!(thread_idx, block_idx, block_dim, grid_dim);

    #[track_caller]
    pub(crate) fn called_from_here(self) -> Self {
        Self {
            site: Some(self.site()),
            ..self
        }
    }

    #[inline]
    pub(crate) fn base(self, _: Space) -> u64 {
        0
    }

    pub(crate) fn prefetch(self, _address: u64) {}

    pub(crate) fn address_of(self, _: Space, _: u64) -> u64 {
        panic!("from_raw_parts works only on a GPU")
    }

    #[track_caller]
    pub(crate) unsafe fn load<T: Pod>(self, space: Space, address: u64) -> T {
        let mut value = T::zeroed();
        self.machine
            .load(self.access(space, address), bytes_of_mut(&mut value));
        value
    }

    #[track_caller]
    pub(crate) unsafe fn store<T: Pod>(self, space: Space, address: u64, value: T) {
        self.machine
            .store(self.access(space, address), bytes_of(&value));
    }

    #[track_caller]
    pub(crate) unsafe fn atomic_load<T: Number>(
        self,
        space: Space,
        address: u64,
        order: Ordering,
    ) -> T {
        T::from_word(
            self.machine
                .atomic_load(self.access(space, address), size_of::<T>(), order),
        )
    }

    #[track_caller]
    pub(crate) unsafe fn atomic_store<T: Number>(
        self,
        space: Space,
        address: u64,
        value: T,
        order: Ordering,
    ) {
        let access = self.access(space, address);
        self.machine
            .atomic_store(access, size_of::<T>(), order, value.to_word());
    }

    #[track_caller]
    pub(crate) unsafe fn atomic_update<T: Number>(
        self,
        space: Space,
        address: u64,
        update: Update,
        value: T,
        order: Ordering,
    ) -> T {
        let apply = |old: u64| match update {
            Update::Add => T::from_word(old).wrapping_add(value).to_word(),
            Update::Min => T::from_word(old).lesser(value).to_word(),
            Update::Max => T::from_word(old).greater(value).to_word(),
            Update::Increment if old >= value.to_word() => 0,
            Update::Increment => old + 1,
            Update::And => old & value.to_word(),
            Update::Or => old | value.to_word(),
            Update::Xor => old ^ value.to_word(),
            Update::CompareSwap { expected } if old != expected => old,
            Update::Swap | Update::CompareSwap { .. } => value.to_word(),
        };
        let access = self.access(space, address);
        T::from_word(
            self.machine
                .atomic_update(access, size_of::<T>(), order, &apply),
        )
    }

    #[track_caller]
    pub(crate) fn fence(self) {
        self.machine.fence(self.site());
    }

    #[track_caller]
    pub(crate) fn sync_threads(self) {
        self.machine.sync_threads(self.site());
    }

    #[track_caller]
    pub(crate) fn sync_warp(self, _members: u32) {
        self.machine.meet_warp(WarpOp::Sync, 0, self.site());
    }

    #[track_caller]
    pub(crate) fn shuffle<T: Pod>(
        self,
        kind: Shuffle,
        _members: u32,
        mut value: T,
        operand: u32,
    ) -> T {
        self.shuffle_bytes(kind, bytes_of_mut(&mut value), operand as usize);
        value
    }

    #[track_caller]
    pub(crate) fn ballot(self, members: u32, vote: bool) -> u32 {
        members & self.lanes_with(vote.into(), 1)
    }

    #[track_caller]
    pub(crate) fn match_any(self, members: u32, value: u32) -> u32 {
        members & self.lanes_with(value.into(), value.into())
    }

    #[track_caller]
    pub(crate) fn match_byte(self, members: u32, value: u32) -> u32 {
        self.match_any(members, value & 0xff)
    }

    #[inline]
    pub(crate) fn with_field<const BYTES: usize>(self, word: u32, index: usize, value: u32) -> u32 {
        let mut bytes = word.to_le_bytes();
        bytes[index * BYTES..][..BYTES].copy_from_slice(&value.to_le_bytes()[..BYTES]);
        u32::from_le_bytes(bytes)
    }

    #[inline]
    pub(crate) fn byte_of<T: Number>(self, value: T, index: u32) -> usize {
        value.to_word().to_le_bytes()[index as usize % size_of::<T>()].into()
    }

    #[track_caller]
    pub(crate) fn pause(self, _rounds: u32) {
        self.machine.pause(self.site());
    }

    #[cold]
    #[track_caller]
    pub(crate) fn out_of_bounds(self, space: Space, start: u64, index: usize, len: usize) -> ! {
        self.machine
            .out_of_bounds(self.access(space, start), index, len)
    }

    pub(crate) fn print<T: Number>(self, label: &CStr, value: T) {
        let (block, thread) = (self.block_idx(), self.thread_idx());
        let label = label.to_str().unwrap_or("?");
        self.machine.print(format_args!(
            "block {block} thread {thread}: {label} = {value}"
        ));
    }

    #[track_caller]
    fn shuffle_bytes(self, kind: Shuffle, bytes: &mut [u8], operand: usize) {
        let (thread, size) = (self.thread_idx(), self.block_dim());
        let lane = ((thread.z * size.y + thread.y) * size.x + thread.x) % 32;
        for chunk in bytes.chunks_mut(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            let words =
                self.machine
                    .meet_warp(WarpOp::Shuffle, u64::from_le_bytes(word), self.site());
            if let Some(word) = words.get(kind.source(lane, operand)) {
                chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
            }
        }
    }

    #[track_caller]
    fn lanes_with(self, own: u64, wanted: u64) -> u32 {
        let values = self.machine.meet_warp(WarpOp::Vote, own, self.site());
        (0..32)
            .map(|lane| u32::from(values[lane] == wanted) << lane)
            .sum()
    }

    #[inline]
    #[track_caller]
    fn site(self) -> Site {
        self.site.unwrap_or(Location::caller())
    }

    #[inline]
    #[track_caller]
    fn access(self, space: Space, address: u64) -> Access {
        Access {
            space,
            address,
            site: self.site(),
        }
    }
}

/// What `#[kernel]` needs to build the emulator's entry.
pub mod glue {
    use super::{Core, Machine, Pod};

    /// Runs one thread of an entry. The machine's block must be the entry's, if it fixes one.
    pub type Emulate = unsafe fn(&dyn Machine);

    /// The instruction set of the machine's thread.
    #[inline]
    pub fn core(machine: &dyn Machine) -> Core<'_> {
        Core {
            machine,
            site: None,
        }
    }

    /// The entry's parameter `index`.
    #[inline]
    pub fn argument<T: Pod>(machine: &dyn Machine, index: usize) -> T {
        bytemuck::pod_read_unaligned(machine.argument(index))
    }
}

/// Float instructions, correctly rounded like the GPU's.
pub mod math {
    pub trait Instructions {
        fn fma(self, factor: Self, addend: Self) -> Self;
        fn square_root(self) -> Self;
        fn round_down(self) -> Self;
        fn min_or_nan(self, other: Self) -> Self;
        fn max_or_nan(self, other: Self) -> Self;
    }

    macro_rules! instructions {
        ($($ty:ty),*) => {$(
            impl Instructions for $ty {
                fn fma(self, factor: Self, addend: Self) -> Self {
                    libm::Libm::<$ty>::fma(self, factor, addend)
                }

                fn square_root(self) -> Self {
                    libm::Libm::<$ty>::sqrt(self)
                }

                fn round_down(self) -> Self {
                    libm::Libm::<$ty>::floor(self)
                }

                fn min_or_nan(self, other: Self) -> Self {
                    if self.is_nan() || other.is_nan() {
                        return Self::NAN;
                    }
                    core::cmp::min_by(self, other, Self::total_cmp)
                }

                fn max_or_nan(self, other: Self) -> Self {
                    if self.is_nan() || other.is_nan() {
                        return Self::NAN;
                    }
                    core::cmp::max_by(self, other, Self::total_cmp)
                }
            }
        )*};
    }

    instructions!(f32, f64);
}
