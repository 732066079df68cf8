use host::prelude::*;

#[gpu]
fn revenue(day: &[i32], discount: &[f32], price: &[f64], from: i32) -> f64 {
    (day, discount, price)
        .gpu_iter()
        .filter(|&(day, discount, _)| day >= from && discount > 0.05)
        .map(|(_, discount, price)| price * f64::from(discount))
        .sum()
}

#[gpu]
fn decay(level: &mut [f32], rate: f32) {
    level.gpu_iter().for_each(|level| *level *= (-rate).exp());
}

fn main() -> host::Result<()> {
    let stream = Device::auto().stream()?;
    let total: f64 = revenue(&stream, &vec![1, 7], &vec![0.25, 0.5], &vec![10.0, 20.0], 5)?;

    let mut level = stream.upload(&[1.0f32; 3])?;
    decay(&stream, &mut level, 0.5)?;
    println!("{total} {:?}", stream.download(&level)?);
    println!("on {}", stream.device().info().name);
    Ok(())
}
