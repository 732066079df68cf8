//! Loads each entry's PTX on first use.

use super::context::Context;
use super::failure::{Explain, last_failure};
use super::{hopper, rewrite};
use crate::backend::{DeviceInfo, Launch};
use crate::{Error, Result};
use cust::function::{Function, FunctionAttribute};
use cust::module::Module;
use cust::sys::{self, CUfunction_attribute, CUjit_option, CUresult};
use kernels_gpu::entry::{CONSTANT_SYMBOL, Entry};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_void};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{mem, ptr};

/// `CUDA_ERROR_UNSUPPORTED_PTX_VERSION`.
const PTX_TOO_NEW: i32 = 222;
const LOG_BYTES: usize = 4096;

/// A context's loaded entries, by the address of their description.
pub struct Modules {
    context: Context,
    pub info: DeviceInfo,
    loaded: RwLock<BTreeMap<usize, Arc<Loaded>>>,
}

pub struct Loaded {
    /// Borrows from `_module`.
    pub function: Function<'static>,
    /// The largest block for which there are enough registers.
    max_threads: usize,
    /// Whether it is launched through [`hopper`].
    pub starts_early: bool,
    /// The address of the module's constant memory and what it holds, if it has any.
    pub constants: Option<(u64, Mutex<Vec<u8>>)>,
    entry: &'static Entry,
    load_time: Duration,
    _module: Module,
}

impl Modules {
    pub fn new(context: Context, info: DeviceInfo) -> Self {
        Self {
            context,
            info,
            loaded: RwLock::default(),
        }
    }

    /// The launch's entry, if its registers allow the launch. The context must be current.
    pub fn for_launch(&self, launch: &Launch) -> Result<Arc<Loaded>> {
        let loaded = self.get(launch.entry)?;
        let (threads, limit) = (launch.shape.block.volume(), loaded.max_threads);
        if threads > limit {
            let cause =
                format!("its registers allow blocks of at most {limit} threads, not {threads}");
            return Err(Error::BadLaunch {
                kernel: launch.entry.name(),
                cause,
            });
        }
        Ok(loaded)
    }

    fn get(&self, entry: &'static Entry) -> Result<Arc<Loaded>> {
        let key = ptr::from_ref(entry).addr();
        if let Some(loaded) = self.read().get(&key) {
            return Ok(loaded.clone());
        }
        // Compiling is slow, so other threads may launch meanwhile.
        let loaded = Arc::new(self.load(entry)?);
        Ok(self
            .loaded
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_insert(loaded)
            .clone())
    }

