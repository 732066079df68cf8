//! The pieces that the algorithms are built from, with [look-back](crate::lookback).

pub mod mailbox;
pub mod staged;
pub mod tile;
