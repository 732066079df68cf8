//! Printing through the driver's `vprintf`.

use super::Core;
use crate::hardware::NumberType;
use core::ffi::{CStr, c_char};

unsafe extern "C" {
    fn vprintf(format: *const c_char, arguments: *const u8) -> i32;
}

/// The arguments of the format, each at its natural alignment.
#[repr(C)]
struct Line {
    position: [u32; 6],
    label: *const c_char,
    value: u64,
}

macro_rules! format {
    ($value:literal) => {
        concat!(
            "block (%u, %u, %u) thread (%u, %u, %u): %s = ",
            $value,
            "\n\0"
        )
    };
}

impl Core<'_> {
    #[inline(always)]
    pub(crate) fn print(self, label: &CStr, ty: NumberType, word: u64) {
        let (format, value) = match ty {
            NumberType::F32 => (
                format!("%.9g"),
                f64::from(f32::from_bits(word as u32)).to_bits(),
            ),
            NumberType::F64 => (format!("%.17g"), word),
            NumberType::I32 => (format!("%d"), word),
            NumberType::I64 => (format!("%lld"), word),
            NumberType::U32 | NumberType::U64 => (format!("%llu"), word),
        };
        let (block, thread) = (self.block_idx(), self.thread_idx());
        let position = [
            block.x as u32,
            block.y as u32,
            block.z as u32,
            thread.x as u32,
            thread.y as u32,
            thread.z as u32,
        ];
        let line = Line {
            position,
            label: label.as_ptr(),
            value,
        };
        // SAFETY: both strings end in NUL, and `line` has what the format names.
        unsafe { vprintf(format.as_ptr().cast(), (&raw const line).cast()) };
    }
}
