//! The table of operations, which the command line, the report, the tests and the soak read.
//!
//! A new operation is a row here and a function that gives its `Steps`.

mod matrix;
mod statistics;
mod steps;
mod task;
mod vector;

pub(crate) use steps::{AnySteps, Buffers};
pub use task::{Size, Task};

use super::values::{ALL_TYPES, with_type};
use kernels_gpu::NumberType;
use kernels_gpu::textbook::source;

/// One row of the table.
pub struct Operation {
    /// The subcommand.
    pub name: &'static str,
    /// What it does, in a line.
    pub about: &'static str,
    /// The element types it takes. The first is the default for random data.
    pub types: &'static [NumberType],
    /// How many input arrays it takes.
    pub inputs: usize,
    /// How its size is given.
    pub layout: Layout,
    /// What it makes.
    pub output: Output,
    /// The source text of its textbook kernels, if it has any.
    pub textbook_source: Option<&'static str>,
    /// Its own flags, without the dashes.
    pub(crate) flags: &'static [&'static str],
    /// Arithmetic operations for each element, step or term of a matrix product.
    flops_each: usize,
    /// The most copies of the input, beside its output, that it needs on the device.
    pub(crate) device_copies: u128,
    /// Whether the CPU's version sorts a copy of the input.
    pub(crate) sorts_a_copy: bool,
    steps: fn(NumberType) -> Box<dyn AnySteps>,
}

/// How an operation's size is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The inputs' length.
    Vector,
    /// The steps of an integral.
    Steps,
    /// Rows and columns.
    Matrix,
    /// Rows, an inner dimension and columns.
    Product,
}

/// What an operation makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// An element for each row and column.
    Elements,
    /// The same, with rows and columns swapped.
    Transposed,
    /// The input, rearranged in place.
    InPlace,
    /// Some of the input's elements.
    Kept,
    /// One number, whatever the input.
    Total,
    /// One of the input's elements, so there must be one.
    Extreme,
    /// A `u64` for each bin.
    Counts,
    /// The index of one of the input's elements.
    Index,
    /// One `f64` that describes the input, which must have elements.
    Statistic,
    /// So many of the input's elements.
    Top,
}

impl Output {
    /// Whether it is one number.
    pub fn is_scalar(self) -> bool {
        matches!(
            self,
            Self::Total | Self::Extreme | Self::Index | Self::Statistic
        )
    }
}

macro_rules! each_type {
    ($steps:path) => {
        |number_type| {
            use $steps as steps;
            with_type!(number_type, T => Box::new(steps::<T>()))
        }
    };
}

/// What most rows have in common.
const VECADD: Operation = Operation {
    name: "vecadd",
    about: "Add two vectors",
    types: ALL_TYPES,
    inputs: 2,
    layout: Layout::Vector,
    output: Output::Elements,
    textbook_source: Some(source::ADD),
    flags: &[],
    flops_each: 1,
    device_copies: 0,
    sorts_a_copy: false,
    steps: each_type!(vector::add),
};

const ARGMIN: Operation = Operation {
    name: "argmin",
    about: "Index of the first least element of a vector, counted from 0",
    inputs: 1,
    output: Output::Index,
    textbook_source: None,
    flops_each: 0,
    steps: each_type!(statistics::argmin),
    ..VECADD
};

