//! Verifying the chain, and saying why each model is live.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{
    Action, Entry, Ledger, PublicKey, Record, Route, Target, record::SERIES, routes::PAGE,
};
use crate::{Digest, Warning, engine::EngineError, store};

/// What an auditor knows from outside the state. Whoever can write to the state can rewrite the
/// whole chain, and only these show it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trust {
    /// If there are any, each record must be signed by one of these keys.
    pub keys: Vec<PublicKey>,
    /// The first record that must be signed, where signing began after the ledger did.
    pub signed_from: u64,
    /// A head noted earlier, which the chain must still hold.
    pub head: Option<Digest>,
}

/// The result of an audit.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// Whether the whole ledger verifies, whichever alias was asked about.
    pub intact: bool,
    /// The hash of its last record. Keep it elsewhere, for the next audit.
    pub head: Option<Digest>,
    /// How many records it has.
    pub length: u64,
    /// What is wrong with it.
    pub problems: Vec<Problem>,
    /// The keys that have signed records.
    pub signers: BTreeSet<PublicKey>,
    /// Each model in service, and why.
    pub live: Vec<Live>,
    /// The records that are as they were written, oldest first.
    pub records: Vec<Record>,
    /// What this audit could not have detected.
    pub warnings: Vec<Warning>,
}

/// A break in the chain.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The record where it shows.
    pub sequence: u64,
    /// What is wrong there.
    pub message: String,
}

/// A model in service.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Live {
    /// The alias or callsite.
    pub alias: String,
    /// Who gets it.
    pub serves: String,
    /// The model.
    pub model: String,
    /// The promotion that put it there.
    pub promotion: Option<String>,
    /// Who approved that, when, and on what evidence.
    pub why: String,
}

impl Ledger {
    /// Verifies every record, and reports on `alias`, or on all routes.
    pub async fn audit(&self, alias: Option<&str>, trust: &Trust) -> Result<Audit, EngineError> {
        let mut audit = Audit::default();
        let (mut last, mut previous, mut expected_at) = (0, Some(Digest::default()), None);
        loop {
            let page = self.store.history(SERIES.0, SERIES.1, last, PAGE).await?;
            if page.is_empty() {
                break;
            }
            for stored in &page {
                if stored.version != last + 1 {
                    audit.fault(last + 1, "it was removed");
                    previous = None;
                }
                let record = audit.verify(stored, previous, trust);
                (last, previous) = (stored.version, record.as_ref().map(|record| record.hash));
                expected_at = expected_at.or((previous == trust.head).then_some(last));
                audit
                    .records
                    .extend(record.filter(|it| alias.is_none_or(|name| it.concerns(name))));
            }
        }
        if trust.head.is_some() && expected_at.is_none() {
            audit.fault(
                last,
                "the chain ends here without the expected head: it was cut short or rewritten",
            );
        }
        audit.intact = audit.problems.is_empty();
        audit.warnings = blind_spots(trust, last - expected_at.unwrap_or(last));

        let routes = self.routes().await?;
        // A damaged record may have been the only one to name the alias.
        if let Some(alias) = alias.filter(|_| audit.intact) {
            routes.require(alias)?;
        }
        let mut histories = BTreeMap::<&str, Vec<&Entry>>::new();
        for Record { entry, .. } in &audit.records {
            for step in &entry.moves {
                histories.entry(&step.alias).or_default().push(entry);
            }
        }
        for (name, route) in routes.iter().filter(|(name, _)| alias.is_none_or(|it| it == *name)) {
            audit.live.extend(explain(name, route, &histories.remove(name).unwrap_or_default()));
        }
        Ok(audit)
    }
}

