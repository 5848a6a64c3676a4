//! The rows that carry a request to a worker and its outcome back.
//!
//! An order is `waiting`, then `taken`, then `failed` or `answered`. An answered one was paid for,
//! so only the journal's write deletes it. One that waits for too long lapses: its coordinator
//! places it again, and a coordinator that has died is charged nothing more.

use std::collections::HashMap;

use sqlx::PgConnection;
use valite_core::{
    Timestamp,
    provider::{Fault, Order, ProviderError},
};

use super::Answer;
use crate::store::backlog::LAPSE_S;

/// The channel that tells of new outcomes.
pub(super) const OUTCOMES: &str = "valite:outcomes";

/// A request as the coordinator hands it over.
pub(super) struct Placement<'a> {
    pub(super) order: &'a Order,
    pub(super) model: &'a str,
    pub(super) request: &'a str,
}

/// Where an order has got to.
#[derive(Clone)]
pub(super) enum Progress {
    Waiting,
    Taken,
    Done(Box<Answer>),
}

/// Whether the journal keeps this outcome.
pub(super) fn is_kept(answer: &Answer) -> bool {
    answer.as_ref().err().is_none_or(|error| error.fault == Fault::Rejected)
}

/// Adds the orders that are not under way or answered already, and gives their keys and ids.
pub(super) async fn place(
    connection: &mut PgConnection,
    orders: &[Placement<'_>],
) -> sqlx::Result<HashMap<[u8; 32], i64>> {
    fn column<'a, T>(orders: &'a [Placement<'a>], of: fn(&'a Placement<'a>) -> T) -> Vec<T> {
        orders.iter().map(of).collect()
    }
    let keys = column(orders, |it| it.order.key.0);
    let sql =
        "DELETE FROM valite_orders WHERE key = ANY ($1) AND (state = 'failed' OR body IS NULL)";
    sqlx::query(sql).bind(&keys).execute(&mut *connection).await?;
    let sql =
        "INSERT INTO valite_orders (key, call, run, model, tenant, captured, body, placed, state)
               SELECT *, extract(epoch FROM now())::bigint, 'waiting'
               FROM unnest($1, $2, $3, $4, $5, $6, $7)
               ON CONFLICT DO NOTHING RETURNING key, id";
    let query = sqlx::query_as(sql)
        .bind(&keys)
        .bind(column(orders, |it| it.order.call.0))
        .bind(column(orders, |it| &*it.order.run))
        .bind(column(orders, |it| it.model))
        .bind(column(orders, |it| it.order.owner.tenant.as_deref().map(str::as_bytes)))
        .bind(column(orders, |it| it.order.owner.time.map(Timestamp::as_second)))
        .bind(column(orders, |it| it.request));
    Ok(query.fetch_all(connection).await?.into_iter().collect())
}

/// How far these orders have got. One that has lapsed is left out.
pub(super) async fn progress(
    connection: &mut PgConnection,
    keys: &[[u8; 32]],
) -> sqlx::Result<HashMap<[u8; 32], Progress>> {
    let sql =
        "SELECT key, state = 'taken', CASE WHEN state IN ('failed', 'answered') THEN body END,
               body IS NULL FROM valite_orders WHERE key = ANY ($1)";
    let rows: Vec<([u8; 32], bool, Option<String>, bool)> =
        sqlx::query_as(sql).bind(keys).fetch_all(connection).await?;
    let failure = |fault, message| Err(ProviderError::new(fault, message));
    let rows = rows.into_iter().map(|(key, taken, outcome, erased)| {
        let answer = match outcome {
            Some(body) => serde_json::from_str(&body)
                .unwrap_or_else(|_| failure(Fault::Outage, "a worker's answer cannot be read")),
            // A fault that is not retried, since that would bring the text back.
            None if erased => failure(Fault::NotSent, "a purge erased the call on its way"),
            None => return (key, if taken { Progress::Taken } else { Progress::Waiting }),
        };
        (key, Progress::Done(Box::new(answer)))
    });
    Ok(rows.collect())
}

/// Deletes these orders, unless they are being paid for or have been.
pub(super) async fn withdraw(connection: &mut PgConnection, keys: &[[u8; 32]]) -> sqlx::Result<()> {
    let sql = "DELETE FROM valite_orders
               WHERE key = ANY ($1) AND (state IN ('waiting', 'failed') OR body IS NULL)";
    sqlx::query(sql).bind(keys).execute(connection).await.map(drop)
}

/// Marks orders as `worker`'s, and gives their requests. Those that cannot be sent are deleted.
pub(super) async fn take(
    connection: &mut PgConnection,
    worker: &str,
    ids: &[i64],
) -> sqlx::Result<HashMap<i64, String>> {
    let sql = "WITH taken AS (
                   UPDATE valite_orders SET state = 'taken', worker = $1
                   WHERE id = ANY ($2) AND state IN ('waiting', 'taken') AND body IS NOT NULL
                   AND placed >= extract(epoch FROM now())::bigint - $3
                   RETURNING id, body),
               lapsed AS (
                   DELETE FROM valite_orders
                   WHERE id = ANY ($2) AND state IN ('waiting', 'taken') AND body IS NOT NULL
                   AND placed < extract(epoch FROM now())::bigint - $3)
               SELECT * FROM taken";
    let query = sqlx::query_as(sql).bind(worker).bind(ids).bind(LAPSE_S);
    Ok(query.fetch_all(connection).await?.into_iter().collect())
}