/// Every operation.
pub static OPERATIONS: &[Operation] = &[
    VECADD,
    Operation {
        name: "dot",
        about: "Dot product of two vectors",
        output: Output::Total,
        textbook_source: Some(source::DOT),
        flops_each: 2,
        steps: each_type!(vector::dot),
        ..VECADD
    },
    Operation {
        name: "sum",
        about: "Sum of a vector",
        inputs: 1,
        output: Output::Total,
        textbook_source: Some(source::TREE),
        steps: each_type!(vector::sum),
        ..VECADD
    },
    Operation {
        name: "min",
        about: "Least element of a vector",
        inputs: 1,
        output: Output::Extreme,
        textbook_source: Some(source::TREE),
        steps: each_type!(vector::min),
        ..VECADD
    },
    Operation {
        name: "max",
        about: "Greatest element of a vector",
        inputs: 1,
        output: Output::Extreme,
        textbook_source: Some(source::TREE),
        steps: each_type!(vector::max),
        ..VECADD
    },
    Operation {
        name: "pi",
        about: "π by the midpoint rule for 4/(1+x²) on [0, 1]",
        types: &[NumberType::F64],
        inputs: 0,
        layout: Layout::Steps,
        output: Output::Total,
        textbook_source: Some(source::PI),
        flags: &["steps"],
        flops_each: 6,
        steps: |_| Box::new(vector::pi()),
        ..VECADD
    },
    Operation {
        name: "matadd",
        about: "Add two matrices",
        layout: Layout::Matrix,
        textbook_source: Some(source::MATADD),
        flags: &["rows", "cols"],
        steps: each_type!(matrix::add),
        ..VECADD
    },
    Operation {
        name: "transpose",
        about: "Transpose a matrix",
        inputs: 1,
        layout: Layout::Matrix,
        output: Output::Transposed,
        textbook_source: Some(source::TRANSPOSE),
        flags: &["rows", "cols"],
        flops_each: 0,
        steps: each_type!(matrix::transpose),
        ..VECADD
    },
    Operation {
        name: "matmul",
        about: "Multiply a rows × inner matrix by an inner × cols one",
        layout: Layout::Product,
        textbook_source: Some(source::MATMUL),
        flags: &["rows", "inner", "cols"],
        flops_each: 2,
        steps: each_type!(matrix::multiply),
        ..VECADD
    },
    Operation {
        name: "scan",
        about: "Prefix sums of a vector",
        inputs: 1,
        textbook_source: None,
        flags: &["exclusive"],
        steps: each_type!(vector::scan),
        ..VECADD
    },
    Operation {
        name: "select",
        about: "Keep the elements within bounds, in order",
        inputs: 1,
        output: Output::Kept,
        textbook_source: None,
        flags: &["lt", "gt"],
        flops_each: 0,
        steps: each_type!(vector::select),
        ..VECADD
    },
    Operation {
        name: "histogram",
        about: "Count the elements in even bins",
        inputs: 1,
        output: Output::Counts,
        textbook_source: None,
        flags: &["bins", "min", "max"],
        flops_each: 0,
        steps: each_type!(vector::histogram),
        ..VECADD
    },
    Operation {
        name: "sort",
        about: "Sort a vector",
        output: Output::InPlace,
        flags: &["descending"],
        sorts_a_copy: true,
        steps: each_type!(statistics::sort),
        ..ARGMIN
    },
    ARGMIN,
    Operation {
        name: "argmax",
        about: "Index of the first greatest element of a vector, counted from 0",
        steps: each_type!(statistics::argmax),
        ..ARGMIN
    },
    Operation {
        name: "mean",
        about: "Mean of a vector",
        output: Output::Statistic,
        flops_each: 1,
        steps: each_type!(statistics::mean),
        ..ARGMIN
    },
    Operation {
        name: "variance",
        about: "Variance of a vector",
        output: Output::Statistic,
        flags: &["ddof"],
        flops_each: 3,
        steps: each_type!(statistics::variance),
        ..ARGMIN
    },
    Operation {
        name: "quantile",
        about: "Quantile of a vector, such as its median",
        output: Output::Statistic,
        flags: &["q"],
        sorts_a_copy: true,
        steps: each_type!(statistics::quantile),
        ..ARGMIN
    },
    Operation {
        name: "topk",
        about: "The greatest elements of a vector, greatest first",
        output: Output::Top,
        flags: &["k"],
        sorts_a_copy: true,
        steps: each_type!(statistics::top_k),
        ..ARGMIN
    },
    Operation {
        name: "unique",
        about: "The distinct elements of a vector, in ascending order",
        output: Output::Kept,
        device_copies: 2,
        sorts_a_copy: true,
        steps: each_type!(statistics::unique),
        ..ARGMIN
    },
];

/// The row with this name.
pub fn find(name: &str) -> Option<&'static Operation> {
    OPERATIONS.iter().find(|operation| operation.name == name)
}

impl Operation {
    /// Whether it works on matrices, and its textbook kernel on a 2-D grid.
    pub fn is_matrix(&self) -> bool {
        matches!(self.layout, Layout::Matrix | Layout::Product)
    }

    /// A size of `elements`: for matrices, the largest square of no more.
    pub fn size(&self, elements: usize) -> Size {
        match self.is_matrix() {
            true => Size::square(elements.isqrt()),
            false => Size::vector(elements),
        }
    }
}
