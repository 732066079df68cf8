//! The scoreboard as a picture: a bar for each operation on device buffers, at its largest size.

use super::{Board, Score, Timing};
use host::cli::report::plot::{BLUE, GREY, ORANGE};
use host::cli::report::text::escape;

const COLUMNS: usize = 3;
const COLUMN_WIDTH: usize = 350;
const HEADER: usize = 76;
const LINE: usize = 18;
/// Where a bar of 1.0 is in its column, and how far a doubling goes.
const PAR: f64 = 228.0;
const DOUBLING: f64 = 30.0;
/// Bars stop at these ratios. Their numbers do not.
const SHOWN: (f64, f64) = (0.5, 5.0);

impl Board {
    /// The peer's time over ours, as an SVG file that reads on a light page and on a dark one.
    pub fn svg(&self) -> String {
        let ratios: Vec<_> = self.ratios(Timing::Queued).collect();
        let rows = ratios.chunk_by(|a, b| std::ptr::eq(a.0.row, b.0.row));
        let largest = rows.filter_map(|row| row.iter().max_by_key(|(score, _)| score.size.steps()));
        let bars: Vec<_> = largest.collect();
        let lines = bars.len().div_ceil(COLUMNS);
        let (width, height) = (COLUMNS * COLUMN_WIDTH, HEADER + lines * LINE);

        let title = format!("The peer's time over ours on {}", escape(&self.device.name));
        let cccl = self.cccl.as_ref();
        let cccl = cccl.map(|cccl| format!(" CUB is from CCCL {}.", escape(cccl)));
        let summary = self.summary(Timing::Queued).map(|summary| {
            format!(
                "Over all sizes above 2^20: geometric mean {:.2}, median {:.2}, worst {:.2}.",
                summary.geometric_mean, summary.median, summary.worst.1,
            )
        });
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
             viewBox='0 0 {width} {height}' role='img' font-size='12' fill='{GREY}' \
             font-family='system-ui, Helvetica, Arial, sans-serif'>\n<title>{title}</title>\n\
             <text x='8' y='22' font-size='16' font-weight='600'>{title}</text>\n\
             <text x='8' y='42' font-size='13'>Each operation at its largest size. Bars start at \
             1.0, on a logarithmic scale: to the right, ours is faster.{}</text>\n\
             <text x='8' y='60' font-size='13'>{}</text>\n",
            cccl.unwrap_or_default(),
            summary.unwrap_or_default(),
        );
        for (index, (score, ratio)) in bars.into_iter().enumerate() {
            let (x, y) = (index / lines * COLUMN_WIDTH, HEADER + index % lines * LINE);
            let bar = bar(score, *ratio);
            svg += &format!("<g transform='translate({x} {y})'>{bar}</g>\n");
        }
        svg + "</svg>\n"
    }
}

fn bar(score: &Score, ratio: f64) -> String {
    let end = PAR + DOUBLING * ratio.clamp(SHOWN.0, SHOWN.1).log2();
    let colour = if ratio < 1.0 { ORANGE } else { BLUE };
    format!(
        "<text x='8' y='12'>{}</text>\
         <path d='M{PAR} 0v{LINE}' stroke='{GREY}' opacity='0.5'/>\
         <path d='M{PAR} 2H{end:.1}v12H{PAR}z' fill='{colour}'/>\
         <text x='{:.0}' y='12'>{ratio:.2}</text>",
        score.row,
        end.max(PAR) + 6.0,
    )
}
