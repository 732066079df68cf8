//! The table of benchmarks. A new operation is a row here and a function that prepares its case.

mod functions;
mod grouping;
mod job;
mod launch;
mod matrix;
mod on_buffers;
mod ordering;
mod product;
mod runtime;
mod slices;
mod sort;
mod vector;

use crate::{Case, Lab, Size, Work};
use anyhow::Result;
use host::{Device, reference::Cores};
use std::fmt;

/// One operation on one element type.
#[derive(Clone, Copy)]
pub struct Row {
    /// The operation.
    pub name: &'static str,
    /// The element type.
    pub element: &'static str,
    /// What it is measured against.
    pub peer: &'static str,
    /// What the time covers.
    pub kind: Kind,
    /// Whether ours is a `#[gpu]` function, whose PTX is not shipped.
    is_function: bool,
    /// The usual sizes.
    sizes: &'static [Size],
    work: fn(Size) -> Work,
    /// The largest sizes, in steps, that are worth the wait on one core and on all.
    cpu_limits: (usize, usize),
    prepare: for<'a> fn(&'a Lab<'a>, Size) -> Result<Box<dyn Case + 'a>>,
}

/// What a row's time covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The device's work, on data that is there already.
    Buffers,
    /// Everything from a slice to its result.
    Slices,
    /// The host's part of a launch.
    Launch,
    /// A sequence of calls, with the allocations or the wait that belong to it.
    Runtime,
}

const LENGTHS: &[Size] = &[
    Size::power(12),
    Size::power(16),
    Size::power(20),
    Size::power(24),
    Size::power(28),
];

fn bytes<const EACH: usize>(size: Size) -> Work {
    Work::Bytes(EACH * size.steps())
}

fn uploaded<const EACH: usize>(size: Size) -> Work {
    Work::Uploaded(EACH * size.steps())
}

const ADD: Row = Row {
    name: "add",
    element: "f32",
    peer: "CUB DeviceTransform",
    kind: Kind::Buffers,
    is_function: false,
    sizes: LENGTHS,
    work: bytes::<12>,
    cpu_limits: (usize::MAX, usize::MAX),
    prepare: vector::add,
};

const SUM: Row = Row {
    name: "sum",
    peer: "CUB DeviceReduce",
    work: bytes::<4>,
    prepare: vector::sum,
    ..ADD
};

const SCAN: Row = Row {
    name: "scan",
    peer: "CUB DeviceScan",
    work: bytes::<8>,
    prepare: vector::scan::<f32>,
    ..ADD
};

const HISTOGRAM: Row = Row {
    name: "histogram-256",
    peer: "CUB HistogramEven",
    work: bytes::<4>,
    prepare: vector::histogram::<256>,
    ..ADD
};

const SORT: Row = Row {
    name: "sort",
    element: "u32",
    peer: "CUB DeviceRadixSort",
    work: bytes::<8>,
    cpu_limits: (1 << 24, 1 << 24),
    prepare: sort::keys,
    ..ADD
};

const SLICES_ADD: Row = Row {
    name: "slices-add",
    peer: "cudaMemcpy around CUB DeviceTransform",
    kind: Kind::Slices,
    work: uploaded::<8>,
    prepare: slices::add,
    ..ADD
};

const LONE_SUM: Row = Row {
    name: "lone-sum",
    peer: "CUB DeviceReduce, and the wait",
    kind: Kind::Runtime,
    sizes: &[Size::power(16)],
    cpu_limits: (0, 0),
    prepare: runtime::lone_sum,
    ..SUM
};

const ARGMIN: Row = Row {
    name: "argmin-tuple",
    peer: "CUB ArgMin",
    is_function: true,
    sizes: &[Size::power(16), Size::power(28)],
    prepare: functions::argmin::<false>,
    ..SUM
};

const BLACK_SCHOLES: Row = Row {
    name: "black-scholes",
    peer: "CUDA C",
    sizes: &[Size::power(16), Size::power(26)],
    work: bytes::<20>,
    cpu_limits: (1 << 20, usize::MAX),
    prepare: functions::black_scholes::<f32>,
    ..ARGMIN
};

/// What the rows that have one large size share.
const LARGE: Row = Row {
    sizes: &[Size::power(28)],
    cpu_limits: (1 << 24, usize::MAX),
    ..SUM
};

/// Every benchmark.
pub static ROWS: &[Row] = &{
    let tables = [PRIMITIVES, product::ROWS, grouping::ROWS, ordering::ROWS];
    let mut all =
        [ADD; PRIMITIVES.len() + product::ROWS.len() + grouping::ROWS.len() + ordering::ROWS.len()];
    let (mut table, mut filled) = (0, 0);
    while table < tables.len() {
        let place = all
            .split_at_mut(filled)
            .1
            .split_at_mut(tables[table].len())
            .0;
        place.copy_from_slice(tables[table]);
        (filled, table) = (filled + place.len(), table + 1);
    }
    all
};

