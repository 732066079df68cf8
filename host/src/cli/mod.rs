//! The command line. Not part of the public API.

pub mod files;
