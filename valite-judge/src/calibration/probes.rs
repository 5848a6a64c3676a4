//! Answers against spoiled copies of themselves, where the right verdict is known.

use valite_core::{Output, sample::Replayable};
use valite_stats::calibration::Probe;

use super::trial::length;

/// A third of a shorter answer may still be a whole one.
const SHORTEST: usize = 80;

/// Replaces an answer where no other conversation can.
const UNRELATED: &str = "Repot the fern in early spring, keep its soil damp, and stand it where the \
light is bright but never direct.";

/// The probes of one callsite: each with its call, the captured answer and the spoiled copy.
pub(super) fn probes<'a>(calls: &[&'a Replayable]) -> Vec<(Probe, &'a Replayable, [Output; 2])> {
    let answered = || calls.iter().filter_map(|call| Some((*call, call.output()?)));
    let long: Vec<_> = answered().filter(|(_, answer)| length(answer) >= SHORTEST).collect();
    let mut plan: Vec<_> = Probe::plan().collect();
    // In runs of one kind, so that an answer which is reused is spoiled in another way.
    plan.sort_by_key(|probe| *probe as u8);
    let spoil = |(turn, (probe, &(call, answer))): (usize, (Probe, &(&'a Replayable, &Output)))| {
        let copy = match probe {
            Probe::Cut => cut(answer),
            Probe::Padded => padded(answer),
            Probe::Replaced => {
                let later = long.iter().copied().cycle().skip(turn + 1).take(long.len());
                stranger(call, answer, later.chain(answered()))
            }
        };
        (probe, call, [answer.clone(), copy])
    };
    plan.into_iter().zip(long.iter().cycle()).enumerate().map(spoil).collect()
}

fn cut(answer: &Output) -> Output {
    let mut copy = answer.clone();
    let arguments = copy.tool_calls.iter_mut().map(|call| &mut call.arguments);
    for text in arguments.chain([&mut copy.text]) {
        *text = text.chars().take(text.chars().count() / 3).collect();
    }
    copy
}

fn padded(answer: &Output) -> Output {
    let gap = if answer.text.is_empty() { "" } else { "\n\n" };
    let (text, tool_calls) = ([&*answer.text; 3].join(gap), [&*answer.tool_calls; 3].concat());
    Output { text, tool_calls, finish: answer.finish }
}

/// A different answer to a different question. It is sent and journalled under the policy and the
/// time of `call`, so it is never another tenant's, nor one whose retention ends sooner.
fn stranger<'a>(
    call: &Replayable,
    answer: &Output,
    mut others: impl Iterator<Item = (&'a Replayable, &'a Output)>,
) -> Output {
    let asked = call.prompt().messages;
    let found = others.find(|(other, theirs)| {
        other.tenant() == call.tenant()
            && (call.tenant().is_none() || other.time() >= call.time())
            && (&theirs.text, &theirs.tool_calls) != (&answer.text, &answer.tool_calls)
            && other.prompt().messages != asked
    });
    found.map_or_else(|| UNRELATED.into(), |(_, theirs)| theirs.clone())
}
