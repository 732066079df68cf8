//! The scoreboard for people.

use super::{Board, Score, Timing};
use crate::Work;
use crate::rows::Kind;

const COLUMNS: &str = "\
| Operation | Size | Ours | Peer | Peer / ours | Spread | Rate | Of ceiling | In L2 | 1 core | All cores |
|---|---|--:|--:|--:|--:|--:|--:|---|--:|--:|";

const SMALL_COLUMNS: &str = "\
| Operation | Size | Ours in a graph | Peer | Peer / ours | Ours alone | Peer | Peer / ours | 1 core | All cores |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|";

const SECTIONS: [(Kind, &str); 4] = [
    (Kind::Buffers, "On device buffers, by events"),
    (
        Kind::Slices,
        "From a slice to a result, by the host's clock",
    ),
    (Kind::Launch, "The host's time for a launch"),
    (
        Kind::Runtime,
        "Sequences of calls, with their allocations and waits",
    ),
];

impl Board {
    /// A table for each kind of row, then the summary.
    pub fn markdown(&self) -> String {
        let mut parts = vec!["# Scoreboard".to_owned(), self.machine()];
        for (kind, title) in SECTIONS {
            let (small, others): (Vec<_>, Vec<_>) =
                (self.of_kind(kind)).partition(|score| score.pair(Timing::Lone).is_some());
            let small: Vec<_> = small.into_iter().map(small_line).collect();
            let others: Vec<_> = others.into_iter().map(|score| self.line(score)).collect();
            if !others.is_empty() {
                parts.push(format!("## {title}\n\n{COLUMNS}\n{}", others.join("\n")));
            }
            if !small.is_empty() {
                let title = "Small buffers: in a graph by events, and alone by the host's clock";
                parts.push(format!(
                    "## {title}\n\n{SMALL_COLUMNS}\n{}",
                    small.join("\n")
                ));
            }
            parts.extend(self.of_kind(kind).next().map(|_| self.peers(kind)));
        }
        parts.push(format!("## Summary\n\n{}\n", self.findings()));
        parts.join("\n\n")
    }

    fn machine(&self) -> String {
        let flops = ["f32", "f64", "bf16", "f16"].map(|element| {
            let best = self.best_flops(element);
            shown(best, |best| {
                format!(", {element} matmul {:.1} TFLOP/s", best / 1e12)
            })
        });
        format!(
            "{}, {} MiB of L2, PTX by {}{}, {} CPU threads.\n\
             Measured ceilings: copy {:.0} GB/s, pinned upload {:.1} GB/s{}.\n\
             Times are medians of one call on random data. The spread is the gap between two runs \
             of the peer.",
            plain(&self.device.name),
            self.device.l2_bytes >> 20,
            self.compiler,
            shown(self.cccl.as_ref(), |cccl| format!(", CUB from CCCL {cccl}")),
            self.cpu_threads,
            self.ceilings.copy / 1e9,
            self.ceilings.upload / 1e9,
            flops.concat(),
        )
    }

    fn line(&self, score: &Score) -> String {
        let mut cells = vec![score.row.to_string(), score.size.to_string()];
        match &score.timed {
            Ok(timed) => cells.extend([
                time(timed.ours),
                shown(timed.peer, |peer| time(peer.seconds)),
                shown(score.ratio(), |ratio| format!("{ratio:.3}")),
                shown(timed.peer, |peer| format!("{:.1}%", peer.spread * 100.0)),
                rate(timed.work, timed.ours),
                shown(self.share_of_ceiling(score), |share| {
                    format!("{:.0}%", share * 100.0)
                }),
                shown(timed.fits_l2, |fits| if fits { "yes" } else { "no" }.into()),
                shown(timed.cpu, time),
                shown(timed.cpu_parallel, time),
            ]),
            Err(_) => {
                cells.extend(["**failed**", "", "", "", "", "", "", "", ""].map(String::from))
            }
        }
        format!("| {} |", cells.join(" | "))
    }

