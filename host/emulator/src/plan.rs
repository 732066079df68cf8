//! A launch: what the host asks for, and the validated form that threads read.

use crate::{Memory, Problem, Report};
use kernels_gpu::__hopper::MapLayout;
use kernels_gpu::entry::{Entry, Param, ParamKind, RawView};
use kernels_gpu::machine::Space;
use kernels_gpu::{Dim3, Packet, Shape};
use std::sync::OnceLock;

/// What a kernel receives for one parameter. Offsets count bytes, and lengths count elements.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Argument<'a> {
    /// The bytes of a value.
    Value(&'a [u8]),
    /// Part of an allocation, for an `In` or an `Out`.
    Global {
        memory: &'a Memory,
        offset: usize,
        len: usize,
    },
    /// A shared array that is sized at launch, and lies after the entry's fixed ones.
    Shared { offset: usize, len: usize },
    /// Part of [`Launch::constants`].
    Constant { offset: usize, len: usize },
}

/// One launch of one kernel.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The kernel.
    pub entry: &'static Entry,
    /// Its grid and block.
    pub shape: Shape,
    /// All the shared memory of a block.
    pub shared_bytes: usize,
    /// The contents of constant memory.
    pub constants: &'a [u8],
    /// One for each of the entry's parameters.
    pub arguments: &'a [Argument<'a>],
}

/// A global address is the number of its buffer above this many bits of offset.
const OFFSET_BITS: u32 = 48;
const MAX_BLOCK_THREADS: usize = 1024;
/// More than any GPU gives a block.
const MAX_SHARED_BYTES: usize = 1 << 20;

/// The blocks of a cluster have their parts of shared memory at multiples of this.
const SHARED_ALIGN: usize = 1024;

/// A named array in some memory.
pub(crate) struct Array {
    pub param: Param,
    pub address: u64,
    pub len: usize,
}

/// An `In` or `Out` argument.
pub(crate) struct Buffer {
    pub memory: Memory,
    pub offset: usize,
    pub bytes: usize,
    pub writable: bool,
    copy: OnceLock<Box<[Packet<u8>]>>,
}

impl Buffer {
    /// The bytes as plain memory, for a slice to borrow. The first call makes the copy.
    pub fn snapshot(&self) -> &[u8] {
        let copy = self.copy.get_or_init(|| {
            let mut copy = bytemuck::zeroed_slice_box(self.bytes.div_ceil(16));
            self.memory.load(
                self.offset,
                &mut bytemuck::cast_slice_mut(&mut copy)[..self.bytes],
            );
            copy
        });
        &bytemuck::cast_slice(copy)[..self.bytes]
    }
}

/// The emulator runs a cluster as one large block, whose ranks go through the real blocks in turn.
pub(crate) struct Plan {
    pub entry: &'static Entry,
    pub shape: Shape,
    /// The grid of clusters.
    pub grid: Dim3,
    /// Those of one block of a cluster.
    shared_bytes: usize,
    pub constants: Vec<u8>,
    /// The bytes of each parameter.
    pub arguments: Vec<Vec<u8>>,
    pub buffers: Vec<Buffer>,
    /// The `threadIdx` of each rank in a block.
    pub thread_positions: Vec<Dim3>,
    arrays: Vec<Array>,
}

impl Plan {
    pub fn new(launch: &Launch) -> Result<Self, Box<Report>> {
        Self::validate(launch).map_err(|why| Report::new(Problem::InvalidLaunch, why))
    }

    fn validate(launch: &Launch) -> Result<Self, String> {
        validate_sizes(launch)?;
        let (entry, Shape { grid, block, .. }) = (launch.entry, launch.shape);
        let fixed = entry.0.shared_arrays;
        let fixed_arrays = fixed.iter().enumerate().map(|(index, array)| Array {
            param: array.param,
            address: kernels_gpu::__private::shared_offset(fixed, index) as u64,
            len: array.len,
        });
        let mut plan = Self {
            entry,
            shape: launch.shape,
            grid: Dim3::new(grid.x / entry.0.cluster, grid.y, grid.z),
            shared_bytes: launch.shared_bytes,
            constants: launch.constants.to_vec(),
            arguments: Vec::new(),
            buffers: Vec::new(),
            thread_positions: (0..block.volume() * entry.0.cluster)
                .map(|rank| position(rank % block.volume(), block))
                .collect(),
            arrays: fixed_arrays.collect(),
        };
        for (&param, &argument) in entry.params().iter().zip(launch.arguments) {
            let bytes = plan.bind(param, argument).ok_or_else(|| {
                format!(
                    "the argument for `{}` has the wrong kind, size or alignment",
                    param.name
                )
            })?;
            plan.arguments.push(bytes);
        }
        Ok(plan)
    }

