//! Keeps spend within a limit, counting the calls in flight.

use std::sync::Mutex;

use tokio::sync::Notify;

use super::lock;
use crate::Money;

/// What a call that has not been sent might cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quote {
    pub(super) likely: Money,
    pub(super) worst: Money,
}

#[derive(Debug)]
pub(super) struct Budget {
    limit: Money,
    account: Mutex<Account>,
    /// Makes waiting calls go in order, so that the last dollars buy the items that come first.
    queue: tokio::sync::Mutex<()>,
    released: Notify,
}

#[derive(Debug)]
struct Account {
    spent: Money,
    held: Money,
    in_flight: usize,
}

impl Budget {
    pub(super) fn new(limit: Money, spent: Money) -> Self {
        Self {
            limit,
            account: Mutex::new(Account { spent, held: Money::ZERO, in_flight: 0 }),
            queue: tokio::sync::Mutex::new(()),
            released: Notify::new(),
        }
    }

    pub(super) fn limit(&self) -> Money {
        self.limit
    }

    pub(super) fn remaining(&self) -> Money {
        self.limit - lock(&self.account).spent
    }

    /// Sets money aside for one call, or returns `None` when there is too little left.
    ///
    /// Calls go together while the worst case of them all fits. Near the limit they go one at a
    /// time, for as long as the likely cost fits, so that the budget is used and not overrun.
    pub(super) async fn hold(&self, quote: impl Fn() -> Quote) -> Option<Hold<'_>> {
        let _turn = self.queue.lock().await;
        loop {
            {
                let Quote { likely, worst } = quote();
                let mut account = lock(&self.account);
                let free = self.limit - account.spent - account.held;
                let alone = account.in_flight == 0;
                if worst <= free || (alone && likely <= free) {
                    account.held += worst;
                    account.in_flight += 1;
                    return Some(Hold { budget: self, held: worst, spent: Money::ZERO });
                }
                if alone {
                    return None;
                }
            }
            self.released.notified().await;
        }
    }
}

/// Money set aside for a call in flight. Dropping it frees the money.
#[derive(Debug)]
pub(super) struct Hold<'a> {
    budget: &'a Budget,
    held: Money,
    spent: Money,
}

impl Hold<'_> {
    pub(super) fn settle(mut self, cost: Money) {
        self.spent = cost;
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut account = lock(&self.budget.account);
        account.spent += self.spent;
        account.held = account.held - self.held;
        account.in_flight -= 1;
        self.budget.released.notify_one();
    }
}
