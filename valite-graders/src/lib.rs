//! Deterministic graders, token F1 and detectors of personal data for valite.

pub mod detect;
