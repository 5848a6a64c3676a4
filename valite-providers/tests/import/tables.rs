//! Logs that went through a spreadsheet.

use serde_json::json;
use valite_core::Money;

use crate::{Read, tokens};

const HEADER: &str = "Request ID;Call Type;Start Time;Spend;Prompt Tokens;Completion Tokens";

fn row(spend: &str, count: &str) -> Read {
    Read::bytes(format!("{HEADER}\na;acompletion;2026-12-01;{spend};9;{count}\n"))
}

#[test]
fn a_row_keeps_the_labels_that_its_json_has() {
    let record = json!({
        "call_type": "acompletion", "startTime": "2026-12-01", "response_cost": "0.5",
        "session_id": "s", "organization_id": "blue",
    });
    let table = "call_type,startTime,response_cost,session_id,organization_id\n\
                 acompletion,2026-12-01,0.5,s,blue";
    for text in [&record.to_string(), table] {
        let call = Read::bytes(text).only();
        assert_eq!(
            (call.conversation.as_deref(), call.tenant.as_deref()),
            (Some("s"), Some("blue"))
        );
        assert_eq!(call.logged_cost, Money::from_f64(0.5));
    }
}

#[test]
fn formatted_numbers_keep_their_value() {
    for spend in ["0.25", "0,25", "$0.25", "0,25\u{a0}$", "2,5E-01"] {
        assert_eq!(row(spend, "1").only().logged_cost, Money::from_f64(0.25), "{spend}");
    }
    for count in ["1234", "1234.0", "1,234", "1.234", "1\u{202f}234", "1'234", "1.234,00"] {
        assert_eq!(tokens(&row("1", count).only()), Some((9, 1234)), "{count}");
    }
}

#[test]
fn what_is_unclear_is_refused_by_its_line() {
    let total = format!("{HEADER}\na;acompletion;2026-12-01;1;9;2\nTotal;;;1;9;2\n");
    let twice = "type,id,startTime,Start Time\ngeneration,a,2026-12-01,2026-12-02";
    let reads = [
        row("0,25 €", "1"),
        row("1", "12,000"),
        row("1", "1.5"),
        Read::bytes(total),
        Read::bytes(twice),
    ];
    insta::assert_snapshot!(reads.map(|read| read.faults()).join("\n"), @"
    2: `spend` is not a number of dollars
    2: `completion_tokens` could hold decimals or thousands; write it with digits alone
    2: `completion_tokens` is not a count
    3: `startTime` is empty, so the row is no call
    2: two columns could be `startTime`; remove one
    ");
}

#[test]
fn a_cache_hit_is_never_charged_for_its_spelling() {
    let hit = |cell: &str| {
        Read::bytes(format!("{HEADER};cache_hit\na;acompletion;2026-12-01;1;9;2;{cell}\n"))
    };
    for (cell, flags) in [("TRUE", 1), ("1", 1), ("t", 1), ("0", 0), ("False", 0), ("", 0)] {
        assert_eq!(hit(cell).only().flags.len(), flags, "{cell}");
    }
    assert_eq!(hit("WAHR").faults(), "2: `cache_hit` is neither true nor false");
}
