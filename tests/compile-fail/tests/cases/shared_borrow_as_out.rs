use host::{Buffer, Result, Shape, Stream, kernels_gpu::textbook::vec_add};

fn launch(stream: &Stream, a: &Buffer<f32>, c: &Buffer<f32>) -> Result<()> {
    let (kernel, shape) = (vec_add::kernel::<f32>(), Shape::new(1, 32));
    stream.launch(kernel, shape, (a, a, c))
}

fn main() {}
