//! The workspaces that a device keeps between calls, and the budget that bounds them.

use super::workspace::Workspace;
use crate::{Device, Result};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Told the elements done and the elements in all.
pub type ProgressHook = Arc<dyn Fn(usize, usize) + Send + Sync>;

/// Idle workspaces. They hold the device by a handle without this pool, so there is no cycle.
pub struct Pool {
    idle: Mutex<Vec<Workspace>>,
    budget: AtomicUsize,
}

impl Pool {
    pub const DEFAULT_BUDGET: usize = 1 << 30;

    pub fn new(budget: usize) -> Arc<Self> {
        Arc::new(Self {
            idle: Mutex::default(),
            budget: AtomicUsize::new(budget),
        })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Workspace>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Device {
    /// The most device memory, in bytes, that a call on slices takes. It is 1 GiB unless set.
    pub fn memory_budget(&self) -> usize {
        self.1.budget.load(Relaxed)
    }

    /// Limits each later call on slices to `bytes` of device memory, and half as much pinned
    /// memory. What the device keeps between calls has the same limits.
    ///
    /// A larger input goes through in chunks, with the same result. Only sorting, `transpose` and
    /// `matmul` take the device memory that they need, since they cannot work in chunks.
    pub fn set_memory_budget(&self, bytes: usize) {
        self.1.budget.store(bytes, Relaxed);
        self.release_cached();
    }

    /// Frees the device and pinned memory that calls on slices and large copies keep for next time.
    pub fn release_cached(&self) {
        let idle = std::mem::take(&mut *self.1.idle());
        drop(idle);
    }

    /// The same device, whose calls on slices tell `hook` the elements done and the elements in
    /// all: before each chunk and at the end, on the caller's thread. Sorting, `transpose` and
    /// `matmul` report nothing.
    #[must_use]
    pub fn with_progress(&self, hook: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self(self.0.clone(), self.1.clone(), Some(Arc::new(hook)))
    }

    pub(super) fn report_progress(&self, done: usize, len: usize) {
        if let Some(hook) = &self.2 {
            hook(done, len);
        }
    }

    pub(crate) fn pinned_budget(&self) -> usize {
        self.memory_budget() / 2
    }

    /// Lends a workspace. One whose work failed is dropped, as its scratch may be half used.
    pub(crate) fn with_workspace(
        &self,
        work: impl FnOnce(&mut Workspace) -> Result<()>,
    ) -> Result<()> {
        let mut workspace = self.take_workspace()?;
        work(&mut workspace)?;
        self.keep_workspace(workspace)
    }

    fn take_workspace(&self) -> Result<Workspace> {
        let idle = self.1.idle().pop();
        let without_pool = || Self(self.0.clone(), Pool::new(0), None);
        let mut workspace = idle.map_or_else(|| Workspace::new(without_pool()), Ok)?;
        (workspace.budget, workspace.staging.limit) = (self.memory_budget(), self.pinned_budget());
        Ok(workspace)
    }

    fn keep_workspace(&self, mut workspace: Workspace) -> Result<()> {
        if workspace.device_bytes() > self.memory_budget() {
            workspace.release_device_memory()?;
        }
        let mut idle = self.1.idle();
        let all = || idle.iter().chain([&workspace]);
        let device: usize = all().map(Workspace::device_bytes).sum();
        let pinned: usize = all().map(|each| each.staging.pinned_bytes()).sum();
        if device <= self.memory_budget() && pinned <= self.pinned_budget() {
            idle.push(workspace);
        }
        Ok(())
    }
}
