//! What a run left in the workers' queue. The store reads it, so that a process with no fleet does too.

use valite_core::{
    provider::Order,
    store::{Backlog, StoreError, Uncollected},
};

use super::{SqlStore, rows, statement::Statement};

/// No worker takes an order that has waited for longer.
pub(crate) const LAPSE_S: i64 = 15;
/// Twice the usual time-out of a call. An older order's worker is taken for dead.
const TAKEN_FOR_S: i64 = 600;

/// The key, call, model, tenant, time of capture and, once there is one, the answer.
type Row = (Vec<u8>, Vec<u8>, String, Option<Vec<u8>>, Option<i64>, Option<String>);

impl SqlStore {
    /// One query sees each order once, however it moves on meanwhile. It is for PostgreSQL alone.
    pub(super) async fn orders_of(&self, run: &str) -> Result<Backlog, StoreError> {
        let sql = "SELECT key, call, model, tenant, captured,
                       CASE WHEN state = 'answered' THEN body END
                   FROM valite_orders WHERE run = ? AND body IS NOT NULL AND CASE state
                       WHEN 'waiting' THEN placed >= extract(epoch FROM now())::bigint - ?
                       WHEN 'taken' THEN placed >= extract(epoch FROM now())::bigint - ?
                       ELSE state = 'answered' END
                   ORDER BY id";
        let query = Statement::new(sql, [run.into(), LAPSE_S.into(), TAKEN_FOR_S.into()]);
        let mut backlog = Backlog::default();
        for (key, call, model, tenant, captured, body) in self.database.read::<Row>(&query).await? {
            let Some(body) = body else {
                backlog.under_way += 1;
                continue;
            };
            let (key, call) = (rows::digest(key)?, rows::digest(call)?);
            let owner = rows::owner(tenant, captured)?;
            let order = Order { key, call, run: run.to_owned(), owner, ..Order::default() };
            let answer = serde_json::from_str(&body)?;
            backlog.answered.push(Uncollected { order, model, answer });
        }
        Ok(backlog)
    }
}
