//! The instruction set on a CPU: every operation goes to the emulator's [`Machine`].
//!
//! The memory methods are `unsafe` only to match the GPU's. Here addresses are the emulator's own.

mod hopper;
mod matrix;

pub use hopper::Map;

use super::machine::{Access, Machine, Signal, Site, WarpOp};
use super::{Background, Dim3, NumberType, Shuffle, Space, Target, Update};
use bytemuck::{Pod, bytes_of, bytes_of_mut};
use core::{ffi::CStr, fmt::Display, panic::Location, sync::atomic::Ordering};

/// Whether `as` from a float to an integer saturates, as the language says.
pub const CASTS_SATURATE: bool = true;

/// The running thread's instruction set.
#[derive(Clone, Copy)]
pub struct Core<'a> {
    machine: &'a dyn Machine,
    /// Stands in for the caller's line inside a closure, which `#[track_caller]` cannot cross.
    site: Option<Site>,
    pub(crate) target: Target,
}

macro_rules! registers {
    ($($name:ident),*) => {$(
        #[inline]
        pub(crate) fn $name(self) -> Dim3 {
            self.machine.$name()
        }
    )*};
}

impl<'a> Core<'a> {
    pub(crate) unsafe fn input<T: Pod>(self, address: u64, len: usize) -> &'a [T] {
        &bytemuck::cast_slice(self.machine.input(address))[..len]
    }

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
    pub(crate) fn base(self, space: Space) -> u64 {
        match space {
            Space::Shared => self.machine.shared_base(None),
            _ => 0,
        }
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

    pub(crate) unsafe fn peek<T: Pod>(self, address: u64) -> T {
        let mut value = T::zeroed();
        self.machine.peek(address, bytes_of_mut(&mut value));
        value
    }

    #[track_caller]
    pub(crate) unsafe fn store<T: Pod>(self, space: Space, address: u64, value: T) {
        self.machine
            .store(self.access(space, address), bytes_of(&value));
    }

    #[track_caller]
    pub(crate) unsafe fn copy_async<T: Pod>(self, (space, from): (Space, u64), to: u64) {
        let (mut value, signal) = (T::zeroed(), Signal::Group(Background::Copies));
        self.machine
            .load(self.access(space, from), bytes_of_mut(&mut value));
        self.machine
            .store_in_background(signal, self.access(Space::Shared, to), bytes_of(&value));
    }

    pub(crate) fn commit(self, work: Background) {
        self.machine.commit(work);
    }

    pub(crate) fn wait_for_groups<const PENDING: usize>(self, work: Background) {
        self.machine.wait_for_groups(work, PENDING);
    }

    #[track_caller]
    pub(crate) unsafe fn atomic_load(
        self,
        space: Space,
        address: u64,
        ty: NumberType,
        order: Ordering,
    ) -> u64 {
        let access = self.access(space, address);
        self.machine.atomic_load(access, ty.bytes(), order)
    }

    #[track_caller]
    pub(crate) unsafe fn atomic_store(
        self,
        space: Space,
        address: u64,
        (ty, word): (NumberType, u64),
        order: Ordering,
    ) {
        let access = self.access(space, address);
        self.machine.atomic_store(access, ty.bytes(), order, word);
    }

    #[track_caller]
    pub(crate) unsafe fn atomic_update(
        self,
        space: Space,
        address: u64,
        update: Update,
        (ty, word): (NumberType, u64),
        order: Ordering,
    ) -> u64 {
        let apply = |old| updated(update, ty, old, word);
        let access = self.access(space, address);
        self.machine
            .atomic_update(access, ty.bytes(), order, &apply)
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
    pub(crate) fn byte_of<T>(self, word: u64, index: u32) -> usize {
        word.to_le_bytes()[index as usize % size_of::<T>()].into()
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

    #[cold]
    #[track_caller]
    pub(crate) fn refuse(self, refusal: super::Refusal) -> ! {
        panic!("{}", refusal.cause())
    }

    pub(crate) fn print(self, label: &CStr, ty: NumberType, word: u64) {
        let value: &dyn Display = match ty {
            NumberType::F32 => &f32::from_bits(word as u32),
            NumberType::F64 => &f64::from_bits(word),
            NumberType::I32 => &(word as i32),
            NumberType::I64 => &(word as i64),
            NumberType::U32 | NumberType::U64 => &word,
        };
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

/// What an atomic update leaves in place of `old`.
#[inline]
fn updated(update: Update, ty: NumberType, old: u64, operand: u64) -> u64 {
    let value = |word: u64| match ty {
        NumberType::I32 => i128::from(word as i32),
        NumberType::I64 => i128::from(word as i64),
        _ => i128::from(word),
    };
    let single = |word: u64| f32::from_bits(word as u32);
    match update {
        Update::Add => match ty {
            NumberType::F32 => (single(old) + single(operand)).to_bits().into(),
            NumberType::F64 => (f64::from_bits(old) + f64::from_bits(operand)).to_bits(),
            _ => old.wrapping_add(operand) & (u64::MAX >> (64 - 8 * ty.bytes())),
        },
        Update::Min => core::cmp::min_by_key(old, operand, |&word| value(word)),
        Update::Max => core::cmp::max_by_key(old, operand, |&word| value(word)),
        Update::Increment if old >= operand => 0,
        Update::Increment => old + 1,
        Update::And => old & operand,
        Update::Or => old | operand,
        Update::Xor => old ^ operand,
        Update::CompareSwap { expected } if old != expected => old,
        Update::Swap | Update::CompareSwap { .. } => operand,
    }
}

/// What `#[kernel]` needs to build the emulator's entry.
pub mod glue {
    use super::{Core, Machine, Pod, Target};

    /// Runs one thread of an entry. The machine's block must be the entry's, if it fixes one.
    pub type Emulate = unsafe fn(&dyn Machine);

    /// The instruction set of the machine's thread.
    #[inline]
    pub fn core(machine: &dyn Machine, target: Target) -> Core<'_> {
        Core {
            machine,
            site: None,
            target,
        }
    }

    /// `&slice[index]`.
    #[inline]
    #[track_caller]
    pub fn index<T, I: core::slice::SliceIndex<[T]>>(slice: &[T], index: I) -> &I::Output {
        &slice[index]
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
        fn round_up(self) -> Self;
        fn round_to_zero(self) -> Self;
        fn round_to_even(self) -> Self;
        /// `-self`, in the form that a GPU folds into the instruction that uses it.
        fn negated(self) -> Self;
        /// `self.abs()`, likewise.
        fn magnitude(self) -> Self;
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

                fn round_up(self) -> Self {
                    libm::Libm::<$ty>::ceil(self)
                }

                fn round_to_zero(self) -> Self {
                    libm::Libm::<$ty>::trunc(self)
                }

                fn round_to_even(self) -> Self {
                    libm::Libm::<$ty>::rint(self)
                }

                fn negated(self) -> Self {
                    -self
                }

                fn magnitude(self) -> Self {
                    self.abs()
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

    /// A GPU's quick divisions are correctly rounded only far from overflow and underflow.
    pub trait Parts: Instructions {
        fn quick_div(self, divisor: Self) -> Self;
        fn quick_recip(self) -> Self;
        /// The 32 bits with the sign and the exponent.
        fn high_word(self) -> i32;
        fn with_high_word(self, word: i32) -> Self;
    }

    macro_rules! parts {
        ($($ty:ty, $bits:ty, $low_bits:literal;)*) => {$(
            impl Parts for $ty {
                fn quick_div(self, divisor: Self) -> Self {
                    self / divisor
                }

                fn quick_recip(self) -> Self {
                    1.0 / self
                }

                fn high_word(self) -> i32 {
                    (self.to_bits() >> $low_bits) as i32
                }

                fn with_high_word(self, word: i32) -> Self {
                    let low = self.to_bits() & ((1 << $low_bits) - 1);
                    Self::from_bits((word as $bits) << $low_bits | low)
                }
            }
        )*};
    }

    parts! { f32, u32, 0; f64, u64, 32; }
}
