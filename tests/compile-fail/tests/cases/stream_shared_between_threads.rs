/// `Sync` by another name, so that the error does not list the stream's private fields.
trait SharedBetweenThreads {}

#[diagnostic::do_not_recommend]
impl<T: Sync> SharedBetweenThreads for T {}

fn share(_: &impl SharedBetweenThreads) {}

fn run(device: &host::Device, buffer: &host::Buffer<f32>, stream: &host::Stream) {
    share(device);
    share(buffer);
    share(stream);
}

fn main() {}
