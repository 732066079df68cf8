//! What a run prints: text, or one JSON object.

use super::backend::{compiler, json_head};
use super::console::{field, json_dimensions};
use super::table::{Layout, Output, Task};
use super::{CpuTimes, DeviceArgs, Form, Run, Scalar};
use crate::Device;
use crate::reference::Cores;
use serde_json::{Value, json};
use std::time::Duration;

/// A longer output shows only its ends.
const MAX_SHOWN: usize = 16;
/// A bound over this share of the terms' magnitude says little, and gets a note.
const LOOSE_BOUND: f64 = 0.01;

pub struct Summary<'a> {
    pub task: &'a Task,
    pub form: Form,
    /// The seed, if the data is random.
    pub seed: Option<u64>,
    pub device: &'a Device,
    pub choice: &'a DeviceArgs,
    pub run: &'a Run,
    pub cpu: CpuTimes,
}

impl Summary<'_> {
    pub fn text(&self) -> String {
        let (task, run) = (self.task, self.run);
        let data = self
            .seed
            .map_or(String::new(), |seed| format!(", random with seed {seed}"));
        let launch = match run.shape {
            Some(shape) => format!("grid {}, block {}", shape.grid, shape.block),
            None if self.form == Form::Chunked => "in chunks: the data does not fit".into(),
            None => "nothing to launch".into(),
        };
        let mut text = field(task.operation.name, task.describe() + &data);
        text += &field("device", self.choice.describe(self.device));
        text += &field("compiler", compiler(self.device));
        text += &field("launch", format!("{} kernel, {launch}", self.kernel()));
        if task.operation.output == Output::Kept {
            text += &field(
                "kept",
                format!("{} of {}", run.output.len(), task.size.cols),
            );
        }
        text += &field("result", self.result());
        if let Some(distance) = self.distance_from_pi() {
            text += &field("distance", format!("{distance:.3e} from π"));
        }
        text += &field("verdict", &run.verdict);
        text.extend(self.notes().iter().map(|note| field("note", note)));
        text + "\n" + &self.times()
    }

    fn kernel(&self) -> &'static str {
        match self.form {
            Form::Textbook { .. } => "textbook",
            _ => "tuned",
        }
    }

    fn scalar(&self) -> Option<Scalar> {
        let scalar = self.task.operation.output.is_scalar();
        scalar.then(|| self.run.output.get(0))
    }

    fn distance_from_pi(&self) -> Option<f64> {
        let result = self
            .scalar()
            .filter(|_| self.task.operation.layout == Layout::Steps)?;
        Some((result.float() - std::f64::consts::PI).abs())
    }

    /// The values in no bin of a histogram.
    fn left_out(&self) -> Option<u64> {
        (self.task.operation.output == Output::Counts).then(|| {
            let counts = self.run.output.as_slice::<u64>().iter();
            counts.fold(self.task.size.cols as u64, |left, count| {
                left.saturating_sub(*count)
            })
        })
    }

    fn result(&self) -> String {
        let (output, len) = (&self.run.output, self.run.output.len());
        let list = |at: std::ops::Range<usize>| {
            Vec::from_iter(at.map(|i| output.get(i).to_string())).join(", ")
        };
        let cols = match self.task.operation.output {
            Output::Transposed => self.task.size.rows,
            _ => self.task.size.cols,
        };
        if let Some(scalar) = self.scalar() {
            scalar.to_string()
        } else if len > MAX_SHOWN {
            format!("[{}, …, {}]", list(0..3), list(len - 1..len))
        } else if self.task.operation.is_matrix() && len > 0 {
            let rows = (0..len)
                .step_by(cols)
                .map(|start| format!("[{}]", list(start..start + cols)));
            format!("[{}]", Vec::from_iter(rows).join(", "))
        } else {
            format!("[{}]", list(0..len))
        }
    }

    /// Whether the bound allows so much that passing it means little.
    fn has_loose_bound(&self) -> bool {
        let rounding = self.run.verdict.rounding;
        rounding.is_some_and(|rounding| rounding.bound > LOOSE_BOUND * rounding.magnitude)
    }

    fn notes(&self) -> Vec<String> {
        let (verdict, number_type) = (&self.run.verdict, self.task.number_type);
        let mut notes = Vec::new();
        if verdict.overflowed > 0 {
            let what = match self.scalar() {
                Some(_) => "the result".into(),
                None => format!("{} of {} elements", verdict.overflowed, verdict.checked),
            };
            notes.push(match number_type.is_float() {
                true => format!("{what} overflowed the range of {number_type}"),
                false => format!("{what} wrapped around the range of {number_type}"),
            });
        }
        if self.has_loose_bound() {
            notes.push(format!("the bound is loose: a thread adds too many terms in a row for {number_type}, or they underflow"));
        }
        let range = &self.task.range;
        let mut ends = range.start.to_string()..range.end.to_string();
        if let Some(wide) = &self.task.wide_range {
            ends = wide.ends.clone();
            notes.push(format!(
                "{number_type} cannot hold the range, so the times are for u64 offsets in it"
            ));
        }
        if let Some(left_out @ 1..) = self.left_out() {
            notes.push(format!(
                "{left_out} of {} elements are NaN or outside [{}, {}), and in no bin",
                self.task.size.cols, ends.start, ends.end
            ));
        }
        notes
    }

    fn times(&self) -> String {
        let (times, cpu) = (self.run.times, self.cpu);
        let mut text = field("load", duration(times.load));
        if self.form == Form::Chunked {
            text += &field(
                "chunks",
                duration(times.chunked) + "  upload, kernel and download overlap",
            );
        } else {
            text += &field("upload", duration(times.upload));
            text += &field("kernel", duration(times.kernel) + &self.rate());
            text += &field("download", duration(times.download));
        }
        let untimed = "not timed: it would take over a minute";
        text += &field(
            "CPU, 1 core",
            cpu.sequential.map_or(untimed.into(), duration),
        );
        let threads = Cores::All.count();
        text += &field(
            "CPU, all",
            format!("{}  {threads} threads", duration(cpu.parallel)),
        );
        if !self.device.is_gpu() {
            let why = "none is claimed: the emulator's times say nothing about a GPU";
            return text + &field("speed-up", why);
        }
        for (ours, how) in [
            (times.kernel, "kernel alone"),
            (times.with_copies(), "with copies"),
        ] {
            let over = |cpu, cores| Some(format!("{:.2}× {cores}", self.speed_up(cpu, ours)?));
            let both = [
                over(cpu.sequential, "one core"),
                over(Some(cpu.parallel), "all cores"),
            ];
            let both = Vec::from_iter(both.into_iter().flatten());
            if !both.is_empty() {
                text += &field("speed-up", format!("{how}: {}", both.join(", ")));
            }
        }
        text
    }

    /// What follows the kernel's time.
    fn rate(&self) -> String {
        let (task, time) = (self.task, self.run.times.kernel);
        let (amount, unit) = match task.operation.layout {
            _ if !self.device.is_gpu() => return "  emulated on the CPU".into(),
            _ if task.size.elements() == 0 || time.is_zero() => return String::new(),
            Layout::Product | Layout::Steps => (task.flops(), "GFLOP/s"),
            _ => (task.bytes_moved(self.run.output.len()), "GB/s"),
        };
        format!("  {:.1} {unit}", amount / time.as_secs_f64() / 1e9)
    }

    /// The CPU's time over ours, where that means something.
    fn speed_up(&self, cpu: Option<Duration>, ours: Duration) -> Option<f64> {
        let meaningful = self.device.is_gpu() && self.run.verdict.verified() && !ours.is_zero();
        meaningful.then_some(cpu?.div_duration_f64(ours))
    }

    pub fn json(&self) -> Value {
        let (task, run, times, verdict) = (self.task, self.run, self.run.times, &self.run.verdict);
        let mut object = json_head(task.operation.name, self.device);
        let mut put = |key: &str, value: Value| object[key] = value;
        put("type", task.number_type.name().into());
        put("n", task.size.elements().into());
        if task.operation.is_matrix() {
            put("rows", task.size.rows.into());
            put("cols", task.size.cols.into());
        }
        if task.operation.layout == Layout::Product {
            put("inner", task.size.inner.into());
        }
        put("seed", self.seed.into());
        put("kernel", self.kernel().into());
        put(
            "grid",
            run.shape.map(|shape| json_dimensions(shape.grid)).into(),
        );
        put(
            "block",
            run.shape.map(|shape| json_dimensions(shape.block)).into(),
        );
        put("verified", verdict.verified().into());
        if let Some(first) = &verdict.first {
            let mismatch = json!({
                "count": verdict.mismatches,
                "index": first.index,
                "actual": first.actual,
                "expected": first.expected,
            });
            put("mismatch", mismatch);
        }
        if let Some(scalar) = self.scalar() {
            put("result", json_number(scalar));
        }
        if let Some(distance) = self.distance_from_pi() {
            put("distance_from_pi", json_number(Scalar::new(distance)));
        }
        if task.operation.output == Output::Kept {
            put("count", run.output.len().into());
        }
        if let Some(left_out) = self.left_out() {
            put("left_out", left_out.into());
        }
        if let Some(rounding) = verdict.rounding {
            put("error", json_number(Scalar::new(rounding.error)));
            put("bound", json_number(Scalar::new(rounding.bound)));
            put("loose_bound", self.has_loose_bound().into());
        }
        put(
            "wrapped",
            (verdict.overflowed > 0 && !task.number_type.is_float()).into(),
        );
        let chunked = self.form == Form::Chunked;
        let apart = |time: Duration| (!chunked).then_some(time.as_secs_f64());
        let seconds = json!({
            "load": times.load.as_secs_f64(),
            "upload": apart(times.upload),
            "kernel": apart(times.kernel),
            "download": apart(times.download),
            "with_copies": times.with_copies().as_secs_f64(),
            "cpu": self.cpu.sequential.map(|time| time.as_secs_f64()),
            "cpu_parallel": self.cpu.parallel.as_secs_f64(),
        });
        put("chunked", chunked.into());
        put("seconds", seconds);
        let over_cpu = |ours| {
            json!({
                "cpu": self.speed_up(self.cpu.sequential, ours),
                "cpu_parallel": self.speed_up(Some(self.cpu.parallel), ours),
            })
        };
        let speed_up = json!({ "kernel": over_cpu(times.kernel), "with_copies": over_cpu(times.with_copies()) });
        put("speed_up", self.device.is_gpu().then_some(speed_up).into());
        object
    }
}

