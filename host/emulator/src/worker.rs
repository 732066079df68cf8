//! Spreads a launch's blocks over CPU threads, and notices when all of them are stuck.

use crate::block::{Activity, Block, State};
use crate::check::{Checker, LaunchChecker};
use crate::fiber::{MAX_STACKS, Reservation, Stacks};
use crate::plan::Plan;
use crate::resident::Resident;
use crate::schedule::Schedule;
use crate::stall::{Deadlock, Stall};
use crate::{Options, Problem, Report, panics};
use std::cell::RefCell;
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;

/// Another CPU thread is worth starting for this many emulated ones.
const THREADS_PER_WORKER: usize = 1024;
/// While the live blocks only wait, more are started, up to this many threads.
const MAX_RESIDENT_THREADS: usize = 8192;
/// The weighted spins without progress after which another block is started.
const SPINS_BEFORE_ANOTHER_BLOCK: u64 = 1 << 18;
/// Stuck workers go on for this many rounds after the last of them gets stuck, to see its writes.
const ROUNDS_TO_CONFIRM: u64 = 64;
/// After this many rounds without progress, no block is held back.
const ROUNDS_WITH_LAG: u64 = 64;

/// What the workers of a launch share.
struct Team {
    plan: Arc<Plan>,
    started_blocks: AtomicUsize,
    /// Goes up whenever any worker gets somewhere.
    progress: AtomicU64,
    /// Goes up whenever any worker gets stuck.
    verdicts: AtomicU64,
    /// For each worker, the `time` at which it gave up, or `IDLE`, or 0.
    stuck_at: Vec<AtomicU64>,
    /// The latest `time` at which a worker gave up on a guess.
    guessed_at: AtomicU64,
    poll_limit: Option<u64>,
    failure: OnceLock<Box<Report>>,
}

const IDLE: u64 = u64::MAX;

impl Team {
    fn new(plan: &Arc<Plan>, workers: usize, options: &Options) -> Self {
        Self {
            plan: Arc::clone(plan),
            started_blocks: AtomicUsize::new(0),
            progress: AtomicU64::new(1),
            stuck_at: (0..workers).map(|_| AtomicU64::new(IDLE)).collect(),
            verdicts: AtomicU64::new(0),
            guessed_at: AtomicU64::new(0),
            poll_limit: options.poll_limit,
            failure: OnceLock::new(),
        }
    }

    /// Stands still only while no worker gets anywhere or gets stuck.
    fn time(&self) -> u64 {
        self.progress.load(SeqCst) + self.verdicts.load(SeqCst)
    }

    fn result(self) -> Result<(), Box<Report>> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }
}

pub(crate) fn run(plan: Plan, options: &Options) -> Result<(), Box<Report>> {
    panics::install_hook();
    let plan = Arc::new(plan);
    on_own_thread(|| match options.checks {
        true => run_checked(&plan, options),
        false => run_unchecked(&plan, options),
    })
}

/// Runs `work` on a CPU thread of its own, since a stranded fiber leaves its thread panicking.
fn on_own_thread(work: impl Fn() -> Result<(), Box<Report>> + Sync) -> Result<(), Box<Report>> {
    thread::scope(
        |scope| match thread::Builder::new().spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Err(_) if !thread::panicking() => work(),
            Err(error) => {
                let summary = format!("no CPU thread to run on: {error}");
                Err(Report::new(Problem::OutOfMemory, summary))
            }
        },
    )
}

fn run_checked(plan: &Arc<Plan>, options: &Options) -> Result<(), Box<Report>> {
    let checker = Rc::new(RefCell::new(LaunchChecker::new(plan)?));
    let schedule = Schedule::new(options.seed, plan.grid.volume(), plan.block_threads());
    let _stacks = Reservation::wait_for(schedule.live_blocks * plan.block_threads());
    let team = Team::new(plan, 1, options);
    let checks = Checks {
        checker: Rc::clone(&checker),
        schedule,
    };
    Worker::run(&team, 0, Some(checks));
    checker.borrow_mut().verdict(team.result())
}

