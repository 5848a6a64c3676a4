//! Providers, over HTTP on loopback and in memory.
