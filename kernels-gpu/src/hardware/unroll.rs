//! Loop unrolling that does not depend on the compiler's mood.

/// `unroll!(i in 0..N => { … })` runs the body with `i` a constant, like CUDA's `#pragma unroll`.
///
/// An array stays in registers only if every index into it is a constant. `N` is a constant of
/// at most 32. The body is a closure, so `return` goes on to the next round.
///
/// ```
/// let mut squares = [0; 4];
/// kernels_gpu::unroll!(i in 0..4 => { squares[i] = i * i });
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
#[macro_export]
macro_rules! unroll {
    ($index:pat in 0..$rounds:expr => $body:block) => {{
        const { assert!($rounds <= 32usize, "unroll! takes at most 32 rounds") };
        #[allow(unused_mut)]
        let mut round = $crate::__private::closure(
            #[inline(always)]
            |$index: usize| $body,
        );
        $crate::__rounds!(round, $rounds);
    }};
}

#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __rounds {
    ($round:ident, $rounds:expr) => {
        $crate::__rounds!($round, $rounds,
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
    ($round:ident, $rounds:expr, $($index:literal)*) => {
        $(if const { $crate::__private::is_below($index, $rounds) } { $round($index) })*
    };
}

#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __rounds {
    ($round:ident, $rounds:expr) => {
        for index in 0..$rounds {
            $round(index)
        }
    };
}

/// Calls `body` for `0..rounds` in a loop that neither LLVM nor ptxas unrolls. It is for rare paths,
/// where copies of the user's closures would only cost registers and time to compile.
#[inline(always)]
pub(crate) fn rolled(rounds: usize, mut body: impl FnMut(usize)) {
    let mut round = 0u32;
    while (round as usize) < rounds {
        round = opaque(round);
        body(round as usize);
        round += 1;
    }
}

/// A `word` of which LLVM knows nothing. A loop with it as its counter is not unrolled.
#[inline(always)]
pub(crate) fn opaque(#[allow(unused_mut)] mut word: u32) -> u32 {
    // SAFETY: a hint for ptxas, which hides the word from LLVM and leaves it as it is.
    #[cfg(target_arch = "nvptx64")]
    unsafe {
        core::arch::asm!(".pragma \"nounroll\"; mov.b32 {0}, {0};", inout(reg32) word, options(nomem, nostack));
    }
    word
}

/// Lets `unroll!` put an attribute on a closure, which stable Rust allows only on an argument.
#[inline(always)]
pub fn closure<R, F: FnMut(usize) -> R>(body: F) -> F {
    body
}

/// The same for a closure that runs once.
#[inline(always)]
pub(crate) fn closure_once<F: FnOnce()>(body: F) -> F {
    body
}

/// Hides a comparison of constants from the lints.
pub const fn is_below(index: usize, rounds: usize) -> bool {
    index < rounds
}
