use valite_core::time::{TimeError, parse_time};

#[test]
fn every_spelling_gives_the_same_time() {
    let spellings = "2026-12-21T14:30:00Z|2026-12-21t15:30:00.000+01:00|2026-12-21 14:30|\
        2026-12-21 14:30:00 UTC|2026-12-21 09:30:00 -0500|20261221T143000Z|2026/12/21 14:30:00|\
        Mon, 21 Dec 2026 14:30:00 GMT|21.12.2026 14:30|12/21/2026 2:30:00 PM|21-Dec-2026 14:30|\
        December 21, 2026 2:30 pm|1797863400|1797863400.0|1797863400000|1797863400000000|\
        1797863400000000000|1.7978634e9| \"2026-12-21T14:30:00Z\" ";
    for text in spellings.split('|') {
        assert_eq!(parse_time(text), Ok("2026-12-21T14:30:00Z".parse().unwrap()), "{text}");
    }
    for text in ["2026-12-12", "20261212", "12/12/2026"] {
        assert_eq!(parse_time(text), Ok("2026-12-12T00:00:00Z".parse().unwrap()), "{text}");
    }
}

#[test]
fn nothing_is_guessed() {
    assert_eq!(parse_time("01/02/2026 10:00"), Err(TimeError::Ambiguous));
    for text in ["", "0", "7", "2026", "46377.6", "21/12/26", "2026-02-30", "2026-12-21 14:30 CET"]
    {
        assert_eq!(parse_time(text), Err(TimeError::Unknown), "{text}");
    }
}
