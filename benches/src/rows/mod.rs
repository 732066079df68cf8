//! The table of benchmarks. A new operation is a row here and a function that prepares its case.

mod functions;
mod grouping;
mod job;
mod launch;
mod matrix;
mod on_buffers;
mod ordering;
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
    /// The usual sizes, each with the least ratio that we promise there.
    floors: &'static [(Size, Option<f64>)],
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

/// The five usual lengths, with a floor at 2^12, one at 2^16 and 2^20, and one at 2^24 and 2^28.
const fn lengths(tiny: Option<f64>, small: f64, large: f64) -> [(Size, Option<f64>); 5] {
    let (small, large) = (Some(small), Some(large));
    by_length([tiny, small, small, large, large])
}

const fn by_length(floors: [Option<f64>; 5]) -> [(Size, Option<f64>); 5] {
    [
        (Size::power(12), floors[0]),
        (Size::power(16), floors[1]),
        (Size::power(20), floors[2]),
        (Size::power(24), floors[3]),
        (Size::power(28), floors[4]),
    ]
}

/// The usual products, with a floor for the small and ragged ones and one for the large.
const fn products(awkward: Option<f64>, large: Option<f64>) -> [(Size, Option<f64>); 6] {
    [
        (Size::cube(512), awkward),
        (Size::cube(1000), awkward),
        (Size::cube(2048), large),
        (Size::cube(4096), large),
        (Size::Product(4097, 4095, 4093), awkward),
        (Size::cube(8192), large),
    ]
}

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
    floors: &lengths(Some(1.0), 1.0, 0.99),
    work: bytes::<12>,
    cpu_limits: (usize::MAX, usize::MAX),
    prepare: vector::add,
};

const SUM: Row = Row {
    name: "sum",
    peer: "CUB DeviceReduce",
    floors: &lengths(None, 1.8, 0.99),
    work: bytes::<4>,
    prepare: vector::sum,
    ..ADD
};

const SCAN: Row = Row {
    name: "scan",
    peer: "CUB DeviceScan",
    floors: &lengths(None, 1.2, 1.0),
    work: bytes::<8>,
    prepare: vector::scan::<f32>,
    ..ADD
};

const HISTOGRAM: Row = Row {
    name: "histogram-256",
    peer: "CUB HistogramEven",
    floors: &lengths(None, 1.0, 1.0),
    work: bytes::<4>,
    prepare: vector::histogram::<256>,
    ..ADD
};

const SORT: Row = Row {
    name: "sort",
    element: "u32",
    peer: "CUB DeviceRadixSort",
    floors: &lengths(None, 0.9, 0.9),
    work: bytes::<8>,
    cpu_limits: (1 << 24, 1 << 24),
    prepare: sort::keys,
    ..ADD
};

const MATMUL: Row = Row {
    name: "matmul",
    peer: "cuBLAS gemm",
    floors: &products(Some(0.85), Some(0.95)),
    work: |size| Work::Flops(2 * size.steps()),
    cpu_limits: (1 << 30, 1 << 33),
    prepare: matrix::matmul::<f32>,
    ..ADD
};

const SLICES_ADD: Row = Row {
    name: "slices-add",
    peer: "cudaMemcpy around CUB DeviceTransform",
    kind: Kind::Slices,
    floors: &by_length([Some(1.0), Some(1.0), Some(1.0), None, Some(4.0)]),
    work: uploaded::<8>,
    prepare: slices::add,
    ..ADD
};

const LONE_SUM: Row = Row {
    name: "lone-sum",
    peer: "CUB DeviceReduce, and the wait",
    kind: Kind::Runtime,
    floors: &[(Size::power(16), Some(1.2))],
    cpu_limits: (0, 0),
    prepare: runtime::lone_sum,
    ..SUM
};

const ARGMIN: Row = Row {
    name: "argmin-tuple",
    peer: "CUB ArgMin",
    is_function: true,
    floors: &[(Size::power(16), None), (Size::power(28), Some(0.98))],
    prepare: functions::argmin::<false>,
    ..SUM
};

const BLACK_SCHOLES: Row = Row {
    name: "black-scholes",
    peer: "CUDA C",
    floors: &[(Size::power(16), None), (Size::power(26), Some(0.9))],
    work: bytes::<20>,
    cpu_limits: (1 << 20, usize::MAX),
    prepare: functions::black_scholes::<f32>,
    ..ARGMIN
};

/// What the rows that have one large size share.
const LARGE: Row = Row {
    floors: &[(Size::power(28), None)],
    cpu_limits: (1 << 24, usize::MAX),
    ..SUM
};

/// Every benchmark.
pub static ROWS: &[Row] = &{
    let tables = [PRIMITIVES, grouping::ROWS, ordering::ROWS];
    let mut all = [ADD; PRIMITIVES.len() + grouping::ROWS.len() + ordering::ROWS.len()];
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
        floors: &lengths(None, 1.8, 1.0),
        work: bytes::<8>,
        prepare: vector::dot,
        ..ADD
    },
    Row {
        name: "pi",
        element: "f64",
        peer: "CUB TransformReduce",
        floors: &lengths(None, 1.0, 1.0),
        work: |size| Work::Steps(size.steps()),
        prepare: vector::pi,
        ..ADD
    },
    Row {
        name: "matadd",
        floors: &by_length([None; 5]),
        prepare: matrix::add,
        ..ADD
    },
    Row {
        name: "transpose",
        peer: "cuBLAS geam",
        floors: &lengths(None, 1.0, 1.0),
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
        floors: &lengths(None, 1.5, 2.0),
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
    MATMUL,
    Row {
        element: "f64",
        floors: &products(None, None),
        prepare: matrix::matmul::<f64>,
        ..MATMUL
    },
    Row {
        name: "q6",
        element: "mixed",
        peer: "CUB TransformReduce",
        floors: &[(Size::power(16), None), (Size::power(28), Some(0.99))],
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
        floors: &[(Size::power(28), Some(1.1))],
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
        floors: &[(Size::power(8), Some(1.0 / 1.1))],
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
        floors: &[(Size::power(20), Some(0.9)), (Size::power(24), Some(0.95))],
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
        self.floors.iter().map(|(size, _)| *size)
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

    /// The least that the peer's time over ours may be at `size`.
    pub fn floor(&self, size: Size) -> Option<f64> {
        self.floors.iter().find(|(usual, _)| *usual == size)?.1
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
