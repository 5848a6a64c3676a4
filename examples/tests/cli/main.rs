//! The `valite` command, run as a user runs it.
#![cfg(test)]

mod logs;
mod support;
