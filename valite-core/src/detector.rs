//! Finding text that must not leave.

use std::ops::Range;

/// Finds secrets or personal data in text, for redaction to replace.
pub trait Detector: Send + Sync {
    /// What `text` holds, in any order. Findings may overlap.
    fn detect(&self, text: &str) -> Vec<Finding>;
}

/// A sensitive stretch of text.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Finding {
    /// Where it is, in bytes.
    pub range: Range<usize>,
    /// What it is, which decides the shape of its pseudonym.
    pub kind: Sensitive,
}

/// The kinds of sensitive text.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub enum Sensitive {
    /// An e-mail address.
    Email,
    /// A phone number.
    Phone,
    /// A payment card number.
    Card,
    /// An international bank account number.
    Iban,
    /// A national identity number.
    NationalId,
    /// An IP address.
    IpAddress,
    /// An API key, token or private key.
    Secret,
    /// Whatever a user's own pattern or detector finds.
    Custom,
}
