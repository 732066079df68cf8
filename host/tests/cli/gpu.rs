//! The command on a GPU.

use crate::shell::{Shell, assert_has};
use crate::{course_shapes, known_answers};

#[test]
#[ignore = "needs a GPU"]
fn gives_known_answers() {
    known_answers(&Shell::with_gpu());
}

#[test]
#[ignore = "needs a GPU"]
fn takes_any_launch_shape() {
    course_shapes(&Shell::with_gpu());
}

#[test]
#[ignore = "needs a GPU"]
fn is_named_with_its_compiler_load_time_and_speed_ups() {
    let shell = Shell::with_gpu();
    assert_has(&shell.ok("devices").out, &["GPU 0: "]);
    let ran = shell.ok("vecadd");
    assert_eq!(ran.err, "");
    assert_has(
        &ran.out,
        &["compute capability", "GB/s", "kernel alone", "with copies"],
    );
    let object = shell.json("vecadd");
    assert_has(object["compiler"].as_str().unwrap(), &["rust"]);
    assert!(object["seconds"]["load"].as_f64().unwrap() > 0.0);
    for ours in ["kernel", "with_copies"] {
        let over = &object["speed_up"][ours];
        assert!(over["cpu"].is_f64() && over["cpu_parallel"].is_f64());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn adds_large() {
    Shell::with_gpu().json("vecadd --n 268435456");
}

#[test]
#[ignore = "needs a GPU, and 52 GB of memory"]
fn adds_past_2_to_the_32() {
    assert_eq!(
        Shell::with_gpu().json("vecadd --n 4294967297")["n"],
        4_294_967_297u64
    );
}

#[test]
#[ignore = "needs a GPU"]
fn integrates_past_2_to_the_32() {
    let object = Shell::with_gpu().json("pi --steps 4294967297");
    assert!(object["distance_from_pi"].as_f64().unwrap() < 1e-13);
}
