//! How an operation runs on an input that comes a part at a time.

/// Where one launch's elements lie in the whole input. The parts come in order, on one stream.
#[derive(Clone, Copy)]
pub struct Part {
    pub start: usize,
    pub len: usize,
    pub whole_len: usize,
}

/// What an operation asks of whoever cuts its input.
#[derive(Clone, Copy)]
pub struct Needs {
    /// Every part but the last is a multiple of this many elements.
    pub unit: usize,
    /// The most scratch that the launches ask their stream for.
    pub scratch_bytes: usize,
}

impl Part {
    pub fn whole(len: usize) -> Self {
        Self {
            start: 0,
            len,
            whole_len: len,
        }
    }

    pub fn is_first(self) -> bool {
        self.start == 0
    }
}

impl Needs {
    /// For an operation that could be cut anywhere. Shorter parts would be all overhead.
    pub fn anywhere(scratch_bytes: usize) -> Self {
        Self {
            unit: 1 << 12,
            scratch_bytes,
        }
    }
}
