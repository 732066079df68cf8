//! The cases of `#[gpu]` functions, which are written as a user would write them.

use super::on_buffers::{PEER_DEPTH, Prepared, on_buffers};
use crate::case::accept;
use crate::{Case, Input, Lab, Random, Runner, Size, random};
use anyhow::{Result, ensure};
use host::prelude::*;
use host::reference::{Cores, validate};
use rayon::prelude::*;
use std::hint::black_box;

/// Runs `work`, whose parallel iterators get one thread or all.
pub fn on<R: Send>(cores: Cores, work: impl FnOnce() -> R + Send) -> R {
    static ONE: std::sync::OnceLock<rayon::ThreadPool> = std::sync::OnceLock::new();
    let one = || {
        rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()
            .expect("a thread")
    };
    match cores {
        Cores::One => ONE.get_or_init(one).install(work),
        Cores::All => work(),
    }
}

/// TPC-H's query 6 keeps one year in seven, and about 2% of the rows in all.
const YEAR: (u32, u32) = (u32::MAX / 7, u32::MAX / 7 * 2);

fn qualifies(day: u32, discount: f32, quantity: u16, (from, to): (u32, u32)) -> bool {
    (from..to).contains(&day) && (0.45..0.73).contains(&discount) && quantity < 30_000
}

#[gpu]
fn revenue(
    day: &[u32],
    discount: &[f32],
    quantity: &[u16],
    price: &[f64],
    year: (u32, u32),
) -> f64 {
    (day, discount, quantity, price)
        .gpu_iter()
        .filter(|&(day, discount, quantity, _)| qualifies(day, discount, quantity, year))
        .map(|(_, discount, _, price)| price * f64::from(discount))
        .sum()
}

pub fn q6<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let len = size.steps();
    let (day, discount) = (lab.input::<u32>(0, len)?, lab.input::<f32>(0, len)?);
    let (quantity, price) = (lab.input::<u16>(1, len)?, lab.input::<f64>(2, len)?);
    let rows = (day.host, discount.host, quantity.host, price.host);
    let terms = move || {
        let kept = rows
            .into_par_iter()
            .filter(|row| qualifies(*row.0, *row.1, *row.2, YEAR));
        kept.map(|(_, discount, _, price)| price * f64::from(*discount))
    };
    let columns @ (a, b, c, d) = (day.device, discount.device, quantity.device, price.device);
    on_buffers::<f64>(
        lab,
        (18 * len, 1),
        move |total| revenue::queue_into(lab.stream, a, b, c, d, YEAR, total),
        move |peer, total| peer.q6(columns, YEAR, total),
        move |cores, total| total[0] = on(cores, || terms().sum()),
        move |_, total| validate::sum(&terms().collect::<Vec<_>>(), total[0], PEER_DEPTH),
    )
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Extremes {
    least: f32,
    greatest: f32,
    /// Where the least is first.
    index: usize,
}

impl Extremes {
    const NONE: Self = Self {
        least: f32::INFINITY,
        greatest: f32::NEG_INFINITY,
        index: usize::MAX,
    };

    fn of((index, value): (usize, f32)) -> Self {
        Self {
            least: value,
            greatest: value,
            index,
        }
    }

    fn and(self, later: Self) -> Self {
        let lower = if later.least < self.least {
            later
        } else {
            self
        };
        Self {
            greatest: self.greatest.max(later.greatest),
            ..lower
        }
    }
}

#[gpu]
fn lowest(values: &[f32]) -> Extremes {
    let none = (usize::MAX, f32::INFINITY);
    let places = values.gpu_iter().enumerate();
    Extremes::of(places.reduce(none, |a, b| if b.1 < a.1 { b } else { a }))
}

#[gpu]
fn extremes(values: &[f32]) -> Extremes {
    let each = values.gpu_iter().enumerate().map(Extremes::of);
    each.reduce(Extremes::NONE, Extremes::and)
}

