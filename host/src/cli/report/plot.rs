//! Line plots on logarithmic axes, as SVG.
//!
//! The background is clear and every colour is a middle tone, so one file reads on a light page and
//! on a dark one.

use super::text::escape;

/// A series colour. These three differ for colour-blind readers too.
pub const BLUE: &str = "#2f81f7";
/// See [`BLUE`].
pub const ORANGE: &str = "#d9730d";
/// See [`BLUE`]. Also the colour of the text.
pub const GREY: &str = "#737e8a";

const WIDTH: f64 = 780.0;
const HEIGHT: f64 = 360.0;
const LEFT: f64 = 64.0;
const RIGHT: f64 = 560.0;
const TOP: f64 = 64.0;
const BOTTOM: f64 = 310.0;

/// A plot. Points that a logarithmic axis cannot show are left out.
pub struct Plot {
    /// Above the plot.
    pub title: String,
    /// Under the x axis, whose ticks are at the points.
    pub x_label: String,
    /// The text at an x tick.
    pub x_tick: fn(f64) -> String,
    /// The text at a y tick, which is a power of ten.
    pub y_tick: fn(f64) -> String,
    /// The lines, in the legend's order.
    pub series: Vec<Series>,
    /// Labelled vertical lines. There is room for two.
    pub marks: Vec<(f64, String)>,
}

/// One line of a [`Plot`].
pub struct Series {
    /// In the legend.
    pub name: String,
    /// As CSS writes it.
    pub colour: &'static str,
    /// Whether the line is dashed.
    pub dashed: bool,
    /// `(x, y)`, by rising x.
    pub points: Vec<(f64, f64)>,
}

impl Series {
    fn visible(&self) -> impl Iterator<Item = (f64, f64)> {
        let shows = |value: f64| value > 0.0 && value.is_finite();
        self.points
            .iter()
            .copied()
            .filter(move |&(x, y)| shows(x) && shows(y))
    }

    /// A line through `line`, with a symbol at each of `symbols`. Colours differ in symbol too, for
    /// print in black and white.
    fn draw(&self, line: &[(f64, f64)], symbols: &[(f64, f64)]) -> String {
        let colour = escape(self.colour);
        let dash = if self.dashed {
            " stroke-dasharray='6 4'"
        } else {
            ""
        };
        let symbol = match self.colour {
            BLUE => "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
            ORANGE => "m-3-3h6v6h-6z",
            _ => "m0-4l4 7h-8z",
        };
        let line: String = line
            .iter()
            .map(|(x, y)| format!("{x:.1},{y:.1} "))
            .collect();
        let symbols: String = symbols
            .iter()
            .map(|(x, y)| format!("M{x:.1} {y:.1}{symbol}"))
            .collect();
        format!(
            "<polyline points='{line}' fill='none' stroke='{colour}' stroke-width='2'{dash}/>\
             <path d='{symbols}' fill='{colour}'/>\n"
        )
    }
}

impl Plot {
    /// An `<svg>` element that is also a whole file, or `None` if there is no point to show.
    pub fn svg(&self) -> Option<String> {
        let (mut xs, ys): (Vec<f64>, Vec<f64>) =
            self.series.iter().flat_map(Series::visible).unzip();
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        let (first, last) = (xs.first()?.log10(), xs.last()?.log10());
        let margin = ((last - first) * 0.04).max(0.05);
        let lowest = ys.iter().copied().reduce(f64::min)?.log10().floor();
        let highest = ys
            .iter()
            .copied()
            .reduce(f64::max)?
            .log10()
            .ceil()
            .max(lowest + 1.0);
        let across = scale((first - margin, last + margin), (LEFT, RIGHT));
        let up = scale((lowest, highest), (BOTTOM, TOP));

        let title = escape(&self.title);
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{HEIGHT}' \
             viewBox='0 0 {WIDTH} {HEIGHT}' role='img' font-size='13' fill='{GREY}' \
             font-family='system-ui, Helvetica, Arial, sans-serif'>\n<title>{title}</title>\n\
             <text x='8' y='20' font-size='15' font-weight='600'>{title}</text>\n"
        );
        for exponent in lowest as i32..=highest as i32 {
            let value = 10f64.powi(exponent);
            svg += &rule((LEFT, up(value)), (RIGHT, up(value)), 0.3);
            svg += &label((LEFT - 8.0, up(value) + 4.0), "end", &(self.y_tick)(value));
        }
        let mut free_from = 0.0;
        for x in xs {
            let tick = (self.x_tick)(x);
            let half_width = 4.0 * tick.chars().count() as f64;
            svg += &rule((across(x), BOTTOM), (across(x), BOTTOM + 5.0), 1.0);
            if across(x) - half_width >= free_from {
                svg += &label((across(x), BOTTOM + 20.0), "middle", &tick);
                free_from = across(x) + half_width + 4.0;
            }
        }
        svg += &label(
            ((LEFT + RIGHT) / 2.0, HEIGHT - 10.0),
            "middle",
            &self.x_label,
        );
        // Each label has a row of its own above the plot, where no line crosses it.
        let mut marks = self.marks.clone();
        marks.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (row, (x, text)) in marks.iter().rev().enumerate() {
            let (x, baseline) = (across(*x), TOP - 6.0 - 16.0 * row as f64);
            svg += &rule((x, baseline - 11.0), (x, BOTTOM), 0.9);
            svg += &label((x + 6.0, baseline), "start", text);
        }
        let shown = self
            .series
            .iter()
            .filter(|series| series.visible().next().is_some());
        for (index, series) in shown.enumerate() {
            let points: Vec<_> = series.visible().map(|(x, y)| (across(x), up(y))).collect();
            svg += &series.draw(&points, &points);
            let (x, y) = (RIGHT + 16.0, TOP + 8.0 + 22.0 * index as f64);
            svg += &series.draw(&[(x, y), (x + 36.0, y)], &[(x + 18.0, y)]);
            svg += &label((x + 42.0, y + 4.0), "start", &series.name);
        }
        Some(svg + "</svg>\n")
    }
}

/// From a value to its place, given the logarithms of the values at two places.
fn scale(logarithms: (f64, f64), places: (f64, f64)) -> impl Fn(f64) -> f64 {
    let slope = (places.1 - places.0) / (logarithms.1 - logarithms.0);
    move |value| places.0 + (value.log10() - logarithms.0) * slope
}

fn rule((x1, y1): (f64, f64), (x2, y2): (f64, f64), opacity: f64) -> String {
    format!("<path d='M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}' stroke='{GREY}' opacity='{opacity}'/>\n")
}

fn label((x, y): (f64, f64), anchor: &str, text: &str) -> String {
    format!(
        "<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{}</text>\n",
        escape(text)
    )
}
