//! Learning which parameters a model refuses.

use std::sync::Mutex;

use serde_json::{Map, Value};
use valite_core::provider::{Action, Change, ModelInfo};

use super::complaint::Complaint;
use crate::{dialect::Api, resilience::lock};

/// Wording which says that a parameter is not taken at all, rather than that it is out of range.
const REFUSALS: &[&str] = &[
    "unsupported",
    "not support",
    "n't support",
    "deprecated",
    "no longer",
    "unknown parameter",
    "unknown_parameter",
    "unknown field",
    "unknown name",
    "unrecognized",
    "unexpected keyword",
    "not permitted",
    "not allowed",
    "not enabled",
    "not available",
    "only the default",
    "only works in",
    "may only be set",
    "cannot both",
];
const TOO_LARGE: &[&str] = &[
    "too large",
    "too long",
    "too many",
    "at most",
    "exceed",
    "maximum",
    "greater than",
    "less than",
    "context length",
    "context_length",
];

/// The objects whose members are parameters in their own right.
const GROUPS: &[&str] = &[
    "generationConfig",
    "generation_config",
    "inferenceConfig",
    "additionalModelRequestFields",
    "output_config",
    "outputConfig",
    "reasoning",
    "text",
];
/// Parameters that say what is asked, or where and under which safeguards, in their plain form.
const CONTRACT: &[&str] = &[
    "messages",
    "contents",
    "prompt",
    "instructions",
    "system",
    "systeminstruction",
    "stream",
    "audio",
    "candidatecount",
    "provider",
    "inferencegeo",
    "guardrailconfig",
    "safetysettings",
];
/// The same, by a part of the name.
const CONTRACT_MARKS: &[&str] =
    &["tool", "function", "format", "schema", "mime", "modalit", "guided", "grammar", "structured"];
/// The two names of the output limit. Neither is dropped, since the budget counts on it.
const LIMITS: [&str; 2] = ["max_tokens", "max_completion_tokens"];

/// The changes that one model has asked for.
#[derive(Debug, Default)]
pub(crate) struct Adaptations(Mutex<Vec<Rule>>);

#[derive(Debug, PartialEq)]
struct Rule {
    parameter: String,
    action: Action,
    when: When,
}

/// A rule is as narrow as the refusal, so that requests which the model takes stay as captured.
#[derive(Debug, PartialEq)]
enum When {
    Always,
    ValueIs(Value),
    Beside(String),
}

impl Adaptations {
    /// The changes that `body` needs.
    pub(super) fn changes(&self, body: &str) -> Vec<Change> {
        if lock(&self.0).is_empty() {
            return Vec::new();
        }
        let body = parse(body);
        let change = |rule: &Rule| {
            let value = find(&body, &rule.parameter)?;
            let action = match (&rule.when, &rule.action) {
                (When::ValueIs(refused), _) if refused != value => return None,
                (When::Beside(other), _) if find(&body, other).is_none() => return None,
                (_, Action::Renamed(name)) if body.contains_key(name) => Action::Dropped,
                (_, action) => action.clone(),
            };
            Some(Change { parameter: rule.parameter.clone(), action, after_rejection: true })
        };
        let mut changes: Vec<_> = lock(&self.0).iter().filter_map(change).collect();
        changes.sort();
        changes.dedup();
        changes
    }

    /// Learns what it can from the refusal of `sent`. Gives the refused parameter if the variant
    /// sets it, since only the user may change that.
    pub(super) fn learn(
        &self,
        complaint: &Complaint,
        sent: &str,
        api: Api,
        model: &ModelInfo,
    ) -> Option<String> {
        if !complaint.says(REFUSALS) || complaint.says(TOO_LARGE) {
            return None;
        }
        let sent = parse(sent);
        let by_variant: Map<_, _> = model.set.clone().into_iter().collect();
        let mut rules = lock(&self.0);
        for (parameter, when) in blamed(complaint, &sent) {
            let renamed_to_it = Action::Renamed(parameter.clone());
            if find(&by_variant, &parameter).is_some() {
                return Some(parameter);
            } else if let Some(action) = remedy(&parameter, api)
                && !rules.iter().any(|rule| rule.action == renamed_to_it)
            {
                let rule = Rule { parameter, action, when };
                if !rules.contains(&rule) {
                    tracing::info!(model = model.name, rule.parameter, "adapting to a refusal");
                    rules.push(rule);
                }
            }
        }
        None
    }
}