/// The peer's index has 32 bits, which is faster.
pub fn argmin<'a, const IS_STRUCT: bool>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let Input { host, device } = lab.input::<f32>(0, size.steps())?;
    let on_cpu = move || {
        let each = host.par_iter().copied().enumerate().map(Extremes::of);
        each.reduce(|| Extremes::NONE, Extremes::and)
    };
    let fields = |found: Extremes| {
        let greatest = if IS_STRUCT { found.greatest } else { 0.0 };
        [
            found.least.to_bits(),
            greatest.to_bits(),
            found.index as u32,
        ]
    };
    on_buffers::<Extremes>(
        lab,
        (size_of_val(host), 1),
        move |found| match IS_STRUCT {
            true => extremes::queue_into(lab.stream, device, found),
            false => lowest::queue_into(lab.stream, device, found),
        },
        move |peer, found| match IS_STRUCT {
            true => peer.extremes(device, found.as_slice_mut().cast()?),
            false => peer.argmin(device, found.as_slice_mut().cast()?),
        },
        move |cores, found| found[0] = on(cores, on_cpu),
        move |_, found| validate::equal(&fields(found[0]), &fields(on_cpu())),
    )
}

#[gpu]
fn small_squares(values: &[f32], bound: f32) -> Buffer<f32> {
    values
        .gpu_iter()
        .filter(|&x| x < bound)
        .map(|x| x * x)
        .collect()
}

/// Ours allocates its result and waits for its length. The peer does neither.
struct FilterMap<'a> {
    lab: &'a Lab<'a>,
    input: Input<'a, f32>,
    kept: Buffer<f32>,
    count: Buffer<u64>,
}

pub fn filter_map<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (input, device) = (lab.input(0, size.steps())?, lab.stream.device());
    Ok(Box::new(FilterMap {
        lab,
        input,
        kept: device.alloc(size.steps())?,
        count: device.alloc(1)?,
    }))
}

impl FilterMap<'_> {
    const HALF: f32 = 0.5;

    fn on_cpu(&self, cores: Cores) -> Vec<f32> {
        let values = self.input.host;
        on(cores, || {
            values
                .par_iter()
                .filter(|&&x| x < Self::HALF)
                .map(|x| x * x)
                .collect()
        })
    }
}

impl Case for FilterMap<'_> {
    fn footprint(&self) -> Option<usize> {
        Some(size_of_val(self.input.host) / 2 * 3)
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        let (values, outputs) = (self.input.device, (&mut self.kept, &mut self.count));
        match runner {
            Runner::Ours => drop(small_squares(self.lab.stream, values, Self::HALF)?),
            Runner::Peer => self.lab.peer()?.filter_map(values, Self::HALF, outputs)?,
            Runner::Cpu(cores) => drop(black_box(self.on_cpu(cores))),
        }
        Ok(())
    }

    fn validate(&mut self, runner: Runner) -> Result<()> {
        let (lab, expected) = (self.lab, self.on_cpu(Cores::All));
        if runner == Runner::Ours {
            let kept = small_squares(lab.stream, self.input.device, Self::HALF)?;
            return accept(&validate::equal(&lab.fetch(&kept)?, &expected));
        }
        lab.spoil(&mut self.kept)?;
        self.run(runner)?;
        let count = lab.stream.get(&self.count, 0)? as usize;
        accept(&validate::equal(
            &lab.fetch(&self.kept)?[..count],
            &expected,
        ))
    }
}

/// The prices of a European call and put, given the rate of interest and the volatility.
fn prices<T: Float>((spot, strike, years): (T, T, T), (rate, volatility): (T, T)) -> (T, T) {
    let (half, scale) = (
        T::from_f64(0.5),
        T::from_f64(-std::f64::consts::FRAC_1_SQRT_2),
    );
    let spread = volatility * years.sqrt();
    let d1 = ((spot / strike).ln() + (rate + half * volatility * volatility) * years) / spread;
    let discounted = strike * (-rate * years).exp();
    let call = half * (spot * (scale * d1).erfc() - discounted * (scale * (d1 - spread)).erfc());
    (call, call - spot + discounted)
}

