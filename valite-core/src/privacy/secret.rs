use std::fmt;

use crate::{
    Digest, Hasher,
    store::{Record, Store, StoreError},
};

const KIND: &str = "secret";
const NAME: &str = "pseudonyms";

/// The key that pseudonyms are drawn from. Whoever has it can test a guess at a redacted value.
#[derive(Clone)]
pub struct Secret([u8; 32]);

impl Secret {
    /// A secret from any text or bytes, which should be long and random.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self(Hasher::new("secret").field(bytes).finish().0)
    }

    /// The secret kept in `store`, which the first caller creates at random.
    pub async fn kept_in(store: &dyn Store) -> Result<Self, StoreError> {
        if let Some(kept) = Self::read(store).await? {
            return Ok(kept);
        }
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes)
            .map_err(|error| StoreError::Unavailable(format!("no random bytes: {error}")))?;
        let body = serde_json::to_string(&Digest(bytes))?;
        let record = Record { kind: KIND.to_owned(), name: NAME.to_owned(), version: 1, body };
        match store.append(&record).await {
            Err(StoreError::Conflict) => Self::read(store).await?.ok_or(StoreError::Conflict),
            appended => appended.map(|()| Self(bytes)),
        }
    }

    async fn read(store: &dyn Store) -> Result<Option<Self>, StoreError> {
        let Some(record) = store.latest(KIND, NAME).await? else { return Ok(None) };
        Ok(Some(Self(serde_json::from_str::<Digest>(&record.body)?.0)))
    }

    /// A hasher that only a holder of the secret can reproduce. Its fields carry their lengths, so
    /// no hash can be extended into another.
    pub(crate) fn hasher(&self) -> Hasher {
        let mut hasher = Hasher::new("pseudonym");
        hasher.field(self.0);
        hasher
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
