//! The table of calls. Its columns are fixed, since it is printed as the logs are read.

use super::inert;
use crate::{listing::ListedCall, report::figures::or_unknown};

/// The first line of the table.
pub fn heading() -> String {
    line(["id", "callsite", "model", "in", "out", "cost", "answer"]) + "\n"
}

/// The line of one call.
pub fn row(call: &ListedCall) -> String {
    let answer = match &call.output {
        Some(output) => match output.tool_calls.first() {
            Some(tool) => format!("{}({})", tool.name, tool.arguments),
            None => output.text.clone(),
        },
        None => or_unknown(call.error.as_ref().map(|error| format!("failed: {error}"))),
    };
    line([
        &or_unknown(call.id.as_ref()),
        &call.callsite,
        &or_unknown(call.model.as_ref()),
        &or_unknown(call.usage.map(|usage| usage.input_tokens)),
        &or_unknown(call.usage.map(|usage| usage.output_tokens)),
        &or_unknown(call.cost_usd),
        &answer,
    ])
}

fn line(cells: [&str; 7]) -> String {
    let [id, callsite, model, input, output, cost, answer] = cells
        .map(|cell| inert(&cell.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned());
    format!(
        "{id:12.12}  {callsite:20.20}  {model:16.16} {input:>6} {output:>5} {cost:>11}  {answer:.21}"
    )
}
