//! The descriptions by which other hosts launch our kernels.

use kernels_gpu::entry::ParamKind::{In, Out, Value};
use kernels_gpu::reduce;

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
