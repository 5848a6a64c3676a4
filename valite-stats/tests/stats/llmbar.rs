//! Seven judges' recorded votes on LLMBar (Zeng, Yu, Gao, Meng, Goyal and Chen, ICLR 2024), whose
//! authors labelled the pairs.

use std::collections::HashMap;

use serde_json::Value;
use valite_stats::Measure;
use valite_stats::agreement::{self, Label, Labelled, Votes};

use crate::support::{assert_field, field, shared_file};

struct Judged {
    judge: String,
    subset: String,
    human: Label,
    lengths: [usize; 2],
    votes: Votes,
    answered: bool,
}

fn lines(name: &str) -> Vec<Value> {
    let text = shared_file(&format!("llmbar/{name}.jsonl"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The authors take an unparsed vote as a third label, which no pair has and no judge uses.
fn label(output: &Value) -> Label {
    match output.as_u64() {
        Some(1) => Label::A,
        Some(2) => Label::B,
        _ => Label::Bad,
    }
}

fn judged() -> Vec<Judged> {
    let pairs: HashMap<String, Value> =
        lines("pairs").into_iter().map(|pair| (field(&pair, "id"), pair)).collect();
    let join = |vote: &Value| {
        let pair = &pairs[&field::<String>(vote, "pair")];
        Judged {
            judge: field(vote, "judge"),
            subset: field(pair, "subset"),
            human: label(&pair["label"]),
            lengths: ["output_1", "output_2"].map(|key| field::<String>(pair, key).chars().count()),
            votes: Votes { forward: label(&vote["forward"]), swapped: label(&vote["swapped"]) },
            answered: !vote["forward"].is_null() && !vote["swapped"].is_null(),
        }
    };
    lines("votes").iter().map(join).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn votes_reproduce_the_published_figures() {
    let (judged, published) = (judged(), lines("published"));
    assert_eq!(published.len(), 35);
    for row in published {
        let pairs = judged.iter().filter(|j| row["judge"] == j.judge && row["subset"] == j.subset);
        let votes: Vec<_> = pairs.clone().map(|pair| pair.votes).collect();
        let labels = pairs.flat_map(|j| [(j.human, j.votes.forward), (j.human, j.votes.swapped)]);
        assert_eq!(row["n"], votes.len());
        for (name, rate) in [
            ("accuracy", agreement::matching(labels)),
            ("agreement", agreement::swap_agreement(&votes)),
        ] {
            let percent = 100.0 * rate.unwrap().unwrap().estimate;
            assert!((percent - field::<f64>(&row, name)).abs() < 1e-4, "{percent} in {row}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn votes_reproduce_kappa_and_verbosity_preference() {
    let (judged, expected) = (judged(), lines("agreement"));
    assert_eq!(expected.len(), 7);
    for row in expected {
        let pairs: Vec<_> = judged
            .iter()
            .filter(|j| j.answered && row["judge"] == j.judge)
            .map(|j| Labelled { human: j.human, judge: j.votes.combined(), lengths: j.lengths })
            .collect();
        assert_eq!(row["answered"], pairs.len());
        for (name, measure) in [
            ("kappa", agreement::kappa(pairs.iter().map(|pair| (pair.human, pair.judge)))),
            ("verbosity", agreement::verbosity_preference(&pairs)),
        ] {
            let Measure { estimate, interval } = measure.unwrap().unwrap();
            assert_field(estimate, &row, name);
            assert_field(interval.lower, &row, &format!("{name}_lower"));
            assert_field(interval.upper, &row, &format!("{name}_upper"));
        }
    }
}
