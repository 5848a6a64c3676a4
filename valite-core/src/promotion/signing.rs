//! Ed25519 signatures on the ledger's records.

use std::{fmt, str::FromStr};

use ed25519_dalek::{Signer, VerifyingKey};
use serde::{Deserialize, Serialize};

use crate::{Digest, Hasher, SetupError};

/// The key that signs records. It is parsed from 64 hexadecimal digits, and never shown.
#[derive(Clone)]
pub struct SigningKey(ed25519_dalek::SigningKey);

/// The key that verifies records, as 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(transparent)]
pub struct PublicKey(#[serde(with = "hex")] [u8; 32]);

/// A signature of a record's hash.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    /// The key that it claims to be by. Anyone can sign, so compare it with one that you trust.
    pub key: PublicKey,
    #[serde(with = "hex")]
    value: [u8; 64],
}

impl SigningKey {
    /// The key that verifies what this one signs.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    pub(super) fn sign(&self, hash: &Digest) -> Signature {
        Signature { key: self.public(), value: self.0.sign(&message(hash).0).to_bytes() }
    }
}

impl Signature {
    /// Whether its key did sign `hash`.
    pub fn verifies(&self, hash: &Digest) -> bool {
        let signature = ed25519_dalek::Signature::from_bytes(&self.value);
        VerifyingKey::from_bytes(&self.key.0)
            .is_ok_and(|key| key.verify_strict(&message(hash).0, &signature).is_ok())
    }
}

/// Keeps these signatures apart from any other that the key makes.
fn message(hash: &Digest) -> Digest {
    Hasher::new("valite ledger").field(hash.0).finish()
}

impl FromStr for SigningKey {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        Ok(Self(ed25519_dalek::SigningKey::from_bytes(&text.parse::<Digest>()?.0)))
    }
}

impl FromStr for PublicKey {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        Ok(Self(text.parse::<Digest>()?.0))
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SigningKey(public {})", self.public())
    }
}
