//! The scoreboard as a picture: a panel for each row, with a bar for each size.

use super::{Board, Scale, Score};
use host::cli::report::plot::{BLUE, GREY, ORANGE};
use host::cli::report::text::escape;

const COLUMNS: usize = 4;
const PANEL: (usize, usize) = (270, 136);
const HEADER: usize = 82;
const LINE: usize = 17;
/// Where a bar of 1.0 is in its panel, and how far a doubling goes.
const PAR: f64 = 152.0;
const DOUBLING: f64 = 34.0;
/// Bars stop at these ratios. Their numbers do not.
const SHOWN: (f64, f64) = (0.5, 4.5);

impl Board {
    /// The peer's time over ours, as an SVG file that reads on a light page and on a dark one.
    pub fn svg(&self) -> String {
        let panels: Vec<_> = (self.scores.chunk_by(|a, b| std::ptr::eq(a.row, b.row))).collect();
        let most_lines = panels.iter().map(|scores| scores.len()).max().unwrap_or(0);
        let panel_height = PANEL.1.max((most_lines + 2) * LINE);
        let width = COLUMNS * PANEL.0;
        let height = HEADER + panels.len().div_ceil(COLUMNS) * panel_height;
        let title = format!("The peer's time over ours on {}", escape(&self.device.name));
        let cccl = self.cccl.as_ref();
        let cccl = cccl.map(|cccl| format!(" CUB is from CCCL {}.", escape(cccl)));
        let summaries = Scale::ALL.map(|scale| {
            self.summary(scale).map_or(String::new(), |summary| {
                format!(
                    "Buffers {scale}: geometric mean {:.2}, median {:.2}, worst {:.2}. ",
                    summary.geometric_mean, summary.median, summary.worst.1,
                )
            })
        });

        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
             viewBox='0 0 {width} {height}' role='img' font-size='12' fill='{GREY}' \
             font-family='system-ui, Helvetica, Arial, sans-serif'>\n<title>{title}</title>\n\
             <text x='8' y='22' font-size='16' font-weight='600'>{title}</text>\n\
             <text x='8' y='42' font-size='13'>Bars start at 1.0, on a logarithmic scale: to the \
             right, ours is faster.{}</text>\n\
             <text x='8' y='60' font-size='13'>{}</text>\n",
            cccl.unwrap_or_default(),
            summaries.concat().trim_end(),
        );
        for (index, scores) in panels.into_iter().enumerate() {
            let (x, y) = (
                index % COLUMNS * PANEL.0,
                HEADER + index / COLUMNS * panel_height,
            );
            svg += &format!(
                "<g transform='translate({x} {y})'>\n{}</g>\n",
                panel(scores)
            );
        }
        svg + "</svg>\n"
    }
}

fn across(ratio: f64) -> f64 {
    PAR + DOUBLING * ratio.clamp(SHOWN.0, SHOWN.1).log2()
}

fn panel(scores: &[Score]) -> String {
    let mut svg = format!(
        "<text x='8' y='10' font-size='13' font-weight='600'>{}</text>\n\
         <path d='M{PAR} 15v{}' stroke='{GREY}' opacity='0.5'/>\n",
        scores[0].row,
        scores.len() * LINE + 2,
    );
    for (score, top) in scores.iter().zip((LINE..).step_by(LINE)) {
        let text =
            |x: f64, words: String| format!("<text x='{x}' y='{}'>{words}</text>\n", top + 12);
        svg += &text(8.0, score.size.to_string());
        let number = match (score.ratio(), &score.timed) {
            (Some(ratio), _) => format!("{ratio:.2}"),
            (None, Ok(_)) => "no peer".into(),
            (None, Err(_)) => "failed".into(),
        };
        let end = score.ratio().map_or(1.0, |ratio| ratio.max(1.0));
        svg += &text(across(end).round() + 6.0, number);
        if let Some(ratio) = score.ratio() {
            let colour = if ratio < 1.0 { ORANGE } else { BLUE };
            let end = across(ratio);
            svg += &format!(
                "<path d='M{PAR} {}H{end:.1}v11H{PAR}z' fill='{colour}'/>\n",
                top + 2
            );
        }
    }
    svg
}
