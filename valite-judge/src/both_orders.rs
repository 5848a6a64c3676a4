//! Making a judge of any single vote.

use async_trait::async_trait;
use futures_util::future::join;
use valite_core::{
    Output,
    judge::{Judge, JudgeError, Judgement, Pair, Preference, Vote},
};

use crate::blind::Blinded;

/// Goes up whenever blinding or the combining of votes changes.
const REVISION: &str = "1";

/// Casts one vote on one order of a pair. [`BothOrders`] makes a [`Judge`] of it.
#[async_trait]
pub trait Voter: Send + Sync {
    /// The name in the config and in results.
    fn name(&self) -> &str;

    /// Changes whenever the same pair could get another vote.
    fn version(&self) -> &str;

    /// Says which answer is better, [`Preference::A`] being `pair.a`.
    async fn vote(&self, pair: &Pair<'_>) -> Result<Vote, JudgeError>;

    /// The models that it asks through [`Pair::models`].
    fn models(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A judge that hides who wrote each answer, and has a [`Voter`] vote on both orders at once.
///
/// Votes that disagree give a tie, so a taste for one position wins nothing. An error in either
/// order is an error. Identical answers tie with no vote.
#[derive(Debug)]
pub struct BothOrders<V> {
    voter: V,
    version: String,
}

impl<V: Voter> BothOrders<V> {
    /// Wraps `voter`.
    pub fn new(voter: V) -> Self {
        Self { version: format!("{REVISION}.{}", voter.version()), voter }
    }
}

#[async_trait]
impl<V: Voter> Judge for BothOrders<V> {
    fn name(&self) -> &str {
        self.voter.name()
    }

    fn version(&self) -> &str {
        &self.version
    }

    async fn compare(&self, pair: &Pair<'_>) -> Result<Judgement, JudgeError> {
        if same(pair.a, pair.b) {
            return Ok(Judgement { preference: Preference::Tie, votes: Vec::new() });
        }
        let Blinded { prompt, answers: [a, b] } =
            Blinded::new(pair.prompt, [pair.a, pair.b], pair.authors);
        let mut given = *pair;
        (given.prompt, given.a, given.b, given.authors) = (&prompt, &a, &b, &[]);
        // Neither vote is abandoned when the other fails: it is paid for, and a rerun can use it.
        let (first, second) =
            join(self.voter.vote(&given), self.voter.vote(&given.swapped())).await;
        let (first, mut second) = (first?, second?);
        second.preference = second.preference.swapped();
        let agreed = first.preference == second.preference;
        let preference = if agreed { first.preference } else { Preference::Tie };
        Ok(Judgement { preference, votes: vec![first, second] })
    }

    fn models(&self) -> Vec<String> {
        self.voter.models()
    }
}

/// Whether a judge would be shown the same answer twice.
pub(crate) fn same(one: &Output, other: &Output) -> bool {
    one.text == other.text && one.tool_calls == other.tool_calls
}
