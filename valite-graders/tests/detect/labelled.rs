//! Precision and recall on the synthetic texts of Microsoft's presidio-research.

use std::ops::Range;

use serde::Deserialize;
use valite_graders::detect::{Builtin, Detector, Sensitive};

const TEXTS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/pii/synth_dataset_v2.jsonl");

#[derive(Deserialize)]
struct Labelled {
    text: String,
    spans: Vec<Span>,
}

/// Its offsets count characters.
#[derive(Deserialize)]
struct Span {
    r#type: String,
    start: usize,
    end: usize,
}

impl Labelled {
    fn ranges(&self, name: &str) -> Vec<Range<usize>> {
        let byte = |index| self.text.chars().take(index).map(char::len_utf8).sum();
        let spans = self.spans.iter().filter(|span| span.r#type == name);
        spans.map(|span| byte(span.start)..byte(span.end)).collect()
    }
}

#[test]
#[ignore = "needs ../shared"]
fn matches_presidio_on_every_type_and_doubles_its_recall_of_phones() {
    let file = std::fs::read_to_string(TEXTS).unwrap();
    let texts: Vec<Labelled> = file.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let mut misses = Vec::new();
    for (name, kind, least_precision, least_recall) in [
        ("EMAIL_ADDRESS", Sensitive::Email, 1.0, 1.0),
        ("IBAN_CODE", Sensitive::Iban, 1.0, 1.0),
        ("US_SSN", Sensitive::NationalId, 1.0, 1.0),
        ("IP_ADDRESS", Sensitive::IpAddress, 1.0, 0.93),
        ("CREDIT_CARD", Sensitive::Card, 1.0, 0.77),
        ("PHONE_NUMBER", Sensitive::Phone, 0.41, 2.0 * 0.25),
    ] {
        let (mut exact, mut found, mut labelled) = (0, 0, 0);
        for text in &texts {
            let ranges = text.ranges(name);
            let mut findings = Builtin::default().detect(&text.text);
            findings.retain(|finding| finding.kind == kind);
            exact += findings.iter().filter(|finding| ranges.contains(&finding.range)).count();
            found += findings.len();
            labelled += ranges.len();
        }
        let (precision, recall) = (exact as f64 / found as f64, exact as f64 / labelled as f64);
        println!("{name}: {labelled} spans, precision {precision:.2}, recall {recall:.2}");
        if !(precision >= least_precision && recall >= least_recall) {
            misses.push(name);
        }
    }
    assert_eq!(misses, [""; 0]);
}
