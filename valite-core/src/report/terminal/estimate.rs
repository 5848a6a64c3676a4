use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    estimate::{DryRun, Effort, Estimate, Purpose},
    report::figures::{count, or_unknown},
};

impl Terminal for DryRun {
    fn write(&self, page: &mut Page) {
        let Estimate { expected, worst_case } = self.estimate;
        let answer = format!("Expect {}. At worst, {}.", in_words(expected), in_words(worst_case));
        page.headline(Tone::Neutral, &answer);
        let headings = |first| {
            [first, ">calls", ">cost", ">hours", ">worst calls", ">worst cost", ">worst hours"]
        };
        page.table(&headings("callsite"), self.callsites.iter().map(|(name, it)| row(name, it)));
        let name = |purpose| match purpose {
            Purpose::Candidate => "candidate",
            Purpose::Control => "control",
            Purpose::Judge => "judge",
        };
        page.table(&headings("role"), self.roles.iter().map(|(&role, it)| row(name(role), it)));
        page.text("Nothing was sent.");
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn in_words(Effort { calls, cost_usd, hours }: Effort) -> String {
    let cost = cost_usd.map_or("an unknown cost".to_owned(), |cost| cost.to_string());
    format!("{}, {cost} and {hours:.2} hours", count(calls, "call"))
}

fn row(name: &str, estimate: &Estimate) -> Row {
    let cells =
        |it: Effort| [it.calls.to_string(), or_unknown(it.cost_usd), format!("{:.2}", it.hours)];
    let figures = cells(estimate.expected).into_iter().chain(cells(estimate.worst_case));
    Row::new([name.to_owned()].into_iter().chain(figures))
}
