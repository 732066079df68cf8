//! A warp's multiply-add on a CPU, which has no instruction for it.

use super::Core;
use crate::hardware::{Half, machine::WarpOp};
use bytemuck::{Pod, bytes_of, pod_read_unaligned};

impl Core<'_> {
    #[track_caller]
    pub(crate) fn of_lanes<T: Pod>(self, value: T) -> impl Fn(usize) -> T {
        let mut word = [0; 8];
        word[..size_of::<T>()].copy_from_slice(bytes_of(&value));
        let words =
            (self.machine).meet_warp(WarpOp::Shuffle, u64::from_le_bytes(word), self.site());
        move |lane| pod_read_unaligned(&words[lane].to_le_bytes()[..size_of::<T>()])
    }

    pub(crate) fn multiply_doubles(
        self,
        _: [f64; 4],
        _: [f64; 2],
        _: [f64; 4],
    ) -> Option<[f64; 4]> {
        None
    }

    pub(crate) fn multiply_halves(
        self,
        _: Half,
        _: [u32; 4],
        _: [u32; 2],
        _: [f32; 4],
    ) -> Option<[f32; 4]> {
        None
    }

    #[inline]
    pub(crate) fn widen(self, half: Half, bits: u16) -> f32 {
        half.widen(bits)
    }

    #[inline]
    pub(crate) fn narrow_pair(self, half: Half, [low, high]: [f32; 2]) -> u32 {
        u32::from(half.narrow(low)) | u32::from(half.narrow(high)) << 16
    }
}
