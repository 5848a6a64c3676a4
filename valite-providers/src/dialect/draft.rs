//! What writing a neutral prompt as a request takes in every API.

use serde_json::Value;
use valite_core::{
    Prompt, Role,
    dialect::Rendered,
    prompt::{Part, Schema},
    provider::{Action, Change, Skip},
};

use super::{
    schema::Subset,
    turn::{File, Piece, Turn},
    view::identifier,
};

const USES_TOOLS: &str = "it uses tools, and tool calls are never translated to another API; \
    replay it on a model that speaks the captured API";

/// Levels of reasoning effort, each with a budget in tokens that is about the same.
const EFFORTS: [(&str, u64); 7] = [
    ("none", 0),
    ("minimal", 512),
    ("low", 2048),
    ("medium", 8192),
    ("high", 24_576),
    ("xhigh", 32_768),
    ("max", 65_536),
];

/// What is known of the space that an answer needs and can have, in tokens.
#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    pub(super) answer: u64,
    pub(super) ceiling: Option<u64>,
}

/// Where an API keeps its sampling settings. `None` is a setting that it lacks.
pub(super) struct Sampling {
    /// The path, and the highest value.
    pub(super) temperature: Option<(&'static str, f64)>,
    pub(super) top_p: Option<&'static str>,
    pub(super) top_k: Option<&'static str>,
    pub(super) frequency_penalty: Option<&'static str>,
    pub(super) presence_penalty: Option<&'static str>,
    /// The path, and the largest magnitude.
    pub(super) seed: Option<(&'static str, u64)>,
    pub(super) choices: Option<&'static str>,
    pub(super) stop: Option<Stop>,
}

impl Sampling {
    pub(super) const NONE: Self = Self {
        temperature: None,
        top_p: None,
        top_k: None,
        frequency_penalty: None,
        presence_penalty: None,
        seed: None,
        choices: None,
        stop: None,
    };
}

/// Where an API keeps its stop sequences, and which it takes.
pub(super) struct Stop {
    pub(super) path: &'static str,
    pub(super) most: usize,
    /// Whether it takes a sequence of white space alone.
    pub(super) takes_blank: bool,
}

pub(super) fn change(parameter: &str, action: Action) -> Change {
    Change { parameter: parameter.to_owned(), action, after_rejection: false }
}

/// A request being written, with what could not be carried over to it.
pub(super) struct Draft<'a> {
    pub(super) prompt: &'a Prompt,
    pub(super) model: &'a str,
    room: Room,
    body: Value,
    changes: Vec<Change>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(prompt: &'a Prompt, model: &'a str, room: Room) -> Result<Self, Skip> {
        if let Some(reason) = &prompt.unreplayable {
            return Err(Skip::new(reason));
        }
        if prompt.uses_tools() {
            return Err(Skip::new(USES_TOOLS));
        }
        let changes = prompt.other_parameters.iter().map(|name| change(name, Action::Dropped));
        Ok(Self { prompt, model, room, body: Value::Null, changes: changes.collect() })
    }

    pub(super) fn finish(self) -> Rendered {
        // A value has only string keys, so writing it cannot fail. `Display` is slower.
        Rendered {
            body: serde_json::to_string(&self.body).unwrap_or_default(),
            changes: self.changes,
        }
    }

    /// Sets the field at a dotted path.
    pub(super) fn set(&mut self, path: &str, value: impl Into<Value>) {
        *path.split('.').fold(&mut self.body, |parent, key| &mut parent[key]) = value.into();
    }

    pub(super) fn dropped(&mut self, parameter: &str) {
        self.note(change(parameter, Action::Dropped));
    }

    pub(super) fn adjusted(&mut self, parameter: &str, how: impl Into<String>) {
        self.note(change(parameter, Action::Adjusted(how.into())));
    }

    fn note(&mut self, change: Change) {
        if !self.changes.contains(&change) {
            self.changes.push(change);
        }
    }

    /// The conversation, without the empty text and turns that several APIs refuse.
    pub(super) fn turns(&mut self) -> Result<Vec<Turn<'a>>, Skip> {
        let mut turns = Vec::new();
        for message in &self.prompt.messages {
            let mut pieces = Vec::new();
            for part in &message.parts {
                pieces.push(match part {
                    Part::Text(text) if text.trim().is_empty() => continue,
                    Part::Text(text) => Piece::Text(text),
                    Part::Attachment(file) if message.role == Role::User => {
                        Piece::File(File::new(file)?)
                    }
                    Part::Attachment(_) => {
                        return Err(Skip::new("it has an attachment outside the user's turns"));
                    }
                    Part::Other(kind) => {
                        let kind = identifier(kind);
                        return Err(Skip::new(format!("its `{kind}` content has no translation")));
                    }
                    Part::ToolCall(_) | Part::ToolResult(_) => return Err(Skip::new(USES_TOOLS)),
                });
            }
            match message.role {
                Role::Tool => return Err(Skip::new(USES_TOOLS)),
                _ if pieces.is_empty() => self.adjusted("messages", "had an empty turn left out"),
                role => turns.push(Turn { role, pieces }),
            }
        }
        if turns.is_empty() {
            return Err(Skip::new("it has no content"));
        }
        Ok(turns)
    }

