//! Tells a prompt's template from the text that was put into it, with one call to go by.
//!
//! A template speaks to the model, and inserted text does not. So a template is taken to be the
//! instructions that a prompt opens with, and those that it closes with after its data.

use super::{
    clauses::{Clause, Clauses, End},
    name::Name,
    sentence::{Doubt, Force, Sentence},
    vocabulary::Kind,
};

const MOST_WORDS_IN_LABEL: usize = 3;
const MOST_WORDS_IN_LEAD_IN: usize = 16;

/// Adds the first `limit` instructions of a system prompt to `name`.
pub(super) fn add_instructions(name: &mut Name, text: &str, mut limit: usize) {
    let (mut clauses, mut sentence) = (Clauses::new(text), Sentence::default());
    // Descriptions may be fixed or inserted, so from the first one on, less is trusted.
    let mut in_prose = false;
    let (mut announced, mut is_value, mut looked_ahead) = (false, false, false);
    while let Some(clause) = clauses.next() {
        if limit == 0 {
            return;
        } else if announced && clause.starts_line {
            break;
        }
        sentence.read(clause);
        let force = sentence.force(clause);
        let counts = match (in_prose, is_value) {
            (false, false) => force >= Force::Rule,
            (false, true) => force >= Force::Task,
            (true, _) => force >= Force::Task && !clause.is_listed,
        };
        announced |= sentence.announces_data();
        if counts {
            sentence.add_to(name, Doubt::Names, force >= Force::Request || announced);
            limit -= 1;
        }
        let is_label = clause.end == End::Slot;
        if is_label && sentence.names_material() && !(in_prose && clause.is_listed) {
            break;
        }
        let is_heading = is_label && sentence.has(Kind::Heading);
        in_prose = if in_prose {
            !is_heading || name.has_task()
        } else {
            !(counts || is_label || is_value || sentence.is_fact())
        };
        is_value = is_label && !is_heading;
        // A prompt that opens with prose and closes with "the above" has its data first.
        if in_prose && name.is_empty() && !std::mem::replace(&mut looked_ahead, true) {
            add_closing(name, clauses.clone(), Sentence::default(), false);
            if !name.is_empty() {
                return;
            }
        }
    }
    add_closing(name, clauses, sentence, true);
}

/// Adds the instruction that follows the data, if there is one. The data itself is never read.
fn add_closing<'a>(
    name: &mut Name,
    mut clauses: Clauses<'a>,
    mut sentence: Sentence<'a>,
    trusted: bool,
) {
    let trusted = clauses.skip_to_ending() && trusted && !name.has_task();
    for clause in clauses {
        sentence.read(clause);
        let is_set_apart = trusted && clause.starts_line && !clause.is_listed;
        if (is_set_apart || sentence.looks_back()) && sentence.closes(clause) {
            return sentence.add_to(name, Doubt::Subjects, true);
        }
    }
}

/// Adds how a system prompt opens, for one that has no instruction in English.
pub(super) fn add_opening(name: &mut Name, text: &str) {
    const MOST_CLAUSES: usize = 3;
    let mut sentence = Sentence::default();
    for clause in Clauses::new(text).take(MOST_CLAUSES) {
        sentence.read(clause);
        if !name.is_empty() && sentence.is_english() {
            return;
        }
        add_foreign(name, &sentence, clause);
        if clause.end == End::Slot {
            return;
        }
    }
}

fn add_foreign(name: &mut Name, sentence: &Sentence<'_>, clause: Clause<'_>) {
    // A script without capitals has no way to mark a name, so only digits show a variable.
    let is_caseless = |c: char| c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase();
    if clause.text.starts_with(is_caseless) {
        let mut runs = clause.text.split(|c: char| c.is_numeric() || c.is_ascii_graphic());
        name.hash(runs.next().unwrap_or_default().trim());
    } else {
        sentence.add_to(name, Doubt::Names, false);
    }
}

/// Adds the template of a user's message. Under a system prompt, the message is likelier to be an
/// end user's own words, so only an unmistakable template counts.
pub(super) fn add_request(name: &mut Name, text: &str, stands_alone: bool) {
    let (mut clauses, mut sentence) = (Clauses::new(text), Sentence::default());
    let (mut first, mut is_value) = (None, false);
    while let Some(clause) = clauses.next() {
        first.get_or_insert(clause);
        sentence.read(clause);
        let (force, has_slot) = (sentence.force(clause), sentence.has_slot(clause));
        let has_slot = has_slot || clauses.passed_data;
        let is_personal = sentence.has(Kind::Speaker) && !sentence.has(Kind::Pointer);
        let is_meant = if stands_alone {
            force >= Force::Request && (has_slot || !name.is_empty()) || sentence.is_role()
        } else {
            let names_slot = clause.end == End::Slot && sentence.names_material();
            let needed = if names_slot { Force::Request } else { Force::Task };
            force >= needed && has_slot && sentence.len() <= MOST_WORDS_IN_LEAD_IN
        };
        let counts = is_meant && !is_personal && !is_value;
        if counts {
            sentence.add_to(name, Doubt::Subjects, true);
        }
        let is_label = clause.end == End::Slot;
        let is_heading = is_label && sentence.has(Kind::Heading) && !counts;
        let goes_on = match counts {
            true => sentence.is_role() || !has_slot,
            false if is_label => {
                is_heading || !sentence.names_material() && sentence.len() <= MOST_WORDS_IN_LABEL
            }
            false => is_value || force == Force::Rule || sentence.is_fact(),
        };
        if !goes_on || !stands_alone && !is_heading {
            break;
        }
        is_value = is_label && !is_heading;
    }
    add_closing(name, clauses, sentence, stands_alone);
    if stands_alone && !name.has_task() {
        let mut sentence = Sentence::default();
        if let Some(clause) = first.filter(|_| name.is_empty()) {
            sentence.read(clause);
            add_lead_in(name, &sentence, clause);
        }
        // A closing "Sentiment:" says what the answer is.
        let last_line = text.trim_end().rsplit_once('\n').map_or("", |(_, line)| line);
        if let Some(clause) = Clauses::new(last_line).next().filter(|_| last_line.ends_with(':')) {
            sentence.read(clause);
            if sentence.len() <= MOST_WORDS_IN_LABEL {
                sentence.add_label_to(name);
            }
        }
    }
}

/// Adds what little can be trusted in a message that has no clear instruction.
fn add_lead_in(name: &mut Name, sentence: &Sentence<'_>, clause: Clause<'_>) {
    let points_on = clause.end == End::Line && sentence.has(Kind::Pointer);
    let leads_in = (clause.end == End::Slot || points_on) && !sentence.has(Kind::Speaker);
    match sentence.len() {
        _ if !leads_in => sentence.add_gist_to(name),
        ..=MOST_WORDS_IN_LABEL if sentence.is_all_known() => sentence.add_label_to(name),
        // One unknown word may be the speaker in a transcript.
        1 if clause.text.is_ascii() => {}
        ..=MOST_WORDS_IN_LEAD_IN if !sentence.is_english() => add_foreign(name, sentence, clause),
        ..=MOST_WORDS_IN_LEAD_IN if sentence.names_material() => {
            sentence.add_to(name, Doubt::Subjects, false);
        }
        _ => {}
    }
}
