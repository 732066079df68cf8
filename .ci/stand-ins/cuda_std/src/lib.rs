//! Runs nothing.
#![no_std]

/// Any attribute will do: it is applied only when entries are asked for.
pub use core::prelude::v1::test as kernel;

pub mod thread {
    macro_rules! registers {
        ($($name:ident)*) => {$(
            pub fn $name() -> u32 {
                unimplemented!()
            }
        )*};
    }

    registers! {
        thread_idx_x thread_idx_y thread_idx_z block_idx_x block_idx_y block_idx_z
        block_dim_x block_dim_y block_dim_z grid_dim_x grid_dim_y grid_dim_z
    }
}
