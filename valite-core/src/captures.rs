//! The calls that gateways have captured into the store.
//!
//! They are redacted before they are stored, and a second redaction would replace each pseudonym
//! with another. So each is stored with a seal, by which [`Privacy::clear`] knows to readmit it.
//! Only [`StoredCaptures`] can put a seal on a call, so no log can claim one.

use std::{collections::HashSet, fmt, sync::Arc};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    Call, CaptureSource, Dialect, Digest, Filter, Store, Timestamp,
    call::Origin,
    dialect::DialectError,
    privacy::{Blocked, Privacy},
    source::{Calls, SourceError},
    store::{Document, Owner, StoreError},
};

const CALLS: &str = "captures";
const CORRECTIONS: &str = "captures/corrected";
const PAGE: u32 = 256;

/// A call that privacy has cleared for the store, or a correction of one.
#[derive(Clone, Debug)]
pub struct Capture {
    collection: &'static str,
    document: Document,
}

#[derive(Deserialize)]
struct Sealed<'a> {
    seal: Digest,
    #[serde(borrow)]
    call: &'a RawValue,
}

impl Capture {
    /// Has `privacy` clear a call. A correction finds it by its `number`.
    pub fn of(number: u64, call: Call, privacy: &Privacy) -> Result<Self, Blocked> {
        let cleared = privacy.clear(call, Timestamp::now())?;
        let (seal, call) = (privacy.seal(cleared.call()), cleared.call().to_stored());
        let body = Some(format!(r#"{{"seal":"{seal}","call":{call}}}"#));
        let document = Document { key: key(number), owner: cleared.owner(), body };
        Ok(Self { collection: CALLS, document })
    }

    /// Says that the application corrected the answer to a call. It is then read with the flag
    /// `corrected`.
    pub fn correction(number: u64) -> Self {
        let body = Some("{}".to_owned());
        let document = Document { key: key(number), owner: Owner::default(), body };
        Self { collection: CORRECTIONS, document }
    }

    /// Adds captures to the store.
    pub async fn keep(captures: Vec<Self>, store: &dyn Store) -> Result<(), StoreError> {
        let (calls, corrections): (Vec<_>, _) =
            captures.into_iter().partition(|capture| capture.collection == CALLS);
        for (collection, captures) in [(CORRECTIONS, corrections), (CALLS, calls)] {
            let documents: Vec<_> = captures.into_iter().map(|capture| capture.document).collect();
            if !documents.is_empty() {
                store.extend(collection, &documents).await?;
            }
        }
        Ok(())
    }
}

fn key(number: u64) -> Digest {
    Digest::of(number.to_le_bytes())
}

/// The store as a source of calls. Those that were erased are left out.
#[derive(Clone)]
pub struct StoredCaptures {
    store: Arc<dyn Store>,
    dialects: &'static [&'static dyn Dialect],
}

impl StoredCaptures {
    /// The captures in `store`, given the dialects that they may be in.
    pub fn new(store: Arc<dyn Store>, dialects: &'static [&'static dyn Dialect]) -> Self {
        Self { store, dialects }
    }

    /// Whether any gateway has captured a call into `store`.
    pub async fn exist(store: &dyn Store) -> Result<bool, StoreError> {
        Ok(!store.page(CALLS, 0, 1).await?.is_empty())
    }

    fn documents(
        &self,
        collection: &'static str,
    ) -> impl futures_util::Stream<Item = Result<(u64, Document), SourceError>> {
        let pages = stream::try_unfold(0, move |after| async move {
            let page = self.store.page(collection, after, PAGE).await;
            let page = page.map_err(|error| SourceError::Unusable(error.to_string()))?;
            let last = page.last().map(|(position, _)| *position);
            Ok(last.map(|last| (stream::iter(page).map(Ok), last)))
        });
        pages.try_flatten()
    }

    fn open(&self, position: u64, body: &str, corrected: bool) -> Result<Call, SourceError> {
        let origin =
            Origin { source: "the state's captures".into(), line: position.try_into().ok() };
        let read = || {
            let Sealed { seal, call } = serde_json::from_str(body)?;
            Ok::<_, DialectError>((seal, Call::from_stored(call.get(), self.dialects)?))
        };
        let Ok((seal, mut call)) = read() else {
            return Err(SourceError::Unreadable { origin, cause: "not a stored call".to_owned() });
        };
        call.flags.extend(corrected.then(|| "corrected".to_owned()));
        Ok(Call { origin, seal: Some(Box::new(seal)), ..call })
    }
}

impl CaptureSource for StoredCaptures {
    fn calls<'a>(&'a self, _filter: &'a Filter) -> Calls<'a> {
        let corrected = self.documents(CORRECTIONS).map_ok(|(_, document)| document.key);
        let calls = stream::once(corrected.try_collect()).map_ok(move |corrected: HashSet<_>| {
            self.documents(CALLS).try_filter_map(move |(position, Document { key, body, .. })| {
                let call = body.map(|body| self.open(position, &body, corrected.contains(&key)));
                std::future::ready(call.transpose())
            })
        });
        calls.try_flatten().boxed()
    }
}

impl fmt::Debug for StoredCaptures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredCaptures").finish_non_exhaustive()
    }
}
