//! `host report`: runs the table's operations over a range of sizes, and writes one HTML page.

mod findings;
mod machine;
mod measure;
mod page;
pub mod plot;
#[cfg(test)]
mod tests;
pub mod text;

use super::arguments::{number_type, parse_dimensions};
use super::failure::refuse;
use super::table::{self, Layout, OPERATIONS, Operation, Task};
use super::{ALL_TYPES, DeviceArgs, Failure, Form, Plan, console, files, memory};
use crate::{Device, Dim3};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use findings::Tally;
use kernels_gpu::NumberType;
use std::path::PathBuf;

/// The subcommand's flags.
#[derive(clap::Args)]
pub struct Args {
    /// The operations to run [default: all]
    #[arg(value_name = "OP", value_parser = operation(), value_delimiter = ',')]
    operations: Vec<&'static Operation>,
    /// Elements, such as 1000,2^20; a matrix is the largest square of no more [default: 1000 to
    /// 2^25 on a GPU, to 2^18 on the emulator]
    #[arg(long, value_name = "N,...", value_parser = parse_size, value_delimiter = ',')]
    sizes: Vec<usize>,
    /// The element type, for the operations that take it [default: f32]
    #[arg(long = "type", value_name = "TYPE", value_parser = number_type(ALL_TYPES))]
    number_type: Option<NumberType>,
    /// The seed of the random data
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Blocks in the textbook kernels' grid [default: enough to cover the data]
    #[arg(long, value_name = "X[,Y]", value_parser = parse_dimensions)]
    grid: Option<Dim3>,
    /// Threads in the textbook kernels' blocks [default: 256, or 16,16 for matrices]
    #[arg(long, value_name = "X[,Y]", value_parser = parse_dimensions)]
    block: Option<Dim3>,
    #[command(flatten)]
    device: DeviceArgs,
    /// The page; a .svg name saves one operation's plot alone; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
}

/// Writes the report, whatever it found, and returns whether every run was verified.
pub fn run(args: &Args) -> Result<bool, Failure> {
    let extension = args
        .output
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let plot_alone = extension == "svg";
    if plot_alone && args.operations().len() != 1 {
        refuse!("a .svg file holds one plot, so name one operation: host report sum -o sum.svg");
    }
    if ["pdf", "png", "md", "txt", "csv", "json", "npy"]
        .iter()
        .any(|other| extension == *other)
    {
        refuse!("the report is HTML, so name it .html; a browser prints it to PDF");
    }
    files::check_writable(&args.output)?;
    memory::start_threads()?;
    let device = args.device.open()?;
    let tasks = args
        .operations()
        .into_iter()
        .map(|operation| args.tasks(operation, &device));
    let tasks: Vec<_> = tasks.collect::<Result<_, _>>()?;

    let mut findings = machine::describe(&device, args.seed)?;
    let failure;
    (findings.sections, failure) = measure::sections(&device, &tasks, args.textbook(), args.seed);

    let document = match plot_alone {
        true => page::plot(&findings, &findings.sections[0]).svg(),
        false => Some(page::html(&findings)),
    };
    let tally = Tally::of(&findings.sections);
    let outcome = page::outcome(&tally);
    match document {
        Some(document) => {
            files::write_whole(&args.output, |out| out.write_all(document.as_bytes()))?
        }
        None => refuse!("{outcome} There is nothing to plot; give sizes above 0"),
    }
    match args.output == *"-" {
        true => console::tell(&outcome),
        false => console::print(|out| writeln!(out, "{outcome} Wrote {}", args.output.display()))?,
    }
    failure.map_or(Ok(tally.mismatched == 0), Err)
}

impl Args {
    pub(super) fn command() -> clap::Command {
        <Self as clap::Args>::augment_args(clap::Command::new("report"))
            .about("Verify and time the operations over a range of sizes, as an HTML page")
    }

    pub(super) fn of(matches: &clap::ArgMatches) -> Self {
        clap::FromArgMatches::from_arg_matches(matches).expect("the subcommand has these flags")
    }

    /// In the table's order, each once.
    fn operations(&self) -> Vec<&'static Operation> {
        let named = |row: &&Operation| self.operations.iter().any(|named| named.name == row.name);
        OPERATIONS
            .iter()
            .filter(|row| self.operations.is_empty() || named(row))
            .collect()
    }

    fn textbook(&self) -> Form {
        Form::Textbook {
            grid: self.grid,
            block: self.block,
        }
    }

    /// An operation's tasks by rising size. Any that cannot run is refused before the first starts.
    fn tasks(&self, operation: &'static Operation, device: &Device) -> Result<Vec<Task>, Failure> {
        let usual = self.sizes.is_empty();
        let mut sizes = if usual {
            usual_sizes(operation, device)
        } else {
            self.sizes.clone()
        };
        sizes.sort_unstable();
        sizes.dedup_by_key(|&mut elements| operation.size(elements));
        let wanted = self
            .number_type
            .filter(|wanted| operation.types.contains(wanted));
        let mut tasks = Vec::new();
        for elements in sizes {
            let number_type = wanted.unwrap_or(operation.types[0]);
            let task = Task::new(operation, number_type, operation.size(elements));
            let check = |form| Plan::new(&task, device, form, false).map(drop);
            let textbook = operation
                .textbook_source
                .map_or(Ok(()), |_| check(self.textbook()));
            match textbook.and_then(|()| check(Form::Tuned)) {
                Ok(()) => tasks.push(task),
                // A small card gets a shorter report.
                Err(Failure::BadInput(why)) if usual && !tasks.is_empty() => {
                    console::tell(&format!("note: leaving out the larger sizes: {why}"));
                    break;
                }
                Err(failure) => return Err(failure),
            }
        }
        Ok(tasks)
    }
}

/// A size that fills no block evenly, powers of 4 around where a GPU starts to win, and one size
/// well beyond any L2 cache.
fn usual_sizes(operation: &Operation, device: &Device) -> Vec<usize> {
    let exponents: &[u32] = match (operation.layout, device.is_gpu()) {
        (Layout::Product, true) => &[12, 14, 16, 18, 20],
        (Layout::Product, false) => &[12, 14, 16],
        (_, true) => &[12, 14, 16, 18, 20, 22, 25],
        (_, false) => &[12, 14, 16, 18],
    };
    [1000]
        .into_iter()
        .chain(exponents.iter().map(|exponent| 1 << exponent))
        .collect()
}

fn operation() -> impl TypedValueParser<Value = &'static Operation> {
    PossibleValuesParser::new(OPERATIONS.iter().map(|operation| operation.name))
        .map(|name| table::find(&name).expect("clap checked the name"))
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let text = text.trim();
    if text.len() > 1 && text.starts_with('0') {
        return Err("commas separate the sizes, so write each without any, such as 1000000");
    }
    let power = |base: usize, exponent: &str| base.checked_pow(exponent.parse().ok()?);
    let size = || match (text.split_once('^'), text.split_once(['e', 'E'])) {
        (Some((base, exponent)), _) => power(base.parse().ok()?, exponent),
        (_, Some((factor, exponent))) => power(10, exponent)?.checked_mul(factor.parse().ok()?),
        _ => text.parse().ok(),
    };
    size().ok_or("a size is a whole number below 2^64, such as 1000, 2^20 or 1e6")
}
