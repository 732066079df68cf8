//! Kernels that only the test suite launches.
#![no_std]
#![forbid(unsafe_code)]

pub mod arithmetic;
pub mod blocks;
pub mod faults;
pub mod fragments;
pub mod functions;
pub mod gathers;
pub mod math;
pub mod names;
pub mod operators;
pub mod philox;
pub mod slices;
pub mod sort;
