//! Reading a log of so many calls.

use std::fs;

use futures_util::TryStreamExt;
use serde_json::Value;
use tempfile::NamedTempFile;
use valite_benches::traffic::Traffic;
use valite_core::{CaptureSource, Filter, call::Fidelity};
use valite_providers::import::LogFiles;

use crate::{
    formats::{FORMATS, Format, native},
    harness::{Bench, Result, ensure},
};

const CALLS: [usize; 2] = [500, 5000];

pub(crate) fn measure(bench: &mut Bench<'_>) {
    // The yardstick: parsing the native log, and nothing else.
    bench.time(
        "import/serde_json_alone",
        CALLS,
        async |calls| log(native, calls),
        async |(file, _)| {
            fs::read_to_string(file)?
                .lines()
                .try_for_each(|line| line.parse::<Value>().map(drop))?;
            Result::Ok(())
        },
    );
    for (name, format) in FORMATS {
        bench.time(&format!("import/{name}"), CALLS, async |calls| log(format, calls), read);
    }
}

fn log(format: Format, calls: usize) -> Result<(NamedTempFile, usize)> {
    let exchanges: Vec<_> = (0..calls).map(|number| Traffic::USUAL.exchange(number)).collect();
    let file = NamedTempFile::new()?;
    fs::write(&file, format(&exchanges)?)?;
    Ok((file, calls))
}

async fn read((file, expected): &(NamedTempFile, usize)) -> Result {
    let (logs, all) = (LogFiles::new([file.path()]), Filter::default());
    let (mut calls, mut count) = (logs.calls(&all), 0);
    while let Some(call) = calls.try_next().await? {
        let is_whole = call.reply.is_some() && !matches!(call.fidelity, Fidelity::NotReplayable(_));
        ensure(is_whole, &call)?;
        count += 1;
    }
    ensure(count == *expected, count)
}
