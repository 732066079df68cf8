use host::{Device, Shape, emulator::Options};
use tutorial::{BLOCK, block_bounds};

#[test]
fn each_block_finds_its_bounds_on_any_schedule() -> host::Result<()> {
    let values: Vec<f32> = (0..300).map(|i| i as f32).collect();
    for seed in 0..10 {
        let device = Device::emulator_with(Options::default().checks(true).seed(seed));
        let stream = device.stream()?;
        let (input, mut output) = (stream.upload(&values)?, device.alloc(2)?);
        let shape = Shape::covering(values.len(), BLOCK);
        stream.launch(block_bounds::kernel(), shape, (&input, &mut output))?;
        assert_eq!(stream.download(&output)?, [[0.0, 255.0], [256.0, 299.0]]);
    }
    Ok(())
}
