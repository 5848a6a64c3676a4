//! Renders results for people and for CI. Captured and generated text stays text in every format.

pub mod figures;
pub mod terminal;
