//! What the code from `#[kernel]` and `unroll!` calls. Not public API.

use crate::entry::{Entry, Kernel, Param, ParamKind, RawView};
use crate::hardware::{Core, Space, Target, tiled::MapLayout};
use crate::simt::hopper::TensorMap;
use crate::view::{Readable, View};
use crate::{Shared, Thread};
use bytemuck::Pod;
use core::marker::PhantomData;

pub use crate::hardware::glue::*;
pub use crate::hardware::unroll::{closure, is_below};
pub use kernels_gpu_macros::{HostDeviceValue, HostPod, host_gpu, host_kernel};

/// The most parameters that the host passes to a kernel.
pub const MAX_PARAMS: usize = 12;

/// One choice of a kernel's generic arguments, implemented for the type that shares its name.
pub trait Instance<const INDEX: usize> {
    /// The threads in a block, or 0 for any number.
    const BLOCK: usize;
    const MIN_BLOCKS: usize;
    const TARGET: Target = Target::Sm75;
    /// The blocks, side by side in x, that run together and reach each other's shared memory.
    const CLUSTER: usize = 1;
    const PARAMS: &'static [Param];
    const SHARED: &'static [SharedArray];
    /// See [`layout`].
    const LAYOUT: u32;
    /// See [`place`].
    const PLACE: u32;

    /// # Safety
    /// The machine's block must be the entry's, if it fixes one.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn emulate(machine: &dyn crate::hardware::machine::Machine);

    /// The entry, if `key` is that of these generic arguments.
    #[cfg(not(target_arch = "nvptx64"))]
    fn entry(key: core::any::TypeId) -> Option<&'static Entry>;
}

/// PTX from a kernel of the same name and source, which may stand elsewhere in the crate.
pub struct Module {
    pub ptx: &'static str,
    pub early: Option<&'static str>,
    pub layout: u32,
    /// 0 if the module can only be from this kernel.
    pub place: u32,
}

/// Describes an instance, with the one of `modules` that is its own, or else the reason `absent`.
#[cfg(not(target_arch = "nvptx64"))]
pub const fn entry<K: Instance<INDEX>, const INDEX: usize>(
    name: &'static str,
    id: u32,
    mut modules: &[Module],
    absent: &'static str,
) -> Entry {
    const OTHER_LAYOUT: &str = "its block, shared arrays or parameter types differ between the \
        host's build and the GPU's; they must not depend on the target, the profile or another \
        crate's features";
    let (mut ptx, mut early_ptx) = (Err(absent), None);
    while let [module, rest @ ..] = modules {
        if module.place == K::PLACE || module.place == 0 {
            (ptx, early_ptx) = match module.layout == K::LAYOUT {
                true => (Ok(module.ptx), module.early),
                false => (Err(OTHER_LAYOUT), None),
            };
        }
        modules = rest;
    }
    Entry(EntryParts {
        name,
        id,
        ptx,
        early_ptx,
        target: K::TARGET,
        cluster: K::CLUSTER,
        params: K::PARAMS,
        block: K::BLOCK,
        shared_arrays: K::SHARED,
        shared_bytes: shared_offset(K::SHARED, K::SHARED.len()),
        emulate: K::emulate,
    })
}

/// The fields of an [`Entry`].
pub struct EntryParts {
    pub name: &'static str,
    pub id: u32,
    pub ptx: Result<&'static str, &'static str>,
    pub early_ptx: Option<&'static str>,
    pub target: Target,
    pub cluster: usize,
    pub params: &'static [Param],
    pub block: usize,
    pub shared_arrays: &'static [SharedArray],
    pub shared_bytes: usize,
    pub emulate: Emulate,
}

/// A `#[shared(LEN)]` parameter.
#[derive(Clone, Copy, Debug)]
pub struct SharedArray {
    pub param: Param,
    pub len: usize,
}

/// Where the array after `arrays` starts in shared memory.
pub const fn shared_offset(arrays: &[SharedArray], count: usize) -> usize {
    let (mut offset, mut index) = (0, 0);
    while index < count {
        let SharedArray { param, len } = arrays[index];
        let bytes = len.saturating_mul(param.element_bytes);
        assert!(bytes < 1 << 32, "no GPU has this much shared memory");
        offset += bytes.next_multiple_of(16);
        index += 1;
    }
    offset
}

