//! Intervals, sequential tests and agreement measures for comparing language models.