/// Puts outcomes in place of requests, unless a purge or another worker came first.
pub(super) async fn deliver(
    connection: &mut PgConnection,
    outcomes: &[(i64, &Answer)],
) -> sqlx::Result<()> {
    let (mut ids, mut states, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
    for &(id, answer) in outcomes {
        ids.push(id);
        states.push(if is_kept(answer) { "answered" } else { "failed" });
        bodies.push(serde_json::to_string(answer).map_err(|it| sqlx::Error::Encode(it.into()))?);
    }
    let sql = "WITH delivered AS (
                   UPDATE valite_orders AS orders SET state = new.state, body = new.body
                   FROM unnest($1, $2, $3) AS new (id, state, body)
                   WHERE orders.id = new.id AND orders.state <> 'answered' AND orders.body IS NOT NULL)
               SELECT pg_notify($4, '')";
    let query = sqlx::query(sql).bind(ids).bind(states).bind(bodies).bind(OUTCOMES);
    query.execute(connection).await.map(drop)
}

pub(super) async fn take_back(connection: &mut PgConnection, dead: &[String]) -> sqlx::Result<()> {
    let sql =
        "UPDATE valite_orders SET state = 'waiting' WHERE worker = ANY ($1) AND state = 'taken'";
    sqlx::query(sql).bind(dead).execute(connection).await.map(drop)
}

/// Waits until no other transaction is changing these orders.
pub(super) async fn settle(connection: &mut PgConnection, ids: &[i64]) -> sqlx::Result<()> {
    let sql = "SELECT FROM valite_orders WHERE id = ANY ($1) FOR UPDATE";
    sqlx::query(sql).bind(ids).execute(connection).await.map(drop)
}

/// Clears away what a coordinator that died has left.
pub(super) async fn drop_lapsed(connection: &mut PgConnection) -> sqlx::Result<()> {
    let sql = "DELETE FROM valite_orders WHERE id = ANY (ARRAY(
                   SELECT id FROM valite_orders
                   WHERE placed < extract(epoch FROM now())::bigint
                       - CASE WHEN state = 'waiting' THEN $1 ELSE 3600 END
                   AND (state IN ('waiting', 'failed') OR body IS NULL)
                   FOR UPDATE SKIP LOCKED))";
    sqlx::query(sql).bind(LAPSE_S).execute(connection).await.map(drop)
}
