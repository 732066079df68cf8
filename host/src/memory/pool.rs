//! The workspaces that a device keeps between calls, and the budget that bounds them.

use super::workspace::Workspace;
use crate::Result;
use crate::backend::lock;
use crate::runtime::device::{Device, Handle, Kept};
use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const DEFAULT_BUDGET: usize = 1 << 30;

struct Pool {
    idle: Mutex<Vec<Workspace>>,
    budget: AtomicUsize,
}

impl Kept for Pool {
    fn release(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        drop(idle);
    }
}

impl Device {
    /// The most device memory, in bytes, that a call on slices takes. It is 1 GiB unless set.
    pub fn memory_budget(&self) -> usize {
        self.pool().map_or(0, |pool| pool.budget.load(Relaxed))
    }

    /// Limits each later call on slices to `bytes` of device memory, and half as much pinned
    /// memory. What the device keeps between calls has the same limits.
    ///
    /// A larger input goes through in chunks, with the same result. That holds for arithmetic,
    /// `sum`, `min`, `max`, `dot`, plain scans, selections and histograms. The other calls take the
    /// device memory that they need.
    pub fn set_memory_budget(&self, bytes: usize) {
        if let Some(pool) = self.pool() {
            pool.budget.store(bytes, Relaxed);
            pool.release();
        }
    }

    /// The same device, whose calls on slices tell `hook` the elements done and the elements in
    /// all: before each chunk and at the end, on the caller's thread. Calls that do not work
    /// in chunks report nothing.
    #[must_use]
    pub fn with_progress(&self, hook: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        let handle = Handle {
            progress: Some(Arc::new(hook)),
            ..Handle::clone(&self.handle)
        };
        Self {
            handle: Arc::new(handle),
        }
    }

    pub(crate) fn report_progress(&self, done: usize, len: usize) {
        if let Some(hook) = &self.handle.progress {
            hook(done, len);
        }
    }

    pub(crate) fn pinned_budget(&self) -> usize {
        self.memory_budget() / 2
    }

    /// Lends a workspace. One whose work failed is dropped, as its scratch may be half used.
    pub(crate) fn with_workspace<R>(
        &self,
        work: impl FnOnce(&mut Workspace) -> Result<R>,
    ) -> Result<R> {
        let mut workspace = self.take_workspace()?;
        let result = work(&mut workspace)?;
        self.keep_workspace(workspace).map(|()| result)
    }

    /// `None` for a workspace's own handle.
    fn pool(&self) -> Option<&Pool> {
        let budget = AtomicUsize::new(DEFAULT_BUDGET);
        let new = || {
            Box::new(Pool {
                idle: Mutex::default(),
                budget,
            }) as Box<dyn Kept>
        };
        (&**self.handle.kept.as_ref()?.get_or_init(new) as &dyn Any).downcast_ref()
    }

    fn take_workspace(&self) -> Result<Workspace> {
        let idle = self.pool().and_then(|pool| lock(&pool.idle).pop());
        let mut workspace = idle.map_or_else(|| Workspace::new(self.for_keeping()), Ok)?;
        (workspace.budget, workspace.staging.limit) = (self.memory_budget(), self.pinned_budget());
        Ok(workspace)
    }

    fn keep_workspace(&self, mut workspace: Workspace) -> Result<()> {
        if workspace.device_bytes() > self.memory_budget() {
            workspace.release_device_memory()?;
        }
        let Some(pool) = self.pool() else {
            return Ok(());
        };
        let mut idle = lock(&pool.idle);
        let all = || idle.iter().chain([&workspace]);
        let device: usize = all().map(Workspace::device_bytes).sum();
        let pinned: usize = all().map(|each| each.staging.pinned_bytes()).sum();
        if device <= self.memory_budget() && pinned <= self.pinned_budget() {
            idle.push(workspace);
        }
        Ok(())
    }
}
