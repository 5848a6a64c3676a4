//! The vocabulary, traits and workflow of valite.
