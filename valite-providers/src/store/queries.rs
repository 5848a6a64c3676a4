//! The store's traits, in SQL that both databases understand.

use std::collections::BTreeSet;

use async_trait::async_trait;
use valite_core::{
    Digest, Money, Store,
    store::{
        Backlog, Collections, Document, Entry, Erasure, Journal, Purged, Record, Records,
        StoreError,
    },
};

use super::{
    SqlStore,
    database::Pool,
    rows::{self, DOCUMENT, ENTRY, RECORD},
    statement::{Statement, Value},
};

/// The most calls that one query looks up.
const MOST_CALLS: usize = 1024;

impl SqlStore {
    async fn records(
        &self,
        clauses: &str,
        values: Vec<Value<'_>>,
    ) -> Result<Vec<Record>, StoreError> {
        let query =
            Statement::new(format!("SELECT {RECORD} FROM valite_records {clauses}"), values);
        Ok(self.database.read(&query).await?.into_iter().map(rows::record).collect())
    }

    /// Writers of one collection take turns, so that positions appear in order to a reader.
    async fn add_documents(
        &self,
        first: Option<Statement<'_>>,
        collection: &str,
        documents: &[Document],
    ) -> Result<(), StoreError> {
        let rows = documents.iter().map(|document| rows::of_document(collection, document));
        let inserts = Statement::inserts(&format!("valite_documents ({DOCUMENT})"), rows);
        let statements: Vec<_> = first.into_iter().chain(inserts).collect();
        self.database.write(Some(collection), &statements).await.map(drop)
    }
}

fn cursor(after: u64) -> Value<'static> {
    i64::try_from(after).unwrap_or(i64::MAX).into()
}

/// The marks and values of an `IN` list, padded with repeats so that few shapes are ever prepared.
fn list<'a>(
    values: impl ExactSizeIterator<Item = Value<'a>> + Clone,
) -> (String, impl Iterator<Item = Value<'a>>) {
    let count = values.len().next_power_of_two();
    (vec!["?"; count].join(","), values.cycle().take(count))
}

fn erase<'a>(table: &str, erasure: &'a Erasure) -> Statement<'a> {
    // Times are stored in whole seconds, so a part of a second rounds up.
    let before = erasure
        .before
        .map_or(i64::MAX, |it| it.as_second() + i64::from(it.subsec_nanosecond() > 0));
    let sql = format!(
        "UPDATE {table} SET body = NULL
         WHERE tenant = ? AND (captured IS NULL OR captured < ?) AND body IS NOT NULL"
    );
    Statement::new(sql, [erasure.tenant.as_bytes().into(), before.into()])
}

#[async_trait]
impl Store for SqlStore {
    async fn tenants(&self) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT tenant FROM valite_journal WHERE tenant IS NOT NULL AND body IS NOT NULL
             UNION SELECT tenant FROM valite_documents WHERE tenant IS NOT NULL AND body IS NOT NULL
             UNION SELECT tenant FROM valite_orders WHERE tenant IS NOT NULL AND body IS NOT NULL
             ORDER BY tenant";
        let found = self.database.read(&Statement::new(sql, [])).await?;
        found.into_iter().map(|(name,)| rows::tenant(name)).collect()
    }

    async fn purge(&self, what: &[Erasure]) -> Result<Purged, StoreError> {
        // Orders come first, so that a reply on its way to the journal is caught on either side.
        const TABLES: [&str; 3] = ["valite_orders", "valite_journal", "valite_documents"];
        let statements: Vec<_> =
            TABLES.iter().flat_map(|table| what.iter().map(|it| erase(table, it))).collect();
        let changed = self.database.write(Some("purge"), &statements).await?;
        // Even when no row changed: replaced documents, or an interrupted purge, leave text behind.
        self.database.scrub().await?;
        let (replies, documents) = changed.split_at(what.len() * 2);
        Ok(Purged { replies: replies.iter().sum(), documents: documents.iter().sum() })
    }
}

#[async_trait]
impl Journal for SqlStore {
    async fn record(&self, entries: &[Entry]) -> Result<(), StoreError> {
        let target = format!("valite_journal ({ENTRY})");
        let mut statements = Statement::inserts(&target, entries.iter().map(rows::of_entry));
        // A worker's answer leaves the queue as it enters the journal, so it is always in one.
        if matches!(self.database.pool, Pool::Postgres(_)) {
            for chunk in entries.chunks(MOST_CALLS) {
                let (marks, keys) = list(chunk.iter().map(|entry| entry.key.0[..].into()));
                let sql = format!(
                    "DELETE FROM valite_orders WHERE key IN ({marks}) AND state = 'answered'"
                );
                statements.push(Statement::new(sql, keys));
            }
        }
        self.database.write(None, &statements).await.map(drop)
    }