fn run_unchecked(plan: &Arc<Plan>, options: &Options) -> Result<(), Box<Report>> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    let (blocks, threads) = (plan.grid.volume(), plan.block_threads());
    let workers = if options.threads == 0 {
        *CORES
    } else {
        options.threads
    }
    .min(blocks)
    .min(blocks.saturating_mul(threads).div_ceil(THREADS_PER_WORKER))
    .min(MAX_STACKS / threads);
    // Nothing records which bytes an unchecked launch writes.
    for buffer in plan.buffers.iter().filter(|buffer| buffer.writable) {
        buffer.memory.mark_written(buffer.offset, buffer.bytes);
    }

    let _stacks = Reservation::wait_for(workers * threads);
    let team = Team::new(plan, workers, options);
    thread::scope(|scope| {
        let team = &team;
        for index in 1..workers {
            // If the system refuses a thread, the others do its share.
            let _ =
                thread::Builder::new().spawn_scoped(scope, move || Worker::run(team, index, None));
        }
        Worker::run(team, 0, None);
    });
    team.result()
}

/// What the one worker of a checked launch has besides.
struct Checks {
    checker: Rc<RefCell<LaunchChecker>>,
    schedule: Schedule,
}

struct Worker<'a> {
    team: &'a Team,
    index: usize,
    residents: Vec<Resident>,
    stacks: Stacks,
    /// The team's `progress` when the stall began.
    progress: u64,
    stall: Stall,
    /// How many probes it has started.
    probes: u32,
    /// While it is stuck, the team's `time`, and the round of the stall that first saw that time.
    stuck_since: Option<(u64, u64)>,
    checks: Option<Checks>,
}

impl<'a> Worker<'a> {
    fn run(team: &'a Team, index: usize, checks: Option<Checks>) {
        let mut worker = Self {
            team,
            index,
            residents: Vec::new(),
            stacks: Stacks::default(),
            progress: 0,
            stall: Stall::default(),
            probes: 0,
            stuck_since: None,
            checks,
        };
        team.stuck_at[index].store(0, SeqCst);
        if let Err(report) = worker.run_blocks() {
            team.failure.get_or_init(|| report);
        }
        team.stuck_at[index].store(IDLE, SeqCst);
        for resident in worker.residents {
            resident.abandon(&mut worker.stacks);
        }
    }

    fn run_blocks(&mut self) -> Result<(), Box<Report>> {
        let live_blocks = self
            .checks
            .as_ref()
            .map_or(1, |checks| checks.schedule.live_blocks);
        while self.team.failure.get().is_none() {
            while self.residents.len() < live_blocks && self.start_block() {}
            if self.residents.is_empty() {
                break;
            }
            let activity = self.run_round()?;
            self.watch(activity)?;
        }
        Ok(())
    }

    /// Gives the live blocks a round each, and lets go of those that finish.
    fn run_round(&mut self) -> Result<Activity, Box<Report>> {
        let mut total = Activity::default();
        for resident in &mut self.residents {
            if let Some(checks) = &mut self.checks
                && self.stall.rounds < ROUNDS_WITH_LAG
                && !checks.schedule.runs(resident.lag)
            {
                continue;
            }
            let probe = self.probes * u32::from(self.stall.is_probing());
            resident.block.probe.set(probe);
            total.add(resident.run_round(&mut self.stacks)?);
        }
        self.residents.retain(|Resident { block, .. }| {
            let finished = block.threads.borrow().finished();
            if finished && let Some(checker) = &block.checker {
                checker.borrow().end_block(block.number);
            }
            !finished
        });
        Ok(total)
    }

    /// Starts the next block, if there is one.
    fn start_block(&mut self) -> bool {
        let plan = &self.team.plan;
        let take = |started| (started < plan.grid.volume()).then_some(started + 1);
        let Ok(started) = self
            .team
            .started_blocks
            .fetch_update(Relaxed, Relaxed, take)
        else {
            return false;
        };
        let plan = Arc::clone(plan);
        self.residents.push(match &mut self.checks {
            None => Resident::new(Block::new(plan, started, None), 1),
            Some(Checks { checker, schedule }) => {
                let number = schedule.next_block(started);
                let checks = (Checker::new(Rc::clone(checker), number), schedule.fork());
                Resident::new(Block::new(plan, number, Some(checks)), schedule.lag())
            }
        });
        true
    }

