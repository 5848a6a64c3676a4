//! A run's verdicts as test cases, for a CI system to show.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{
    Check, Kind, Report,
    terminal::Tone,
    text::{self, clipped, visible},
};
use crate::evidence::Item;

/// How many items a failure lists.
const MOST_ITEMS: usize = 20;
const MOST_BYTES: usize = 500;

/// Writes JUnit XML: a test case for each verdict, and one for the run as a whole.
///
/// An inconclusive verdict is a failure of type `inconclusive`, since a skip would look like a pass.
pub fn junit(report: &Report, out: impl Write) -> io::Result<()> {
    let (subject, outline) = (&report.subject, report.subject.outline());
    let title = format!("valite {} {}", subject.kind(), subject.id());
    let failed: Vec<_> = report.ranked().into_iter().filter(|it| it.reason.is_some()).collect();

    let mut whole = case("valite", "result", outline.tone, &outline.headline, &failed);
    let warnings = report.warnings().into_iter().map(|it| format!("{}: {}\n", it.code, it.message));
    whole.set_system_err(visible(&warnings.collect::<String>()));
    let mut suite = TestSuite::new(&title);
    suite.add_test_case(whole);

    let mut by_lane = BTreeMap::<_, Vec<_>>::new();
    if subject.grounds().kind() == Kind::Replay {
        for &item in &failed {
            by_lane.entry((&item.callsite, &item.model)).or_default().push(item);
        }
    }
    for Check { group, name, tone, summary, .. } in &outline.checks {
        let items = by_lane.get(&(group, name)).map_or(&[][..], Vec::as_slice);
        suite.add_test_case(case(group, name, *tone, summary, items));
    }
    let mut document = quick_junit::Report::new(title);
    document.add_test_suite(suite);
    document.serialize(out).map_err(io::Error::other)
}

fn case(group: &str, name: &str, tone: Tone, summary: &str, failed: &[&Item]) -> TestCase {
    let summary = visible(summary);
    let mut status = match tone {
        Tone::Good => TestCaseStatus::success(),
        Tone::Neutral => TestCaseStatus::skipped(),
        Tone::Bad | Tone::Doubtful => {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_type(if tone == Tone::Bad { "fail" } else { "inconclusive" });
            status.set_description(visible(&format!("{summary}{}", listing(failed))));
            status
        }
    };
    status.set_message(&summary);
    let mut case = TestCase::new(visible(name), status);
    case.set_classname(visible(group));
    if tone == Tone::Good {
        case.set_system_out(summary);
    }
    case
}

fn listing(failed: &[&Item]) -> String {
    let line = |item: &&Item| {
        let why = text::why(item).unwrap_or_default();
        format!("\n{}: {}", text::name(item), clipped(&why, MOST_BYTES))
    };
    let more = failed.get(MOST_ITEMS..).filter(|rest| !rest.is_empty());
    let more = more.map(|rest| format!("\nand {} more", rest.len()));
    failed.iter().take(MOST_ITEMS).map(line).chain(more).collect()
}
