//! Writing and reading so many rows of 1 kB, on SQLite and, if there is a server, on PostgreSQL.

use std::{cell::Cell, env};

use criterion::measurement::WallTime;
use reqwest::Url;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use valite_benches::traffic::prose;
use valite_core::{
    Digest, Store,
    store::{Document, Entry, Owner, Record},
};
use valite_providers::store::SqlStore;

use crate::harness::{Bench, Result, ensure};

const ROWS: [usize; 2] = [10, 500];

pub(crate) fn measure(bench: &mut Bench<'_, WallTime>) -> Result {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    on(bench, "sqlite", &folder.path().to_string_lossy())?;
    let Ok(server) = env::var("VALITE_TEST_POSTGRES") else { return Ok(()) };

    let (runtime, name) = (bench.runtime, format!("valite_bench_{}", std::process::id()));
    let mut admin = runtime.block_on(PgConnection::connect(&server))?;
    let mut execute = |sql| runtime.block_on(sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut admin));
    execute(format!("CREATE DATABASE {name}"))?;
    let mut url = Url::parse(&server)?;
    url.set_path(&name);
    let measured = on(bench, "postgres", url.as_str());
    execute(format!("DROP DATABASE {name} WITH (FORCE)"))?;
    measured
}

fn on(bench: &mut Bench<'_, WallTime>, database: &str, state: &str) -> Result {
    let sql = bench.runtime.block_on(SqlStore::open(state))?;
    let (store, name): (&dyn Store, _) = (&sql, |work| format!("store/{database}/{work}"));
    let last = Cell::new(0);
    let numbers = |count| (0..count).map(|_| last.replace(last.get() + 1) + 1_u64);
    let rows = |count| numbers(count).map(|it| (Digest::of(it.to_le_bytes()), prose(it, 1000)));

    let entries = async |count| {
        let entry = |(key, body)| Entry {
            key,
            call: key,
            run: "run".into(),
            cost: None,
            owner: Owner::default(),
            body,
        };
        Ok(rows(count).map(entry).collect::<Vec<_>>())
    };
    bench.time_afresh(&name("record"), ROWS, entries, async |it| store.record(it).await);
    let recorded = async |count| {
        let entries = entries(count).await?;
        store.record(&entries).await?;
        Ok(entries.iter().map(|entry| entry.call).collect::<Vec<_>>())
    };
    bench.time(&name("recall"), ROWS, recorded, async |calls| {
        ensure(store.recall(calls).await?.len() == calls.len(), "recall")
    });

    let documents = async |count| {
        let document = |(key, body)| Document { key, owner: Owner::default(), body: Some(body) };
        Ok(rows(count).map(document).collect::<Vec<_>>())
    };
    bench.time_afresh(&name("extend"), ROWS, documents, async |it| store.extend("new", it).await);
    let extended = async |count| {
        store.replace("old", &documents(count).await?).await?;
        Ok(count)
    };
    bench.time(&name("page"), ROWS, extended, async |&count| {
        ensure(store.page("old", 0, count.try_into()?).await?.len() == count, "page")
    });

    // Each record is a transaction of its own.
    let records = async |count| {
        let record = |version| Record {
            kind: "run".into(),
            name: "a".into(),
            version,
            body: prose(version, 1000),
        };
        Ok(numbers(count).map(record).collect::<Vec<_>>())
    };
    bench.time_afresh(&name("append"), ROWS, records, async |records| {
        for record in records {
            store.append(record).await?;
        }
        Result::Ok(())
    });
    bench.runtime.block_on(sql.close());
    Ok(())
}