    fn peers(&self, kind: Kind) -> String {
        let named = |score: &Score| format!("{}, {}", score.row.name, score.row.peer);
        let mut peers: Vec<_> = self.of_kind(kind).map(named).collect();
        peers.dedup();
        format!("Peers: {}.", peers.join("; "))
    }

    fn findings(&self) -> String {
        let summed_up = |timing| {
            let summary = self.summary(timing)?;
            let (Score { row, size, .. }, least) = summary.worst;
            Some(format!(
                "The peer's time over ours on device buffers, {timing} ({} rows): geometric mean \
                 **{:.3}**, median {:.3}, worst {least:.3} ({row} at {size}). Under 1.0: {}.",
                summary.rows,
                summary.geometric_mean,
                summary.median,
                list(self.ratios(timing).filter(|(_, ratio)| *ratio < 1.0)),
            ))
        };
        let mut lines: Vec<_> = Timing::ALL.into_iter().filter_map(summed_up).collect();

        let is_alone = |score: &&Score| score.timed.is_ok() && score.ratio().is_none();
        let alone = self.of_kind(Kind::Buffers).filter(is_alone).count();
        if alone > 0 {
            lines.push(format!("Rows with no peer, which are in no mean: {alone}."));
        }

        lines.extend(self.clock_check.map(|check| {
            format!(
                "The clock check {}: add takes {} at 2^20 and {} at 2^28 ({} by the host's clock), \
                 which is {:.0} GB/s of the memory's peak of {:.0}.",
                if check.passes() {
                    "passes"
                } else {
                    "**fails**"
                },
                time(check.small),
                time(check.large),
                time(check.large_by_host),
                check.bandwidth / 1e9,
                check.peak / 1e9,
            )
        }));
        lines.extend(self.scores.iter().filter_map(|score| {
            let cause = plain(score.timed.as_ref().err()?);
            Some(format!(
                "**{} at {} failed**: {cause}",
                score.row, score.size
            ))
        }));
        let items: Vec<_> = lines.iter().map(|line| format!("- {line}")).collect();
        items.join("\n")
    }
}

fn small_line(score: &Score) -> String {
    let mut cells = vec![score.row.to_string(), score.size.to_string()];
    for pair in [Timing::Graph, Timing::Lone].map(|timing| score.pair(timing)) {
        cells.extend([
            shown(pair, |pair| time(pair.ours)),
            shown(pair, |pair| time(pair.peer.seconds)),
            shown(pair, |pair| format!("{:.3}", pair.ratio())),
        ]);
    }
    let timed = score.timed.iter();
    cells.extend(timed.flat_map(|timed| [shown(timed.cpu, time), shown(timed.cpu_parallel, time)]));
    format!("| {} |", cells.join(" | "))
}

/// The scores by name, worst first.
fn list<'a>(ratios: impl Iterator<Item = (&'a Score, f64)>) -> String {
    let mut ratios: Vec<_> = ratios.collect();
    ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
    let names = (ratios.iter())
        .map(|(Score { row, size, .. }, ratio)| format!("{row} at {size} ({ratio:.3})"));
    (names.reduce(|all, name| all + ", " + &name)).unwrap_or_else(|| "none".into())
}

fn shown<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map(show).unwrap_or_default()
}

/// At least three significant digits.
fn digits(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", digits(seconds * 1e6)),
        ..1.0 => format!("{} ms", digits(seconds * 1e3)),
        _ => format!("{} s", digits(seconds)),
    }
}

fn rate(work: Work, seconds: f64) -> String {
    let billions = work.amount() as f64 / seconds / 1e9;
    let worth_showing = (work.amount() > 1).then_some(billions);
    shown(worth_showing, |rate| {
        format!("{} {}", digits(rate), work.unit())
    })
}

/// Text on one line that Markdown leaves as it is.
fn plain(text: &str) -> String {
    let escape = |letter| match letter {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' => format!("\\{letter}"),
        '\n' | '\r' => " ".into(),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}
