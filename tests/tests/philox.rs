//! The counter-based random numbers.

use host::{Shape, Stream};
use kernels_gpu::Philox;
use rand_core::Rng;
use test_kernels::philox::{walk, walks, words};
use tests::{Outcome, assert_same, on_both, poisoned};

on_both!(
    blocks_match_the_published_vectors,
    a_simulation_does_not_depend_on_the_launch,
);

/// Counter, key and result, from `kat_vectors` in D. E. Shaw Research's Random123.
const VECTORS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    (
        [0; 4],
        [0; 2],
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
    ),
    (
        [u32::MAX; 4],
        [u32::MAX; 2],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
    ),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn blocks_match_the_published_vectors(stream: &Stream) -> Outcome {
    for ([a, b, c, d], [low, high], expected) in VECTORS {
        // From the block before, so that the counter has to step, and once to wrap.
        let before = join(a, b).wrapping_sub(1);
        let mut output = poisoned::<u32>(stream, 8)?;
        let arguments = (join(low, high), join(c, d), before, &mut output);
        stream.launch(words::kernel(), Shape::new(1, 1), arguments)?;
        assert_eq!(stream.download(&output)?[4..], expected);
    }
    Ok(())
}

fn a_simulation_does_not_depend_on_the_launch(stream: &Stream) -> Outcome {
    let (seed, walkers, steps) = (9, 4000, 4);
    let expected = Vec::from_iter((0..walkers).map(|i| walk(seed, i, steps)));
    for shape in [
        Shape::new(1, 1),
        Shape::new(3, 50),
        Shape::covering(walkers, 256),
    ] {
        let mut ends = poisoned(stream, walkers)?;
        stream.launch(walks::kernel(), shape, (seed, steps, &mut ends))?;
        assert_same(&stream.download(&ends)?, &expected, shape);
    }
    // Each bound is about four standard errors.
    let moment = |n| expected.iter().map(|end| end.powi(n)).sum::<f64>() / walkers as f64;
    assert!(moment(1).abs() < 0.13, "the mean is {}", moment(1));
    assert!(
        (moment(2) - 4.0).abs() < 0.36,
        "the variance is {}",
        moment(2)
    );
    Ok(())
}

#[test]
fn every_width_reads_the_same_words() {
    let mut rng = Philox::new(3, 5);
    let words = [(); 8].map(|()| rng.next_u32());
    rng.seek(0);
    assert_eq!(rng.next_u32(), words[0]);
    // A seek drops the rest of the block.
    rng.seek(0);
    let mut bytes = [0; 10];
    rng.fill_bytes(&mut bytes);
    assert_eq!(bytes, words.map(u32::to_le_bytes).as_flattened()[..10]);
    assert_eq!(rng.next_u64(), join(words[3], words[4]));
    assert_eq!(rng.clone().next_u32(), words[5]);
}
