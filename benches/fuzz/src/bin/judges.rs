//! A judge's reply, and after a zero byte the answer that it was shown, which is blinded first.
#![no_main]

use serde_json::json;
use valite_core::{
    Case, Grader, Message, Output, Prompt, Reply, Role, async_trait,
    provider::{Ask, ProviderError},
};
use valite_fuzz::finish;
use valite_judge::{Judge, Pair, Rubric, pairwise};

struct Saying<'a>(&'a str);

#[async_trait]
impl Ask for Saying<'_> {
    async fn ask(&self, _: &str, _: Prompt, _: u32) -> Result<Reply, ProviderError> {
        Ok(Reply::new(self.0))
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (reply, answer) = text.split_once('\0').unwrap_or((text, "Five."));
    let (model, prompt) = (Saying(reply), Prompt::new([Message::new(Role::User, "2 + 2?")]));
    let (answer, other) = (Output::from(answer), Output::from("Four."));

    let mut pair = Pair::new(&prompt, &answer, &other);
    pair.models = &model;
    _ = finish(pairwise("judge").compare(&pair));

    let config = json!({"model": "judge", "criteria": {"right": {"description": "Is right.", "minimum": 3}}});
    let rubric = Rubric::new("sums", serde_json::from_value(config).unwrap()).unwrap();
    let mut case = Case::new(&prompt, &answer);
    case.models = &model;
    if let Ok(grade) = finish(rubric.grade(&case)) {
        assert!((0.0..=1.0).contains(&grade.score()));
    }
});
