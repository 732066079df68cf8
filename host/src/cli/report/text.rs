//! Text and quantities as the page and the plots show them.

/// Makes `text` inert in HTML and SVG, as content or in a quoted attribute.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\'' => escaped += "&#39;",
            '\n' | '\t' => escaped.push(c),
            '\r' => {}
            // XML has no way to write these.
            _ if c.is_control() => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// `1,048,576`.
pub fn count(n: usize) -> String {
    let digits = n.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

/// `2²⁰` for a power of two from 1024 on, and else as [`count`].
pub fn power(n: usize) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    if n < 1024 || !n.is_power_of_two() {
        return count(n);
    }
    let exponent = n.ilog2() as usize;
    format!("2{}{}", RAISED[exponent / 10], RAISED[exponent % 10])
}

/// Three significant digits, or all of the whole ones.
pub fn three_digits(value: f64) -> String {
    let decimals = [99.95, 9.995, 0.9995]
        .iter()
        .filter(|&&limit| value < limit)
        .count();
    format!("{value:.decimals$}")
}

/// `12.3 µs`.
pub fn time(seconds: f64) -> String {
    let (value, unit) = in_unit(seconds);
    format!("{} {unit}", three_digits(value))
}

/// `10 µs`, for a power of ten.
pub fn round_time(seconds: f64) -> String {
    let (value, unit) = in_unit(seconds);
    format!("{value:.0} {unit}")
}

fn in_unit(seconds: f64) -> (f64, &'static str) {
    let units = [(1.0, "s"), (1e3, "ms"), (1e6, "µs")];
    let fitting = units
        .into_iter()
        .find(|(scale, _)| seconds * scale >= 0.9995);
    let (scale, unit) = fitting.unwrap_or((1e9, "ns"));
    (seconds * scale, unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities() {
        assert_eq!([0, 999, 1_048_576].map(count), ["0", "999", "1,048,576"]);
        assert_eq!([256, 1 << 20, 5000].map(power), ["256", "2²⁰", "5,000"]);
        assert_eq!(
            [4e-8, 12.34e-6, 999.96e-6, 250.0].map(time),
            ["40.0 ns", "12.3 µs", "1.00 ms", "250 s"]
        );
    }
}
