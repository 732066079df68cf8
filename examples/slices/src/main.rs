fn main() -> host::Result<()> {
    let c = host::add(&[1.0f32, 2.0, 3.0], &[10.0, 20.0, 30.0])?;
    println!("{c:?} adds up to {}", host::sum(&c)?);
    Ok(())
}
