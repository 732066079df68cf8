//! The descriptions by which other hosts launch our kernels.

use host::{Shape, Stream};
use kernels_gpu::entry::ParamKind::{In, Out, Value};
use kernels_gpu::reduce;
use test_kernels::names;
use tests::*;

on_both!(
    a_users_constant_keeps_its_meaning,
    namesakes_run_their_own_code
);

fn a_users_constant_keeps_its_meaning(stream: &Stream) -> Outcome {
    let kernel = names::own_constant::kernel();
    assert_eq!(kernel.entry().unwrap().shared_bytes(), 16_000);
    assert_eq!(
        scalar(stream, |output| stream.launch(
            kernel,
            Shape::new(1, 1),
            (output,)
        ))?,
        7
    );
    Ok(())
}

fn namesakes_run_their_own_code(stream: &Stream) -> Outcome {
    let mut value = stream.upload(&[1])?;
    for (kernel, product) in [
        (names::double::times::kernel(), 2),
        (names::triple::times::kernel(), 6),
    ] {
        stream.launch(kernel, Shape::new(1, 1), (&mut value,))?;
        assert_eq!(stream.get(&value, 0)?, product);
    }
    Ok(())
}

#[test]
fn an_entry_describes_its_parameters_and_block() {
    let entry = reduce::sum::kernel::<f32>().entry().unwrap();
    let params = entry.params().iter();
    let described = params.map(|p| (p.name, p.kind, p.element_bytes, p.element_type()));
    let plan = std::any::type_name::<reduce::Plan>();
    assert_eq!(
        Vec::from_iter(described),
        [
            ("input", In, 4, "f32"),
            ("plan", Value, size_of::<reduce::Plan>(), plan),
            ("scratch", Out, 8, "u64"),
            ("total", Out, 4, "f32"),
        ]
    );
    assert_eq!(
        (entry.name(), entry.block()),
        ("sum_f32", Some(reduce::BLOCK))
    );
    assert!(entry.shared_bytes() >= 4 * reduce::SHARED);
    assert!(entry.ptx().unwrap().contains(".entry sum_f32("));
}

#[test]
#[cfg(not(feature = "rust-cuda"))]
#[ignore = "needs PTX, and so rust-src"]
fn the_builder_finds_the_loops_that_gather() {
    for entry in test_kernels::gathers::entries() {
        let ptx = entry.ptx().unwrap();
        assert!(ptx.contains("%batch"), "{} has no batch", entry.name());
    }
}
