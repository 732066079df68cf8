//! The report as one HTML page.

use super::findings::{Attempt, Card, Findings, Row, Run, Section, Tally};
use super::plot::{BLUE, GREY, ORANGE, Plot, Series};
use super::text::{count, escape, power, round_time, three_digits, time};

const KERNEL: fn(&Run) -> f64 = |run| run.kernel;
const WITH_COPIES: fn(&Run) -> f64 = |run| run.with_copies;

pub(super) fn html(findings: &Findings) -> String {
    let tally = Tally::of(&findings.sections);
    let class = if tally.verified == tally.total() {
        "good"
    } else {
        "bad"
    };
    let (device, outcome) = (escape(&findings.device), outcome(&tally));
    let emulated = match findings.card {
        Some(_) => "",
        None => {
            "<p>No GPU was used. The kernels ran on a CPU emulator, which verifies their results. \
             Its times say nothing about a GPU, so this report claims no speed-up.</p>\n"
        }
    };
    let fact = |(name, value): &(&str, String)| {
        format!(
            "<tr><th scope='row'>{}</th>{}</tr>\n",
            escape(name),
            cell("", value)
        )
    };
    let facts: String = findings.facts.iter().map(fact).collect();
    let sections: String = findings
        .sections
        .iter()
        .map(|one| section(findings, one))
        .collect();
    format!(
        "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
         <title>Verification report: {device}</title>\n<style>\n{}</style>\n</head>\n<body>\n\
         <h1>Verification report</h1>\n<p class='outcome {class}'>{device}: {outcome}</p>\n{emulated}\
         <h2>Summary</h2>\n{}<h2>Machine</h2>\n<table class='facts'>\n{facts}</table>\n\
         <h2>Method</h2>\n{}{sections}</body>\n</html>\n",
        include_str!("style.css"),
        summary(findings),
        method(findings),
    )
}

/// The whole report in a sentence.
pub(super) fn outcome(tally: &Tally) -> String {
    let mut text = format!("{} of {} runs verified", tally.verified, tally.total());
    if tally.mismatched > 0 {
        text += &format!(", {} did not match the CPU", tally.mismatched);
    }
    if tally.failed > 0 {
        text += &format!(", {} failed to run", tally.failed);
    }
    text + "."
}

fn summary(findings: &Findings) -> String {
    let row = |section: &Section| {
        let tally = Tally::of(std::slice::from_ref(section));
        let class = if tally.verified == tally.total() {
            "good"
        } else {
            "bad"
        };
        let largest = section.rows.iter().rfind(|row| row.tuned().is_some());
        let mut cells = format!(
            "<td class='left'><a href='#{0}'>{0}</a></td>",
            escape(section.name)
        ) + &cell("left", section.number_type)
            + &cell(class, &format!("{} of {}", tally.verified, tally.total()))
            + &optional(largest.map(|row| row.sides.clone().unwrap_or_else(|| power(row.n))));
        if let Some(card) = findings.card {
            cells += &largest.map_or(optional(None).repeat(3), |row| gains(row, card));
            for time in [KERNEL, WITH_COPIES] {
                cells += &optional(section.wins_from(time).map(power));
            }
        }
        cells
    };
    let mut head = vec![
        Heading::Left("Operation"),
        Heading::Left("Type"),
        Heading::One("Runs verified"),
        Heading::One("Largest size"),
    ];
    if findings.card.is_some() {
        head.extend([
            Heading::Pair("Speed-up there", "kernel", "with copies"),
            Heading::One("Share of bandwidth"),
            Heading::Pair("GPU wins from n", "kernel", "with copies"),
        ]);
    }
    table(&head, findings.sections.iter().map(row))
}

