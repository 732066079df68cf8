//! Compiles the kernels to PTX.

fn main() {
    kernels_gpu_builder::build();
}
