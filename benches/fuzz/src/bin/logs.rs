//! The record splitter and every importer: a file gives calls, or says why it has none.
#![no_main]

use futures_util::StreamExt;
use valite_core::{CaptureSource, Filter, source::SourceError};
use valite_fuzz::{finish, in_file};
use valite_providers::import::LogFiles;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read: Vec<_> =
        in_file(bytes, |path| finish(LogFiles::new([path]).calls(&Filter::default()).collect()));
    let is_unusable = read.iter().any(|item| matches!(item, Err(SourceError::Unusable(_))));
    assert_ne!(read.iter().any(Result::is_ok), is_unusable);
    for call in read.iter().flatten() {
        _ = call.prompt();
    }
});
