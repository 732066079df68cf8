//! The operations that only move data take elements of any size.

use host::{Pod, Stream};
use std::fmt::Debug;
use tests::*;

on_both!(elements_of_any_size_are_selected_and_transposed);

fn check<T: Pod + PartialEq + Debug>(stream: &Stream) -> Outcome {
    for (rows, cols) in [(0, 3), (1, 1), (33, 7), (131, 70)] {
        let len = rows * cols;
        let words = random::<u32>(len * size_of::<T>(), 1);
        let bytes: Vec<u8> = words.iter().map(|&word| word as u8).collect();
        let data: Vec<T> = (bytes
            .chunks(size_of::<T>())
            .map(bytemuck::pod_read_unaligned))
        .collect();
        let flags: Vec<u8> = bytes[..len].iter().map(|byte| byte & 2).collect();
        let input = upload_at(stream, 1, &data)?;

        let kept = stream.select_flagged(input.slice(1..)?, &stream.upload(&flags)?)?;
        let expected: Vec<T> = (0..len)
            .filter(|&i| flags[i] != 0)
            .map(|i| data[i])
            .collect();
        assert_eq!(stream.download(&kept)?, expected);
        assert_eq!(stream.device().select_flagged(&data, &flags)?, expected);

        let transposed = stream.transpose(input.slice(1..)?, (rows, cols))?;
        let expected: Vec<T> = (0..len).map(|i| data[i % rows * cols + i / rows]).collect();
        assert_eq!(stream.download(&transposed)?, expected);
    }
    Ok(())
}

fn elements_of_any_size_are_selected_and_transposed(stream: &Stream) -> Outcome {
    check::<u8>(stream)?;
    check::<i16>(stream)?;
    check::<[u8; 3]>(stream)?;
    check::<[u8; 4]>(stream)?;
    check::<[u32; 2]>(stream)?;
    check::<[u32; 3]>(stream)?;
    check::<[u64; 5]>(stream)
}

#[test]
fn either_derive_makes_a_pod() {
    macro_rules! derives {
        ($($derive:path),*) => {{
            #[derive(Clone, Copy, $($derive),*)]
            #[repr(C)]
            struct Pair(u32, u32);
            assert_eq!(bytemuck::cast::<_, u64>(Pair(!0, !0)), !0);
        }};
    }
    derives!(Pod, bytemuck::Zeroable);
    derives!(bytemuck::Pod, kernels_gpu::Zeroable);
    derives!(kernels_gpu::Pod, kernels_gpu::Zeroable);
    derives!(kernels_gpu::derive::Pod);
    derives!(host::prelude::Pod);
}
