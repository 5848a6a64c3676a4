//! A team's own grader, in a crate that builds no runtime, HTTP client or database.

use valite_core::{Case, Grade, Grader, GraderError, Message, async_trait};

/// Passes an answer that repeats every ticket id in the conversation, such as `TCK-42`.
#[derive(Clone, Copy, Debug)]
pub struct QuotesTicket;

#[async_trait]
impl Grader for QuotesTicket {
    fn name(&self) -> &'static str {
        "quotes_ticket"
    }

    fn version(&self) -> &'static str {
        "1"
    }

    async fn grade(&self, case: &Case<'_>) -> Result<Grade, GraderError> {
        let turns: Vec<_> = case.prompt.messages.iter().map(Message::text).collect();
        let mut asked = turns.iter().flat_map(|turn| tickets(turn));
        let missing = asked.find(|id| !tickets(&case.output.text).any(|quoted| quoted == *id));
        Ok(missing.map_or(Grade::PASS, |id| Grade::fail(format!("the answer leaves out {id}"))))
    }
}

fn tickets(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| word.starts_with("TCK-"))
}