    async fn recall(&self, calls: &[Digest]) -> Result<Vec<Entry>, StoreError> {
        let wanted: BTreeSet<&Digest> = calls.iter().collect();
        let mut buckets: Vec<i64> = wanted.iter().map(|call| rows::bucket(call)).collect();
        buckets.dedup();
        let mut entries = Vec::new();
        for chunk in buckets.chunks(MOST_CALLS) {
            let (marks, buckets) = list(chunk.iter().map(|&bucket| bucket.into()));
            let sql = format!(
                "SELECT key, call, run, cost, tenant, captured, body FROM valite_journal
                 WHERE bucket IN ({marks}) AND body IS NOT NULL ORDER BY bucket, id"
            );
            let query = Statement::new(sql, buckets);
            for row in self.database.read(&query).await? {
                entries.extend(Some(rows::entry(row)?).filter(|it| wanted.contains(&it.call)));
            }
        }
        Ok(entries)
    }

    async fn spent(&self, run: &str) -> Result<Money, StoreError> {
        let sql = "SELECT cost, COUNT(*) FROM valite_journal
                   WHERE run = ? AND cost IS NOT NULL GROUP BY cost";
        let costs: Vec<(String, i64)> =
            self.database.read(&Statement::new(sql, [run.into()])).await?;
        costs.iter().map(|(cost, count)| Ok(rows::money(cost)? * count.cast_unsigned())).sum()
    }

    async fn backlog(&self, run: &str) -> Result<Backlog, StoreError> {
        let has_queue = matches!(self.database.pool, Pool::Postgres(_));
        if has_queue { self.orders_of(run).await } else { Ok(Backlog::default()) }
    }
}

#[async_trait]
impl Records for SqlStore {
    async fn append(&self, record: &Record) -> Result<(), StoreError> {
        let row = std::iter::once(rows::of_record(record)?);
        let statements = Statement::inserts(&format!("valite_records ({RECORD})"), row);
        self.database.write(None, &statements).await.map(drop)
    }

    async fn latest(&self, kind: &str, name: &str) -> Result<Option<Record>, StoreError> {
        let clauses = "WHERE kind = ? AND name = ? ORDER BY version DESC LIMIT 1";
        Ok(self.records(clauses, vec![kind.into(), name.into()]).await?.pop())
    }

    async fn history(
        &self,
        kind: &str,
        name: &str,
        after: u64,
        limit: u32,
    ) -> Result<Vec<Record>, StoreError> {
        let clauses = "WHERE kind = ? AND name = ? AND version > ? ORDER BY version LIMIT ?";
        let values = vec![kind.into(), name.into(), cursor(after), i64::from(limit).into()];
        self.records(clauses, values).await
    }

    async fn list(&self, kind: &str) -> Result<Vec<Record>, StoreError> {
        let clauses = "WHERE (kind, name, version) IN (
            SELECT kind, name, MAX(version) FROM valite_records WHERE kind = ? GROUP BY kind, name)";
        let mut records = self.records(clauses, vec![kind.into()]).await?;
        // Here, because a server's order of text depends on its locale.
        records.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(records)
    }
}

#[async_trait]
impl Collections for SqlStore {
    async fn extend(&self, collection: &str, documents: &[Document]) -> Result<(), StoreError> {
        self.add_documents(None, collection, documents).await
    }

    async fn replace(&self, collection: &str, documents: &[Document]) -> Result<(), StoreError> {
        let sql = "DELETE FROM valite_documents WHERE collection = ?";
        let clear = Statement::new(sql, [collection.into()]);
        self.add_documents(Some(clear), collection, documents).await
    }

    async fn page(
        &self,
        collection: &str,
        after: u64,
        limit: u32,
    ) -> Result<Vec<(u64, Document)>, StoreError> {
        let sql = "SELECT id, key, tenant, captured, body FROM valite_documents
                   WHERE collection = ? AND id > ? ORDER BY id LIMIT ?";
        let query =
            Statement::new(sql, [collection.into(), cursor(after), i64::from(limit).into()]);
        self.database.read(&query).await?.into_iter().map(rows::document).collect()
    }
}
