use std::fmt;

use serde::{Deserialize, Serialize};

use super::Signal;

/// What live traffic shows about a canary. As text, it is one sentence that says why.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The worst state of any signal.
    pub state: State,
    /// The calls that the new model served.
    pub canary_calls: u64,
    /// The calls of the random control. A canary by tenant list has none.
    pub control_calls: u64,
    /// The answers that an overloaded gateway could not check against their schema.
    pub unchecked: u64,
    /// Each signal that is watched. There is none until a gateway has reported.
    pub signals: Vec<SignalStatus>,
}

/// What to do about a canary, from worst to best.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It is shown to be worse. This is final.
    Regressed,
    /// Nothing is shown yet.
    #[default]
    Watching,
    /// It is shown to be healthy. Later failures can take this back.
    SafeToExpand,
}

/// What one signal shows.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SignalStatus {
    /// Which one.
    pub signal: Signal,
    /// What it shows.
    pub state: State,
    /// The new model's failures.
    pub canary: Count,
    /// The random control's failures, where there is one.
    pub control: Option<Count>,
    /// The failure rate that is allowed.
    pub allowed: f64,
}

/// The failures among some calls.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// The calls that failed.
    pub failures: u64,
    /// All the calls.
    pub calls: u64,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let deciding = self.signals.iter().filter(|signal| signal.state == self.state);
        let deciding = deciding.map(ToString::to_string).collect::<Vec<_>>().join("; ");
        match self.state {
            State::Regressed => write!(f, "the canary regressed: {deciding}"),
            State::Watching if self.canary_calls == 0 => {
                f.write_str("the canary is undecided: no gateway has reported a call to it")
            }
            State::Watching => write!(f, "the canary is undecided: {deciding}"),
            State::SafeToExpand => {
                write!(f, "the canary is safe to expand, after {} calls", self.canary_calls)
            }
        }
    }
}

impl fmt::Display for SignalStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Count { failures, calls } = self.canary;
        write!(f, "{} in {failures} of {calls} calls, against ", self.signal.failures())?;
        match self.control {
            Some(Count { failures, calls }) => write!(f, "{failures} of {calls} in the control"),
            None => write!(f, "{:.1}% allowed", self.allowed * 100.0),
        }
    }
}
