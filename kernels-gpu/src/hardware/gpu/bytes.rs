//! Instructions on one byte of a word, which the compilers do not find by themselves.

use super::Core;
use core::arch::asm;

/// Keeps in `peers` the lanes that agree with this one on each pair of bits of `{value}`.
macro_rules! match_bits {
    ($($low:literal $high:literal,)*) => {
        concat!($(
            match_bits!("low", $low),
            match_bits!("high", $high),
            "lop3.b32 peers, peers, low, high, 0x80;\n",
        )*)
    };
    // The `mad` is a bitwise not, on a unit that is less busy than that of votes and logic.
    ($lanes:literal, $bit:literal) => {
        concat!(
            "and.b32 bit, {value}, ", $bit, "; setp.ne.b32 set, bit, 0;\n",
            "vote.sync.ballot.b32 ", $lanes, ", set, {members};\n",
            "@!set mad.lo.s32 ", $lanes, ", ", $lanes, ", ones, ones;\n",
        )
    };
}

impl Core<'_> {
    /// Byte `index % size_of::<T>()` of a `T`'s `word`, counted from the lowest.
    #[inline(always)]
    pub(crate) fn byte_of<T>(self, word: u64, index: u32) -> usize {
        let index = index % size_of::<T>() as u32;
        let (low, high) = (word as u32, (word >> 32) as u32);
        let byte: u32;
        // SAFETY: arithmetic on registers. The selector's 4s copy the lowest byte of `high` into
        // the upper three, which is zero for a narrow `T`.
        unsafe {
            asm!("prmt.b32 {}, {}, {}, {};", out(reg32) byte, in(reg32) low, in(reg32) high,
                in(reg32) 0x4440 | index, options(nomem, nostack));
            if const { size_of::<T>() == 4 } {
                core::hint::assert_unchecked(byte <= 0xff);
            }
        }
        (byte & 0xff) as usize
    }

    /// `word` with its `BYTES`-wide field `index` replaced by the low bytes of `value`.
    /// The compilers would see through shifts and masks, and keep each field in a register.
    #[inline(always)]
    pub(crate) fn with_field<const BYTES: usize>(self, word: u32, index: usize, value: u32) -> u32 {
        let (field, shift) = ((1 << (4 * BYTES)) - 1, 4 * BYTES * index);
        let selector: u32 = 0x3210 & !(field << shift) | (0x7654 & field) << shift;
        let result;
        // SAFETY: arithmetic on registers.
        unsafe {
            asm!("prmt.b32 {}, {}, {}, {};", out(reg32) result, in(reg32) word, in(reg32) value,
                in(reg32) selector, options(nomem, nostack));
        }
        result
    }

    /// `match.any` takes time for each distinct value, so this uses a ballot for each bit.
    #[inline(always)]
    pub(crate) fn match_byte(self, members: u32, value: u32) -> u32 {
        let peers;
        // SAFETY: votes touch no memory. From sm_70 on, they meet even if LLVM copies them.
        unsafe {
            asm!(
                "{{ .reg .b32 bit, low, high, ones, peers; .reg .pred set; mov.b32 peers, {members};",
                // All ones, but ptxas cannot tell, and so leaves the `mad`s alone.
                "mov.b32 low, %lanemask_lt; mov.b32 high, %lanemask_ge; or.b32 ones, low, high;",
                match_bits!(1 2, 4 8, 16 32, 64 128,),
                "mov.b32 {peers}, peers; }}",
                peers = out(reg32) peers,
                value = in(reg32) value,
                members = in(reg32) members,
                options(nomem, nostack),
            );
        }
        peers
    }
}
