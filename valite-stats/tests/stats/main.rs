//! The statistics, through their public interface.
#![cfg(test)]

mod bad_input;
mod llmbar;
mod properties;
mod reference;
mod rules;
mod support;
