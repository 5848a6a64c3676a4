//! A grader's spec on the first line, and then an answer for it to grade.
#![no_main]

use serde_json::Value;
use valite_core::{Output, Prompt};
use valite_fuzz::finish;
use valite_graders::{Case, GraderFactory, GraderSpec, Graders};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (spec, answer) = text.split_once('\n').unwrap_or((text, ""));
    let spec: Value = serde_json::from_str(spec).unwrap_or_else(|_| spec.into());
    // No input may run a program, or name a file outside this folder.
    let written = spec.to_string().to_lowercase();
    if written.contains("command") || (written.contains("schema") && written.contains('/')) {
        return;
    }
    let Ok(grader) = Graders::default().build(&GraderSpec(spec)) else { return };
    let (answer, reference) = answer.split_once('\0').unwrap_or((answer, answer));
    let (prompt, answer, reference) =
        (Prompt::default(), Output::from(answer), Output::from(reference));
    if let Ok(grade) = finish(grader.grade(&Case::new(&prompt, &answer).with_reference(&reference)))
    {
        assert!((0.0..=1.0).contains(&grade.score()));
    }
});
