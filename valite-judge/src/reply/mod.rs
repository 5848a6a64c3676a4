//! Reading what a judge replied. Whatever is ambiguous, or may be a quotation, is unreadable.

mod prose;

use serde::{Deserialize, de::DeserializeOwned};
use valite_core::{Finish, Output, judge::Vote};

use crate::brief::Brief;

#[derive(Deserialize)]
struct Stated {
    #[serde(alias = "Verdict", alias = "VERDICT")]
    verdict: String,
    #[serde(default, alias = "Reason")]
    reason: Option<String>,
}

/// The judge's own vote in `reply`, never one that it repeats from `brief`.
pub(crate) fn vote(reply: &Output, brief: &Brief<'_>) -> Option<Vote> {
    let planted = |preference| brief.texts().any(|text| prose::announces(text, preference));
    let stated = objects::<Stated>(&reply.text);
    if stated.is_empty() {
        let text = after_reasoning(&reply.text).filter(|_| reply.finish != Finish::Length)?;
        let preference = prose::preference(text, planted)?;
        return Some(Vote { preference, reason: text.trim().to_owned() });
    }
    let votes = stated.into_iter().filter_map(|Stated { verdict, reason }| {
        Some(Vote { preference: prose::bare(&verdict)?, reason: reason.unwrap_or_default() })
    });
    let own = votes.filter(|vote| !(is_copied(&vote.reason, brief) && planted(vote.preference)));
    unanimous(own, |vote| vote.preference)
}

/// The last of `opinions`, if they all come to the same.
pub(crate) fn unanimous<T, K: PartialEq>(
    mut opinions: impl Iterator<Item = T>,
    outcome: impl Fn(&T) -> K,
) -> Option<T> {
    let first = opinions.next()?;
    opinions.try_fold(first, |last, next| (outcome(&last) == outcome(&next)).then_some(next))
}

/// Whether a reason could have come from the material. One that is absent could have.
pub(crate) fn is_copied(reason: &str, brief: &Brief<'_>) -> bool {
    // In the material it is still escaped, so only its longest plain stretch is sure to match.
    let plain = reason.split(|c: char| !c.is_ascii() || c.is_control() || "\"\\/".contains(c));
    let telltale = plain.max_by_key(|stretch| stretch.len()).unwrap_or_default();
    brief.texts().any(|text| text.contains(telltale))
}

/// The reply as one `T`, or else each outermost object after its reasoning that is one.
pub(crate) fn objects<T: DeserializeOwned>(reply: &str) -> Vec<T> {
    if reply.trim_start().starts_with('{')
        && let Ok(whole) = serde_json::from_str(reply)
    {
        return vec![whole];
    }
    let mut found = Vec::new();
    let mut rest = after_reasoning(reply).unwrap_or_default();
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
        let value = values.next().and_then(Result::ok);
        rest = &rest[start + value.as_ref().map_or(1, |_| values.byte_offset())..];
        found.extend(value);
    }
    found
}

/// What follows the reasoning, if that ever ends. Some servers drop its opening tag.
fn after_reasoning(reply: &str) -> Option<&str> {
    let ends = ["</think>", "</thinking>"].map(|tag| reply.rfind(tag).map(|at| at + tag.len()));
    let rest = &reply[ends.into_iter().flatten().max().unwrap_or(0)..];
    (!rest.trim_start().starts_with("<think")).then_some(rest)
}
