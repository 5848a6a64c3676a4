use valite_stats::Verdict;

use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    bar::{Check, Freezing, History, Proposal, Runs},
    report::figures::{count, or_unknown},
};

impl Terminal for Freezing {
    fn write(&self, page: &mut Page) {
        match self {
            Self::Frozen(bar) => {
                let frozen = &bar.frozen;
                let better = if frozen.settings.lower_is_better { "Lower" } else { "Higher" };
                let (name, version, level) = (&bar.name, bar.version, score(frozen.bar));
                let answer = format!("Version {version} of `{name}` is frozen at {level}.");
                page.headline(Tone::Neutral, &answer);
                page.text(&format!(
                    "{} scored {} on average, with a standard deviation of {}. {better} is better, \
                     and a candidate may be worse by {}.",
                    count(bar.runs.scored as u64, "run"),
                    score(frozen.mean),
                    score(frozen.sigma),
                    score(frozen.margin),
                ));
            }
            Self::Stopped { runs, halt, .. } => stopped(page, runs, &halt.message),
        }
    }

    fn warnings(&self) -> &[Warning] {
        match self {
            Self::Frozen(bar) => &bar.warnings,
            Self::Stopped { warnings, .. } => warnings,
        }
    }
}

impl Terminal for Check {
    fn write(&self, page: &mut Page) {
        if let Some(halt) = &self.halt {
            return stopped(page, &self.runs, &halt.message);
        }
        let outcome = &self.outcome;
        let answer = match outcome.verdict {
            Verdict::Pass => "Pass: the candidate is within",
            Verdict::Fail => "Fail: the candidate is worse by more than",
            Verdict::Inconclusive => "Inconclusive: the candidate is not shown to be within",
        };
        let (margin, name, version) = (score(outcome.margin), &self.name, self.version);
        let answer = format!("{answer} the margin of {margin} (`{name}`, version {version}).");
        page.headline(outcome.verdict.into(), &answer);
        checks(page, std::slice::from_ref(self));
        if self.passed() && matches!(self.proposal, Proposal::Plan { .. }) {
            page.text(&format!("Next: valite promote --check {} --approver NAME", self.id));
        }
        if outcome.verdict == Verdict::Inconclusive {
            page.text(&match outcome.runs_needed {
                _ if !self.runs.incomplete.is_empty() => {
                    "Mend what made runs incomplete, and check again.".to_owned()
                }
                Some(runs) => format!(
                    "About {runs} runs a side would probably settle it. If the bar has fewer, \
                     freeze it again too."
                ),
                None => "It is so near the margin that 1,000 runs would not settle it.".to_owned(),
            });
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Terminal for History {
    fn write(&self, page: &mut Page) {
        let passed = self.checks.iter().filter(|check| check.passed()).count();
        let versions = count(self.versions.len() as u64, "version");
        let tries = count(self.checks.len() as u64, "check");
        let answer =
            format!("`{}` has {versions} and {tries}, of which {passed} passed.", self.name);
        page.headline(Tone::Neutral, &answer);
        let rows = self.versions.iter().map(|bar| {
            let figures = [bar.frozen.mean, bar.frozen.sigma, bar.frozen.bar].map(score);
            let when = bar.time.strftime("%F %R").to_string();
            Row::new([bar.version.to_string(), when, scored(&bar.runs)].into_iter().chain(figures))
        });
        page.table(&[">version", "frozen (UTC)", ">runs", ">mean", ">sigma", ">bar"], rows);
        if !self.checks.is_empty() {
            checks(page, &self.checks);
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn checks(page: &mut Page, checks: &[Check]) {
    let rows = checks.iter().map(|check| {
        let outcome = &check.outcome;
        let interval =
            outcome.interval.map(|it| format!("[{}, {}]", score(it.lower), score(it.upper)));
        Row::new([
            check.id.clone(),
            check.version.to_string(),
            check.proposal.to_string(),
            scored(&check.runs),
            or_unknown(outcome.difference.map(score)),
            or_unknown(interval),
            if check.complete { outcome.verdict.to_string() } else { "unfinished".to_owned() },
        ])
        .toned(outcome.verdict.into())
    });
    let headings = [">check", ">version", "of", ">runs", ">difference", ">95% interval", "verdict"];
    page.table(&headings, rows);
}

fn stopped(page: &mut Page, runs: &Runs, why: &str) {
    let (ended, planned) = (runs.ended(), runs.planned);
    page.headline(Tone::Doubtful, &format!("Stopped after {ended} of {planned} runs: {why}."));
}

fn scored(runs: &Runs) -> String {
    format!("{}/{}", runs.scored, runs.planned)
}

/// Four significant digits, since a metric can be on any scale.
fn score(value: f64) -> String {
    let rounded = if value.abs() < 1e3 { format!("{value:.3e}") } else { format!("{value:.0}") };
    (rounded.parse().unwrap_or(value) + 0.0).to_string()
}