fn method(findings: &Findings) -> String {
    let mut points = vec![
        "Each kernel runs on seeded random data, and its result is compared with a CPU reference \
         that shares no code with it. Integers and element-wise results must be equal. Sums of \
         floats must be within an error bound of a higher-precision reference.",
        "<b>Textbook</b> is the plain kernel of a CUDA course. <b>Tuned</b> is the library's own. \
         Where there are several launches, the shape is the first textbook one's or the last \
         tuned one's.",
        "<b>Kernel</b> is the device's time with the data already there. <b>With copies</b> adds \
         the upload and the download, from and to ordinary memory. Loading the kernel is left out.",
    ];
    if findings.card.is_some() {
        points.extend([
            "<b>Speed-up</b> is the faster of the two CPU times over the tuned kernel's time. The \
             GPU <b>wins from</b> the smallest size tried at which that is above 1 and stays so.",
            "<b>Share of bandwidth</b> is the tuned kernel's input and output bytes per second, \
             over those of a large copy within the card. A sort, which moves its data several \
             times, or a product of matrices, which mostly computes, cannot come near 100%. A \
             kernel that only reads can pass it, and so can data that fit in the L2 cache, marked *.",
        ]);
    }
    let points: String = points
        .iter()
        .map(|point| format!("<li>{point}</li>\n"))
        .collect();
    format!("<ul class='aside'>\n{points}</ul>\n")
}

fn section(findings: &Findings, section: &Section) -> String {
    let source = section.source.map_or_else(String::new, |source| {
        let first = findings
            .sections
            .iter()
            .find(|other| other.source == section.source);
        let shown = match first.filter(|first| first.name != section.name) {
            Some(first) => format!("<p>See <a href='#{0}'>{0}</a>.</p>", escape(first.name)),
            None => format!("<pre>{}</pre>", escape(source.trim_end())),
        };
        format!("<h3>Textbook kernel</h3>\n{shown}\n")
    });
    format!(
        "<section id='{0}'>\n<h2>{0}</h2>\n<p>{1}</p>\n{2}<h3>Times</h3>\n{3}\
         <h3>Verification</h3>\n{4}{source}</section>\n",
        escape(section.name),
        escape(section.about),
        plot(findings, section).svg().unwrap_or_default(),
        times(findings, section),
        verdicts(section),
    )
}

pub(super) fn plot(findings: &Findings, section: &Section) -> Plot {
    let series = |name: &str, colour, dashed, time: &dyn Fn(&Row) -> Option<f64>| Series {
        name: name.to_owned(),
        colour,
        dashed,
        points: section
            .rows
            .iter()
            .filter_map(|row| Some((row.n as f64, time(row)?)))
            .collect(),
    };
    let mut title = format!(
        "{} ({}): time on {}",
        section.name, section.number_type, findings.device
    );
    let mut marks = Vec::new();
    if findings.card.is_none() {
        title += ", not on a GPU";
    } else {
        for (time, text) in [
            (KERNEL, "tuned beats CPU"),
            (WITH_COPIES, "with copies too"),
        ] {
            marks.extend(section.wins_from(time).map(|n| (n as f64, text.to_owned())));
        }
    }
    let all_threads = format!("CPU, {}", threads(findings.cpu_threads));
    Plot {
        title,
        x_label: format!("n, {}", section.counted),
        x_tick: |n| power(n as usize),
        y_tick: round_time,
        series: vec![
            series("CPU, 1 thread", GREY, true, &|row| row.cpu),
            series(&all_threads, GREY, false, &|row| row.cpu_parallel),
            series("textbook with copies", ORANGE, true, &|row| {
                row.textbook().map(WITH_COPIES)
            }),
            series("textbook kernel", ORANGE, false, &|row| {
                row.textbook().map(KERNEL)
            }),
            series("tuned with copies", BLUE, true, &|row| {
                row.tuned().map(WITH_COPIES)
            }),
            series("tuned kernel", BLUE, false, &|row| row.tuned().map(KERNEL)),
        ],
        marks,
    }
}

fn times(findings: &Findings, section: &Section) -> String {
    let has_textbook = section.rows.iter().any(|row| row.textbook.is_some());
    let all_threads = threads(findings.cpu_threads);
    let (textbook, tuned) = match findings.card {
        Some(_) => ("Textbook", "Tuned"),
        None => ("Textbook, emulated", "Tuned, emulated"),
    };
    let mut head = vec![
        Heading::One("Size"),
        Heading::Pair("CPU", "1 thread", &all_threads),
    ];
    head.extend(has_textbook.then_some(Heading::Pair(textbook, "kernel", "with copies")));
    head.push(Heading::Pair(tuned, "kernel", "with copies"));
    if findings.card.is_some() {
        head.push(Heading::Pair("Speed-up", "kernel", "with copies"));
        head.push(Heading::One("Share of bandwidth"));
    }
    let row = |row: &Row| {
        let mut seconds = vec![row.cpu, row.cpu_parallel];
        for run in has_textbook
            .then(|| row.textbook())
            .into_iter()
            .chain([row.tuned()])
        {
            seconds.extend([run.map(KERNEL), run.map(WITH_COPIES)]);
        }
        let times: String = seconds
            .into_iter()
            .map(|seconds| optional(seconds.map(time)))
            .collect();
        let gains = findings
            .card
            .map(|card| gains(row, card))
            .unwrap_or_default();
        size(row) + &times + &gains
    };
    table(&head, section.rows.iter().map(row))
}