/// A number with every bit kept, or "NaN", "inf" or "-inf".
fn json_number(scalar: Scalar) -> Value {
    let text = scalar.to_string();
    match scalar.float() {
        float if float.is_nan() => "NaN".into(),
        float if !float.is_finite() => text.into(),
        float if text.contains(['.', 'e']) => float.into(),
        _ => text.parse().expect("an integer is JSON"),
    }
}

fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:7.2} s "),
        seconds @ 0.001.. => format!("{:7.2} ms", seconds * 1e3),
        seconds => format!("{:7.2} µs", seconds * 1e6),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::{Failure, Job, arguments, exit_status, table};

    #[test]
    fn a_mismatch_is_shown_and_exits_1() -> Result<(), Failure> {
        let (add, device) = (table::find("vecadd").unwrap(), Device::emulator());
        let job = Job::random(Task::new(add, add.types[0], add.size(10)), 0)?;
        let mut run = job.run(&device, Form::Tuned, &|_| ())?;
        run.verdict.compare(7, 1.5f32, 2.5);
        run.verdict.compare(9, 3.5f32, 4.5);
        let matches = arguments::command().get_matches_from(["host", "vecadd"]);
        let summary = Summary {
            task: job.task(),
            form: Form::Tuned,
            seed: None,
            device: &device,
            choice: &DeviceArgs::of(matches.subcommand().unwrap().1),
            run: &run,
            cpu: job.time_cpu(&|_| ())?,
        };
        let (object, text) = (summary.json(), summary.text());
        assert_eq!(object["verified"], false);
        assert_eq!(
            object["mismatch"],
            json!({ "count": 2, "index": 7, "actual": "1.5", "expected": "2.5" })
        );
        assert!(text.contains("1.5") && text.contains("2.5"), "{text}");
        assert_eq!(exit_status(Ok(run.verdict.verified())), 1.into());
        Ok(())
    }
}
