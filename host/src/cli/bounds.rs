//! `--lt`, `--gt`, `--min` and `--max`. On integers they keep their exact meaning, though they may
//! have a fraction or lie outside the type.

use super::failure::refuse;
use super::request::flag;
use super::table::Task;
use super::values::with_type;
use super::{Failure, Scalar, Values};
use crate::reference::work::PIECE;
use crate::reference::{Cores, Element};
use clap::ArgMatches;
use kernels_gpu::{Number, NumberType};
use std::ops::Range;

/// Gives `task` the bounds that the flags set.
pub fn apply(matches: &ArgMatches, task: &mut Task) -> Result<(), Failure> {
    let ty = task.number_type;
    if ty.is_float() {
        let bound = |name| float_bound(matches, name, ty);
        (task.below, task.above) = (bound("lt")?, bound("gt")?);
        task.range =
            bound("min")?.unwrap_or(task.range.start)..bound("max")?.unwrap_or(task.range.end);
        return Ok(());
    }
    let bound = |name| Decimal::of_flag(matches, name);
    let (lowest, highest) = with_type!(ty, T => (T::LOWEST.integer(), T::HIGHEST.integer()));
    let nearest = |value: i128| with_type!(ty, T => Scalar::new(value.clamp(lowest, highest) as T));
    // A bound that every value passes is no bound.
    task.below = (bound("lt")?.map(|x| x.ceil()).filter(|&x| x <= highest)).map(nearest);
    task.above = (bound("gt")?.map(|x| x.floor()).filter(|&x| x >= lowest)).map(nearest);

    let low = bound("min")?.unwrap_or_else(|| Decimal::whole(lowest));
    let high = bound("max")?.unwrap_or_else(|| Decimal::whole(highest));
    let fits = |x: &Decimal| x.decimals == 0 && (lowest..=highest).contains(&x.units);
    match fits(&low) && fits(&high) {
        true => task.range = nearest(low.units)..nearest(high.units),
        false => task.wide_range = Some(WideRange::new(&low, &high, task.bins)?),
    }
    Ok(())
}

fn float_bound(
    matches: &ArgMatches,
    name: &str,
    ty: NumberType,
) -> Result<Option<Scalar>, Failure> {
    let Some(text) = flag::<String>(matches, name) else {
        return Ok(None);
    };
    match Scalar::parse(ty, text.trim()) {
        Some(value) if !value.float().is_nan() => Ok(Some(value)),
        _ => {
            refuse!("--{name} must be a number that the data's type, {ty}, can hold, not {text:?}")
        }
    }
}

/// Exactly `units / 10^decimals`. Far outside every integer type, `units` saturates.
struct Decimal {
    text: String,
    units: i128,
    decimals: u32,
}

impl Decimal {
    fn whole(units: i128) -> Self {
        Self {
            text: units.to_string(),
            units,
            decimals: 0,
        }
    }

    fn of_flag(matches: &ArgMatches, name: &str) -> Result<Option<Self>, Failure> {
        let Some(text) = flag::<String>(matches, name) else {
            return Ok(None);
        };
        match Self::parse(text.trim()) {
            None => refuse!("--{name} must be a number of up to 38 digits, not {text:?}"),
            number => Ok(number),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let float = text.parse::<f64>().ok()?;
        let (size, decimals) = if float.is_infinite() {
            (i128::MAX, 0)
        } else {
            let (significand, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            let unsigned = significand.trim_start_matches(['+', '-']);
            let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
            let digits = format!("{whole}{fraction}");
            let digits = digits.trim_end_matches('0');
            let zeros = exponent.parse::<f64>().ok()? + whole.len() as f64 - digits.len() as f64;
            match format!("0{digits}").parse::<i128>().ok()? {
                0 => (0, 0),
                size => (
                    size.saturating_mul(power_of_ten(zeros as u32)),
                    -zeros as u32,
                ),
            }
        };
        let units = if float.is_sign_negative() {
            -size
        } else {
            size
        };
        Some(Self {
            text: text.to_owned(),
            units,
            decimals,
        })
    }

    fn floor(&self) -> i128 {
        self.units.div_euclid(power_of_ten(self.decimals))
    }

    fn ceil(&self) -> i128 {
        -(-self.units).div_euclid(power_of_ten(self.decimals))
    }
}

fn power_of_ten(exponent: u32) -> i128 {
    10i128.saturating_pow(exponent)
}

/// A histogram's range over integers whose type cannot hold its ends. The device counts each
/// element's offset in the range instead, as a `u64`.
#[derive(Clone)]
pub struct WideRange {
    /// The ends, as they were typed.
    pub ends: Range<String>,
    /// The power of ten that makes both ends whole.
    scale: i128,
    scaled: Range<i128>,
    bins: usize,
}

impl WideRange {
    fn new(low: &Decimal, high: &Decimal, bins: usize) -> Result<Self, Failure> {
        let (start, end) = (&low.text, &high.text);
        let decimals = low.decimals.max(high.decimals);
        let exact = || {
            let scaled = |x: &Decimal| {
                let units = x
                    .units
                    .checked_mul(10i128.checked_pow(decimals - x.decimals)?)?;
                (x.units.abs() < i128::MAX).then_some(units)
            };
            let scaled = scaled(low)?..scaled(high)?;
            scaled
                .end
                .checked_sub(scaled.start)?
                .checked_mul(bins as i128)?;
            Some(Self {
                ends: start.clone()..end.clone(),
                scale: 10i128.checked_pow(decimals)?,
                scaled,
                bins,
            })
        };
        match exact() {
            None => refuse!(
                "--min and --max must be finite and fit in 30 digits, unlike {start} and {end}"
            ),
            Some(range) if range.scaled.is_empty() => {
                refuse!("--min must be less than --max, but they are {start} and {end}")
            }
            Some(range) => Ok(range),
        }
    }

    /// The end of the offsets. Where a `u64` cannot hold the width, they are in whole bins.
    fn end_offset(&self) -> u64 {
        u64::try_from(self.scaled.end - self.scaled.start).unwrap_or(self.bins as u64)
    }

    /// The histogram of the [`offsets`](Self::offsets) that has the counts of `task`.
    pub fn task(&self, task: &Task) -> Task {
        Task {
            number_type: NumberType::U64,
            range: Scalar::new(0u64)..Scalar::new(self.end_offset()),
            wide_range: None,
            ..task.clone()
        }
    }

    /// Each element's offset, or for one outside the range an offset that is outside too.
    pub fn offsets(&self, input: &Values) -> crate::Result<Values> {
        let (width, end) = (self.scaled.end - self.scaled.start, self.end_offset());
        let offset = |x: i128| match x
            .checked_mul(self.scale)
            .filter(|x| self.scaled.contains(x))
        {
            None => end,
            Some(x) if width == i128::from(end) => (x - self.scaled.start) as u64,
            Some(x) => ((x - self.scaled.start) * i128::from(end) / width) as u64,
        };
        let mut offsets = Values::zeros(NumberType::U64, input.len())?;
        with_type!(input.number_type(), T => Cores::All.fill(offsets.as_mut_slice(), PIECE, |at, piece| {
            for (slot, x) in piece.iter_mut().zip(&input.as_slice::<T>()[at]) {
                *slot = offset(x.integer());
            }
        }));
        Ok(offsets)
    }
}
