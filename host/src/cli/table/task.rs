//! An operation with its type, size and parameters, but no data yet.

use super::{AnySteps, Layout, Operation, Output};
use crate::cli::Failure;
use crate::cli::bounds::WideRange;
use crate::cli::failure::refuse;
use crate::cli::values::{Scalar, width, with_type};
use crate::ops::Order;
use kernels_gpu::{Number, NumberType};
use std::ops::Range;

/// The most bins in a histogram.
const MAX_BINS: usize = 1 << 20;
/// The most steps whose midpoints an `f64` tells apart.
const MAX_STEPS: usize = 1 << 52;

/// The size of a task. A vector is one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// The rows of the first input.
    pub rows: usize,
    /// The columns of `a` and rows of `b` in a product. Other operations ignore it.
    pub inner: usize,
    /// The columns of the last input.
    pub cols: usize,
}

impl Size {
    /// A vector of `len` elements, or `len` steps.
    pub fn vector(len: usize) -> Self {
        Self {
            rows: 1,
            inner: 1,
            cols: len,
        }
    }

    /// Square matrices.
    pub fn square(side: usize) -> Self {
        Self {
            rows: side,
            inner: side,
            cols: side,
        }
    }

    /// `rows * cols`, or `usize::MAX` if that overflows.
    pub fn elements(self) -> usize {
        self.rows.saturating_mul(self.cols)
    }
}

/// Everything about a job but its data. The scalars are of the task's type.
#[derive(Clone)]
pub struct Task {
    /// The row of the table.
    pub operation: &'static Operation,
    /// The inputs' type.
    pub number_type: NumberType,
    /// The inputs' size.
    pub size: Size,
    /// Whether a scan leaves out each element's own value.
    pub exclusive: bool,
    /// What `select` keeps is less than this.
    pub below: Option<Scalar>,
    /// What `select` keeps is greater than this.
    pub above: Option<Scalar>,
    /// The direction of a sort.
    pub order: Order,
    /// What a variance takes off the number of elements.
    pub ddof: usize,
    /// Which quantile, from 0 to 1.
    pub fraction: f64,
    /// How many of the greatest elements.
    pub k: usize,
    /// A histogram's bins.
    pub bins: usize,
    /// A histogram's range.
    pub range: Range<Scalar>,
    /// What stands in for `range` if the type cannot hold its ends.
    pub(crate) wide_range: Option<WideRange>,
}

impl Task {
    /// A task whose parameters suit random data: `select` keeps half, and a histogram has 256
    /// bins over all of it.
    pub fn new(operation: &'static Operation, number_type: NumberType, size: Size) -> Self {
        let [low, middle, high] = with_type!(number_type, T => match number_type.is_float() {
            true => [0.0, 0.5, 1.0].map(T::from_f64),
            false => {
                let middle = (T::LOWEST.to_f64() + T::HIGHEST.to_f64()) / 2.0;
                [T::LOWEST, T::from_f64(middle), T::HIGHEST]
            }
        }.map(Scalar::new));
        Self {
            operation,
            number_type,
            size,
            exclusive: false,
            below: Some(middle),
            above: None,
            order: Order::Ascending,
            ddof: 0,
            fraction: 0.5,
            k: size.elements().min(10),
            bins: 256,
            range: low..high,
            wide_range: None,
        }
    }

    /// The bytes that the operation must read and write at least, given its output's length.
    pub fn bytes_moved(&self, output_len: usize) -> f64 {
        self.input_bytes() as f64 + output_len as f64 * width(self.output_type()) as f64
    }

    /// The arithmetic operations that it needs; 0 if it only moves or counts data.
    pub fn flops(&self) -> f64 {
        let terms = match self.operation.layout {
            Layout::Product => self.size.inner,
            _ => 1,
        };
        self.size.elements() as f64 * terms as f64 * self.operation.flops_each as f64
    }

    /// The size in words, such as `1000 f32` or `17 × 33 by 33 × 19 f64`.
    pub fn describe(&self) -> String {
        let (Size { rows, inner, cols }, number_type) = (self.size, self.number_type);
        match self.operation.layout {
            Layout::Vector => format!("{cols} {number_type}"),
            Layout::Steps => format!("{cols} steps in {number_type}"),
            Layout::Matrix => format!("{rows} × {cols} {number_type}"),
            Layout::Product => format!("{rows} × {inner} by {inner} × {cols} {number_type}"),
        }
    }

    /// The rows and columns of each input.
    pub(crate) fn input_sizes(&self) -> Vec<(usize, usize)> {
        let Size { rows, inner, cols } = self.size;
        match self.operation.layout {
            Layout::Product => vec![(rows, inner), (inner, cols)],
            _ => vec![(rows, cols); self.operation.inputs],
        }
    }

    pub(crate) fn input_bytes(&self) -> u128 {
        let lens = self
            .input_sizes()
            .into_iter()
            .map(|(rows, cols)| rows as u128 * cols as u128);
        let len = lens.fold(0, u128::saturating_add);
        len.saturating_mul(width(self.number_type) as u128)
    }

    pub(crate) fn output_type(&self) -> NumberType {
        match self.operation.output {
            Output::Counts | Output::Index => NumberType::U64,
            Output::Statistic => NumberType::F64,
            _ => self.number_type,
        }
    }

    /// The most elements that the output can have.
    pub(crate) fn output_len(&self) -> usize {
        match self.operation.output {
            output if output.is_scalar() => 1,
            Output::Top => self.k,
            Output::Counts => self.bins,
            _ => self.size.elements(),
        }
    }

    pub(crate) fn output_bytes(&self) -> u128 {
        self.output_len() as u128 * width(self.output_type()) as u128
    }

    pub(crate) fn steps(&self) -> Box<dyn AnySteps> {
        (self.operation.steps)(self.number_type)
    }

    /// Refuses a task that has no answer.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        let (Operation { name, types, .. }, len) = (self.operation, self.size.elements());
        if !types.contains(&self.number_type) {
            refuse!("{name} works in {}, not {}", types[0], self.number_type);
        }
        if self.operation.layout == Layout::Steps && !(1..=MAX_STEPS).contains(&len) {
            refuse!("{name} takes from 1 to 2^52 steps, not {len}");
        }
        if self.operation.output.is_scalar() && self.operation.output != Output::Total && len == 0 {
            refuse!("an empty input has no {name}; give at least one element");
        }
        if self.ddof > 0 && self.ddof >= len {
            refuse!(
                "--ddof must be less than the {len} elements, not {}",
                self.ddof
            );
        }
        if !(0.0..=1.0).contains(&self.fraction) {
            refuse!("--q must be from 0 to 1, not {}", self.fraction);
        }
        if self.k > len {
            refuse!("--k is {}, but there are only {len} elements", self.k);
        }
        if !(1..=MAX_BINS).contains(&self.bins) {
            refuse!("--bins must be from 1 to {MAX_BINS}, not {}", self.bins);
        }
        let Range { start, end } = self.range;
        if !(start.float().is_finite() && end.float().is_finite()) {
            refuse!("--min and --max must be finite, not {start} and {end}");
        }
        if with_type!(self.number_type, T => start.get::<T>() >= end.get::<T>()) {
            refuse!(
                "--min must be less than --max, but as {} they are {start} and {end}",
                self.number_type
            );
        }
        Ok(())
    }
}
