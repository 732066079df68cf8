//! The subcommands and their flags. An operation gets only the flags that mean something to it.

use super::DeviceArgs;
use super::table::{Layout, OPERATIONS, Operation};
use super::values::ALL_TYPES;
use crate::Dim3;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, Args, Command, value_parser};
use kernels_gpu::NumberType;
use std::{num::IntErrorKind, path::PathBuf};

pub fn command() -> Command {
    let ids = Command::new("ids")
        .about("Show each thread's block, thread and global index")
        .arg(dimensions("grid", "Blocks in the grid").default_value("2"))
        .arg(dimensions("block", "Threads in each block").default_value("4"));
    Command::new("host")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Runs kernels written in Rust on a GPU or on the emulator, and checks them against the CPU")
        .after_help("Exit status: 0 verified, 1 mismatch, 2 bad input, 3 device failure.")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(OPERATIONS.iter().map(operation))
        .subcommand(super::report::Args::command())
        .subcommand(with_device(ids).arg(json()))
        .subcommand(Command::new("devices").about("List each GPU with its limits, or say why there is none").arg(json()))
}

fn operation(operation: &Operation) -> Command {
    let mut command = Command::new(operation.name).about(operation.about);
    let mut size = count(
        "n",
        "N",
        match operation.layout {
            Layout::Vector => "Elements of random data [default: 1048576]",
            Layout::Steps => "The same as --steps",
            Layout::Matrix => "Each side of random data that is not given below [default: 1024]",
            Layout::Product => "Each side of random data that is not given below [default: 256]",
        },
    );
    let mut help = "The element type";
    if operation.inputs > 0 {
        let files = Arg::new("files")
            .value_names(&["A", "B"][..operation.inputs])
            .num_args(1..=operation.inputs)
            .action(ArgAction::Append)
            .value_parser(value_parser!(PathBuf))
            .help("Input as .npy or text; - is standard input. Random data if left out");
        let seed = option("seed", "S", "The seed of the random data [default: 0]")
            .value_parser(value_parser!(u64))
            .conflicts_with("files");
        command = command.arg(files).args(part_of_file()).arg(seed);
        size = size.conflicts_with("files");
        help = "The element type [default: f32 for random data, f64 for text, a .npy file's own]";
    }
    command = command
        .arg(size)
        .arg(option("type", "TYPE", help).value_parser(number_type(operation.types)))
        .args(operation.flags.iter().map(|name| own_flag(name)));
    // Where there is no textbook kernel these stay, hidden, to be refused with the reason.
    let shape = [
        dimensions("grid", "Run the textbook kernel with this many blocks"),
        dimensions(
            "block",
            "Run the textbook kernel with this many threads in a block",
        ),
    ];
    let sides = if operation.is_matrix() { "X[,Y]" } else { "X" };
    let shape = shape.map(|flag| {
        flag.value_name(sides)
            .hide(operation.textbook_source.is_none())
    });
    let output = option(
        "output",
        "FILE",
        "Save the verified result as .npy or text; - is standard output",
    )
    .short('o')
    .value_parser(value_parser!(PathBuf));
    with_device(command.args(shape)).arg(output).arg(json())
}

fn part_of_file() -> [Arg; 4] {
    let column = "Read this column alone, counted from 1. Repeat it for a second input or a matrix";
    [
        option("column", "NAME|NUMBER", column).action(ArgAction::Append),
        count(
            "skip",
            "LINES",
            "Leave out this many lines at the top of a text file",
        ),
        switch(
            "header",
            "The first line names the columns, even if it is numbers",
        ),
        switch("no-header", "The first line is data").conflicts_with("header"),
    ]
}

fn own_flag(name: &'static str) -> Arg {
    // These are read later, when the data's type is known.
    let element = |value, help| option(name, value, help).allow_hyphen_values(true);
    match name {
        "steps" => count(name, "N", "Strips of the integral [default: 10000]").conflicts_with("n"),
        "rows" => count(name, "R", "Rows of A"),
        "inner" => count(name, "K", "Columns of A and rows of B"),
        "cols" => count(name, "C", "Columns of the last input"),
        "exclusive" => switch(name, "Leave each element out of its own sum"),
        "descending" => switch(name, "Put the greatest first"),
        "ddof" => count(
            name,
            "D",
            "Divide by the number of elements less D; 1 is for a sample [default: 0]",
        ),
        "q" => option(name, "Q", "Which quantile, from 0 to 1 [default: 0.5]")
            .value_parser(value_parser!(f64)),
        "k" => count(
            name,
            "K",
            "How many elements [default: 10, or all if there are fewer]",
        ),
        "lt" => element("X", "Keep only what is less than X"),
        "gt" => element("X", "Keep only what is greater than X"),
        "bins" => count(
            name,
            "K",
            "The number of bins, up to 1048576 [default: 256]",
        ),
        "min" => element(
            "LO",
            "The start of the first bin, included. Needed with a file",
        ),
        "max" => element(
            "HI",
            "The end of the last bin, not included. Needed with a file",
        ),
        _ => unreachable!("the table names a flag, {name}, that is not defined"),
    }
}

fn with_device(command: Command) -> Command {
    let about = command.get_about().cloned().unwrap_or_default();
    DeviceArgs::augment_args(command).about(about)
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .value_name(value)
        .help(help)
        .allow_negative_numbers(true)
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .help(help)
        .action(ArgAction::SetTrue)
}

fn json() -> Arg {
    switch("json", "Print one JSON object")
}

fn count(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    option(name, value, help).value_parser(parse_count)
}

fn dimensions(name: &'static str, help: &'static str) -> Arg {
    option(name, "X[,Y[,Z]]", help).value_parser(parse_dimensions)
}

/// Reads the name of one of `types`.
pub fn number_type(types: &[NumberType]) -> impl TypedValueParser<Value = NumberType> {
    PossibleValuesParser::new(types.iter().map(|ty| ty.name())).map(|name| {
        let found = ALL_TYPES.iter().find(|ty| ty.name() == name);
        *found.expect("clap checked the name")
    })
}

fn parse_count(text: &str) -> Result<usize, String> {
    text.trim()
        .parse()
        .map_err(|error: std::num::ParseIntError| match error.kind() {
            IntErrorKind::PosOverflow => "it is more than any memory can hold".into(),
            _ => "it must be a whole number, 0 or more, in plain digits".into(),
        })
}

/// Reads `X[,Y[,Z]]`.
pub fn parse_dimensions(text: &str) -> Result<Dim3, String> {
    let sides: Option<Vec<usize>> = text.split(',').map(|side| parse_count(side).ok()).collect();
    match sides.as_deref() {
        Some(&[x]) => Ok(x.into()),
        Some(&[x, y]) => Ok((x, y).into()),
        Some(&[x, y, z]) => Ok((x, y, z).into()),
        _ => Err("it must be one to three whole numbers with commas between, such as 16,16".into()),
    }
}
