//! The `valite` command, run as a user runs it.
#![cfg(test)]

mod cases;
mod datasets;
mod faults;
mod logs;
mod plan;
mod purge;
mod replay;
mod sampling;
mod scorecard;
mod support;
