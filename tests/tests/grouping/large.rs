//! Inputs whose indices need more than 32 bits.

use host::Stream;
use host::ops::{Order, Reduction};
use tests::*;

on_gpu!(segments_and_the_top_reach_past_2_to_the_32);

fn segments_and_the_top_reach_past_2_to_the_32(stream: &Stream) -> Outcome {
    let (_turn, len) = (whole_gpu(), (1 << 32) + 10_000);
    let mut data = stream.device().alloc::<u32>(len)?;
    stream.fill(&mut data, 3)?;
    stream.write(&[9, 7, 9], data.slice_mut(len - 5..len - 2)?)?;
    stream.write(&[8], data.slice_mut(100..101)?)?;

    let offsets = stream.upload(&[0, 200, 200, (1 << 32) + 300, len as u64 - 3, len as u64])?;
    let sums = stream.segmented_reduce(Reduction::Sum, &data, &offsets)?;
    assert_eq!(stream.download(&sums)?, [605, 0, 300, 3 * 9695 + 16, 15]);

    let (values, indices) = stream.top_k::<_, u64>(&data, 6, Order::Descending)?;
    assert_eq!(stream.download(&values)?, [9, 9, 8, 7, 3, 3]);
    assert_eq!(
        stream.download(&indices)?,
        [len - 5, len - 3, 100, len - 4, 0, 1].map(|i| i as u64)
    );
    assert!(error_text(stream.top_k::<_, u32>(&data, 6, Order::Descending)).contains("use u64"));

    assert_eq!(
        (stream.argmax(&data)?, stream.quantiles(&data, &[1.0])?),
        (len - 5, vec![9.0])
    );
    Ok(())
}
