//! Typed launches.

use super::{allocation::Region, stream::Stream};
use crate::backend::{DeviceInfo, Launch, RawArg};
use crate::{Device, Dim3, Error, Kernel, Result, Shape};
use kernels_gpu::__private::MAX_PARAMS;
use kernels_gpu::entry::{CONSTANT_BYTES, Entry, RawView};
use smallvec::SmallVec;

/// The argument for a `Shared<T>` parameter with no fixed length: its number of elements.
#[derive(Clone, Copy, Debug)]
pub struct SharedLen(pub usize);

/// An argument with its type erased. Other crates cannot name it, which seals the traits below.
pub enum Bound<'a> {
    Value(&'a [u8]),
    Global(Region<'a>),
    /// A view of no global memory.
    Empty,
    Shared(usize),
    Constant(&'a [u8], usize),
}

/// What the host passes for a kernel's parameter `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `In<T>` | `&Buffer<T>`, [`Slice`](crate::Slice) |
/// | `Out<T>` | `&mut Buffer<T>`, [`SliceMut`](crate::SliceMut) |
/// | `Shared<T>` | [`SharedLen`], or nothing if it has `#[shared(LEN)]` |
/// | `Constant<T>` | `&[T]`. A launch that changes the values first waits for the device. |
/// | a `Pod` value | the value |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel's `{P}`",
    note = "`In<T>` takes `&Buffer<T>`, `Out<T>` takes `&mut Buffer<T>`, and a value takes its own type"
)]
pub trait Arg<P> {
    #[doc(hidden)]
    fn bind(&self) -> Bound<'_>;
}

/// A tuple with an [`Arg`] for each parameter in the tuple `P`.
#[diagnostic::on_unimplemented(
    message = "these arguments do not match the kernel's parameters `{P}`",
    note = "pass a tuple with one argument for each parameter after the thread, such as `(&mut buffer,)`"
)]
pub trait Args<P> {
    #[doc(hidden)]
    fn with_bound(&self, launch: &mut dyn FnMut(&[Bound]) -> Result<()>) -> Result<()>;
}

