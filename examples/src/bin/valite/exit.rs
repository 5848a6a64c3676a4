use std::{io, process::ExitCode};

use valite_core::{
    engine::EngineError,
    runner::{Cause, Halt},
    store::StoreError,
};
use valite_examples::Failure;

use crate::console;

/// How a command ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Exit {
    Done = 0,
    NotPassed = 1,
    BadInput = 2,
    StoppedEarly = 3,
}

/// What every command returns.
pub(crate) type Outcome = Result<Exit, Failure>;

impl Exit {
    /// The end of a gate.
    pub(crate) fn gate(passed: bool) -> Self {
        if passed { Self::Done } else { Self::NotPassed }
    }

    /// This end, unless the work was halted.
    pub(crate) fn unless(self, halt: Option<&Halt>) -> Self {
        match halt.map(|halt| halt.cause) {
            None => self,
            Some(Cause::Setup) => Self::BadInput,
            Some(_) => Self::StoppedEarly,
        }
    }

    /// Reports a failure.
    pub(crate) fn after(failure: &Failure) -> Self {
        // A reader such as `head` has simply seen enough.
        if failure.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
            return Self::Done;
        }
        console::error(failure);
        match failure.downcast_ref() {
            Some(EngineError::Interrupted | EngineError::Store(StoreError::Unavailable(_))) => {
                Self::StoppedEarly
            }
            Some(EngineError::Refused(_)) => Self::NotPassed,
            _ => Self::BadInput,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