/// The parameters of `sent` that the complaint is about.
fn blamed(complaint: &Complaint, sent: &Map<String, Value>) -> Vec<(String, When)> {
    let members = GROUPS.iter().filter_map(|group| Some((group, sent.get(*group)?.as_object()?)));
    let members =
        members.flat_map(|(group, of)| of.keys().map(move |key| format!("{group}.{key}")));
    let paths: Vec<_> = sent.keys().cloned().chain(members).collect();
    let named = |name: &str| {
        let steps: Vec<_> = name.trim_matches('.').split('.').map(plain).collect();
        // A name may leave out its group, or go on into the parameter's own members.
        let exact = paths
            .iter()
            .rfind(|path| steps.starts_with(&path.split('.').map(plain).collect::<Vec<_>>()));
        exact.or_else(|| paths.iter().find(|path| is_known_as(path, &steps[0]))).cloned()
    };
    let narrowed = |path: String| {
        let quoted = |word: &str| complaint.words.split(['\'', '"', '`']).any(|part| part == word);
        match find(sent, &path).filter(|value| value.as_str().is_some_and(quoted)) {
            Some(value) => (path, When::ValueIs(value.clone())),
            None => (path, When::Always),
        }
    };
    if !complaint.parameters.is_empty() {
        return complaint.parameters.iter().filter_map(|name| named(name)).map(narrowed).collect();
    }
    let words = complaint.gist.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
    // These turn up in any complaint, as ordinary words.
    let words = words.filter(|word| !matches!(word.trim_matches('.'), "model" | "input" | ""));
    let mut mentioned = words.filter_map(named);
    match (mentioned.next(), mentioned.next()) {
        (Some(first), Some(second)) if complaint.says(&["cannot both"]) => {
            vec![(second, When::Beside(first))]
        }
        (first, _) => first.map(narrowed).into_iter().collect(),
    }
}

fn is_known_as(path: &str, word: &str) -> bool {
    let name = plain(path.rsplit('.').next().unwrap_or(path));
    name == word
        || matches!(
            (name.as_str(), word),
            ("thinkingconfig", "thinking" | "thinkingbudget" | "thinkinglevel")
                | ("presencepenalty" | "frequencypenalty", "penalty")
        )
}

/// What may be done about a refused parameter.
fn remedy(path: &str, api: Api) -> Option<Action> {
    if api == Api::OpenAiChat && LIMITS.contains(&path) {
        let other = LIMITS.into_iter().find(|name| *name != path)?;
        return Some(Action::Renamed(other.to_owned()));
    }
    let name = plain(path.rsplit('.').next()?);
    let kept = matches!(name.as_str(), "model" | "input")
        || CONTRACT.contains(&name.as_str())
        || CONTRACT_MARKS.iter().any(|mark| name.contains(mark))
        || (name.starts_with("max") && name.ends_with("tokens"))
        // A whole group may hold the format or the limit.
        || (GROUPS.contains(&path) && path != "reasoning")
        // Left out, it means that the response is stored.
        || (name == "store" && api == Api::OpenAiResponses);
    (!kept).then_some(Action::Dropped)
}

/// A name without its case and underscores, since errors and bodies spell it differently.
fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn parse(body: &str) -> Map<String, Value> {
    serde_json::from_str(body).unwrap_or_default()
}

fn find<'a>(body: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    let member = |name| body.iter().find(|(key, _)| plain(key) == plain(name)).map(|(_, v)| v);
    match path.split_once('.') {
        Some((group, rest)) => find(member(group)?.as_object()?, rest),
        None => member(path),
    }
}
