//! What happened to each item of a run: the answers side by side, and why one was preferred.
//!
//! Evidence holds redacted text, so it is kept where a purge can erase it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use valite_stats::Difference;

use crate::{
    Digest, Engine, Grade, Grader, Hasher, Money, Output, Prompt, Reply, Timestamp, Usage,
    compliance::Violation,
    engine::EngineError,
    judge::Vote,
    prompt::PlainMessage,
    store::{Document, Owner, StoreError},
};

/// How many items go to the store, or come from it, at once.
const BATCH: u32 = 256;

/// One call, as one candidate answered it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Item {
    /// The identity of the call.
    pub call: Digest,
    /// The log's or the dataset's own id for it.
    pub id: Option<String>,
    /// Its callsite.
    pub callsite: String,
    /// Whose data it is.
    pub tenant: Option<String>,
    /// The candidate's name.
    pub model: String,
    /// How the candidate did.
    pub outcome: Outcome,
    /// What that counts as in the statistics.
    pub difference: Difference,
    /// Why it lost, was bad or went unanswered.
    pub reason: Option<Reason>,
    /// The end of the prompt, shortened.
    pub messages: Vec<PlainMessage<'static>>,
    /// The answer that the candidate was compared with.
    pub baseline: Option<Answer>,
    /// The candidate's answer.
    pub candidate: Option<Answer>,
    /// The judge's votes, with the baseline as A.
    pub votes: Vec<Vote>,
}

/// How a candidate did on one call. The worst news sorts first.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Its answer was worse, or it had none through its own fault.
    Loss,
    /// Both answers were unusable.
    Bad,
    /// There is no telling, through no fault of its own.
    Unanswered,
    /// Its answer was better.
    Win,
    /// Neither was better.
    Tie,
}

/// Why an item did not go well.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reason {
    /// What items are grouped by. It holds no captured text.
    pub kind: String,
    /// The particulars, which may quote the answer.
    pub detail: String,
}

impl Reason {
    /// A reason of this kind.
    pub fn new(kind: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { kind: kind.into(), detail: detail.into() }
    }
}

/// An answer, with what the checks made of it.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Answer {
    /// The answer.
    pub output: Output,
    /// How it breaks its contract, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violation: Option<Violation>,
    /// Its grades.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub grades: Vec<Graded>,
    /// How long it took.
    pub latency_ms: Option<f64>,
    /// The tokens billed.
    pub usage: Option<Usage>,
    /// What it cost.
    pub cost_usd: Option<Money>,
}

impl Answer {
    /// A reply that nothing has checked yet.
    pub fn new(reply: &Reply, cost_usd: Option<Money>) -> Self {
        let (output, latency_ms, usage) = (reply.output.clone(), reply.latency_ms, reply.usage);
        Self { output, latency_ms, usage, cost_usd, ..Self::default() }
    }
}

/// One grader's opinion of one answer.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Graded {
    /// The grader's name.
    pub grader: String,
    /// From 0, a failure, to 1.
    pub score: f64,
    /// Why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Graded {
    /// The grade that `grader` gave.
    pub fn new(grader: &dyn Grader, grade: &Grade) -> Self {
        let reason = grade.reason().map(str::to_owned);
        Self { grader: grader.name().to_owned(), score: grade.score(), reason }
    }
}

/// The last messages of a prompt, as many as a reader needs to understand this outcome.
pub(crate) fn excerpt(prompt: &Prompt, outcome: Outcome) -> Vec<PlainMessage<'static>> {
    let (messages, bytes) = if outcome < Outcome::Win { (8, 2000) } else { (1, 400) };
    let last = &prompt.messages[prompt.messages.len().saturating_sub(messages)..];
    let shortened = |text: &str| {
        if text.len() <= bytes {
            return text.to_owned();
        }
        let head = &text[..text.floor_char_boundary(bytes / 2)];
        format!("{head} […] {}", &text[text.ceil_char_boundary(text.len() - bytes / 2)..])
    };
    last.iter()
        .map(|it| PlainMessage { role: it.role, text: shortened(&it.text()).into() })
        .collect()
}

/// The evidence of one run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Evidence {
    /// The items, in the order that they were used.
    pub items: Vec<Item>,
    /// How many more there were, which a purge has erased or is due to erase.
    pub erased: u64,
}

impl Engine {
    /// The evidence of a replay or an evaluation, without what has since lost its tenant's consent
    /// or passed its retention.
    pub async fn evidence(&self, run: &str) -> Result<Evidence, EngineError> {
        let (collection, mut evidence) = (collection(run), Evidence::default());
        // Two processes that finish the same run together may both have written an item.
        let mut seen = HashSet::new();
        let (mut after, now) = (0, Timestamp::now());
        loop {
            let page = self.store().page(&collection, after, BATCH).await?;
            let Some(&(last, _)) = page.last() else { return Ok(evidence) };
            after = last;
            for (_, document) in page.into_iter().filter(|(_, it)| seen.insert(it.key)) {
                match document.body.filter(|_| !self.is_expired(&document.owner, now)) {
                    Some(body) => {
                        evidence.items.push(serde_json::from_str(&body).map_err(StoreError::from)?);
                    }
                    None => evidence.erased += 1,
                }
            }
        }
    }

    fn is_expired(&self, Owner { tenant, time }: &Owner, now: Timestamp) -> bool {
        let erasures = self.privacy().expired(tenant.as_slice(), now);
        erasures.iter().any(|due| due.before.zip(*time).is_none_or(|(before, time)| time < before))
    }

    /// Replaces the evidence of a run.
    pub(crate) async fn keep_evidence(
        &self,
        run: &str,
        items: &mut (dyn Iterator<Item = (Owner, Item)> + Send),
    ) -> Result<(), StoreError> {
        let collection = collection(run);
        self.store().replace(&collection, &[]).await?;
        loop {
            let batch = items.take(BATCH as usize).map(document).collect::<Result<Vec<_>, _>>()?;
            if batch.is_empty() {
                return Ok(());
            }
            self.store().extend(&collection, &batch).await?;
        }
    }
}

fn document((owner, item): (Owner, Item)) -> Result<Document, StoreError> {
    let key = Hasher::new("evidence").field(item.call.0).field(&item.model).finish();
    Ok(Document { key, owner, body: Some(serde_json::to_string(&item)?) })
}

fn collection(run: &str) -> String {
    format!("evidence/{run}")
}
