//! The valite command and an example gateway.