    /// The bytes that the kernel receives, or `None` if the argument does not suit the parameter.
    fn bind(&mut self, param: Param, argument: Argument) -> Option<Vec<u8>> {
        let bytes_within = |offset: usize, len: usize, room: usize| {
            let bytes = len.checked_mul(param.element_bytes)?;
            (offset.checked_add(bytes)? <= room).then_some(bytes)
        };
        let (address, len) = match (param.kind, argument) {
            (ParamKind::Value, Argument::Value(bytes)) => {
                return (bytes.len() == param.element_bytes).then(|| bytes.to_vec());
            }
            (ParamKind::TensorMap, Argument::Value(bytes)) => {
                let layout: MapLayout = bytemuck::try_pod_read_unaligned(bytes).ok()?;
                let (view, offset) = (self.arrays.last()?, self.buffers.last()?.offset);
                let steps = layout
                    .strides
                    .map(|stride| stride.wrapping_mul(view.param.element_bytes));
                let is_aligned = (offset | steps[0] | steps[1]).is_multiple_of(16);
                return (layout.is_empty() || is_aligned && layout.fits(view.len))
                    .then(|| bytes.to_vec());
            }
            (
                ParamKind::In | ParamKind::Out,
                Argument::Global {
                    memory,
                    offset,
                    len,
                },
            ) => {
                self.buffers.push(Buffer {
                    memory: memory.clone(),
                    offset,
                    bytes: bytes_within(offset, len, memory.len())?,
                    writable: param.kind == ParamKind::Out,
                    copy: OnceLock::new(),
                });
                (
                    (self.buffers.len() as u64) << OFFSET_BITS | offset as u64,
                    len,
                )
            }
            (ParamKind::Shared, Argument::Shared { offset, len }) if offset % 16 == 0 => {
                bytes_within(offset, len, self.shared_bytes)?;
                (offset as u64, len)
            }
            (ParamKind::Constant, Argument::Constant { offset, len }) if offset % 16 == 0 => {
                bytes_within(offset, len, self.constants.len())?;
                (offset as u64, len)
            }
            _ => return None,
        };
        self.arrays.push(Array {
            param,
            address,
            len,
        });
        let view = RawView {
            start: address,
            len: len as u64,
        };
        Some(bytemuck::bytes_of(&view).to_vec())
    }

    /// The index in `buffers` of a global address, and its offset in that buffer's memory.
    #[inline]
    pub fn locate(address: u64) -> (usize, usize) {
        let offset = address & ((1 << OFFSET_BITS) - 1);
        ((address >> OFFSET_BITS) as usize - 1, offset as usize)
    }

    /// The address by which the arrays know a place in any block of a cluster.
    pub fn in_first_block(&self, space: Space, address: u64) -> u64 {
        match space {
            Space::Shared if self.entry.0.cluster > 1 => address % self.shared_base(1),
            _ => address,
        }
    }

    /// Where the shared memory of a `block` of the cluster starts.
    pub fn shared_base(&self, block: usize) -> u64 {
        (block * self.shared_bytes.next_multiple_of(SHARED_ALIGN)) as u64
    }

    pub fn cluster_shared_bytes(&self) -> usize {
        self.shared_base(self.entry.0.cluster - 1) as usize + self.shared_bytes
    }

    /// Which block of its cluster a thread is in.
    #[inline]
    pub fn block_in_cluster(&self, rank: usize) -> usize {
        match self.entry.0.cluster {
            1 => 0,
            _ => rank / self.shape.block.volume(),
        }
    }

    /// The `blockIdx` of a thread of the cluster at this position.
    #[inline]
    pub fn block_position(&self, Dim3 { x, y, z }: Dim3, rank: usize) -> Dim3 {
        Dim3::new(x * self.entry.0.cluster + self.block_in_cluster(rank), y, z)
    }

    /// The array that holds `address`, or failing that one that ends there.
    pub fn array_at(&self, space: Space, address: u64) -> Option<&Array> {
        let kind = match space {
            Space::ReadOnly => ParamKind::In,
            Space::Global => ParamKind::Out,
            Space::Shared => ParamKind::Shared,
            Space::Constant => ParamKind::Constant,
        };
        self.arrays
            .iter()
            .filter(|array| array.param.kind == kind && array.address <= address)
            .max_by_key(|array| (array.address, array.len))
    }

    pub fn block_threads(&self) -> usize {
        self.thread_positions.len()
    }

    /// Names a thread by the numbers of its block and of its rank in that block.
    pub fn who(&self, block: usize, rank: usize) -> (Dim3, Dim3) {
        (
            self.block_position(position(block, self.grid), rank),
            self.thread_positions[rank],
        )
    }
}

/// The `index`th position in `size`, with x varying fastest.
pub(crate) fn position(index: usize, size: Dim3) -> Dim3 {
    Dim3::new(
        index % size.x,
        index / size.x % size.y,
        index / size.x / size.y,
    )
}

fn validate_sizes(launch: &Launch) -> Result<(), String> {
    let (entry, Shape { grid, block, .. }) = (launch.entry, launch.shape);
    if let Some(threads) = entry.block()
        && block != threads.into()
    {
        return Err(format!("it needs blocks of {threads} threads, not {block}"));
    }
    if !(1..=MAX_BLOCK_THREADS).contains(&block.volume()) {
        return Err(format!(
            "a block has 1 to {MAX_BLOCK_THREADS} threads, not {block}"
        ));
    }
    if !(1..=usize::MAX / 2).contains(&grid.volume()) {
        return Err(format!("the grid {grid} is empty or too large"));
    }
    if !grid.x.is_multiple_of(entry.0.cluster) {
        return Err(format!("the grid {grid} is not whole clusters"));
    }
    let (least, given) = (entry.shared_bytes(), launch.shared_bytes);
    if !(least..=MAX_SHARED_BYTES).contains(&given) {
        return Err(format!(
            "it takes {least} to {MAX_SHARED_BYTES} bytes of shared memory, not {given}"
        ));
    }
    let (wanted, given) = (entry.params().len(), launch.arguments.len());
    if wanted != given {
        return Err(format!("it takes {wanted} arguments, not {given}"));
    }
    Ok(())
}