const PRIMITIVES: &[Row] = &[
    ADD,
    SUM,
    Row {
        name: "min",
        prepare: vector::min,
        ..SUM
    },
    Row {
        name: "max",
        prepare: vector::max,
        ..SUM
    },
    Row {
        name: "dot",
        peer: "cuBLAS dot",
        work: bytes::<8>,
        prepare: vector::dot,
        ..ADD
    },
    Row {
        name: "pi",
        element: "f64",
        peer: "CUB TransformReduce",
        work: |size| Work::Steps(size.steps()),
        prepare: vector::pi,
        ..ADD
    },
    Row {
        name: "matadd",
        prepare: matrix::add,
        ..ADD
    },
    Row {
        name: "transpose",
        peer: "cuBLAS geam",
        work: bytes::<8>,
        prepare: matrix::transpose,
        ..ADD
    },
    Row {
        element: "u32",
        prepare: vector::scan::<u32>,
        ..SCAN
    },
    SCAN,
    // Half of the elements are kept.
    Row {
        name: "select",
        peer: "CUB DeviceSelect",
        work: bytes::<6>,
        prepare: vector::select,
        ..SCAN
    },
    HISTOGRAM,
    Row {
        name: "histogram-4096",
        prepare: vector::histogram::<4096>,
        ..HISTOGRAM
    },
    SORT,
    Row {
        name: "sort-pairs",
        work: bytes::<16>,
        prepare: sort::pairs,
        ..SORT
    },
    Row {
        name: "q6",
        element: "mixed",
        peer: "CUB TransformReduce",
        work: bytes::<18>,
        prepare: functions::q6,
        ..ARGMIN
    },
    ARGMIN,
    Row {
        name: "argmin-struct",
        peer: "CUB TransformReduce",
        prepare: functions::argmin::<true>,
        ..ARGMIN
    },
    Row {
        name: "filter-map",
        peer: "CUB DeviceSelect",
        sizes: &[Size::power(28)],
        work: bytes::<6>,
        prepare: functions::filter_map,
        ..ARGMIN
    },
    BLACK_SCHOLES,
    Row {
        element: "f64",
        work: bytes::<40>,
        prepare: functions::black_scholes::<f64>,
        ..BLACK_SCHOLES
    },
    SLICES_ADD,
    Row {
        name: "slices-sum",
        peer: "cudaMemcpy around CUB DeviceReduce",
        work: uploaded::<4>,
        prepare: slices::sum,
        ..SLICES_ADD
    },
    Row {
        name: "slices-dot",
        peer: "cudaMemcpy around cuBLAS dot",
        prepare: slices::dot,
        ..SLICES_ADD
    },
    Row {
        name: "launch",
        element: "f32",
        peer: "a bare cust launch of the same PTX",
        kind: Kind::Launch,
        is_function: false,
        sizes: &[Size::power(8)],
        work: |_| Work::Steps(1),
        cpu_limits: (0, 0),
        prepare: launch::prepare,
    },
    LONE_SUM,
    Row {
        name: "graph-sum",
        peer: "CUB DeviceReduce in a graph",
        work: bytes::<{ 4 * runtime::SUMS }>,
        prepare: runtime::graph_sum,
        ..LONE_SUM
    },
    Row {
        name: "temporaries",
        peer: "the same calls into buffers that are kept",
        sizes: &[Size::power(20), Size::power(24)],
        work: bytes::<{ 36 * runtime::STEPS }>,
        prepare: runtime::temporaries,
        ..LONE_SUM
    },
];

/// The rows whose full names start with `prefix`.
pub fn find(prefix: &str) -> impl Iterator<Item = &'static Row> {
    (ROWS.iter()).filter(move |row| row.to_string().starts_with(prefix))
}

impl Row {
    /// The usual sizes.
    pub fn sizes(&self) -> impl Iterator<Item = Size> {
        self.sizes.iter().copied()
    }

    /// Whether the row means anything at `size`. A launch's time does only while the GPU keeps up.
    pub fn takes(&self, size: Size) -> bool {
        self.sizes().any(|usual| match self.kind {
            Kind::Launch => usual == size,
            _ => usual.is_like(size),
        })
    }

    /// Whether `device` can run the row. If not, this says why on standard error.
    pub fn runs_on(&self, device: &Device) -> bool {
        let obstacle =
            option_env!("KERNELS_GPU_NO_PTX").filter(|_| self.is_function && device.is_gpu());
        obstacle
            .inspect(|cause| eprintln!("leaving out {self}: {cause}"))
            .is_none()
    }

    /// What one call does.
    pub fn work(&self, size: Size) -> Work {
        (self.work)(size)
    }

    /// Makes the inputs and allocates the outputs.
    pub fn prepare<'a>(&self, lab: &'a Lab, size: Size) -> Result<Box<dyn Case + 'a>> {
        (self.prepare)(lab, size)
    }

    pub(crate) fn most_cpu_steps(&self, cores: Cores) -> usize {
        match cores {
            Cores::One => self.cpu_limits.0,
            Cores::All => self.cpu_limits.1,
        }
    }
}

/// The full name, such as `scan/u32`.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.name, self.element)
    }
}
