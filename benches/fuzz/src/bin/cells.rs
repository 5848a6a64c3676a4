//! Times, scores and labels.
#![no_main]

use valite_core::{bar::Scores, time::parse_time};
use valite_judge::calibration::Labels;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Labels::read(bytes, "labels");
    let text = String::from_utf8_lossy(bytes);
    _ = Scores::parse("scores", &text);
    if let Ok(time) = parse_time(&text) {
        assert_eq!(parse_time(&time.to_string()), Ok(time));
    }
});
