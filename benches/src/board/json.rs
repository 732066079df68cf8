//! The scoreboard for programs. What was not measured is null.

use super::{Board, Pair, Score, Summary, Timing};
use crate::rows::Kind;
use serde_json::{Value, json};

impl Board {
    /// Every figure, with times in seconds and rates in units a second.
    pub fn json(&self) -> Value {
        let clock_check = self.clock_check.map(|check| {
            json!({
                "passes": check.passes(),
                "small_seconds": check.small,
                "large_seconds": check.large,
                "large_seconds_by_host": check.large_by_host,
                "bandwidth": check.bandwidth,
                "peak_bandwidth": check.peak,
            })
        });
        let queued =
            (self.of_kind(Kind::Buffers)).filter_map(|score| Some((score, score.ratio()?)));
        json!({
            "device": self.device.name,
            "l2_bytes": self.device.l2_bytes,
            "compiler": self.compiler,
            "cccl": self.cccl,
            "cpu_threads": self.cpu_threads,
            "ceilings": {
                "copy_bandwidth": self.ceilings.copy,
                "upload_bandwidth": self.ceilings.upload,
                "f32_flops": self.best_flops("f32"),
                "f64_flops": self.best_flops("f64"),
            },
            "clock_check": clock_check,
            "geometric_mean": Summary::of(queued).map(|all| all.geometric_mean),
            "large": self.summary(Timing::Queued).map(json_summary),
            "small": {
                "graph": self.summary(Timing::Graph).map(json_summary),
                "lone": self.summary(Timing::Lone).map(json_summary),
            },
            "rows": self.scores.iter().map(|score| self.json_row(score)).collect::<Value>(),
        })
    }

    fn json_row(&self, score: &Score) -> Value {
        let timed = score.timed.as_ref().ok();
        let peer = timed.and_then(|timed| timed.peer);
        json!({
            "op": score.row.name,
            "type": score.row.element,
            "size": score.size.to_string(),
            "peer": score.row.peer,
            "verified": timed.is_some(),
            "error": score.timed.as_ref().err(),
            "fits_l2": timed.and_then(|timed| timed.fits_l2),
            "seconds": {
                "ours": timed.map(|timed| timed.ours),
                "peer": peer.map(|peer| peer.seconds),
                "cpu": timed.and_then(|timed| timed.cpu),
                "cpu_parallel": timed.and_then(|timed| timed.cpu_parallel),
            },
            "ratio": score.ratio(),
            "peer_spread": peer.map(|peer| peer.spread),
            "graph": score.pair(Timing::Graph).map(json_pair),
            "lone": score.pair(Timing::Lone).map(json_pair),
            // No row has a target, but programs may still look these keys up.
            "floor": null,
            "meets_floor": null,
            "share_of_ceiling": self.share_of_ceiling(score),
        })
    }
}

fn json_pair(pair: Pair) -> Value {
    json!({
        "seconds": { "ours": pair.ours, "peer": pair.peer.seconds },
        "ratio": pair.ratio(),
        "peer_spread": pair.peer.spread,
    })
}

fn json_summary(summary: Summary) -> Value {
    let (worst, ratio) = summary.worst;
    json!({
        "rows": summary.rows,
        "geometric_mean": summary.geometric_mean,
        "median": summary.median,
        "worst": {
            "op": worst.row.name,
            "type": worst.row.element,
            "size": worst.size.to_string(),
            "ratio": ratio,
        },
    })
}
