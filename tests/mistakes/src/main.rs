//! Runs the faulty kernels and their twins by name. `compare.sh` drives it.

use host::{Device, Error};
use mistakes::cases::{self, Case};
use mistakes::{FAULTY, FIXED};
use std::process::ExitCode;

const USAGE: &str = "usage: mistakes list | explain KERNEL | emulator KERNEL... | gpu KERNEL...
  list      each case: its name, its faulty kernel, its twin, and whether the faulty one can hang
  explain   the emulator's report on a kernel
  emulator  one line for each kernel, run under the emulator's checks
  gpu       one line for each kernel, run on GPU 0; `twins` stands for all the twins";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let cases = cases::all();
    let result = match arguments[..] {
        ["list"] => {
            cases.iter().for_each(list);
            Ok(())
        }
        ["explain", name] => explain(&cases, name),
        ["emulator", ref names @ ..] => run(&cases, names, Ok(Device::emulator())),
        ["gpu", ref names @ ..] => run(&cases, names, Device::gpu(0)),
        _ => Err(USAGE.into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn list(case: &Case) {
    let [faulty, twin] = [FAULTY, FIXED].map(|version| case.entry(version).name());
    println!("{} {faulty} {twin} {}", case.name, case.can_hang);
}

fn find<'a>(cases: &'a [Case], name: &str) -> Outcome<Vec<(&'a Case, usize)>> {
    let found: Vec<_> = cases
        .iter()
        .flat_map(|case| [(case, FAULTY), (case, FIXED)])
        .filter(|&(case, version)| {
            case.entry(version).name() == name || (name, version) == ("twins", FIXED)
        })
        .collect();
    if found.is_empty() {
        return Err(format!("there is no kernel `{name}`; see `mistakes list`").into());
    }
    Ok(found)
}

fn explain(cases: &[Case], name: &str) -> Outcome {
    for (case, version) in find(cases, name)? {
        match case.run(&Device::emulator().stream()?, version) {
            Ok(_) => println!("`{}` is clean", case.entry(version).name()),
            Err(report) => println!("error: {report}"),
        }
    }
    Ok(())
}

/// Stops at an error that may have left the device unusable.
fn run(cases: &[Case], names: &[&str], device: host::Result<Device>) -> Outcome {
    let device = device?;
    for name in names {
        for (case, version) in find(cases, name)? {
            let name = case.entry(version).name();
            if device.is_gpu() && case.can_hang && version == FAULTY {
                return Err(
                    format!("`{name}` can hang a GPU, so it runs only on the emulator").into(),
                );
            }
            if !case.runs_on(&device) {
                println!("{name}: not run");
                continue;
            }
            match case.run(&device.stream()?, version) {
                Ok(true) => println!("{name}: right result"),
                Ok(false) => println!("{name}: wrong result"),
                Err(Error::Emulator(report)) => println!("{name}: {}", report.kind()),
                Err(Error::KernelFault {
                    out_of_bounds: true,
                    ..
                }) => println!("{name}: bounds error"),
                Err(Error::KernelFault { .. }) => println!("{name}: panic error"),
                Err(error) => return Err(error.into()),
            }
        }
    }
    Ok(())
}
