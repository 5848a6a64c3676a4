//! Compliance and the built-in graders, through their public interfaces.
#![cfg(test)]

#[cfg(unix)]
mod command;
mod compliance;
mod f1;
mod rules;
mod specs;

use valite_core::{Finish, Output, Prompt, ToolCall};
use valite_graders::{Case, Grade, Grader, GraderError, GraderSpec};

/// A spec as it is typed in TOML; text needs no quotes.
fn spec(written: &str) -> GraderSpec {
    if !written.starts_with('{') {
        return written.into();
    }
    let table: toml::Table = format!("spec = {written}").parse().unwrap();
    table["spec"].clone().try_into().unwrap()
}

fn calling(name: &str, arguments: &str) -> Output {
    let call = ToolCall { name: name.into(), arguments: arguments.into() };
    Output { tool_calls: vec![call], finish: Finish::ToolCalls, ..Output::default() }
}

async fn grade(grader: &dyn Grader, output: impl Into<Output>) -> Result<Grade, GraderError> {
    grader.grade(&Case::new(&Prompt::default(), &output.into())).await
}
