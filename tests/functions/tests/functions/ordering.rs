//! Partitions, scatters, sorts and the greatest items of pipelines.

use crate::lengths;
use host::prelude::*;
use std::cmp::Reverse;
use tests::*;

on_both!(
    partitions_agree_with_iterators,
    sorts_agree_with_those_of_slices,
    the_last_item_of_a_scatter_wins
);

#[gpu]
fn evens_and_odds(x: &[u32]) -> (Buffer<u64>, Buffer<u64>) {
    x.gpu_iter().map(u64::from).partition(|x| x % 2 == 0)
}

fn partitions_agree_with_iterators(stream: &Stream) -> Outcome {
    for len in lengths(stream) {
        let x = random::<u32>(len, 1);
        let (evens, odds) = evens_and_odds(stream, &x)?;
        assert_eq!(
            (stream.download(&evens)?, stream.download(&odds)?),
            x.iter().map(|&x| u64::from(x)).partition(|x| x % 2 == 0)
        );
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Player {
    score: f32,
    team: u32,
    number: u32,
}

fn player((number, x): (usize, u32)) -> Player {
    Player {
        score: (x % 501) as f32 - 250.0,
        team: x >> 29,
        number: number as u32,
    }
}

#[gpu]
fn by_team(x: &[u32]) -> Buffer<Player> {
    x.gpu_iter()
        .enumerate()
        .map(player)
        .sort_by(|a, b| b.team.cmp(&a.team).then(a.score.total_cmp(&b.score)))
}

#[gpu]
fn best(x: &[u32], k: usize) -> Buffer<Player> {
    x.gpu_iter()
        .enumerate()
        .map(player)
        .top_k_by_key(k, |player| player.score)
}

#[gpu]
fn ascending(x: &[f32]) -> Buffer<f32> {
    x.gpu_iter().sort_by_key(|&x| x)
}

#[gpu]
fn least(x: &[u32], k: usize) -> Buffer<u16> {
    x.gpu_iter().map(|x| x as u16).top_k_by(k, |a, b| b.cmp(a))
}

#[gpu]
fn in_no_order(x: &[u32]) -> Buffer<u32> {
    x.gpu_iter()
        .sort_by(|a, b| (a.wrapping_sub(*b) as i32).cmp(&0))
}

fn sorts_agree_with_those_of_slices(stream: &Stream) -> Outcome {
    for (len, k) in lengths(stream)
        .into_iter()
        .rev()
        .zip([9000, 10, 1, usize::MAX, 0, 100].into_iter().cycle())
    {
        let (x, k) = (random::<u32>(len, 2), k.min(len));
        let players = Vec::from_iter(x.iter().copied().enumerate().map(player));
        let (mut sorted, mut ranked) = (players.clone(), players);
        sorted.sort_by_key(|player| (Reverse(player.team), player.score as i32));
        ranked.sort_by_key(|player| Reverse(player.score as i32));
        assert_eq!(stream.download(&by_team(stream, &x)?)?, sorted);
        assert_eq!(stream.download(&best(stream, &x, k)?)?, ranked[..k]);

        let (mut floats, mut shorts): (Vec<_>, Vec<_>) =
            x.iter().map(|&x| (f32::from_bits(x), x as u16)).unzip();
        let found = stream.download(ascending(stream, &floats)?.as_slice().cast::<u32>()?)?;
        floats.sort_by(f32::total_cmp);
        shorts.sort_unstable();
        assert_eq!(found, Vec::from_iter(floats.iter().map(|x| x.to_bits())));
        assert_eq!(stream.download(&least(stream, &x, k)?)?, shorts[..k]);
    }
    // An order that contradicts itself gives some order, and no fault.
    let shuffled = in_no_order(stream, &random::<u32>(18_001, 4))?;
    assert_eq!(stream.download(&shuffled)?.len(), 18_001);
    assert!(error_text(best(stream, &[1], 2)).contains("k is 2, but there are only 1"));
    Ok(())
}

#[gpu]
fn last_seen(x: &[u32], places: &mut [u64]) {
    x.gpu_iter()
        .enumerate()
        .filter(|(_, x)| x % 5 > 0)
        .map(|(i, x)| (x, 100 / u64::from(x - 1) + i as u64))
        .scatter(places)
}

fn the_last_item_of_a_scatter_wins(stream: &Stream) -> Outcome {
    for len in lengths(stream) {
        let x = Vec::from_iter(random::<u32>(len, 3).iter().map(|x| 2 + x % 998));
        let (mut places, mut expected) = (vec![7; 1000], vec![7; 1000]);
        for (i, &x) in x.iter().enumerate().filter(|(_, x)| *x % 5 > 0) {
            expected[x as usize] = 100 / u64::from(x - 1) + i as u64;
        }
        last_seen(stream, &x, &mut places)?;
        assert_eq!(places, expected);
    }
    let mut places = stream.upload(&[7; 4])?;
    for (x, cause) in [
        ([2, 4], "an index is negative, or past the end"),
        ([2, 1], "panic"),
    ] {
        let text =
            error_text(last_seen(stream, &x, &mut places).and_then(|()| stream.synchronize()));
        assert!(text.contains(cause), "{text}");
        assert_eq!(stream.download(&places)?, [7; 4]);
    }
    Ok(())
}
