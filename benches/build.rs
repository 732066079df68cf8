//! Compiles the rows' `#[gpu]` functions to PTX.

fn main() {
    kernels_gpu_builder::build();
}
