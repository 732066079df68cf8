//! Compiles the functions to PTX.

fn main() {
    kernels_gpu_builder::build();
}