#[gpu(T = [f32, f64])]
fn price_all<T: Float>(
    spot: &[T],
    strike: &[T],
    years: &[T],
    market: (T, T),
) -> (Buffer<T>, Buffer<T>) {
    (spot, strike, years)
        .gpu_iter()
        .map(|option| prices(option, market))
        .unzip()
}

const MARKET: (f64, f64) = (0.02, 0.3);

struct BlackScholes<'a, T> {
    lab: &'a Lab<'a>,
    host: [Vec<T>; 3],
    device: [Buffer<T>; 3],
    prices: [Buffer<T>; 2],
}

pub fn black_scholes<'a, T: Float + Random>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let column = |seed, low: f64, high: f64| {
        let mut values = random::<T>(size.steps(), seed);
        values
            .par_iter_mut()
            .for_each(|x| *x = T::from_f64(low + (high - low) * x.to_f64()));
        values
    };
    let host = [
        column(0, 5.0, 30.0),
        column(1, 1.0, 100.0),
        column(2, 0.25, 10.0),
    ];
    let (upload, new) = (
        |i: usize| lab.stream.upload(&host[i]),
        || lab.stream.device().alloc(size.steps()),
    );
    Ok(Box::new(BlackScholes {
        lab,
        device: [upload(0)?, upload(1)?, upload(2)?],
        prices: [new()?, new()?],
        host,
    }))
}

impl<T: Float> Case for BlackScholes<'_, T> {
    fn footprint(&self) -> Option<usize> {
        Some(5 * size_of_val(&*self.host[0]))
    }

    fn run(&mut self, runner: Runner) -> Result<()> {
        let market = (T::from_f64(MARKET.0), T::from_f64(MARKET.1));
        match runner {
            Runner::Ours => {
                let ([spot, strike, years], [call, put]) = (&self.device, &mut self.prices);
                price_all::queue_into::<T>(
                    self.lab.stream,
                    spot,
                    strike,
                    years,
                    market,
                    (call, put),
                )?;
            }
            Runner::Peer => {
                self.lab
                    .peer()?
                    .black_scholes(&self.device, MARKET, &mut self.prices)?
            }
            Runner::Cpu(cores) => {
                let [spot, strike, years] = &self.host;
                let output: &mut [[T; 2]] = &mut self.lab.workspace(spot.len());
                let rows = (black_box(output), spot, strike, years).into_par_iter();
                on(cores, || {
                    rows.for_each(|row| *row.0 = prices((*row.1, *row.2, *row.3), market).into())
                });
            }
        }
        Ok(())
    }

    /// Against the same formula in `f64`, within a few roundings of the largest term.
    fn validate(&mut self, runner: Runner) -> Result<()> {
        self.prices
            .iter_mut()
            .try_for_each(|prices| self.lab.spoil(prices))?;
        self.run(runner)?;
        let (calls, puts) = (
            self.lab.stream.download(&self.prices[0])?,
            self.lab.fetch(&self.prices[1])?,
        );
        let (puts, host) = (&*puts, &self.host);
        let rounding = if size_of::<T>() == 4 {
            f32::EPSILON.into()
        } else {
            f64::EPSILON
        };
        let is_right = |i: usize| {
            let [spot, strike, years] = host.each_ref().map(|column| column[i].to_f64());
            let (call, put) = prices((spot, strike, years), MARKET);
            let is_near = |found: T, wanted: f64| {
                (found.to_f64() - wanted).abs() <= 16.0 * rounding * (spot + strike)
            };
            is_near(calls[i], call) && is_near(puts[i], put)
        };
        let wrong = (0..calls.len())
            .into_par_iter()
            .filter(|&i| !is_right(i))
            .count();
        ensure!(
            wrong == 0,
            "{wrong} of {} options have a wrong price",
            calls.len()
        );
        Ok(())
    }
}
