//! What a reader of the triage should know or fix.

use std::collections::BTreeMap;

use super::{
    Callsite,
    tally::{Exclusion, Tally, count},
};
use crate::{Money, Quoted, Timestamp, Warning, engine::Captured};

/// How many models, tenants or versions one message lists.
const LISTED: usize = 5;

/// What is noted across all callsites.
#[derive(Debug, Default)]
pub(super) struct Notes {
    period: Option<(Timestamp, Timestamp)>,
    untimed: bool,
    blocked: BTreeMap<String, u64>,
    /// The fix for each reason and tenant.
    fixes: BTreeMap<(&'static str, Option<String>), String>,
    unpriced: BTreeMap<String, u64>,
    not_logged: BTreeMap<String, u64>,
}

impl Notes {
    pub(super) fn add(
        &mut self,
        Captured { call, prompt, .. }: &Captured,
        cost: Option<Money>,
        exclusion: Option<&Exclusion<'_>>,
    ) {
        match call.time {
            Some(time) => {
                let (first, last) = self.period.unwrap_or((time, time));
                self.period = Some((first.min(time), last.max(time)));
            }
            None => self.untimed = true,
        }
        if cost.is_none() && call.reply.is_some() {
            count(&mut self.unpriced, prompt.model.as_deref().unwrap_or("unknown"));
        }
        match exclusion {
            Some(Exclusion::Blocked(blocked)) => {
                count(&mut self.blocked, blocked.reason());
                let key = (blocked.reason(), call.tenant.clone());
                self.fixes.entry(key).or_insert_with(|| blocked.to_string());
            }
            Some(Exclusion::NotLogged(why)) => count(&mut self.not_logged, why),
            _ => {}
        }
    }

    pub(super) fn period(&self) -> Option<(Timestamp, Timestamp)> {
        self.period.filter(|_| !self.untimed)
    }

    pub(super) fn blocked(&self) -> BTreeMap<String, u64> {
        self.blocked.clone()
    }

    pub(super) fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for (reason, calls) in &self.blocked {
            let fixes = self.fixes.iter().filter(|((of, _), _)| of == reason).take(LISTED);
            let mut lines = vec![format!("{calls} call(s) are held back ({reason}):")];
            lines.extend(fixes.map(|(_, fix)| fix.clone()));
            lines.dedup();
            warnings.push(Warning::new("blocked_calls", lines.join("\n")));
        }
        if !self.unpriced.is_empty() {
            let message = format!(
                "captured calls to {} have no price or no token counts, so their cost is unknown \
                 and no saving is claimed on them; add prices under [prices.models.\"NAME\"]",
                commonest(&self.unpriced)
            );
            warnings.push(Warning::new("unpriced", message));
        }
        warnings.extend(self.not_logged.iter().map(|(why, calls)| {
            Warning::new("not_replayable", format!("{calls} call(s) cannot be replayed: {why}"))
        }));
        warnings
    }
}

/// The warnings about one shortlisted callsite.
pub(super) fn about(callsite: &Callsite, tally: &Tally) -> Vec<Warning> {
    let name = &callsite.name;
    let mixtures = [
        ("mixed_models", "models", "--model", &callsite.models),
        ("mixed_prompt_versions", "prompt versions", "--prompt-version", &tally.prompt_versions),
    ];
    let mut warnings = Vec::new();
    for (code, things, flag, counts) in mixtures {
        if let Some((most, _)) = ranked(counts).first().filter(|_| counts.len() > 1) {
            let message = format!(
                "`{name}` mixes {things}: {}; separate them with `--callsite {} {flag} {}`",
                commonest(counts),
                argument(name),
                argument(most)
            );
            warnings.push(Warning::new(code, message));
        }
    }
    if callsite.likely_anchor {
        let message = format!(
            "`{name}` looks like a judge of your own, and changing its model would move your \
             metrics; to keep it as it is, add `anchor = true` under [callsites.{}]",
            Quoted(name)
        );
        warnings.push(Warning::new("likely_anchor", message));
    }
    warnings
}

pub(super) fn looks_like_a_judge(name: &str, opening: &str) -> bool {
    const NAMES: [&str; 10] = [
        "judge",
        "grader",
        "grade",
        "grading",
        "eval",
        "evals",
        "evaluator",
        "evaluation",
        "rubric",
        "scorer",
    ];
    const PHRASES: [&str; 10] = [
        "impartial judge",
        "you are a judge",
        "evaluator",
        "you are a grader",
        "you are grading",
        "rubric",
        "rate the response",
        "score the response",
        "evaluate the response",
        "evaluate the quality",
    ];
    let (name, opening) = (name.to_lowercase(), opening.to_lowercase());
    name.split(|c: char| !c.is_alphabetic()).any(|word| NAMES.contains(&word))
        || PHRASES.iter().any(|phrase| opening.contains(phrase))
}

/// A name from a log as one argument of a shell command.
fn argument(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_alphanumeric() || "-_./:@".contains(c));
    if is_bare { name.to_owned() } else { format!("'{}'", name.replace('\'', r"'\''")) }
}

fn ranked(counts: &BTreeMap<String, u64>) -> Vec<(&String, &u64)> {
    let mut ranked = Vec::from_iter(counts);
    ranked.sort_by_key(|&(_, calls)| std::cmp::Reverse(calls));
    ranked
}

fn commonest(counts: &BTreeMap<String, u64>) -> String {
    let ranked = ranked(counts).into_iter().take(LISTED);
    let mut listed: Vec<_> = ranked.map(|(name, calls)| format!("`{name}` ({calls})")).collect();
    if counts.len() > LISTED {
        listed.push(format!("{} more", counts.len() - LISTED));
    }
    listed.join(", ")
}
