use host::{Device, Shape};
use tutorial::{BLOCK, EMPTY, block_bounds, widen};

fn main() -> host::Result<()> {
    let device = Device::auto();
    let stream = device.stream()?;
    let values: Vec<f32> = (-300..=700).map(|i| i as f32).collect();

    let input = stream.upload(&values)?;
    let mut output = device.alloc(3)?;
    let shape = Shape::new(output.len(), BLOCK);
    stream.launch(block_bounds::kernel(), shape, (&input, &mut output))?;

    let bounds = stream.download(&output)?.into_iter().fold(EMPTY, widen);
    println!("{bounds:?} on {}", device.info().name);
    Ok(())
}
