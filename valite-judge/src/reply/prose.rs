//! Verdicts in free text, from models that cannot or will not reply in JSON.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use valite_core::judge::Preference;

use super::unanimous;
use crate::pattern::constant;

/// An answer's letter, and the ways to name an answer by it.
const ANSWER: &str = r"(?: (?: answer | output | response | assistant | option ) [\ _] \(? (?<a>[ab]) \b \)? | (?-i: (?<b>[AB]) ) \b )";

fn phrase(source: &str) -> Regex {
    let second = ANSWER.replace("<a>", "<c>").replace("<b>", "<d>");
    constant(&format!("(?xi) {}", source.replace("ANSWER", ANSWER).replace("OTHER", &second)))
}

/// The whole text is a verdict.
static BARE: LazyLock<Regex> =
    LazyLock::new(|| phrase(r"\A \W* (?: ANSWER | (?<word> tie | bad | a | b ) ) \W* \z"));

/// `Verdict: B`, `[[B]]`, or the field of an object that is not quite JSON.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r#"(?: \b (?: verdict | winner ) [\\"'*\s]* (?: [:=] | is \b :? ) | \[\[ ) [\\"'*`\[(\s]*
           (?: (?: a\ )? (?<word> tie | bad ) \b | ANSWER )
           (?: \ * (?: [\\"'*`\]).,;}(\r\n—–-] | \z ) | \ is\ better | \ because )"#,
    )
});

static PREFERRED: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"\b ANSWER \** \ (?: is \ (?: (?: clearly | slightly | much | the ) \ )* (?: better | superior | preferable | winner ) | wins ) \b
        | \b (?: I\ (?: prefer | choose ) | the\ better\ (?: answer | output | response | one ) \ is ) \ \** OTHER",
    )
});

/// Words earlier in a clause that keep what follows from being a verdict.
static HEDGED: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"(?: \b (?: not | cannot | neither | nor | whether | if | or | claims? | says? ) | n['’]t ) \b [^.,;:!?\n]* \z",
    )
});

static EVEN: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"\b (?: (?<tie> (?: are | is ) \ (?: equally\ (?: good | correct ) | a\ tie | tied ) | it['’]s\ a\ tie )
               | (?<bad> both \ (?: \w+\ )? are \ (?: unusable | bad ) ) ) \b",
    )
});

static QUOTATION: LazyLock<Regex> =
    LazyLock::new(|| constant(r#"(?m)"[^"\n]*"|“[^”\n]*”|`[^`\n]*`|^>.*$"#));

/// The verdict that `text` is, with nothing else.
pub(super) fn bare(text: &str) -> Option<Preference> {
    word(text).or_else(|| named(&BARE.captures(text)?))
}

/// The verdict that `text` states throughout, unless it is one that was `planted` for quoting.
pub(super) fn preference(text: &str, planted: impl Fn(Preference) -> bool) -> Option<Preference> {
    if let Some(preference) = bare(text) {
        return Some(preference);
    }
    let unquoted = QUOTATION.replace_all(text, " ");
    let labelled: Vec<_> = statements(&LABELLED, text).collect();
    let own: Vec<_> = statements(&LABELLED, &unquoted).collect();
    let ranked =
        [own, labelled, statements(&PREFERRED, &unquoted).collect(), closing_tie(&unquoted)];
    let strongest = ranked.into_iter().find(|statements| !statements.is_empty())?;
    unanimous(strongest.into_iter(), |preference| *preference).filter(|it| !planted(*it))
}

/// Whether `text`, which is no judge's, holds anything that could be read as this verdict.
pub(super) fn announces(text: &str, preference: Preference) -> bool {
    let mut found =
        [&LABELLED, &PREFERRED, &EVEN].into_iter().flat_map(|it| it.captures_iter(text));
    found.any(|found| named(&found) == Some(preference))
}

fn statements<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = Preference> {
    let firm = |found: &Captures<'_>| !HEDGED.is_match(&text[..found.get_match().start()]);
    pattern.captures_iter(text).filter(move |found| firm(found)).filter_map(|found| named(&found))
}

/// Answers are often even in one respect, so only the last sentence can call a tie.
fn closing_tie(text: &str) -> Vec<Preference> {
    let last = text.trim_end().trim_end_matches('.').rsplit(['.', '\n']).next().unwrap_or_default();
    let qualified = [" but ", " however", " though", " except"].iter().any(|it| last.contains(it));
    statements(&EVEN, last).filter(|_| !qualified).collect()
}

fn named(found: &Captures<'_>) -> Option<Preference> {
    let spelt = ["word", "a", "b", "c", "d"].into_iter().find_map(|group| found.name(group));
    let implied = ["tie", "bad"].into_iter().find(|group| found.name(group).is_some());
    word(spelt.map(|it| it.as_str()).or(implied)?)
}

fn word(text: &str) -> Option<Preference> {
    [("a", Preference::A), ("b", Preference::B), ("tie", Preference::Tie), ("bad", Preference::Bad)]
        .into_iter()
        .find_map(|(word, preference)| text.eq_ignore_ascii_case(word).then_some(preference))
}
