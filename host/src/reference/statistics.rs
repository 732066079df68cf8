//! CPU versions of the statistics, each in the plainest way that is accurate.

use super::{Cores, Element, Verdict, cpu};

/// The index of the first NaN, or else that of the first of the least or the greatest elements.
pub fn arg_extreme<T: Element>(cores: Cores, input: &[T], is_greatest: bool) -> Option<usize> {
    let better = |a: usize, b: usize| {
        let order = input[b].order(&input[a]);
        let wins = input[b].is_nan()
            || if is_greatest {
                order.is_gt()
            } else {
                order.is_lt()
            };
        if wins && !input[a].is_nan() { b } else { a }
    };
    (cores
        .map(input.len(), |at| at.reduce(better))
        .into_iter()
        .flatten())
    .reduce(better)
}

/// The mean of `term(x)`, from sums that keep their rounding errors.
fn mean_of<T: Element>(cores: Cores, input: &[T], term: impl Fn(T) -> f64 + Sync) -> f64 {
    let add = |(sum, error): (f64, f64), x: f64| {
        let (large, small) = if sum.abs() < x.abs() {
            (x, sum)
        } else {
            (sum, x)
        };
        (sum + x, error + (large - (sum + x) + small))
    };
    let pieces = cores.map(input.len(), |at| {
        input[at].iter().map(|&x| term(x)).fold((0.0, 0.0), add)
    });
    let (sum, error) = pieces.into_iter().fold((0.0, 0.0), |(sum, error), piece| {
        add((sum, error + piece.1), piece.0)
    });
    (if sum.is_finite() { sum + error } else { sum }) / input.len() as f64
}

/// A power of two near the greatest finite magnitude. Dividing by it keeps sums and squares in range.
fn unit<T: Element>(cores: Cores, input: &[T]) -> f64 {
    let greatest = |at: std::ops::Range<usize>| {
        input[at]
            .iter()
            .map(|x| x.float().abs())
            .filter(|x| x.is_finite())
            .fold(0.0, f64::max)
    };
    let greatest = cores
        .map(input.len(), greatest)
        .into_iter()
        .fold(f64::MIN_POSITIVE, f64::max);
    f64::from_bits(greatest.to_bits() >> 52 << 52)
}

/// The mean.
pub fn mean<T: Element>(cores: Cores, input: &[T]) -> f64 {
    if !T::TYPE.is_float() {
        let pieces = cores.map(input.len(), |at| {
            input[at].iter().map(|x| x.integer()).sum::<i128>()
        });
        return pieces.iter().sum::<i128>() as f64 / input.len() as f64;
    }
    let unit = unit(cores, input);
    mean_of(cores, input, |x| x.float() / unit) * unit
}

/// The sum of the squared deviations from the mean over `len - ddof`, in two passes.
pub fn variance<T: Element>(cores: Cores, input: &[T], ddof: usize) -> f64 {
    let unit = unit(cores, input);
    let from_first = |x: T| match T::TYPE.is_float() {
        true => x.float() / unit - input[0].float() / unit,
        false => (x.integer() - input[0].integer()) as f64 / unit,
    };
    let middle = mean_of(cores, input, from_first);
    let spread = mean_of(cores, input, |x| (from_first(x) - middle).powi(2));
    spread * (input.len() as f64 / (input.len() - ddof) as f64) * unit * unit
}

/// A sorted copy.
pub fn sorted<T: Element>(cores: Cores, input: &[T]) -> Vec<T> {
    let mut sorted = bytemuck::zeroed_vec(input.len());
    cpu::sort(cores, input, &mut sorted);
    sorted
}

/// The quantile at `fraction`, and the greater magnitude of the two elements around it.
pub fn quantile<T: Element>(cores: Cores, input: &[T], fraction: f64) -> (f64, f64) {
    let (sorted, place) = (sorted(cores, input), fraction * (input.len() - 1) as f64);
    let [low, high] = [place.floor(), place.ceil()].map(|place| sorted[place as usize].float());
    let between = if low == high {
        low
    } else {
        low * (1.0 - place.fract()) + high * place.fract()
    };
    let has_nan = sorted[0].is_nan() || sorted[input.len() - 1].is_nan();
    (
        if has_nan { f64::NAN } else { between },
        low.abs().max(high.abs()),
    )
}

/// Checks a mean. Terms may cancel down to 10^-24 of the greatest.
pub fn check_mean<T: Element>(input: &[T], actual: f64) -> Verdict {
    let expected = mean(Cores::All, input);
    within(
        actual,
        expected,
        1e-15 * expected.abs() + 1e-24 * unit(Cores::All, input),
    )
}

/// Checks a variance.
pub fn check_variance<T: Element>(input: &[T], ddof: usize, actual: f64) -> Verdict {
    let expected = variance(Cores::All, input, ddof);
    within(
        actual,
        expected,
        1e-11 * expected + 1e-320 * input.len() as f64,
    )
}

/// Checks a quantile.
pub fn check_quantile<T: Element>(input: &[T], fraction: f64, actual: f64) -> Verdict {
    let (expected, magnitude) = quantile(Cores::All, input, fraction);
    within(actual, expected, 1e-15 * magnitude)
}

fn within(actual: f64, expected: f64, bound: f64) -> Verdict {
    let (mut verdict, is_near) = (
        Verdict::default(),
        expected.is_finite() && (actual - expected).abs() <= bound + 1e-323,
    );
    verdict.compare(0, actual, if is_near { actual } else { expected });
    verdict
}
