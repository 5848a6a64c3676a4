use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    report::figures::{count, milliseconds, or_unknown, percent},
    triage::{Callsite, Contract, State, Triage},
};

/// Logs can hold thousands of callsites, and those below these are small.
const MOST_ROWS: usize = 50;

impl Terminal for Triage {
    fn write(&self, page: &mut Page) {
        let shortlisted = self.shortlist().count();
        let spend = self.spend_usd.map_or("an unknown amount".to_owned(), |usd| usd.to_string());
        let (calls, callsites) = (count(self.calls, "call"), self.callsites.len() as u64);
        let callsites = count(callsites, "callsite");
        let answer =
            format!("{calls} at {callsites} cost {spend}. Worth replaying: {shortlisted}.");
        page.headline(Tone::Neutral, &answer);
        page.table(
            &["callsite", ">calls", ">spend", ">share", ">p50 ms", ">errors", "answer", "state"],
            self.callsites.iter().take(MOST_ROWS).map(row),
        );
        if let Some(more @ 1..) = self.callsites.len().checked_sub(MOST_ROWS) {
            page.text(&format!("{more} smaller callsites are listed with --json."));
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn row(callsite: &Callsite) -> Row {
    let (state, tone) = match callsite.state {
        State::Shortlisted => ("shortlisted", Tone::Good),
        State::Anchor => ("anchor", Tone::Neutral),
        State::Skipped => ("skipped", Tone::Neutral),
    };
    let contract = match callsite.contract {
        Contract::Prose => "prose",
        Contract::Json => "JSON",
        Contract::Tools => "tools",
    };
    Row::new([
        callsite.name.clone(),
        callsite.calls.to_string(),
        or_unknown(callsite.spend_usd),
        or_unknown(callsite.share.map(percent)),
        milliseconds(callsite.latency_ms.p50),
        percent(callsite.error_rate),
        contract.to_owned(),
        format!("{state}: {}", callsite.reason),
    ])
    .toned(tone)
}
