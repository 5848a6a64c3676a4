//! The ways in which an input can be large, and the commands that each one weighs on.

use serde_json::{Map, json};
use valite_benches::traffic::Traffic;

use crate::{Result, project::Project};

pub(crate) struct Scenario {
    pub(crate) name: &'static str,
    pub(crate) input: &'static str,
    /// The larger size. The smaller is a tenth of it.
    pub(crate) size: usize,
    pub(crate) run: fn(&mut Project, usize) -> Result,
}

pub(crate) const SCENARIOS: [Scenario; 7] = [
    Scenario { name: "catalog", input: "7,500 prices", size: 7500, run: catalog },
    Scenario { name: "replay", input: "100,000 items", size: 100_000, run: items },
    Scenario { name: "dataset", input: "100,000 cases", size: 100_000, run: cases },
    Scenario { name: "callsites", input: "10,000 callsites", size: 10_000, run: callsites },
    Scenario { name: "prompts", input: "100 kB prompts", size: 100_000, run: prompts },
    Scenario { name: "ledger", input: "100,000 records", size: 100_000, run: ledger },
    Scenario { name: "logs", input: "10,000,000 calls", size: 10_000_000, run: logs },
];

const TO_FILE: &str = "--out report";

/// Start-up: one call, and a catalog in LiteLLM's format with about 800 bytes for each model.
fn catalog(project: &mut Project, models: usize) -> Result {
    let listing = |number: usize| {
        let (vendor, price) = (format!("vendor{}", number % 90), (number + 1) as f64 * 1e-9);
        let listing = json!({
            "litellm_provider": vendor, "mode": "chat", "deprecation_date": "2030-01-14",
            "input_cost_per_token": price, "input_cost_per_token_batches": price / 2.0,
            "output_cost_per_token": price * 4.0, "output_cost_per_token_batches": price * 2.0,
            "cache_read_input_token_cost": price / 8.0, "max_input_tokens": 128_000,
            "max_output_tokens": 16_384, "source": "https://example.org/api/docs/pricing",
            "supported_modalities": ["text", "image"], "supports_function_calling": true,
            "supports_prompt_caching": true, "supports_response_schema": true,
            "supports_system_messages": true, "supports_tool_choice": true, "supports_vision": true,
        });
        (format!("{vendor}/model-{number}"), listing)
    };
    project.capture(Traffic::USUAL, 1, 1)?;
    let listings: Map<_, _> = (0..models).map(listing).collect();
    project.write("prices.json", &serde_json::to_string_pretty(&listings)?)?;
    project.time("replay", "")?;
    // By now the catalog is in the cache.
    project.time("replay --fresh", "--json")?;
    project.counted("/results/0/items", 1)
}

fn items(project: &mut Project, items: usize) -> Result {
    project.capture(Traffic::USUAL, items, items)?;
    project.time("replay --dry-run", "")?;
    replay(project, items / 2)?;
    project.time("report --format html", TO_FILE)?;
    project.time("report --format markdown", TO_FILE)?;
    project.time("report --format junit", TO_FILE)?;
    project.time("report --format csv", TO_FILE)?;
    project.time("report --format jsonl", TO_FILE)
}

/// Each hundred cases have a tenant, which is a slice with gates of its own.
fn cases(project: &mut Project, cases: usize) -> Result {
    project.capture(Traffic { tenants: cases / 100, ..Traffic::USUAL }, cases, cases)?;
    evaluate(project, cases)?;
    project.time("report --format html", TO_FILE)
}

fn callsites(project: &mut Project, callsites: usize) -> Result {
    const EACH: usize = 5;
    project.capture(Traffic { callsites, ..Traffic::USUAL }, callsites * EACH, EACH)?;
    project.time("triage", "")?;
    project.time("replay", "")?;
    project.time("report --format html", TO_FILE)?;
    project.time("report --format markdown", "--json")?;
    project.counted("/items", callsites * EACH)
}

fn prompts(project: &mut Project, prompt_bytes: usize) -> Result {
    const CALLS: usize = 1000;
    project.capture(Traffic { prompt_bytes, ..Traffic::USUAL }, CALLS, CALLS)?;
    project.time("triage", "")?;
    replay(project, CALLS / 2)?;
    evaluate(project, CALLS)
}

fn ledger(project: &mut Project, records: usize) -> Result {
    const CASES: usize = 200;
    project.capture(Traffic::USUAL, CASES, CASES)?;
    evaluate(project, CASES)?;
    project.timings.clear();
    let evaluation: String = serde_json::from_value(project.printed("/evaluation")?)?;
    let promotion = format!("support --approver dana --evaluation {evaluation}");
    project.run(&format!("promote {promotion}"))?;
    project.run("rollback support --approver dana")?;
    project.lengthen_ledger(records)?;
    project.time("audit", "")?;
    project.time("route", "support")?;
    project.time("promote", &promotion)?;
    project.time("rollback", "support --approver dana --json")?;
    project.counted("/sequence", records + 2)
}

fn logs(project: &mut Project, calls: usize) -> Result {
    const SAMPLE: usize = 1000;
    let short = Traffic { prompt_bytes: 100, answer_bytes: 20, ..Traffic::USUAL };
    project.capture(short, calls, SAMPLE)?;
    project.time("triage", "--json")?;
    project.counted("/calls", calls)?;
    replay(project, SAMPLE)
}

fn replay(project: &mut Project, items_per_callsite: usize) -> Result {
    project.time("replay", "--json")?;
    project.counted("/results/0/items", items_per_callsite)
}

fn evaluate(project: &mut Project, cases: usize) -> Result {
    project.time("dataset build", &format!("tickets --production {cases}"))?;
    project.time("evaluate", "support --dataset tickets --candidate mock/small --json")?;
    project.counted("/summary/candidate/answered", cases)
}