/// A type that a kernel can take.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "parameters are `In<T>`, `Out<T>`, `Shared<T>`, `Constant<T>` or `Pod` values"
)]
pub trait FromRaw<'a>: Sized {
    type Raw: Pod;
    type Element;
    const KIND: ParamKind;

    /// # Safety
    /// `raw` must be the entry's parameter `INDEX`, counted after the fault record, and follow the
    /// calling convention in [`crate::entry`].
    unsafe fn from_raw<const INDEX: usize>(thread: &'a Thread, raw: Self::Raw) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Pod> FromRaw<'_> for T {
    type Raw = T;
    type Element = T;
    const KIND: ParamKind = ParamKind::Value;

    #[inline(always)]
    unsafe fn from_raw<const INDEX: usize>(_: &Thread, raw: T) -> T {
        raw
    }
}

impl<'a, T: Pod, M: Readable> FromRaw<'a> for View<'a, T, M> {
    type Raw = RawView;
    type Element = T;
    const KIND: ParamKind = match M::SPACE {
        Space::ReadOnly => ParamKind::In,
        Space::Global => ParamKind::Out,
        Space::Shared => ParamKind::Shared,
        Space::Constant => ParamKind::Constant,
    };

    #[inline(always)]
    unsafe fn from_raw<const INDEX: usize>(thread: &'a Thread, raw: RawView) -> Self {
        let address = thread.core.base(M::SPACE).wrapping_add(raw.start);
        // SAFETY: the caller's promise.
        unsafe { View::at(thread.core, address, raw.len as usize) }
    }
}

#[diagnostic::do_not_recommend]
impl FromRaw<'_> for TensorMap {
    type Raw = MapLayout;
    type Element = MapLayout;
    const KIND: ParamKind = ParamKind::TensorMap;

    #[inline(always)]
    unsafe fn from_raw<const INDEX: usize>(thread: &Thread, raw: MapLayout) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { thread.core.tensor_map::<INDEX>(raw) })
    }
}

/// Gives every parameter the same ABI on both compilers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ByValue<T>(pub T);

/// Turns a const generic argument into a type, to look up an entry by `TypeId`.
pub struct Const<const N: usize>;

pub const fn param<P: FromRaw<'static>>(name: &'static str) -> Param {
    Param {
        name,
        kind: P::KIND,
        element_bytes: size_of::<P::Element>(),
        element_align: align_of::<P::Element>(),
        element_type: core::any::type_name::<P::Element>,
    }
}

/// A hash of what the host and the PTX must agree on, in 31 bits as an entry's id is: the block,
/// the cluster, and each parameter with its length if it is a fixed array.
pub const fn layout(block: usize, cluster: usize, params: &[(Param, usize)]) -> u32 {
    let (mut hash, mut index) = (mix(0, block | (cluster - 1) << 16), 0);
    while index < params.len() {
        let (param, len) = params[index];
        hash = mix(mix(hash, param.kind as usize), len);
        hash = mix(mix(hash, param.element_bytes), param.element_align);
        index += 1;
    }
    (hash >> 33) as u32
}

/// A hash of where a kernel stands, which tells it from its namesakes. It is never 0.
pub const fn place(module: &str, line: u32, column: u32) -> u32 {
    let (mut hash, mut bytes) = (
        mix(mix(0, line as usize), column as usize),
        module.as_bytes(),
    );
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = (mix(hash, *byte as usize), rest);
    }
    (hash >> 33) as u32 | 1
}

const fn mix(hash: u64, word: usize) -> u64 {
    (hash.rotate_left(23) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// # Safety
/// `entry` must take exactly the parameters `P`, and its PTX must come from safe code.
#[inline(always)]
pub unsafe fn kernel<P>(name: &'static str, entry: Option<&'static Entry>) -> Kernel<P> {
    Kernel {
        name,
        entry,
        params: PhantomData,
    }
}

/// # Safety
/// `fixed_block` must be 0 or the launch's one-dimensional block size.
#[inline(always)]
pub unsafe fn thread(core: Core<'_>, fixed_block: usize) -> Thread<'_> {
    Thread { core, fixed_block }
}

/// # Safety
/// The launch's shared memory must hold `len` elements at `offset`, a multiple of 16.
#[inline(always)]
pub unsafe fn shared<'a, T: Pod>(thread: &'a Thread, offset: usize, len: usize) -> Shared<'a, T> {
    let raw = RawView {
        start: offset as u64,
        len: len as u64,
    };
    // SAFETY: the caller's promise. A view does not depend on the parameter's index.
    unsafe { Shared::from_raw::<0>(thread, raw) }
}