/// Three cells: the speed-up without and with copies, and the share of the bandwidth.
fn gains(row: &Row, card: Card) -> String {
    let speed_up = |time| optional(row.speed_up(time).map(|ratio| three_digits(ratio) + "×"));
    // An integral has no input, and an empty task no time.
    let moves_data = |run: &&Run| row.n > 0 && run.bytes >= row.n as f64 && run.kernel > 0.0;
    let share = row.tuned().filter(moves_data).map(|run| {
        let share = 100.0 * run.bytes / run.kernel / card.bandwidth;
        let cached = if run.bytes <= card.l2_bytes as f64 {
            "*"
        } else {
            ""
        };
        format!("{cached}{share:.*}%", usize::from(share < 10.0))
    });
    speed_up(KERNEL) + &speed_up(WITH_COPIES) + &optional(share)
}

fn verdicts(section: &Section) -> String {
    let line = |row: &Row, form: &str, attempt: &Attempt| {
        let shape = attempt.as_ref().ok().and_then(|run| run.shape.clone());
        let (class, verdict, error) = match attempt {
            Ok(run) if run.verified => ("left good", "verified", &run.error),
            Ok(run) => ("left bad", "MISMATCH", &run.error),
            Err(why) => ("left bad", "FAILED", why),
        };
        let (grid, block) = shape.unzip();
        size(row)
            + &cell("left", form)
            + &optional(grid)
            + &optional(block)
            + &cell(class, verdict)
            + &cell("left wrap", error)
    };
    let head = [
        Heading::One("Size"),
        Heading::Left("Kernel"),
        Heading::One("Grid"),
        Heading::One("Block"),
        Heading::Left("Verdict"),
        Heading::Left("Error"),
    ];
    let lines = section.rows.iter().flat_map(|row| {
        row.attempts()
            .map(move |(form, attempt)| line(row, form, attempt))
    });
    table(&head, lines)
}

fn size(row: &Row) -> String {
    cell("", &row.sides.clone().unwrap_or_else(|| count(row.n)))
}

fn threads(count: usize) -> String {
    if count == 1 {
        "parallel".to_owned()
    } else {
        format!("{count} threads")
    }
}

enum Heading<'a> {
    One(&'a str),
    Left(&'a str),
    /// A heading over two columns, and theirs.
    Pair(&'a str, &'a str, &'a str),
}

/// Each of `rows` is made by [`cell`].
fn table(head: &[Heading], rows: impl Iterator<Item = String>) -> String {
    let has_pairs = head
        .iter()
        .any(|heading| matches!(heading, Heading::Pair(..)));
    let span = if has_pairs { " rowspan='2'" } else { "" };
    let (mut upper, mut lower) = (String::new(), String::new());
    for heading in head {
        upper += &match heading {
            Heading::One(text) => format!("<th{span}>{text}</th>"),
            Heading::Left(text) => format!("<th{span} class='left'>{text}</th>"),
            Heading::Pair(text, left, right) => {
                lower += &format!("<th>{left}</th><th>{right}</th>");
                format!("<th colspan='2'>{text}</th>")
            }
        };
    }
    let lower = if has_pairs {
        format!("<tr>{lower}</tr>")
    } else {
        lower
    };
    let rows: String = rows.map(|cells| format!("<tr>{cells}</tr>\n")).collect();
    format!(
        "<div class='table'><table>\n<thead><tr>{upper}</tr>{lower}</thead>\n\
         <tbody>\n{rows}</tbody></table></div>\n"
    )
}

fn cell(class: &'static str, text: &str) -> String {
    let class = if class.is_empty() {
        String::new()
    } else {
        format!(" class='{class}'")
    };
    format!("<td{class}>{}</td>", escape(text))
}

fn optional(text: Option<String>) -> String {
    cell("", text.as_deref().unwrap_or("–"))
}
