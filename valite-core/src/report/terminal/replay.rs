use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    replay::{Plan, Replay, Screening, Verdict},
    report::{
        figures::{count, milliseconds, or_unknown, percent},
        wording::{method, quality, verdict},
    },
};

impl Terminal for Replay {
    fn write(&self, page: &mut Page) {
        answer(page, self);
        for rows in by_candidate(&self.results) {
            page.gap();
            page.headline(Tone::Neutral, &format!("Candidate {}", rows[0].candidate));
            let headings = [
                "callsite",
                "verdict",
                ">items",
                ">valid",
                ">quality",
                "by",
                ">p50/p95 ms",
                ">$/1k calls",
            ];
            page.table(&headings, rows.iter().copied().map(row));
            for result in rows.iter().filter(|result| needs_explaining(result)) {
                page.text(&explanation(result));
            }
        }
        page.gap();
        page.text(
            "Quality is the 95% interval of the candidate's score less the incumbent's, from -1 \
             to 1. Cost is the incumbent's, then the candidate's.",
        );
        let unknown = || format!("{} and an unknown amount", self.spending.known_usd);
        page.text(&format!(
            "Run {} has cost {}. This time {} went out, and {} came from the journal.",
            self.run,
            self.spent_usd.map_or_else(unknown, |spent| spent.to_string()),
            count(self.spending.sent, "request"),
            self.spending.reused,
        ));
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn answer(page: &mut Page, replay: &Replay) {
    let plan = &replay.plan;
    if !replay.complete {
        page.headline(Tone::Doubtful, "Stopped early. This is the result so far.");
    }
    if plan.routes.is_empty() {
        page.headline(Tone::Doubtful, "Nothing is shown to be safe to move.");
    } else {
        let callsites = count(plan.routes.len() as u64, "callsite");
        page.headline(Tone::Good, &format!("{callsites} can move, {}.", saving(plan)));
    }
    for result in &replay.results {
        let tested = plan.tested.get(&result.callsite);
        let Some(route) = tested.filter(|route| route.model.name == result.candidate) else {
            continue;
        };
        let ([least, most], Screening { callsite, candidate, reason, .. }) =
            (route.saving_interval_usd, result);
        let steps = if route.per_step { ", per step: an agent may take more steps" } else { "" };
        page.indented(&format!(
            "{callsite} → {candidate}: {reason} with 97.5% confidence. Saves {} ({least} to \
             {most}){steps}, with {} of its spend tested.",
            route.saving_usd,
            percent(route.tested_share),
        ));
    }
    for (callsite, why) in &plan.left_out {
        page.indented(&format!("{callsite} stays: {why}."));
    }
    if !plan.routes.is_empty() {
        page.text(&format!(
            "This is a proposal: up to {} false passes are to be expected among the callsites \
             tried. Gate it on your own metric with `valite bar check NAME --plan {}`.",
            (plan.expected_false_passes * 1000.0).round() / 1000.0,
            replay.run,
        ));
    }
}

fn saving(plan: &Plan) -> String {
    let share = plan.saving_share.map(|share| format!(" ({} of known spend)", percent(share)));
    let monthly = plan.monthly_saving_usd.map(|usd| format!(", or {usd} a month"));
    let (share, monthly) = (share.unwrap_or_default(), monthly.unwrap_or_default());
    format!("saving {} over these logs{share}{monthly}", or_unknown(plan.saving_usd))
}

/// The results of each candidate, in the order that candidates first appear.
fn by_candidate(results: &[Screening]) -> Vec<Vec<&Screening>> {
    let mut groups: Vec<Vec<&Screening>> = Vec::new();
    for result in results {
        match groups.iter_mut().find(|group| group[0].candidate == result.candidate) {
            Some(group) => group.push(result),
            None => groups.push(vec![result]),
        }
    }
    groups
}

fn row(result: &Screening) -> Row {
    let Screening { latency_ms, cost, .. } = result;
    let (verdict, tone) = verdict(result);
    let thousand = |usd: Option<crate::Money>| {
        or_unknown(usd.map(|usd| (usd * 1000).to_string().replace('$', "")))
    };
    Row::new([
        result.callsite.clone(),
        verdict.to_owned(),
        result.items.to_string(),
        or_unknown(result.compliance.map(percent)),
        quality(result),
        method(result).to_owned(),
        format!("{}/{}", milliseconds(latency_ms.p50), milliseconds(latency_ms.p95)),
        format!("{}→{}", thousand(cost.incumbent_per_call_usd), thousand(cost.per_call_usd)),
    ])
    .toned(tone)
}

/// Whether there is more to tell than the result's row holds.
fn needs_explaining(result: &Screening) -> bool {
    result.verdict != Verdict::ScreenedIn
        || result.first_token_ms.p50.is_some()
        || !result.failures.is_empty()
        || !result.skipped.is_empty()
}

fn explanation(result: &Screening) -> String {
    let mut facts = vec![result.reason.clone()];
    facts.extend(result.quality.mean_f1.map(|f1| format!("mean F1 {f1:.2}")));
    let commonest = result.failures.iter().max_by_key(|(_, calls)| **calls);
    facts.extend(commonest.map(|(kind, calls)| format!("{calls} of {} {kind}", result.calls)));
    if result.verdict != Verdict::Skipped {
        facts.extend(result.skipped.iter().map(|(why, calls)| format!("{calls} skipped ({why})")));
    }
    let repairable = result.repairable.filter(|&share| share > 0.0);
    facts.extend(repairable.map(|share| format!("{} repairable", percent(share))));
    facts.extend(result.first_token_ms.p50.map(|p50| format!("first token in {p50:.0} ms")));
    let next = result.next_step.as_ref().map(|step| format!(" Next: {}.", step.advice));
    format!("{}: {}.{}", result.callsite, facts.join("; "), next.unwrap_or_default())
}
