//! Closures that walk through a slice by their position, whose pipelines go one by one.

use super::*;

on_both!(walks_match_iterators);

fn window(bytes: &[u8], i: usize) -> u32 {
    bytes[i..].iter().take(i % 5).map(|&b| u32::from(b)).sum()
}

#[gpu]
fn add_windows(a: &mut [u32], b: &[u8]) -> u64 {
    let changed = a.gpu_iter().enumerate().map(|(i, a)| {
        *a = a.wrapping_add(window(b, i));
        *a
    });
    changed.sum()
}

#[gpu]
fn windows(b: &[u8]) -> Buffer<u32> {
    (0..b.len()).gpu_iter().map(|i| window(b, i)).collect()
}

#[gpu]
fn with_odd_windows(c: &[i64], b: &[u8]) -> (Buffer<usize>, Buffer<i64>) {
    let numbered = c.gpu_iter().enumerate();
    numbered.filter(|&(i, _)| window(b, i) % 2 == 1).unzip()
}

fn walks_match_iterators(stream: &Stream) -> Outcome {
    for mut table in tables(stream) {
        let ((a, b, c), offset) = (&table.host, table.offset);
        let expected = Vec::from_iter((0..b.len()).map(|i| window(b, i)));
        let on_device = table.device.1.slice(offset..)?;
        let found = stream.download(&windows(stream, on_device)?)?;
        assert_same(&found, &expected, offset);

        let sums = Vec::from_iter(a.iter().zip(&expected).map(|(a, w)| a.wrapping_add(*w)));
        let total = add_windows(stream, table.device.0.slice_mut(offset..)?, on_device)?;
        assert_eq!(total, sums.iter().map(|&sum| u64::from(sum)).sum::<u64>());
        let found = stream.download(table.device.0.slice(offset..)?)?;
        assert_same(&found, &sums, offset);

        let numbered = c.iter().copied().enumerate();
        let odd: (Vec<_>, Vec<_>) = numbered.filter(|&(i, _)| expected[i] % 2 == 1).unzip();
        let (places, values) = with_odd_windows(stream, c, on_device)?;
        assert!((stream.download(&places)?, stream.download(&values)?) == odd);
    }
    Ok(())
}

#[gpu]
fn weighted(x: &[f32], b: &[u8]) -> f32 {
    let numbered = x.gpu_iter().enumerate();
    numbered.map(|(i, x)| x * window(b, i % 9) as f32).sum()
}

#[test]
fn chunks_change_no_bit_of_a_walk() -> Outcome {
    let (stream, x) = (Device::emulator().stream()?, random::<f32>(30_001, 1));
    let whole = weighted(&stream, &stream.upload(&x)?, &[7; 12])?;
    stream.device().set_memory_budget(40_000);
    assert_same(&[weighted(&stream, &x, &[7; 12])?], &[whole], "chunks");
    Ok(())
}
