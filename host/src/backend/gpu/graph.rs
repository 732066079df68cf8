//! Commands as a CUDA graph: a chain with a node for each.
//!
//! The nodes are added one by one. Capturing a stream would fail whenever another thread of the
//! process waited for the whole device meanwhile.

use super::GpuQueue;
use super::context::Context;
use super::failure::Explain;
use crate::Result;
use crate::backend::{Command, Executable, Launch, Queue};
use cust::sys::{self, CUgraph, CUgraphExec, CUgraphNode, CUmemorytype, CUresult};
use std::{any::Any, ptr};

const ACTION: &str = "build a graph";
/// The first driver whose graphs let a kernel start early.
const HAS_EARLY_EDGES: (u32, u32) = (12, 3);
/// A `CUgraphEdgeData` whose port and type are both "programmatic".
const EARLY_EDGE: [u8; 8] = [1, 0, 1, 0, 0, 0, 0, 0];

unsafe extern "C" {
    fn cuGraphAddDependencies_v2(
        graph: CUgraph,
        from: *const CUgraphNode,
        to: *const CUgraphNode,
        edges: *const [u8; 8],
        count: usize,
    ) -> CUresult;
}

/// A graph under construction. Its context is current for as long as it lives.
struct Chain<'a> {
    queue: &'a GpuQueue,
    graph: CUgraph,
    /// The latest node, and whether it is a kernel that lets the next one start early.
    last: Option<(CUgraphNode, bool)>,
}

struct GpuGraph {
    context: Context,
    executable: CUgraphExec,
}

// SAFETY: the driver lets any one thread at a time use a graph.
unsafe impl Send for GpuGraph {}

/// `None` if a launch has constant memory, which the host must set between the launches.
pub fn instantiate(queue: &GpuQueue, commands: &[Command]) -> Result<Option<Box<dyn Executable>>> {
    let _current = queue.context.enter()?;
    let mut graph = ptr::null_mut();
    // SAFETY: the driver writes one handle.
    unsafe { sys::cuGraphCreate(&raw mut graph, 0) }.or_explain(ACTION)?;
    let mut chain = Chain {
        queue,
        graph,
        last: None,
    };
    let mut has_constants = false;
    for command in commands {
        match *command {
            Command::Launch(ref owned) => owned.with(|launch| {
                has_constants |= !launch.constants.is_empty();
                chain.launch(launch)
            }),
            Command::Copy {
                source,
                target,
                bytes,
            } => chain.copy(source, target, bytes),
            Command::Fill {
                target,
                bytes,
                byte,
            } => chain.fill(target, bytes, byte),
        }?;
    }
    if has_constants || commands.is_empty() {
        return Ok(None);
    }
    let (mut executable, context) = (ptr::null_mut(), queue.context);
    // SAFETY: the driver writes one handle, and no node or log is asked for.
    unsafe {
        sys::cuGraphInstantiate_v2(
            &raw mut executable,
            graph,
            ptr::null_mut(),
            ptr::null_mut(),
            0,
        )
    }
    .or_explain(ACTION)?;
    Ok(Some(Box::new(GpuGraph {
        context,
        executable,
    })))
}

impl Chain<'_> {
    fn launch(&mut self, launch: &Launch) -> Result<()> {
        let (queue, grid, block) = (self.queue, launch.shape.grid, launch.shape.block);
        let loaded = queue.modules.for_launch(launch)?;
        let is_early =
            loaded.starts_early && queue.modules.info.driver_version >= Some(HAS_EARLY_EDGES);
        queue.with_arguments(launch, |pointers| {
            let parameters = sys::CUDA_KERNEL_NODE_PARAMS {
                func: loaded.function.to_raw(),
                gridDimX: grid.x as u32,
                gridDimY: grid.y as u32,
                gridDimZ: grid.z as u32,
                blockDimX: block.x as u32,
                blockDimY: block.y as u32,
                blockDimZ: block.z as u32,
                sharedMemBytes: launch.shared_bytes as u32,
                kernelParams: pointers.as_ptr().cast_mut(),
                extra: ptr::null_mut(),
            };
            // SAFETY: there is a pointer for each of the function's parameters, which are copied.
            self.append(is_early, |node, graph| unsafe {
                sys::cuGraphAddKernelNode(node, graph, ptr::null(), 0, &raw const parameters)
            })
        })
    }

    fn copy(&mut self, source: u64, target: u64, bytes: usize) -> Result<()> {
        let parameters = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
            srcHost: ptr::null(),
            srcDevice: source,
            srcArray: ptr::null_mut(),
            reserved0: ptr::null_mut(),
            srcPitch: 0,
            srcHeight: 0,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
            dstHost: ptr::null_mut(),
            dstDevice: target,
            dstArray: ptr::null_mut(),
            reserved1: ptr::null_mut(),
            dstPitch: 0,
            dstHeight: 0,
            WidthInBytes: bytes,
            Height: 1,
            Depth: 1,
        };
        let context = self.queue.context.as_raw();
        // SAFETY: the driver copies the parameters.
        self.append(false, |node, graph| unsafe {
            sys::cuGraphAddMemcpyNode(node, graph, ptr::null(), 0, &raw const parameters, context)
        })
    }

    fn fill(&mut self, target: u64, bytes: usize, byte: u8) -> Result<()> {
        let parameters = sys::CUDA_MEMSET_NODE_PARAMS {
            dst: target,
            pitch: 0,
            value: byte.into(),
            elementSize: 1,
            width: bytes,
            height: 1,
        };
        let context = self.queue.context.as_raw();
        // SAFETY: the driver copies the parameters.
        self.append(false, |node, graph| unsafe {
            sys::cuGraphAddMemsetNode(node, graph, ptr::null(), 0, &raw const parameters, context)
        })
    }

    /// Puts the node that `add` makes after the last one.
    fn append(
        &mut self,
        is_early: bool,
        add: impl FnOnce(*mut CUgraphNode, CUgraph) -> CUresult,
    ) -> Result<()> {
        let mut node = ptr::null_mut();
        add(&raw mut node, self.graph).or_explain(ACTION)?;
        let Some((last, was_early)) = self.last.replace((node, is_early)) else {
            return Ok(());
        };
        let (from, to) = (&raw const last, &raw const node);
        // SAFETY: both nodes are the graph's. Both kernels of an early edge have the prologue.
        unsafe {
            match was_early && is_early {
                true => cuGraphAddDependencies_v2(self.graph, from, to, &EARLY_EDGE, 1),
                false => sys::cuGraphAddDependencies(self.graph, from, to, 1),
            }
        }
        .or_explain(ACTION)
    }
}

impl Drop for Chain<'_> {
    fn drop(&mut self) {
        // SAFETY: an executable graph does not need the one that it was made from.
        unsafe { sys::cuGraphDestroy(self.graph) };
    }
}

impl Executable for GpuGraph {
    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()> {
        let queue: &GpuQueue = (queue as &dyn Any)
            .downcast_ref()
            .expect("this queue made the graph");
        let _current = queue.enter()?;
        queue.note_launched(u64::MAX);
        // SAFETY: the caller's promise.
        unsafe { sys::cuGraphLaunch(self.executable, queue.as_raw()) }.or_explain("launch a graph")
    }
}

impl Drop for GpuGraph {
    fn drop(&mut self) {
        if let Ok(_current) = self.context.enter() {
            // SAFETY: the driver lets a launch in flight finish first.
            unsafe { sys::cuGraphExecDestroy(self.executable) };
        }
    }
}
