//! Kernels whose names could be mistaken for others.

use kernels_gpu::{Out, Shared, Thread, kernel};

const KERNEL_BLOCK: usize = 4;

/// Uses a constant with a name that a macro might want.
#[kernel]
pub fn own_constant(
    _thread: &Thread,
    output: Out<u32>,
    #[shared(1000)] rows: Shared<[u32; KERNEL_BLOCK]>,
) {
    rows.set(999, [7; KERNEL_BLOCK]);
    output.set(0, rows.get(999)[3]);
}

macro_rules! namesakes {
    ($($module:ident = $factor:literal;)*) => {$(
        /// The same name and tokens as its neighbour, with another constant.
        pub mod $module {
            use kernels_gpu::{Out, Thread, kernel};

            const FACTOR: u32 = $factor;

            /// Multiplies the first element.
            #[kernel]
            pub fn times(_thread: &Thread, values: Out<u32>) {
                values.set(0, values.get(0) * FACTOR);
            }
        }
    )*};
}

namesakes! { double = 2; triple = 3; }
