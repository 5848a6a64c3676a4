//! Copies a SQLite state to PostgreSQL, row for row.

use serde::Serialize;
use sqlx::{AssertSqlSafe, PgPool, Row, SqlitePool, sqlite::SqliteRow};

use super::{
    postgres,
    rows::{DOCUMENT, ENTRY, RECORD},
    statement::{Statement, Value},
};

/// How many rows were copied.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Copied {
    /// Entries of the journal.
    pub replies: usize,
    /// Versions of runs, bars, manifests and the ledger.
    pub records: usize,
    /// Members of collections.
    pub documents: usize,
}

/// Copies one snapshot of `source` in one transaction. `None` if `target` is not empty.
pub(super) async fn copy(source: &SqlitePool, target: &PgPool) -> sqlx::Result<Option<Copied>> {
    let mut source = source.begin().await?;
    let mut target = target.begin().await?;
    let lock = "LOCK valite_journal, valite_records, valite_documents IN EXCLUSIVE MODE";
    sqlx::query(lock).execute(&mut *target).await?;
    let used = "SELECT EXISTS (SELECT FROM valite_journal) OR EXISTS (SELECT FROM valite_records)
                OR EXISTS (SELECT FROM valite_documents)";
    if sqlx::query_scalar(used).fetch_one(&mut *target).await? {
        return Ok(None);
    }
    let replies = table::<9>("valite_journal", ENTRY, &mut source, &mut target).await?;
    let records = table::<5>("valite_records", RECORD, &mut source, &mut target).await?;
    let documents = table::<6>("valite_documents", DOCUMENT, &mut source, &mut target).await?;
    target.commit().await?;
    Ok(Some(Copied { replies, records, documents }))
}

/// Ids go along, so that a position in a collection means the same on both sides.
async fn table<const COLUMNS: usize>(
    name: &str,
    columns: &str,
    source: &mut sqlx::SqliteConnection,
    target: &mut sqlx::PgConnection,
) -> sqlx::Result<usize> {
    let select = format!("SELECT id, {columns} FROM {name} WHERE id > ? ORDER BY id LIMIT 1024");
    let (mut last, mut count) = (0_i64, 0);
    loop {
        let query = sqlx::query(AssertSqlSafe(select.as_str())).bind(last);
        let page = query.fetch_all(&mut *source).await?;
        let Some(end) = page.last() else { break };
        count += page.len();
        last = end.try_get(0)?;
        let rows = page.iter().map(values::<COLUMNS>).collect::<sqlx::Result<Vec<_>>>()?;
        let inserts = Statement::inserts(&format!("{name} (id, {columns})"), rows.into_iter());
        postgres::execute(target, &inserts).await?;
    }
    let restart = "SELECT setval(pg_get_serial_sequence($1, 'id'), $2, false)";
    sqlx::query(restart).bind(name).bind(last + 1).execute(target).await?;
    Ok(count)
}

fn values<const COLUMNS: usize>(row: &SqliteRow) -> sqlx::Result<[Value<'_>; COLUMNS]> {
    use sqlx::{Column, TypeInfo};

    let mut values = std::array::from_fn(|_| Value::Integer(None));
    for (index, (value, column)) in values.iter_mut().zip(row.columns()).enumerate() {
        *value = match column.type_info().name() {
            "TEXT" => Value::Text(row.try_get::<Option<&str>, _>(index)?.map(Into::into)),
            "BLOB" => Value::Bytes(row.try_get(index)?),
            _ => Value::Integer(row.try_get(index)?),
        };
    }
    Ok(values)
}
