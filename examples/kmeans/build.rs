fn main() {
    kernels_gpu_builder::build();
}