    /// For an API that keeps instructions apart: those, and turns in which the speakers alternate.
    pub(super) fn instructions_and_turns(&mut self) -> Result<(Vec<String>, Vec<Turn<'a>>), Skip> {
        let (mut instructions, mut turns) = (Vec::new(), Vec::<Turn<'a>>::new());
        for turn in self.turns()? {
            match turns.last_mut() {
                last if turn.role == Role::System => {
                    if last.is_some() {
                        self.adjusted("messages", "had a system message moved to the start");
                    }
                    instructions.extend(turn.texts());
                }
                Some(last) if last.role == turn.role => last.pieces.extend(turn.pieces),
                _ => turns.push(turn),
            }
        }
        if turns.is_empty() {
            self.adjusted("messages", "had only instructions, which were sent as the user's turn");
            let pieces = instructions.drain(..).map(Piece::Text).collect();
            turns.push(Turn { role: Role::User, pieces });
        }
        Ok((instructions.into_iter().map(str::to_owned).collect(), turns))
    }

    /// Notes that the conversation ends in the model's own words, which some models continue, some
    /// answer and some refuse.
    pub(super) fn note_prefill(&mut self, turns: &[Turn<'_>]) {
        if turns.last().is_some_and(|turn| turn.role == Role::Assistant) {
            self.adjusted("messages", "ends in an assistant turn, which may not be continued");
        }
    }

    /// Sets the captured token limit, within the API's floor and the model's ceiling.
    pub(super) fn limit(&mut self, path: &str, floor: u64) -> Option<u64> {
        let asked = self.prompt.settings.max_output_tokens?;
        let limit = asked.min(self.room.ceiling.unwrap_or(u64::MAX)).max(floor);
        if limit != asked {
            self.adjusted(path, format!("set to {limit}, the nearest that the model takes"));
        }
        self.set(path, limit);
        Some(limit)
    }

    /// Sets the captured token limit or, with none, one with twice the room of the captured answer.
    pub(super) fn required_limit(&mut self, path: &str) -> u64 {
        const LEAST: u64 = 4096;
        const MOST_IF_UNKNOWN: u64 = 64_000;
        self.limit(path, 1).unwrap_or_else(|| {
            let thinking = self.prompt.settings.reasoning_budget.unwrap_or_default();
            let needed = self.room.answer.saturating_mul(2).saturating_add(thinking).max(LEAST);
            // Rounding keeps like changes alike, so that a report can count them together.
            let limit = needed.checked_next_power_of_two().unwrap_or(needed);
            let limit = limit.min(self.room.ceiling.unwrap_or(MOST_IF_UNKNOWN));
            self.adjusted(path, format!("set to {limit}, as the API needs a limit"));
            self.set(path, limit);
            limit
        })
    }

    pub(super) fn sampling(&mut self, paths: &Sampling) {
        let settings = &self.prompt.settings;
        match (settings.temperature, paths.temperature) {
            (Some(asked), Some((path, highest))) if asked > highest => {
                self.adjusted(path, format!("lowered to {highest}, the API's highest"));
                self.set(path, highest);
            }
            (asked, range) => self.carry("temperature", range.map(|(path, _)| path), asked),
        }
        // A setting at the value that does nothing is no loss, and some models refuse even that.
        let penalty = |penalty: Option<f64>| penalty.filter(|penalty| *penalty != 0.0);
        self.carry("top_p", paths.top_p, settings.top_p);
        self.carry("top_k", paths.top_k, settings.top_k);
        self.carry(
            "frequency_penalty",
            paths.frequency_penalty,
            penalty(settings.frequency_penalty),
        );
        self.carry("presence_penalty", paths.presence_penalty, penalty(settings.presence_penalty));
        let seeds = paths
            .seed
            .filter(|(_, most)| settings.seed.is_some_and(|seed| seed.unsigned_abs() <= *most));
        self.carry("seed", seeds.map(|(path, _)| path), settings.seed);
        self.carry(Change::CHOICES, paths.choices, settings.choices.filter(|choices| *choices > 1));
        self.stop(paths.stop.as_ref());
    }

    fn stop(&mut self, rules: Option<&Stop>) {
        let asked = &self.prompt.settings.stop;
        let Some(rules) = rules else {
            return self.carry("stop", None, asked.first().cloned());
        };
        let taken = asked.iter().filter(|stop| rules.takes_blank || !stop.trim().is_empty());
        let taken: Vec<_> = taken.take(rules.most).cloned().collect();
        if taken.len() < asked.len() {
            self.adjusted(rules.path, "lost the sequences that the API does not take");
        }
        if !taken.is_empty() {
            self.set(rules.path, taken);
        }
    }

    fn carry(&mut self, name: &str, path: Option<&str>, value: Option<impl Into<Value>>) {
        match (path, value) {
            (Some(path), Some(value)) => self.set(path, value),
            (None, Some(_)) => self.dropped(name),
            (_, None) => {}
        }
    }

    /// The tokens that the prompt's reasoning settings come to.
    pub(super) fn reasoning_tokens(&mut self) -> Option<u64> {
        let settings = &self.prompt.settings;
        let Some(effort) = &settings.reasoning_effort else { return settings.reasoning_budget };
        let tokens = EFFORTS.iter().find(|(name, _)| name == effort).map(|(_, tokens)| *tokens);
        if tokens.is_none() {
            self.dropped("reasoning_effort");
        }
        tokens
    }

    /// The one of the API's levels, from `lowest` to `highest`, that is nearest to the prompt's
    /// reasoning settings.
    pub(super) fn effort(
        &mut self,
        path: &str,
        lowest: &str,
        highest: &str,
    ) -> Option<&'static str> {
        let tokens = self.reasoning_tokens()?;
        let position = |level| EFFORTS.iter().position(|(name, _)| *name == level);
        let levels = EFFORTS.get(position(lowest)?..=position(highest)?)?;
        let asked = self.prompt.settings.reasoning_effort.as_deref();
        // A budget becomes one of the three levels that every reasoning model has.
        let tokens =
            if asked.is_none() && tokens > 0 { tokens.clamp(2048, 24_576) } else { tokens };
        let (level, _) = levels.iter().min_by_key(|(_, level)| level.abs_diff(tokens))?;
        if asked != Some(level) {
            self.adjusted(path, format!("set to `{level}`, the nearest to the captured reasoning"));
        }
        Some(level)
    }

    /// A schema in the API's subset of JSON Schema.
    pub(super) fn schema(&mut self, schema: &Schema, subset: &Subset) -> Result<Value, Skip> {
        let mut schema = super::schema::parse(schema)?;
        self.fit(&mut schema, subset);
        Ok(schema)
    }

    pub(super) fn fit(&mut self, schema: &mut Value, subset: &Subset) {
        for keyword in subset.fit(schema) {
            self.adjusted("schema", format!("had `{keyword}` rewritten for the API"));
        }
    }
}
