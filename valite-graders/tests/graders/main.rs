//! Compliance and the built-in graders, through their public interfaces.
#![cfg(test)]

mod compliance;
