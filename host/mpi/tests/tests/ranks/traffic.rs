//! How much travels.

use crate::job::{On, passes};
use crate::on_ranks;
use host::Result;
use host::ops::{Order, Reduction};
use host_mpi::Cluster;

on_ranks! {
    a_reduction_sends_under_a_hundredth_of_its_part: [3], Emulator;
    messages_take_several_rounds: [3], Emulator;
}

fn a_reduction_sends_under_a_hundredth_of_its_part(cluster: Cluster) -> Result<()> {
    const LEN: usize = 1 << 24;
    let (x, keys) = (
        cluster.upload(&vec![1.0f32; LEN])?,
        cluster.upload(&vec![2; LEN])?,
    );
    let calls: [(&str, &dyn Fn() -> Result<()>); 4] = [
        ("sum", &|| {
            cluster.sum(&x).map(|sum| assert_eq!(sum, x.len() as f32))
        }),
        ("variance", &|| {
            cluster
                .variance(&x, 1)
                .map(|variance| assert_eq!(variance, 0.0))
        }),
        ("argmax", &|| {
            cluster.argmax(&x).map(|index| assert_eq!(index, 0))
        }),
        ("groups", &|| {
            cluster
                .reduce_groups(Reduction::Sum, &keys, &x, 4)
                .map(drop)
        }),
    ];
    for (name, call) in calls {
        let before = cluster.bytes_sent();
        call()?;
        let sent = (cluster.bytes_sent() - before) as usize;
        println!("rank {} sent {sent} bytes for {name}", cluster.rank());
        assert!(0 < sent && sent < 4 * LEN / 100, "{name} sent {sent} bytes");
    }
    Ok(())
}

/// Every rank sends its totals to two others, in more bytes than a round holds.
fn messages_take_several_rounds(cluster: Cluster) -> Result<()> {
    const GROUPS: usize = 6_400_000;
    let keys = Vec::from_iter((cluster.rank() as u32..GROUPS as u32).step_by(1_001));
    let (ones, keys) = (vec![1u64; keys.len()], cluster.upload(&keys)?);
    let counts = cluster.reduce_groups(Reduction::Sum, &keys, &cluster.upload(&ones)?, GROUPS)?;
    assert!(cluster.bytes_sent() > 64 << 20);
    let expected = (0..GROUPS).map(|key| u64::from(key % 1_001 < cluster.ranks()));
    assert!(cluster.stream().download(&counts)?.into_iter().eq(expected));
    Ok(())
}

/// The two ranks swap their parts, each of over 2^31 bytes.
#[test]
#[ignore = "needs a GPU"]
fn a_message_may_exceed_what_mpi_counts() {
    passes(&[2], On::Gpu, |cluster| {
        const LEN: usize = (1 << 28) + 1_000;
        let stream = cluster.stream();
        let mut keys = cluster.join(stream.iota::<u64>(LEN)?)?;
        let mut values = cluster.join(stream.iota::<u64>(LEN)?)?;
        stream.fill(keys.local_mut(), cluster.rank() as u64)?;
        cluster.sort_pairs(&mut keys, &mut values, Order::Descending)?;
        let other = 1 - cluster.rank() as u64;
        assert_eq!(
            (stream.min(keys.local())?, stream.max(keys.local())?),
            (other, other)
        );
        assert_eq!(
            stream.max(&stream.subtract(values.local(), &stream.iota(LEN)?)?)?,
            0
        );
        Ok(())
    });
}