impl Audit {
    /// Checks one record. `previous` is unknown after a record that is missing or damaged.
    fn verify(
        &mut self,
        stored: &store::Record,
        previous: Option<Digest>,
        trust: &Trust,
    ) -> Option<Record> {
        let sequence = stored.version;
        self.length += 1;
        self.head = None;
        let record = Record::open(stored).map_err(|fault| self.fault(sequence, &fault)).ok()?;
        self.head = Some(record.hash);
        if previous.is_some_and(|previous| previous != record.entry.previous) {
            self.fault(
                sequence,
                "it does not follow from the record before it, so one of them was replaced",
            );
        }
        let must_be_signed = !trust.keys.is_empty() && sequence >= trust.signed_from;
        match record.signature {
            None if must_be_signed => self.fault(sequence, "it is not signed"),
            None => {}
            Some(signature) if !signature.verifies(&record.hash) => {
                self.fault(sequence, "its signature is false");
            }
            Some(signature) => {
                if must_be_signed && !trust.keys.contains(&signature.key) {
                    self.fault(
                        sequence,
                        &format!("it is signed by another key, {}", signature.key),
                    );
                }
                self.signers.insert(signature.key);
            }
        }
        Some(record)
    }

    fn fault(&mut self, sequence: u64, message: &str) {
        self.problems.push(Problem { sequence, message: message.to_owned() });
    }
}

impl Record {
    fn concerns(&self, alias: &str) -> bool {
        self.entry.moves.iter().any(|step| step.alias == alias)
    }
}

fn blind_spots(trust: &Trust, after_head: u64) -> Vec<Warning> {
    let unsigned = trust.keys.is_empty().then(|| {
        let also = if trust.head.is_none() { "rewrite the whole chain, or " } else { "" };
        let message =
            format!("without `--public-key`, whoever can write to the state could {also}add records, unnoticed");
        Warning::new("no_public_key", message)
    });
    let headless = trust.head.is_none().then(|| {
        let message = "without `--head`, records removed from the end go unnoticed, signed or not; \
                       keep the head outside the state";
        Warning::new("no_expected_head", message)
    });
    let grown = (after_head > 0).then(|| {
        let message = format!("the ledger has grown by {after_head} since the expected head");
        Warning::new("after_expected_head", message)
    });
    [unsigned, headless, grown].into_iter().flatten().collect()
}

fn explain(alias: &str, route: &Route, history: &[&Entry]) -> Vec<Live> {
    let live = |serves: String, target: &Target, promotion: Option<&String>| Live {
        alias: alias.to_owned(),
        serves,
        model: target.model.clone(),
        promotion: promotion.cloned(),
        why: why(alias, promotion, history),
    };
    let everyone = &route.stable.everyone;
    let others = if route.targets().count() > 1 { "everyone else" } else { "everyone" };
    let canary = route
        .canary
        .iter()
        .map(|it| live(format!("a canary of {}", it.audience), &it.candidate, Some(&it.promotion)));
    let own = route.stable.tenants.iter();
    let own = own.map(|(tenant, it)| live(tenant.clone(), &it.target, it.promotion.as_ref()));
    canary
        .chain(own)
        .chain([live(others.to_owned(), &everyone.target, everyone.promotion.as_ref())])
        .collect()
}

/// What was done under `promotion`, and any rollback that has since led back to it.
fn why(alias: &str, promotion: Option<&String>, history: &[&Entry]) -> String {
    let own = history.iter().filter(|entry| Some(&entry.promotion) == promotion);
    let back = history.last();
    let back = back.filter(|it| it.action == Action::Rollback && Some(&it.promotion) != promotion);
    let steps = own.chain(back).map(|entry| {
        let (who, when) = (&entry.approval.approver, entry.time.strftime("%F %R UTC"));
        let evaluation = entry.evaluation.iter().map(|id| format!(" on evaluation {id}"));
        let check = entry.check.iter().map(|id| format!(" with bar check {id}"));
        let reason = entry.approval.reason.iter().map(|reason| format!(" ({reason})"));
        let grounds: String = evaluation.chain(check).chain(reason).collect();
        let moved = entry.moves.iter().find(|step| step.alias == alias);
        let candidate = moved.map_or("", |step| &step.candidate);
        format!("{who} {} `{candidate}` at {when}{grounds}", entry.action.past_tense())
    });
    let start = promotion.is_none().then(|| "it was there before any promotion".to_owned());
    start.into_iter().chain(steps).collect::<Vec<_>>().join("; ")
}
