use host::{Buffer, Result, Shape, Stream, kernels_gpu::textbook::vec_add};

fn launch(stream: &Stream, a: &Buffer<u32>, b: &Buffer<f32>, c: &mut Buffer<f32>) -> Result<()> {
    let (kernel, shape) = (vec_add::kernel::<f32>(), Shape::new(1, 32));
    stream.launch(kernel, shape, (a, b, c))
}

fn main() {}
