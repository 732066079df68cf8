//! Every row of the table of operations, in every type and form.

use host::Stream;
use host::cli::table::{OPERATIONS, Operation, Size, Task};
use host::cli::{Form, Job, Values};
use host::reference::{Cores, validate};
use kernels_gpu::NumberType;
use tests::{Outcome, on_both, on_gpu};

on_both!(every_row_verifies, every_row_takes_empty_input);
on_gpu!(every_row_verifies_large);

fn forms(operation: &Operation) -> Vec<Form> {
    let odd = match operation.is_matrix() {
        true => [(2, 3), (5, 3)],
        false => [(3, 1), (45, 1)],
    };
    let [grid, block] = odd.map(|size| Some(size.into()));
    match operation.textbook_source {
        Some(_) => vec![Form::Tuned, Form::TEXTBOOK, Form::Textbook { grid, block }],
        None => vec![Form::Tuned],
    }
}

fn check(stream: &Stream, operation: &'static Operation, size: Size) {
    for &number_type in operation.types {
        let job = Job::random(Task::new(operation, number_type, size), 7).unwrap();
        for form in forms(operation) {
            let run = job.run(stream.device(), form, &|_| ());
            let case = format!("{} of {}, {form:?}", operation.name, job.task().describe());
            let run = run.unwrap_or_else(|failure| panic!("{case}: {failure}"));
            assert!(run.verdict.verified(), "{case}: {}", run.verdict);
            assert_eq!(run.verdict.checked, run.output.len(), "{case}");
        }
    }
}

fn check_all(stream: &Stream, len: usize, (rows, inner, cols): (usize, usize, usize)) {
    for operation in OPERATIONS {
        match operation.is_matrix() {
            true => check(stream, operation, Size { rows, inner, cols }),
            false => check(stream, operation, Size::vector(len)),
        }
    }
}

fn every_row_verifies(stream: &Stream) -> Outcome {
    check_all(stream, 1, (1, 1, 1));
    check_all(stream, 1003, (17, 33, 19));
    Ok(())
}

fn every_row_verifies_large(stream: &Stream) -> Outcome {
    check_all(stream, 1_000_003, (301, 203, 405));
    Ok(())
}

fn every_row_takes_empty_input(stream: &Stream) -> Outcome {
    for operation in OPERATIONS {
        let task = Task::new(operation, operation.types[0], operation.size(0));
        match operation.name {
            "min" | "max" | "pi" | "argmin" | "argmax" | "mean" | "variance" | "quantile" => {
                assert_eq!(Job::random(task, 0).err().unwrap().status(), 2)
            }
            _ => check(stream, operation, task.size),
        }
    }
    Ok(())
}

#[test]
fn every_row_catches_an_output_that_was_never_written() {
    for operation in OPERATIONS {
        for &number_type in operation.types {
            let task = Task::new(operation, number_type, operation.size(100));
            let job = Job::random(task, 0).unwrap();
            let verdict = job.validate(&job.blank_output().unwrap(), None);
            assert!(!verdict.verified(), "{} {number_type}", operation.name);
        }
    }
}

#[test]
fn every_cpu_version_passes_its_validator() {
    for operation in OPERATIONS {
        // Several pieces of work, and a ragged last one.
        let size = match operation.is_matrix() {
            true => Size {
                rows: 301,
                inner: 9,
                cols: 450,
            },
            false => Size::vector(140_001),
        };
        for &number_type in operation.types {
            let job = Job::random(Task::new(operation, number_type, size), 3).unwrap();
            for cores in [Cores::One, Cores::All] {
                let output = job.run_on_cpu(cores).unwrap();
                let verdict = match (operation.name, number_type) {
                    // One running sum in `f64` is a longer chain of roundings than the kernel's.
                    ("scan", NumberType::F64) => {
                        let input = Values::random(number_type, size.cols, 3, 0).unwrap();
                        validate::scan::<f64>(input.as_slice(), false, output.as_slice(), size.cols)
                    }
                    _ => job.validate(&output, None),
                };
                assert!(
                    verdict.verified(),
                    "{} {number_type}: {verdict}",
                    operation.name
                );
            }
        }
    }
}

/// The budget belongs to the device, so this test has an emulator of its own.
#[test]
fn chunks_give_the_bits_of_one_piece() {
    let device = host::Device::emulator_with(Default::default());
    device.set_memory_budget(1 << 19);
    for operation in OPERATIONS {
        let task = Task::new(operation, operation.types[0], operation.size(200_003));
        let job = Job::random(task, 5).unwrap();
        let chunked = job.run(&device, Form::Chunked, &|_| ());
        let whole = "pi transpose matmul sort argmin argmax mean variance quantile topk unique";
        if whole.split(' ').any(|name| name == operation.name) {
            assert!(tests::error_text(chunked).contains("cannot work in chunks"));
            continue;
        }
        let (chunked, whole) = (
            chunked.unwrap(),
            job.run(&device, Form::Tuned, &|_| ()).unwrap(),
        );
        assert!(
            chunked.verdict.verified(),
            "{}: {}",
            operation.name,
            chunked.verdict
        );
        let text = |run: &host::cli::Run| {
            Vec::from_iter((0..run.output.len()).map(|i| run.output.get(i).to_string()))
        };
        assert!(text(&chunked) == text(&whole), "{}", operation.name);
    }
}