    pub fn name_of(&self, entry_id: u32) -> &'static str {
        let loaded = self.read();
        loaded
            .values()
            .find(|loaded| loaded.entry.id() == entry_id)
            .map_or("a kernel", |loaded| loaded.entry.name())
    }

    pub fn load_time(&self) -> Duration {
        self.read().values().map(|loaded| loaded.load_time).sum()
    }

    fn read(&self) -> std::sync::RwLockReadGuard<'_, BTreeMap<usize, Arc<Loaded>>> {
        self.loaded.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn load(&self, entry: &'static Entry) -> Result<Loaded> {
        const ACTION: &str = "load the kernel";
        let started = Instant::now();
        let (ptx, starts_early) =
            hopper::module_for(entry, &self.info).map_err(|cause| Error::NoPtx {
                kernel: entry.name(),
                cause,
            })?;
        let ptx = &*ptx;
        let module = match compile(ptx, None) {
            // New drivers too run out of predicates for the ballots, in some users' functions.
            // A shortage of memory may pass, and must not leave the slower form loaded for good.
            Err(failure) if failure != CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                compile(&rewrite::without_ballots(ptx), None)
            }
            other => other,
        }
        .map_err(|_| self.explain_refusal(ptx))?;
        let function = module.get_function(entry.name()).or_explain(ACTION)?;
        // SAFETY: a function is a handle that holds while its module is loaded, and `Loaded` keeps both.
        let function = unsafe { mem::transmute::<Function<'_>, Function<'static>>(function) };

        let attribute = |name| {
            function
                .get_attribute(name)
                .map(|value| value as usize)
                .or_explain(ACTION)
        };
        let dynamic_shared =
            self.info.max_shared_bytes - attribute(FunctionAttribute::SharedMemorySizeBytes)?;
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is valid.
        unsafe { sys::cuFuncSetAttribute(function.to_raw(), limit, dynamic_shared as i32) }
            .or_explain(ACTION)?;

        let mut constants = None;
        if ptx.contains(&*CONSTANT_SYMBOL.to_string_lossy()) {
            let (mut address, name) = (0, CONSTANT_SYMBOL.as_ptr());
            // SAFETY: the driver writes one address.
            unsafe {
                sys::cuModuleGetGlobal_v2(
                    &raw mut address,
                    ptr::null_mut(),
                    raw_module(&module),
                    name,
                )
            }
            .or_explain(ACTION)?;
            constants = Some((address, Mutex::default()));
        }
        let max_threads = attribute(FunctionAttribute::MaxThreadsPerBlock)?;
        Ok(Loaded {
            function,
            max_threads,
            starts_early,
            constants,
            entry,
            load_time: started.elapsed(),
            _module: module,
        })
    }

    fn explain_refusal(&self, ptx: &str) -> Error {
        match last_failure("compile the kernel's PTX") {
            // The compiler has no words for this, so another attempt would be wasted.
            error if error.is_shortage() => error,
            Error::Driver {
                code: PTX_TOO_NEW, ..
            } => {
                let version = ptx
                    .lines()
                    .find_map(|line| line.strip_prefix(".version "))
                    .unwrap_or("?");
                let found = self.info.driver_version.unwrap_or_default();
                Error::DriverTooOld {
                    found,
                    needed: format!("one that reads PTX {version}"),
                }
            }
            Error::Driver {
                action,
                code,
                cause,
            } => Error::Driver {
                action,
                code,
                cause: format!("{cause} {}", compiler_log(ptx)).trim().to_owned(),
            },
            other => other,
        }
    }
}

impl Drop for Modules {
    fn drop(&mut self) {
        let _current = self.context.enter();
        self.loaded
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }
}

fn raw_module(module: &Module) -> sys::CUmodule {
    const { assert!(size_of::<Module>() == size_of::<sys::CUmodule>()) };
    // SAFETY: in cust 0.3.2 the handle is the only field, and it has no accessor.
    unsafe { mem::transmute_copy(module) }
}

/// Loads `ptx`, and leaves the compiler's errors in the `log`. cust's own call has no log, and
/// unloads whatever handle a failure leaves.
fn compile(ptx: &str, log: Option<&mut [u8; LOG_BYTES]>) -> std::result::Result<Module, CUresult> {
    let ptx = CString::new(ptx).unwrap_or_default();
    let mut options = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ];
    let (count, log) = log.map_or((0, ptr::null_mut()), |log| (2, log.as_mut_ptr()));
    let mut values = [
        log.cast::<c_void>(),
        ptr::without_provenance_mut(LOG_BYTES - 1),
    ];
    let mut module = ptr::null_mut();
    // SAFETY: each counted option has its value, and the log has the stated room.
    let result = unsafe {
        sys::cuModuleLoadDataEx(
            &raw mut module,
            ptx.as_ptr().cast(),
            count,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    };
    match result {
        // SAFETY: in cust 0.3.2 the handle is the only field, and there is no such constructor.
        CUresult::CUDA_SUCCESS => Ok(unsafe { mem::transmute::<sys::CUmodule, Module>(module) }),
        failure => Err(failure),
    }
}

/// Compiles refused PTX again to get the compiler's words.
fn compiler_log(ptx: &str) -> String {
    let mut log = [0; LOG_BYTES];
    let _ = compile(ptx, Some(&mut log));
    CStr::from_bytes_until_nul(&log)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
