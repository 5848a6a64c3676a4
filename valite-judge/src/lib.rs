//! Blinded pairwise and rubric judges for valite, and their calibration.
