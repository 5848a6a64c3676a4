//! Renders results for people and for CI. Captured and generated text stays text in every format.
//!
//! A [`Report`] is a stored result with the evidence behind it, and [`html`], [`markdown`],
//! [`junit`], [`csv()`] and [`jsonl`] each write one out:
//!
//! ```
//! # async fn publish(engine: valite_core::Engine) -> Result<(), Box<dyn std::error::Error>> {
//! let newest = engine.report(None).await?.without_text();
//! valite_core::report::html(&newest, std::fs::File::create("report.html")?)?;
//! # Ok(()) }
//! ```

mod compare;
mod failures;
pub mod figures;
mod html;
mod junit;
mod markdown;
mod outline;
mod rows;
mod runs;
mod subject;
pub mod terminal;
mod text;
mod wording;
mod wordless;

pub use self::{
    compare::{Compared, Comparison, Difference, ItemChanges},
    html::html,
    junit::junit,
    markdown::markdown,
    outline::Check,
    rows::{csv, jsonl},
    runs::{ListedRun, Runs},
    subject::{Kind, Promotion, Subject},
    text::json_line,
};
use crate::{
    Engine, Warning,
    engine::EngineError,
    evidence::{Evidence, Item},
};

/// A result, with the items behind it.
#[derive(Clone, Debug)]
pub struct Report {
    subject: Subject,
    evidence: Evidence,
    has_text: bool,
}

impl Report {
    /// A report of `subject`. A calibration has no evidence, so give it the default.
    pub fn new(subject: impl Into<Subject>, evidence: Evidence) -> Self {
        Self { subject: subject.into(), evidence, has_text: true }
    }

    /// What it is a report of.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// The items that it shows.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// What the report itself lacks, apart from the warnings of its subject.
    pub fn gaps(&self) -> Option<Warning> {
        (self.evidence.erased > 0).then(|| {
            let message = format!(
                "left out: {} whose tenant has no consent in today's config, or whose text is \
                 past its retention or erased; verdicts still count every item",
                figures::count(self.evidence.erased, "item")
            );
            Warning::new("items_withheld", message)
        })
    }

    fn warnings(&self) -> Vec<Warning> {
        self.gaps().into_iter().chain(self.subject.warnings()).collect()
    }

    /// The items, with the worst news first.
    fn ranked(&self) -> Vec<&Item> {
        let mut items: Vec<_> = self.evidence.items.iter().collect();
        items.sort_by(|a, b| {
            let lead = |item: &Item| item.difference.midpoint();
            a.outcome.cmp(&b.outcome).then(lead(a).total_cmp(&lead(b)))
        });
        items
    }
}

impl Engine {
    /// The report of the replay, evaluation, calibration or promotion with this id, or with `None`
    /// of the newest of [`Engine::runs`].
    pub async fn report(&self, id: Option<&str>) -> Result<Report, EngineError> {
        let subject = self.subject(id).await?;
        let evidence = self.evidence(subject.grounds().id()).await?;
        Ok(Report::new(subject, evidence))
    }
}
