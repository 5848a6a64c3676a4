//! The `valite` command, run as a user runs it.
#![cfg(test)]

mod faults;
mod logs;
mod plan;
mod replay;
mod support;
