//! The threads, and the work that they pick.

use crate::chain::Chain;
use crate::watchdog::watch;
use anyhow::{Context, Result, bail, ensure};
use benches::rows::{Kind, ROWS};
use benches::{Lab, Row, Runner, accept};
use fastrand::Rng;
use host::cli::table::{OPERATIONS, Operation, Size, Task};
use host::cli::{Failure, Form, Job};
use host::{Buffer, Device, Error, Stream};
use kernels_gpu::NumberType;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{fmt, thread};

/// `CUDA_ERROR_OUT_OF_MEMORY`, which making a stream or loading a kernel can meet too.
const DRIVER_OUT_OF_MEMORY: i32 = 2;
const BETWEEN_SQUEEZES: Duration = Duration::from_millis(500);
const SQUEEZE: Duration = Duration::from_millis(50);

/// A row of the command line's table, with a type and a form that it has.
type Variant = (&'static Operation, NumberType, Form);

pub struct Load {
    chain: Chain,
    device: Device,
    threads: usize,
    variants: Vec<Variant>,
    /// The benchmarks on buffers, which add `#[gpu]` functions, groups, orderings and tensor products.
    rows: Vec<&'static Row>,
    /// Odd while the device's memory is being held.
    squeezes: AtomicUsize,
    failed: AtomicBool,
    verified: AtomicUsize,
    refused: AtomicUsize,
    starved: AtomicUsize,
}

impl Load {
    pub fn new(device: &Device, threads: usize) -> Result<Self> {
        let mut variants = Vec::new();
        for operation in OPERATIONS {
            let textbook = operation.textbook_source.map(|_| Form::TEXTBOOK);
            for form in textbook.into_iter().chain([Form::Tuned]) {
                variants.extend(operation.types.iter().map(|ty| (operation, *ty, form)));
            }
        }
        Ok(Self {
            chain: Chain::new(device, if device.is_gpu() { 1 << 22 } else { 1 << 13 })?,
            device: device.clone(),
            threads,
            variants,
            rows: (ROWS.iter())
                .filter(|row| row.kind == Kind::Buffers && row.runs_on(device))
                .collect(),
            squeezes: AtomicUsize::new(0),
            failed: AtomicBool::new(false),
            verified: AtomicUsize::new(0),
            refused: AtomicUsize::new(0),
            starved: AtomicUsize::new(0),
        })
    }

    /// Runs every variant and row once, and the chain at its largest on every thread.
    pub fn warm_up(&self, rng: &mut Rng) -> Result<()> {
        self.on_threads(self.threads, rng, |index, rng| {
            let mut own = self.variants.iter().skip(index).step_by(self.threads);
            own.try_for_each(|variant| self.job(*variant, rng))?;
            let (streams, len) = (self.chain.streams()?, self.chain.most());
            let mut own = self.rows.iter().skip(index).step_by(self.threads);
            own.try_for_each(|row| self.row(row, &streams[0], rng))?;
            self.attempt("the first chain", || {
                self.chain.on_streams(&streams, len, rng)
            })?;
            self.attempt("the first graph", || {
                self.chain.with_temporaries(&streams, len, rng)
            })?;
            self.attempt("the first slices", || self.chain.on_slices(len, rng))
        })
    }

    pub fn run_for(&self, length: Duration, rng: &mut Rng) -> Result<()> {
        let end = Instant::now() + length;
        let going = || Instant::now() < end && !self.failed.load(SeqCst);
        // The emulator's memory is the host's, which is not ours to fill.
        let squeezer = usize::from(self.device.is_gpu());
        self.on_threads(self.threads + squeezer, rng, |index, rng| {
            if index == self.threads {
                while going() {
                    thread::sleep(BETWEEN_SQUEEZES);
                    watch("filling the device's memory", || self.squeeze())?;
                }
                return Ok(());
            }
            let streams = self.chain.streams()?;
            while going() {
                let len = length_up_to(self.chain.most(), rng);
                match rng.u8(..24) {
                    0 => watch("asking for too much", || self.ask_for_too_much())?,
                    1..=4 => self.attempt(&format!("the chain on {len}"), || {
                        self.chain.on_streams(&streams, len, rng)
                    })?,
                    5..=6 => self.attempt(&format!("slices of {len}"), || {
                        self.chain.on_slices(len, rng)
                    })?,
                    7..=10 => self.attempt(&format!("temporaries of {len}"), || {
                        self.chain.with_temporaries(&streams, len, rng)
                    })?,
                    11..=15 => self.job(self.variants[rng.usize(..self.variants.len())], rng)?,
                    _ => {
                        let row = self.rows[rng.usize(..self.rows.len())];
                        self.row(row, &streams[rng.usize(..2)], rng)?
                    }
                }
            }
            watch("closing streams", || drop(streams));
            Ok(())
        })
    }

    fn on_threads(
        &self,
        count: usize,
        rng: &mut Rng,
        work: impl Fn(usize, &mut Rng) -> Result<()> + Sync,
    ) -> Result<()> {
        thread::scope(|scope| {
            let start = |index| {
                let (mut rng, work) = (rng.fork(), &work);
                let stop_all = |_: &_| self.failed.store(true, SeqCst);
                scope.spawn(move || work(index, &mut rng).inspect_err(stop_all))
            };
            let threads: Vec<_> = (0..count).map(start).collect();
            let results: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
            (results.into_iter()).try_for_each(|result| result.ok().context("a thread panicked")?)
        })
    }

    /// One operation on new data and a new stream, as the command line runs it.
    fn job(&self, (operation, number_type, form): Variant, rng: &mut Rng) -> Result<()> {
        let most = self.chain.most();
        let size = match operation.is_matrix() {
            true => {
                let [rows, inner, cols] = [(); 3].map(|()| length_up_to(most.isqrt() / 2, rng));
                Size { rows, inner, cols }
            }
            false => Size::vector(length_up_to(most, rng)),
        };
        let mut task = Task::new(operation, number_type, size);
        (task.exclusive, task.bins) = (rng.bool(), length_up_to(most.min(1 << 20), rng));
        let seed = rng.u64(..);
        let name = format!(
            "{} of {}, {form:?}, seed {seed}",
            operation.name,
            task.describe()
        );
        self.attempt(&name, || {
            accept(
                &Job::random(task, seed)?
                    .run(&self.device, form, &|_| ())?
                    .verdict,
            )
        })
    }

    /// One benchmark's operation, on a stream whose scratch earlier work has used.
    fn row(&self, row: &Row, stream: &Stream, rng: &mut Rng) -> Result<()> {
        let most = self.chain.most();
        // A batch is hundreds of products.
        let is_batch = row.name.starts_with("batched");
        let side = most.isqrt() / if is_batch { 16 } else { 2 };
        let [rows, inner, cols] = [(); 3].map(|()| length_up_to(side, rng));
        let product = benches::Size::Product(rows, inner, cols);
        let vector = benches::Size::Len(length_up_to(most, rng));
        let size = if row.takes(product) { product } else { vector };
        self.attempt(&format!("{row} at {size}"), || {
            let lab = Lab::without_peer(stream);
            row.prepare(&lab, size)?.validate(Runner::Ours)
        })
    }

    /// Does `work`, which may run out of memory only if that was held meanwhile.
    fn attempt(&self, name: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let before = self.squeezes.load(SeqCst);
        let result = watch(name, work);
        let squeezed = before % 2 == 1 || before != self.squeezes.load(SeqCst);
        let count = match result {
            Ok(()) => &self.verified,
            Err(error) if squeezed && is_out_of_memory(&error) => &self.starved,
            Err(error) => return Err(error.context(name.to_owned())),
        };
        count.fetch_add(1, SeqCst);
        Ok(())
    }

    fn ask_for_too_much(&self) -> Result<()> {
        let asked = self.device.alloc::<u8>(self.device.info().memory_bytes + 1);
        let refused = matches!(asked, Err(Error::OutOfMemory { .. }));
        ensure!(refused, "asking for more than all memory gave {asked:?}");
        self.refused.fetch_add(1, SeqCst);
        Ok(())
    }

    /// Holds all free memory for a moment, so that the others run out in the middle of their work.
    fn squeeze(&self) -> Result<()> {
        self.squeezes.fetch_add(1, SeqCst);
        let (mut held, mut bytes) = (Vec::<Buffer<u8>>::new(), self.device.free_bytes()?);
        while bytes >= 1 << 20 {
            match self.device.alloc(bytes) {
                Ok(buffer) => held.push(buffer),
                Err(Error::OutOfMemory { .. }) => bytes /= 2,
                Err(error) => bail!("filling the device's memory: {error}"),
            }
        }
        thread::sleep(SQUEEZE);
        drop(held);
        self.squeezes.fetch_add(1, SeqCst);
        Ok(())
    }
}

/// From 1 to `most`, with every power of two about as likely.
fn length_up_to(most: usize, rng: &mut Rng) -> usize {
    let limit = most >> rng.u32(..=most.ilog2());
    rng.usize(limit / 2 + 1..=limit)
}

fn is_out_of_memory(error: &anyhow::Error) -> bool {
    let error = match error.downcast_ref() {
        // A job that cannot fit is refused before it starts.
        Some(Failure::BadInput(cause)) => return cause.contains("bytes of device memory"),
        Some(Failure::Device(error)) => Some(error),
        None => error.downcast_ref(),
    };
    matches!(
        error,
        Some(
            Error::OutOfMemory { .. }
                | Error::Driver {
                    code: DRIVER_OUT_OF_MEMORY,
                    ..
                }
        )
    )
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [verified, starved, refused] =
            [&self.verified, &self.starved, &self.refused].map(|count| count.load(SeqCst));
        write!(
            f,
            "{verified} jobs verified, {starved} ran out of memory, {refused} impossible allocations refused"
        )
    }
}
