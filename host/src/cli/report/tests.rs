//! The page for made-up times. `REPORT_SAMPLE=page.html cargo test -p host --lib report` saves it.

use super::findings::{Card, Findings, Row, Run, Section};
use super::{page, parse_size};

/// The CPU takes 1 ns an element, or a quarter of that and 20 µs on all threads. The card moves
/// 1,000 GB/s; a launch takes 5 µs, and the copies 200 µs and 0.1 ns an element.
fn made_up() -> Findings {
    let run = |n: usize, slowness: f64| {
        let bytes = 8.0 * n as f64;
        let kernel = 5e-6 + slowness * bytes / 1e12;
        Ok(Run {
            shape: Some((n.div_ceil(256).to_string(), "256".into())),
            verified: true,
            error: "none".into(),
            bytes,
            kernel,
            with_copies: kernel + 200e-6 + n as f64 * 1e-10,
        })
    };
    let row = |n: usize| Row {
        n,
        sides: None,
        cpu: Some(n as f64 * 1e-9),
        cpu_parallel: Some(20e-6 + n as f64 * 0.25e-9),
        textbook: Some(run(n, 5.0)),
        tuned: run(n, 1.25),
    };
    Findings {
        facts: vec![("Device", "Made-up GPU".into())],
        device: "Made-up GPU".into(),
        card: Some(Card {
            bandwidth: 1e12,
            l2_bytes: 1 << 20,
        }),
        cpu_threads: 4,
        sections: vec![Section {
            name: "double",
            about: "Double a vector",
            number_type: "f32",
            counted: "elements",
            source: Some("fn double<T>(a: &In<T>) {}"),
            rows: (10..=26)
                .step_by(2)
                .map(|exponent| row(1 << exponent))
                .collect(),
        }],
    }
}

/// The table rows of a page, as `cell|cell|`.
fn rows(html: &str) -> Vec<String> {
    let text = |line: &str| {
        let line = line.replace("</td>", "|");
        line.split('<')
            .filter_map(|piece| Some(piece.split_once('>')?.1))
            .collect()
    };
    html.lines()
        .filter(|line| line.starts_with("<tr>"))
        .map(text)
        .collect()
}

#[track_caller]
fn assert_row(html: &str, row: &str) {
    assert!(
        rows(html).iter().any(|found| found == row),
        "{:#?}",
        rows(html)
    );
}

#[test]
fn a_gpu_page_has_speed_ups_shares_and_crossings() {
    let html = page::html(&made_up());
    if let Some(path) = std::env::var_os("REPORT_SAMPLE") {
        std::fs::write(path, &html).unwrap();
    }
    assert!(html.contains("18 of 18 runs verified."));
    assert_row(&html, "double|f32|18 of 18|2²⁶|24.8×|2.21×|79%|2¹⁴|2²²|");
    assert_row(
        &html,
        "67,108,864|67.1 ms|16.8 ms|2.69 ms|9.60 ms|676 µs|7.59 ms|24.8×|2.21×|79%|",
    );
    assert_row(
        &html,
        "1,024|1.02 µs|20.3 µs|5.04 µs|205 µs|5.01 µs|205 µs|0.204×|0.005×|*0.2%|",
    );
    assert_row(&html, "1,024|textbook|4|256|verified|none|");
    assert!(html.contains("tuned beats CPU") && html.contains("with copies too"));
}

#[test]
fn a_win_that_does_not_last_is_no_crossing() {
    let mut section = made_up().sections.remove(0);
    section.rows[6].cpu = Some(1e-9);
    assert_eq!(section.wins_from(|run| run.kernel), Some(1 << 24));
    section.rows[8].cpu = Some(1e-9);
    assert_eq!(section.wins_from(|run| run.kernel), None);
}

#[test]
fn an_emulator_page_claims_no_speed_up() {
    let html = page::html(&Findings {
        card: None,
        ..made_up()
    });
    assert!(html.contains("claims no speed-up") && html.contains("Tuned, emulated"));
    for claim in ["×", "Speed-up", "bandwidth", "wins", "beats"] {
        assert!(!html.contains(claim), "{claim}");
    }
}

#[test]
fn a_wrong_or_failed_run_shows_and_has_no_time() {
    let mut findings = made_up();
    let largest = &mut findings.sections[0].rows[8];
    largest.tuned.as_mut().unwrap().verified = false;
    largest.textbook = Some(Err("out of memory".into()));
    let html = page::html(&findings);
    assert!(html.contains("16 of 18 runs verified, 1 did not match the CPU, 1 failed to run."));
    assert_row(&html, "67,108,864|67.1 ms|16.8 ms|–|–|–|–|–|–|–|");
    assert_row(&html, "67,108,864|textbook|–|–|FAILED|out of memory|");
    assert_row(&html, "67,108,864|tuned|262144|256|MISMATCH|none|");
}

#[test]
fn outside_text_stays_text() {
    const MARKUP: &str = "<script a='b'>&\"\x07";
    let mut findings = Findings {
        device: MARKUP.into(),
        ..made_up()
    };
    findings.facts.push((MARKUP, MARKUP.into()));
    let section = &mut findings.sections[0];
    (section.name, section.about, section.source) = (MARKUP, MARKUP, Some(MARKUP));
    section.rows[0].tuned = Err(MARKUP.into());
    let html = page::html(&findings);
    assert!(html.contains("&lt;script a=&#39;b&#39;&gt;&amp;&quot;\u{fffd}"));
    assert!(!html.contains("<script") && !html.contains("a='b'") && !html.contains('\x07'));
}

#[test]
fn a_plot_survives_one_point_and_none() {
    let mut findings = made_up();
    findings.sections[0].rows.truncate(1);
    let svg = page::plot(&findings, &findings.sections[0]).svg().unwrap();
    assert!(!svg.contains("NaN") && !svg.contains("inf"));
    findings.sections[0].rows[0].n = 0;
    assert!(page::plot(&findings, &findings.sections[0]).svg().is_none());
}

#[test]
fn sizes() {
    assert_eq!(
        ["0", "1000", "2^20", "3e6"].map(parse_size),
        [0, 1000, 1 << 20, 3_000_000].map(Ok)
    );
    for text in ["000", "-1", "1.5", "2^64", "1e20", ""] {
        assert!(parse_size(text).is_err(), "{text}");
    }
}
