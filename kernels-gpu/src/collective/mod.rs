//! The pieces that the algorithms are built from, with [look-back](crate::lookback).

pub mod carries;
pub mod indices;
pub mod mailbox;
pub mod merge_path;
pub mod operator;
pub mod order;
pub mod staged;
pub mod step;
pub mod tails;
pub mod tile;