macro_rules! tuples {
    () => {
        tuples!(@one);
    };
    ($arg:ident $param:ident $($rest:ident)*) => {
        tuples!(@one $arg $param $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($arg:ident $param:ident)*) => {
        impl<$($param, $arg: Arg<$param>),*> Args<($($param,)*)> for ($($arg,)*) {
            #[inline]
            #[allow(non_snake_case)]
            fn with_bound(&self, launch: &mut dyn FnMut(&[Bound]) -> Result<()>) -> Result<()> {
                let ($($arg,)*) = self;
                launch(&[$($arg.bind()),*])
            }
        }
    };
}

tuples!(A PA B PB C PC D PD E PE F PF G PG H PH I PI J PJ K PK L PL);

impl Device {
    /// Whether the device can run `kernel`: its [target](kernels_gpu::entry::Target) suits the device
    /// and its driver, and for a GPU it has been compiled. If not, launch a plainer kernel.
    ///
    /// ```
    /// use host::kernels_gpu::{Thread, kernel};
    /// use host::{Device, emulator::Options};
    ///
    /// #[kernel(target = sm_80)]
    /// fn for_ampere(_thread: &Thread) {}
    ///
    /// let turing = Device::emulator_with(Options::default().compute_capability(7, 5));
    /// assert!(!turing.can_run(for_ampere::kernel()));
    /// ```
    pub fn can_run<P>(&self, kernel: Kernel<P>) -> bool {
        kernel.entry().is_some_and(|entry| {
            self.info().runs(entry.target()) && (entry.ptx().is_ok() || !self.is_gpu())
        })
    }
}

impl Stream {
    /// Queues a kernel: CUDA's `kernel<<<grid, block>>>(args)`. Its first launch loads it.
    ///
    /// A failure inside the kernel is reported by the next call that waits for the stream.
    ///
    /// ```
    /// use host::{Device, Shape, kernels_gpu::textbook::vec_add};
    ///
    /// let stream = Device::emulator().stream()?;
    /// let (a, mut c) = (stream.upload(&[1, 2, 3])?, stream.zeros(3)?);
    /// stream.launch(vec_add::kernel(), Shape::covering(3, 256), (&a, &a, &mut c))?;
    /// assert_eq!(stream.download(&c)?, [2, 4, 6]);
    /// # Ok::<(), host::Error>(())
    /// ```
    pub fn launch<P>(&self, kernel: Kernel<P>, shape: Shape, args: impl Args<P>) -> Result<()> {
        let entry = kernel.entry().ok_or_else(|| Error::BadLaunch {
            kernel: kernel.name(),
            cause: "it is not compiled for these types; list them in #[kernel(T = […])]".into(),
        })?;
        args.with_bound(&mut |bound| self.launch_bound(entry, shape, bound))
    }

    /// The arguments must have the types of the entry's parameters.
    pub(crate) fn launch_bound(
        &self,
        entry: &'static Entry,
        shape: Shape,
        bound: &[Bound],
    ) -> Result<()> {
        // Filled in place: `from_elem` would move all of its room.
        let mut arguments = SmallVec::<[_; MAX_PARAMS]>::new();
        let (mut shared_bytes, mut constants) = (entry.shared_bytes(), Vec::new());
        let view = |start: u64, len: usize| {
            RawArg::View(RawView {
                start,
                len: len as u64,
            })
        };
        for (bound, param) in bound.iter().zip(entry.params()) {
            arguments.push(match *bound {
                Bound::Value(bytes) => RawArg::Value(bytes),
                Bound::Global(region) => view(region.address, region.len),
                Bound::Empty => view(0, 0),
                Bound::Shared(len) => {
                    let start = shared_bytes
                        .checked_next_multiple_of(16)
                        .unwrap_or(usize::MAX);
                    shared_bytes = start.saturating_add(len.saturating_mul(param.element_bytes));
                    view(start as u64, len)
                }
                Bound::Constant(bytes, len) => {
                    constants.resize(constants.len().next_multiple_of(16), 0);
                    constants.extend_from_slice(bytes);
                    view((constants.len() - bytes.len()) as u64, len)
                }
            });
        }
        let launch = Launch {
            entry,
            shape,
            shared_bytes,
            constants: &constants,
            arguments: &arguments,
        };
        check_limits(&launch, self.device().info()).map_err(|cause| Error::BadLaunch {
            kernel: entry.name(),
            cause,
        })?;
        let regions = bound.iter().filter_map(|bound| match bound {
            Bound::Global(region) => Some(*region),
            _ => None,
        });
        self.last_shape.set(Some(shape));
        self.submit(regions, |queue| {
            // SAFETY: `Args` matched the arguments to the entry's parameters, their borrows keep each
            // written region to itself, and `submit` orders the launch against other streams.
            self.device().with_room(|| unsafe { queue.launch(&launch) })
        })
        // An operation of several launches may have left its scratch half used.
        .inspect_err(|_| self.release_scratch())
    }
}

/// Says which of the device's limits `shape` is outside, if any.
pub(crate) fn check_shape(shape: Shape, device: &DeviceInfo) -> Result<(), String> {
    let Shape { grid, block, .. } = shape;
    if block.volume() > device.max_block_threads {
        let (threads, limit) = (block.volume(), device.max_block_threads);
        return Err(format!(
            "a block of {threads} threads is over the limit of {limit}"
        ));
    }
    for (name, size, limit) in [
        ("block", block, device.max_block),
        ("grid", grid, device.max_grid),
    ] {
        for (axis, size, limit) in [
            ('x', size.x, limit.x),
            ('y', size.y, limit.y),
            ('z', size.z, limit.z),
        ] {
            if !(1..=limit).contains(&size) {
                return Err(format!(
                    "the {name}'s {axis} is {size}, but must be from 1 to {limit}"
                ));
            }
        }
    }
    Ok(())
}

fn check_limits(launch: &Launch, device: &DeviceInfo) -> Result<(), String> {
    let needed = launch.entry.target();
    if let Some(own) = device.target.filter(|_| !device.runs(needed)) {
        return Err(format!(
            "it is for {needed}, but the device runs only kernels up to {own}"
        ));
    }
    check_shape(launch.shape, device)?;
    let block = launch.shape.block;
    if let Some(required) = launch
        .entry
        .block()
        .filter(|&threads| block != Dim3::from(threads))
    {
        return Err(format!(
            "it needs blocks of ({required}, 1, 1), not {block}"
        ));
    }
    let memories = [
        ("shared", launch.shared_bytes, device.max_shared_bytes),
        ("constant", launch.constants.len(), CONSTANT_BYTES),
    ];
    match memories.into_iter().find(|(_, bytes, limit)| bytes > limit) {
        Some((name, bytes, limit)) => Err(format!(
            "{bytes} bytes of {name} memory are over the limit of {limit}"
        )),
        None => Ok(()),
    }
}
