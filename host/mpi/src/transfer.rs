//! Copies between the ranks' devices, in rounds through pinned memory.

use crate::link::Link;
use host::{Buffer, Pinned, Result, Slice, SliceMut, Stream};
use std::cell::RefCell;
use std::ops::Range;

/// The most that a rank sends or receives in a round. It keeps every count far below MPI's 2^31.
const ROUND_BYTES: usize = 32 << 20;

/// Some memory, and the bytes of it that go to each rank, or come from each.
pub type Messages<'a, M> = (M, &'a [Range<usize>]);

/// The pinned memory for what goes out and what comes in, which is kept between calls.
#[derive(Default)]
pub struct Staging(RefCell<[Option<Pinned<u8>>; 2]>);

impl Staging {
    /// Sends each rank its range of `source`, and fills each rank's range of `target` from it.
    pub fn all_to_all(
        &self,
        (link, stream): (&Link, &Stream),
        (source, sends): Messages<Slice<u8>>,
        (mut target, receives): Messages<SliceMut<u8>>,
    ) -> Result<()> {
        let (mut sends, mut receives) = (sends.to_vec(), receives.to_vec());
        let own = [&mut sends, &mut receives].map(|ranges| std::mem::take(&mut ranges[link.rank]));
        if let [sent, received] = own
            && !sent.is_empty()
        {
            stream.copy(source.slice(sent)?, target.slice_mut(received)?)?;
        }

        let lens = |ranges: &[Range<usize>]| Vec::from_iter(ranges.iter().map(Range::len));
        let sides = [lens(&sends), lens(&receives)];
        let rooms = sides
            .each_ref()
            .map(|lens| lens.iter().sum::<usize>().clamp(1, ROUND_BYTES));
        let mut kept = self.0.borrow_mut();
        let [outgoing, incoming] = &mut *kept;
        let outgoing = at_least(stream, outgoing, rooms[0])?;
        let incoming = at_least(stream, incoming, rooms[1])?;
        let mut packed = stream.device().alloc(rooms[0].max(rooms[1]))?;

        let peers = sides
            .iter()
            .map(|lens| lens.iter().filter(|&&len| len > 0).count());
        let longest = sides.iter().flatten().copied().max();
        stream.synchronize()?;
        let [peers, longest] = link.agree([peers.max().unwrap_or(0), longest.unwrap_or(0)])?;

        // A rank whose copy fails must still take part in every round.
        let (share, mut outcome) = (ROUND_BYTES / peers.max(1), Ok(()));
        for _ in 0..longest.div_ceil(share) {
            let (sends, receives) = (take(&mut sends, share), take(&mut receives, share));
            outcome = outcome.and_then(|()| pack(stream, (source, &sends), &mut packed, outgoing));
            link.all_to_all((outgoing, &lens(&sends)), (incoming, &lens(&receives)));
            let target = ((&mut target).into(), &receives[..]);
            outcome = outcome.and_then(|()| unpack(stream, incoming, &mut packed, target));
        }
        outcome.and_then(|()| stream.synchronize())?;
        link.agree([0; 2]).map(drop)
    }
}

fn at_least<'a>(
    stream: &Stream,
    kept: &'a mut Option<Pinned<u8>>,
    len: usize,
) -> Result<&'a mut [u8]> {
    let pinned = match kept.take().filter(|pinned| pinned.len() >= len) {
        Some(pinned) => pinned,
        None => stream.device().pinned(len.next_power_of_two())?,
    };
    Ok(kept.insert(pinned))
}

/// Cuts up to `len` bytes off the front of each range.
fn take(ranges: &mut [Range<usize>], len: usize) -> Vec<Range<usize>> {
    let cut = |range: &mut Range<usize>| {
        let start = range.start;
        range.start += len.min(range.len());
        start..range.start
    };
    ranges.iter_mut().map(cut).collect()
}

/// The stretches that the `ranges` make up, each with where it lies once they are side by side.
fn packing(ranges: &[Range<usize>]) -> Vec<[Range<usize>; 2]> {
    let (mut stretches, mut end) = (Vec::<[Range<usize>; 2]>::new(), 0);
    for range in ranges.iter().filter(|range| !range.is_empty()) {
        end += range.len();
        match stretches.last_mut() {
            Some([last, place]) if last.end == range.start => {
                (last.end, place.end) = (range.end, end)
            }
            _ => stretches.push([range.clone(), end - range.len()..end]),
        }
    }
    stretches
}

/// The messages are joined on the device, so that the host waits for one copy only.
fn pack(
    stream: &Stream,
    (source, ranges): Messages<Slice<u8>>,
    packed: &mut Buffer<u8>,
    pinned: &mut [u8],
) -> Result<()> {
    let len = ranges.iter().map(Range::len).sum();
    for [range, place] in packing(ranges) {
        stream.copy(source.slice(range)?, packed.slice_mut(place)?)?;
    }
    stream.read(packed.slice(..len)?, &mut pinned[..len])
}

fn unpack(
    stream: &Stream,
    pinned: &[u8],
    packed: &mut Buffer<u8>,
    (mut target, ranges): Messages<SliceMut<u8>>,
) -> Result<()> {
    let len = ranges.iter().map(Range::len).sum();
    stream.write(&pinned[..len], packed.slice_mut(..len)?)?;
    packing(ranges)
        .into_iter()
        .try_for_each(|[range, place]| stream.copy(packed.slice(place)?, target.slice_mut(range)?))
}
