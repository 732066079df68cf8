//! What a report says, apart from how it was measured and how it is shown. Times are in seconds.

pub(super) struct Findings {
    /// Names and values that describe the machine and the run.
    pub facts: Vec<(&'static str, String)>,
    pub device: String,
    /// `None` on the emulator.
    pub card: Option<Card>,
    pub cpu_threads: usize,
    pub sections: Vec<Section>,
}

#[derive(Clone, Copy)]
pub(super) struct Card {
    /// Bytes read plus bytes written per second by a copy within the device.
    pub bandwidth: f64,
    pub l2_bytes: usize,
}

/// One operation.
pub(super) struct Section {
    pub name: &'static str,
    pub about: &'static str,
    pub number_type: &'static str,
    /// What `n` counts.
    pub counted: &'static str,
    /// The textbook kernel's source.
    pub source: Option<&'static str>,
    /// By rising size.
    pub rows: Vec<Row>,
}

/// One operation at one size.
pub(super) struct Row {
    pub n: usize,
    /// The matrices' sides, where `n` does not say it all.
    pub sides: Option<String>,
    pub cpu: Option<f64>,
    pub cpu_parallel: Option<f64>,
    pub textbook: Option<Attempt>,
    pub tuned: Attempt,
}

/// A run, or why it did not finish.
pub(super) type Attempt = Result<Run, String>;

pub(super) struct Run {
    /// Grid and block, unless nothing was launched.
    pub shape: Option<(String, String)>,
    pub verified: bool,
    /// How far the result is from the reference.
    pub error: String,
    /// Input and output together: the least that any kernel must move.
    pub bytes: f64,
    pub kernel: f64,
    /// Upload, kernel and download.
    pub with_copies: f64,
}

/// How many runs ended in each way.
#[derive(Default)]
pub(super) struct Tally {
    pub verified: usize,
    pub mismatched: usize,
    pub failed: usize,
}

impl Tally {
    pub fn of(sections: &[Section]) -> Self {
        let mut tally = Self::default();
        let rows = sections.iter().flat_map(|section| &section.rows);
        for (_, attempt) in rows.flat_map(Row::attempts) {
            match attempt {
                Ok(run) if run.verified => tally.verified += 1,
                Ok(_) => tally.mismatched += 1,
                Err(_) => tally.failed += 1,
            }
        }
        tally
    }

    pub fn total(&self) -> usize {
        self.verified + self.mismatched + self.failed
    }
}

impl Row {
    pub fn attempts(&self) -> impl Iterator<Item = (&'static str, &Attempt)> {
        let textbook = self.textbook.iter().map(|attempt| ("textbook", attempt));
        textbook.chain([("tuned", &self.tuned)])
    }

    /// The textbook run, if it was right. A wrong result has no time worth showing.
    pub fn textbook(&self) -> Option<&Run> {
        self.textbook
            .as_ref()?
            .as_ref()
            .ok()
            .filter(|run| run.verified)
    }

    /// The tuned run, if it was right.
    pub fn tuned(&self) -> Option<&Run> {
        self.tuned.as_ref().ok().filter(|run| run.verified)
    }

    /// The faster CPU time over this time of the tuned run.
    pub fn speed_up(&self, time: fn(&Run) -> f64) -> Option<f64> {
        let cpu = self
            .cpu
            .into_iter()
            .chain(self.cpu_parallel)
            .reduce(f64::min)?;
        Some(cpu / time(self.tuned()?)).filter(|ratio| ratio.is_finite() && self.n > 0)
    }
}

impl Section {
    /// The smallest size from which this time of the tuned run beats the CPU at every size timed.
    pub fn wins_from(&self, time: fn(&Run) -> f64) -> Option<usize> {
        let timed = self
            .rows
            .iter()
            .filter_map(|row| Some((row.n, row.speed_up(time)?)));
        timed
            .rev()
            .take_while(|&(_, speed_up)| speed_up > 1.0)
            .last()
            .map(|(n, _)| n)
    }
}
