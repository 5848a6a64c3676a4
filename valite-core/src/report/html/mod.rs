//! One self-contained page.
//!
//! Text is kept as text three times over: the template escapes it, the script sets only text
//! nodes, and the page's policy lets nothing run or load but its own script and style.

mod axis;
mod charts;
mod items;

use std::io::{self, BufWriter, Write};

use askama::Template;
use base64::{Engine as _, prelude::BASE64_STANDARD};

use self::charts::{Forest, Histograms, Scatter};
use super::{
    Report,
    failures::{Failure, Group, failures, groups},
    figures::percent,
    outline::{Outline, minute},
    terminal::Tone,
    text::{quoted, visible},
};
use crate::{Digest, Warning};

const STYLE: &str = include_str!("../../../templates/report.css");
const SCRIPT: &str = include_str!("../../../templates/report.js");
/// Where the items go. They are most of the page, so they are never held as one text.
const ITEMS: &str = "<!-- items -->";

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    outline: &'a Outline,
    time: String,
    warnings: Vec<Warning>,
    forest: Option<Forest<'a>>,
    scatter: Option<Scatter<'a>>,
    latency: Option<Histograms<'a>>,
    failures: Vec<Failure<'a>>,
    groups: &'a [Group<'a>],
}

/// Writes the report as one HTML file that loads nothing.
pub fn html(report: &Report, out: impl Write) -> io::Result<()> {
    let (outline, groups) = (report.subject.outline(), groups(&report.evidence.items));
    let page = Page {
        report,
        outline: &outline,
        time: minute(report.subject.time()),
        warnings: report.warnings(),
        forest: Forest::new(&outline.estimates),
        scatter: Scatter::new(&outline.estimates),
        latency: Histograms::new(&groups),
        failures: failures(&groups),
        groups: &groups,
    };
    let (page, mut out) = (page.render().map_err(io::Error::other)?, BufWriter::new(out));
    for (place, part) in page.split(ITEMS).enumerate() {
        if place > 0 {
            items::write(&mut out, report, &groups)?;
        }
        out.write_all(visible(part).as_bytes())?;
    }
    out.flush()
}

fn policy() -> String {
    // A checkout with CRLF must hash what the page will hold.
    let hash = |source| BASE64_STANDARD.encode(Digest::of(&*visible(source)).0);
    format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'",
        hash(STYLE),
        hash(SCRIPT)
    )
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Good => "good",
            Self::Doubtful => "doubtful",
            Self::Bad => "bad",
        }
    }
}
