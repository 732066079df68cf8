//! Each safety claim is a program that must not compile, with the error that its author reads.
//!
//! `TRYBUILD=overwrite cargo test -p compile-fail` records new wording.

#[test]
fn mistakes_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/cases/*.rs");
}
