//! Typed descriptions of compiled kernels, for any host that wants to launch them.
//!
//! # Calling convention
//! An entry's PTX is a complete module. Its first parameter is the device address of a zeroed
//! 16-byte [fault record](Fault), or 0 to have failed checks trap. One parameter follows for each
//! of [`Entry::params`]: a value as it is, and anything else as a [`RawView`]. The launch needs
//! [`Entry::shared_bytes`] of dynamic shared memory, and [`Entry::block`] threads where that is set.
//! Over 48 KiB of shared memory must first be allowed, by the function's attribute for that.

#[doc(hidden)]
pub use crate::hardware::Refusal;
pub use crate::hardware::Target;

use crate::Dim3;
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

/// A kernel whose parameters, after the thread, are the tuple `P`.
///
/// [`kernel`](crate::kernel) on `fn name` provides it as `name::kernel()`.
pub struct Kernel<P> {
    pub(crate) name: &'static str,
    pub(crate) entry: Option<&'static Entry>,
    pub(crate) params: PhantomData<fn(P) -> P>,
}

impl<P> Kernel<P> {
    /// The name of the kernel's function.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The compiled entry, or `None` if `#[kernel]` does not list these generic arguments.
    pub fn entry(self) -> Option<&'static Entry> {
        self.entry
    }
}

impl<P> Clone for Kernel<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Kernel<P> {}

impl<P> core::fmt::Debug for Kernel<P> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(self.entry.map_or(self.name, Entry::name))
    }
}

/// One instance of a kernel, such as `vec_add_f32`.
pub struct Entry(#[doc(hidden)] pub crate::__private::EntryParts);

impl Entry {
    /// The name of the `.entry` in the PTX.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// A PTX module for the [target](Self::target) that holds this entry alone, or why there is none.
    pub fn ptx(&self) -> Result<&'static str, &'static str> {
        self.0.ptx
    }

    /// The same module for compute capability 9.0 and later, in the form that may be launched while
    /// the kernel before it still runs.
    #[doc(hidden)]
    pub fn early_ptx(&self) -> Option<&'static str> {
        self.0.early_ptx
    }

    /// The oldest GPUs that run it.
    pub fn target(&self) -> Target {
        self.0.target
    }

    /// The compiler that made the PTX, such as `rustc 1.95.0`.
    pub fn compiler(&self) -> Option<&'static str> {
        self.0
            .ptx
            .ok()?
            .lines()
            .next()?
            .strip_prefix("// compiler: ")
    }

    /// The parameters that follow the fault record.
    pub fn params(&self) -> &'static [Param] {
        self.0.params
    }

    /// The one-dimensional block that the kernel requires, if it does.
    pub fn block(&self) -> Option<usize> {
        (self.0.block != 0).then_some(self.0.block)
    }

    /// The shared memory that the kernel's fixed arrays take, a multiple of 16 bytes.
    /// Arrays sized at launch go after it.
    pub fn shared_bytes(&self) -> usize {
        self.0.shared_bytes
    }

    /// The number that stands for this entry in a fault record.
    pub fn id(&self) -> u32 {
        self.0.id
    }
}

/// One parameter of an [`Entry`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Param {
    /// Its name in the source.
    pub name: &'static str,
    /// How it is passed.
    pub kind: ParamKind,
    /// The size in bytes of the value, or of one element of the view.
    pub element_bytes: usize,
    pub(crate) element_align: usize,
    pub(crate) element_type: fn() -> &'static str,
}

impl Param {
    /// The type of the value or of the view's elements, such as `"f32"`.
    pub fn element_type(&self) -> &'static str {
        (self.element_type)()
    }
}

/// How a [`Param`] is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParamKind {
    /// By value.
    Value,
    /// Device memory that nothing writes during the launch.
    In,
    /// Device memory that nothing else uses during the launch.
    Out,
    /// Shared memory, at an offset that is a multiple of 16 in the launch's dynamic shared memory.
    Shared,
    /// Constant memory, at an offset that is a multiple of 16 in the module's [`CONSTANT_SYMBOL`].
    Constant,
    /// The driver's tensor map of the view before it. Only hidden kernels take one.
    #[doc(hidden)]
    TensorMap,
}

/// The array in a module that holds the entry's constant memory.
pub const CONSTANT_SYMBOL: &core::ffi::CStr = c"kernels_gpu_constant";
/// The size of [`CONSTANT_SYMBOL`].
pub const CONSTANT_BYTES: usize = 65536;

/// A view as it crosses the launch boundary.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawView {
    /// The device address of the first element, or its byte offset in shared or constant memory.
    pub start: u64,
    /// The number of elements.
    pub len: u64,
}

// SAFETY: two words with no padding.
unsafe impl Zeroable for RawView {}
// SAFETY: as above.
unsafe impl Pod for RawView {}

/// A failed check on the GPU. The thread records it and exits, so the context stays usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Whether an index was outside a view. Otherwise the thread panicked.
    pub out_of_bounds: bool,
    #[doc(hidden)]
    pub refusal: Option<Refusal>,
    /// The [`Entry::id`] of the kernel.
    pub entry_id: u32,
    /// The block that failed.
    pub block: Dim3,
    /// The thread that failed.
    pub thread: Dim3,
}

impl Fault {
    /// Reads a fault record. `None` means that no thread failed.
    pub fn from_record(record: [u32; 4]) -> Option<Self> {
        // The builder's `fault` module writes this layout.
        let [thread, block_x, block_yz, _] = record.map(|word| word as usize);
        (thread != 0).then_some(Self {
            out_of_bounds: thread >> 28 == 2,
            refusal: (Refusal::ALL.into_iter()).find(|&kind| kind as usize == thread >> 28),
            entry_id: record[3],
            block: Dim3::new(block_x, block_yz & 0xffff, block_yz >> 16),
            thread: Dim3::new(
                thread & 0x3ff,
                (thread >> 10) & 0x3ff,
                (thread >> 20) & 0xff,
            ),
        })
    }
}
