//! SQL and its values, written once for both databases.

use std::{borrow::Cow, fmt::Write};

use sqlx::{Arguments, AssertSqlSafe, Database, Encode, Type};

/// The most rows in one `INSERT`. Fewer go in powers of two, so that few shapes are ever prepared.
const MOST_ROWS: usize = 128;

/// A value to bind. A null has a type too, because PostgreSQL asks for one.
pub(super) enum Value<'a> {
    Integer(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<&'a [u8]>),
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Integer(Some(number))
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(Some(text.into()))
    }
}

impl<'a> From<&'a [u8]> for Value<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(Some(bytes))
    }
}

/// SQL with a `?` for each value. The text is always this module's own, never a user's.
pub(super) struct Statement<'a> {
    sql: String,
    values: Vec<Value<'a>>,
}

impl<'a> Statement<'a> {
    pub(super) fn new(sql: impl Into<String>, values: impl IntoIterator<Item = Value<'a>>) -> Self {
        Self { sql: sql.into(), values: values.into_iter().collect() }
    }

    /// The statements that insert `rows`, in order, into `target`: a table and its columns.
    pub(super) fn inserts<const COLUMNS: usize>(
        target: &str,
        mut rows: impl ExactSizeIterator<Item = [Value<'a>; COLUMNS]>,
    ) -> Vec<Self> {
        let row = format!("({}),", ["?"; COLUMNS].join(","));
        let mut statements = Vec::new();
        while let Some(power) = rows.len().min(MOST_ROWS).checked_ilog2() {
            let count = 1 << power;
            let marks = row.repeat(count);
            let sql = format!("INSERT INTO {target} VALUES {}", marks.trim_end_matches(','));
            statements.push(Self::new(sql, rows.by_ref().take(count).flatten()));
        }
        statements
    }

    /// The SQL as SQLite takes it. It knows `$1` too, but looks up each such name in linear time.
    pub(super) fn for_sqlite(&self) -> AssertSqlSafe<&str> {
        AssertSqlSafe(&self.sql)
    }

    pub(super) fn for_postgres(&self) -> AssertSqlSafe<String> {
        let mut pieces = self.sql.split('?');
        let mut sql = pieces.next().unwrap_or_default().to_owned();
        for (number, piece) in (1..).zip(pieces) {
            let _ = write!(sql, "${number}{piece}");
        }
        AssertSqlSafe(sql)
    }

    pub(super) fn arguments<'s, D: Database>(&'s self) -> sqlx::Result<D::Arguments>
    where
        Option<i64>: Encode<'s, D> + Type<D>,
        Option<&'s str>: Encode<'s, D> + Type<D>,
        Option<&'s [u8]>: Encode<'s, D> + Type<D>,
    {
        let mut arguments = D::Arguments::default();
        arguments.reserve(self.values.len(), 0);
        for value in &self.values {
            match value {
                Value::Integer(number) => arguments.add(*number),
                Value::Text(text) => arguments.add(text.as_deref()),
                Value::Bytes(bytes) => arguments.add(*bytes),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        Ok(arguments)
    }
}
