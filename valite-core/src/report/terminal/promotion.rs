use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    promotion::{Action, Audit, Entry, Recorded, Refusal, Resolution},
    report::figures::{count, or_unknown},
};

/// A ledger can be long, and its end is what matters today.
const MOST_ROWS: usize = 20;

impl Terminal for Recorded {
    fn write(&self, page: &mut Page) {
        let entry = &self.record.entry;
        for step in &entry.moves {
            let (alias, candidate, back) = (&step.alias, &step.candidate, &step.rollback_target);
            let answer = match &entry.rollout {
                Some(rollout) => format!("`{alias}` now sends {rollout} to `{candidate}`."),
                None => format!("`{alias}` is rolled back from `{candidate}` to `{back}`."),
            };
            page.headline(Tone::Good, &answer);
            if entry.action != Action::Rollback {
                page.text(&format!("`valite rollback {alias} --approver NAME` leads to `{back}`."));
            }
        }
        page.gap();
        let (id, sequence, approver) = (&entry.promotion, entry.sequence, &entry.approval.approver);
        page.text(&format!("Promotion {id}, record {sequence}, approved by {approver}."));
        page.text(&format!("Head: {}", self.record.hash));
        if let Some(signature) = &self.record.signature {
            page.text(&format!("Signed by: {}", signature.key));
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Terminal for Refusal {
    fn write(&self, page: &mut Page) {
        page.headline(Tone::Bad, &format!("Refused: {self}."));
    }

    fn warnings(&self) -> &[Warning] {
        &[]
    }
}

impl Terminal for Resolution {
    fn write(&self, page: &mut Page) {
        let whom = self.tenant.as_ref().map(|tenant| format!(" for {tenant}")).unwrap_or_default();
        let since = self.promotion.as_ref().map(|id| format!(", by promotion {id}"));
        let (alias, target, since) = (&self.alias, &self.target, since.unwrap_or_default());
        page.headline(Tone::Neutral, &format!("`{alias}` is {target}{whom}{since}."));
        for change in &target.changes {
            page.indented(&format!("as tested: {change}"));
        }
        for (tenant, own) in &self.tenants {
            page.text(&format!("{tenant} has a route of its own, to {}.", own.target));
        }
        if let Some(canary) = &self.canary {
            let (id, audience, candidate) =
                (&canary.promotion, &canary.audience, &canary.candidate);
            page.text(&format!("Promotion {id} is trying {candidate} on {audience}."));
        }
        if let Some(status) = &self.canary_status {
            page.indented(&status.to_string());
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Terminal for Audit {
    fn write(&self, page: &mut Page) {
        let (tone, state) =
            if self.intact { (Tone::Good, "intact") } else { (Tone::Bad, "broken") };
        let length = count(self.length, "record");
        page.headline(tone, &format!("The ledger is {state}. It has {length}."));
        for problem in self.problems.iter().take(MOST_ROWS) {
            page.indented(&format!("record {}: {}", problem.sequence, problem.message));
        }
        page.text(&format!("Head: {}", or_unknown(self.head)));
        for key in &self.signers {
            page.text(&format!("Signed by: {key}"));
        }
        page.gap();
        for live in &self.live {
            let label = format!("`{}` is `{}` for {}:", live.alias, live.model, live.serves);
            page.note(Tone::Neutral, &label, &live.why);
        }
        let earlier = self.records.len().saturating_sub(MOST_ROWS);
        if !self.records.is_empty() {
            page.table(
                &[">record", "time (UTC)", "approver", "change", ">promotion"],
                self.records.iter().skip(earlier).map(|record| row(&record.entry)),
            );
        }
        if earlier > 0 || self.problems.len() > MOST_ROWS {
            page.text("The rest is listed with --json.");
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn row(entry: &Entry) -> Row {
    let whom = entry.rollout.as_ref().map(|rollout| format!(" for {rollout}")).unwrap_or_default();
    let did = entry.action.past_tense();
    let changes =
        entry.moves.iter().map(|it| format!("{}: {did} {}{whom}", it.alias, it.candidate));
    Row::new([
        entry.sequence.to_string(),
        entry.time.strftime("%F %R").to_string(),
        entry.approval.approver.clone(),
        changes.collect::<Vec<_>>().join("\n"),
        entry.promotion.clone(),
    ])
}
