//! A scores file, as people save it.

use serde_json::value::RawValue;

use super::scores::{LARGEST, MOST_RUNS, Outcome, Scores, Supply};
use crate::{SetupError, Warning, eval::Incomplete};

/// What a line says of a run that has no score.
const INCOMPLETE: &str = "incomplete";
/// What tools write in place of a score. Such a line is a lost run, and never a title.
const NO_SCORE: [&str; 12] = [
    "nan", "inf", "null", "none", "n/a", "#n/a", "#div/0", "#value", "err", "fail", "crash",
    "timeout",
];
const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// Room for titles, beside the most runs.
const MOST_CELLS: usize = MOST_RUNS + 1000;

/// The text of one score, and its place in the file.
struct Cell {
    place: String,
    text: String,
}

impl Scores<'_> {
    /// Reads one score a line, or a JSON array of them. Errors call the text `name`.
    ///
    /// Blank lines, `# comments`, quotes, titles and decimal commas are understood. The word
    /// `incomplete` stands for a run with no score, and anything else is an error.
    pub fn parse(name: &str, text: &str) -> Result<Self, SetupError> {
        let mut cells = cells(name, text)?;
        if cells.len() > MOST_CELLS {
            return Err(
                SetupError::new(format!("it is over the limit of {MOST_RUNS} runs")).at(name)
            );
        }
        let titles = cells.iter().take_while(|cell| is_title(&cell.text)).count();
        let titles: Vec<_> = cells.drain(..titles).collect();
        check_commas(&cells, titles.last())?;
        let outcomes = cells.iter().map(Cell::outcome).collect::<Result<_, _>>()?;
        let warnings = titles.last().map(|Cell { place, .. }| {
            Warning::new(
                "title_skipped",
                format!("{place}: the text down to here is taken for a title"),
            )
        });
        Ok(Self(Supply::Given {
            name: name.to_owned(),
            outcomes,
            warnings: Vec::from_iter(warnings),
        }))
    }
}

/// The cells, as far as the first that is one too many.
fn cells(name: &str, text: &str) -> Result<Vec<Cell>, SetupError> {
    let cell = |place, text: &str| {
        let padding = |c: char| c.is_whitespace() || ",;\"'\u{feff}\u{200b}\u{1a}".contains(c);
        // A comma in front is part of the number, as in `,5`.
        let text = text.trim_end_matches(padding).trim_start_matches(|c| c != ',' && padding(c));
        Cell { place, text: text.replace('\u{2212}', "-") }
    };
    if text.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(text).map_err(|error| {
            SetupError::new(format!("{name}: this is not a JSON array of scores: {error}"))
        })?;
        let items = items.iter().zip(1..).take(MOST_CELLS + 1);
        return Ok(items.map(|(it, n)| cell(format!("{name}, item {n}"), it.get())).collect());
    }
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')).zip(1..);
    let cells = lines.map(|(line, n)| cell(format!("{name}:{n}"), line));
    let is_comment = |text: &str| text.starts_with('#') && !stands_for_no_score(text);
    let cells = cells.filter(|it| !it.text.is_empty() && !is_comment(&it.text));
    Ok(cells.take(MOST_CELLS + 1).collect())
}

fn stands_for_no_score(text: &str) -> bool {
    let text = text.to_lowercase();
    let word = text.trim_end_matches(['!', '.']);
    let endings = ["", "inity", "or", "ed", "ure"];
    word == "na"
        || NO_SCORE.iter().any(|it| word.strip_prefix(it).is_some_and(|end| endings.contains(&end)))
}

/// Words that hold no score, not even a mistyped or labelled one.
fn is_title(text: &str) -> bool {
    let last_word = text.rsplit([' ', '=', ':', ',', ';', '\t']).next().unwrap_or_default();
    let ends_in_a_score = last_word.contains('.') && last_word.parse::<f64>().is_ok();
    text.starts_with(char::is_alphabetic)
        && !(ends_in_a_score || stands_for_no_score(text) || text.eq_ignore_ascii_case(INCOMPLETE))
}

/// Refuses commas that could as well part columns or thousands.
fn check_commas(cells: &[Cell], heading: Option<&Cell>) -> Result<(), SetupError> {
    let split: Vec<_> =
        cells.iter().filter_map(|it| Some((it, it.text.split_once(',')?))).collect();
    let Some((first, _)) = split.first() else { return Ok(()) };
    let wholes = split.iter().map(|(_, (whole, _))| whole.parse::<usize>().ok());
    let counts_from = |start| wholes.clone().eq((start..start + cells.len()).map(Some));
    let two_columns = heading.is_some_and(|it| it.text.contains(SEPARATORS))
        || (cells.len() > 2 && (counts_from(0) || counts_from(1)));
    let thousands = split.iter().all(|(_, (whole, rest))| {
        let whole = whole.trim_start_matches(['-', '+']);
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    });
    if two_columns {
        Err(first.refuse("looks like two columns; keep only the scores, one a line"))
    } else if thousands {
        Err(first.refuse("could hold a decimal comma or thousands; write 1.234 or 1234"))
    } else {
        Ok(())
    }
}

impl Cell {
    fn outcome(&self) -> Result<Outcome, SetupError> {
        if self.text.eq_ignore_ascii_case(INCOMPLETE) {
            return Ok(Err(Incomplete::new("is marked incomplete")));
        }
        match self.text.replacen(',', ".", 1).parse::<f64>() {
            Ok(score) if score.abs() <= LARGEST => Ok(Ok(score)),
            _ if self.text.ends_with('%') => {
                Err(self.refuse("could be on a scale of 1 or of 100; write it without the `%`"))
            }
            _ => Err(self.refuse(
                "is not a score; write one finite number a line, or `incomplete` for a run with none",
            )),
        }
    }

    fn refuse(&self, why: &str) -> SetupError {
        let shown: String = self.text.chars().take(40).collect();
        SetupError::new(format!("`{shown}` {why}")).at(&self.place)
    }
}