    /// Acts on a round's activity: makes room for what the threads wait for, or gives up.
    fn watch(&mut self, activity: Activity) -> Result<(), Box<Report>> {
        let team = self.team;
        if activity.progressed {
            team.progress.fetch_add(1, SeqCst);
        }
        let progress = team.progress.load(SeqCst);
        if progress != self.progress {
            (self.progress, self.stall, self.stuck_since) = (progress, Stall::default(), None);
        }
        if activity.progressed {
            return Ok(());
        }
        self.stall.add(activity);
        if activity.spins == 0 {
            return Ok(());
        }

        let workers = team.stuck_at.len();
        let resident_threads = workers * self.residents.len() * team.plan.block_threads();
        let has_room = resident_threads < MAX_RESIDENT_THREADS;
        let was_probing = self.stall.is_probing();
        let verdict = self.stall.judge(team.poll_limit);
        self.probes += u32::from(!was_probing && self.stall.is_probing());
        let waits = self.stall.spins >= SPINS_BEFORE_ANOTHER_BLOCK || verdict.is_some();
        if waits && has_room && self.start_block() {
            team.progress.fetch_add(1, SeqCst);
        } else if let Some(verdict) = verdict {
            self.give_up(verdict)?;
        } else if self.stuck_since.take().is_some() {
            team.stuck_at[self.index].store(0, SeqCst);
        }
        if workers > 1 && self.stall.rounds.is_multiple_of(16) {
            thread::yield_now();
        }
        Ok(())
    }

    /// Tells the team that this worker is stuck, and fails the launch once all of them are.
    fn give_up(&mut self, verdict: Deadlock) -> Result<(), Box<Report>> {
        let team = self.team;
        if self.stuck_since.is_none() {
            team.verdicts.fetch_add(1, SeqCst);
        }
        let (time, round) = (team.time(), self.stall.rounds);
        let same_time = self.stuck_since.filter(|since| since.0 == time);
        let (_, first_round) = *self.stuck_since.insert(same_time.unwrap_or((time, round)));
        if round < first_round + ROUNDS_TO_CONFIRM {
            return Ok(());
        }
        if verdict == Deadlock::Guessed {
            team.guessed_at.fetch_max(time, SeqCst);
        }
        team.stuck_at[self.index].store(time, SeqCst);
        let gave_up = |at: &AtomicU64| [time, IDLE].contains(&at.load(SeqCst));
        if team.stuck_at.iter().all(gave_up) && team.time() == time {
            return Err(self.deadlock(team.guessed_at.load(SeqCst) == time));
        }
        Ok(())
    }

    fn deadlock(&self, guessed: bool) -> Box<Report> {
        let unstarted = self.team.plan.grid.volume() - self.team.started_blocks.load(Relaxed);
        let mut summary = "every thread waits, and nothing that they read changes".to_owned();
        let mut help = "some thread must write the value that this loop waits for";
        if unstarted > 0 {
            summary += &format!("; {unstarted} blocks have no room to start");
            help = "a block may wait only for blocks that have already started";
        }
        if guessed {
            summary += "; this is a guess, so if the loop does end, raise `Options::poll_limit`";
        }
        let mut waits: Vec<(&Block, usize, State)> = Vec::new();
        for Resident { block, .. } in &self.residents {
            for (rank, &state) in block.threads.borrow().states.iter().enumerate() {
                let waiting = !matches!(state, State::Unstarted | State::Runnable | State::Exited);
                if waiting && waits.iter().all(|wait| wait.2 != state) {
                    waits.push((block, rank, state));
                }
            }
        }
        waits.sort_by_key(|wait| !matches!(wait.2, State::Spinning(_)));
        let report = Report::new(Problem::Deadlock, summary).help(help);
        let label = |report, (block, rank, state)| Block::label(block, report, rank, state);
        waits.into_iter().take(4).fold(report, label)
    }
}
