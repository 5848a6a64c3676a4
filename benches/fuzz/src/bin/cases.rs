//! Case files: every case that is accepted has a request that is JSON.
#![no_main]

use serde_json::value::RawValue;
use valite_core::dataset::Class;
use valite_fuzz::in_file;
use valite_providers::import::CaseFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = in_file(bytes, |path| CaseFile::read(path, Class::Golden)) else { return };
    for case in file.cases {
        serde_json::from_str::<&RawValue>(&case.call.request).unwrap();
        _ = case.call.prompt();
    }
});
