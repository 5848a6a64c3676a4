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
    released: Notify,
}

#[derive(Debug)]
struct Account {
    spent: Money,
    held: Money,
    in_flight: usize,
}

/// One model's part in a budget.
#[derive(Debug, Default)]
pub(super) struct Stake {
    /// Makes waiting calls go in order, so that the last dollars buy the items that come first.
    queue: tokio::sync::Mutex<()>,
    /// What is held for its calls in flight, and their number.
    held: Mutex<(Money, usize)>,
}

impl Budget {
    pub(super) fn new(limit: Money, spent: Money) -> Self {
        Self {
            limit,
            account: Mutex::new(Account { spent, held: Money::ZERO, in_flight: 0 }),
            released: Notify::new(),
        }
    }

    pub(super) fn limit(&self) -> Money {
        self.limit
    }

    pub(super) fn remaining(&self) -> Money {
        self.limit - lock(&self.account).spent
    }

    /// Counts money that was spent with no hold.
    pub(super) fn charge(&self, cost: Money) {
        lock(&self.account).spent += cost;
    }

    /// Sets money aside for one call, or returns `None` when there is too little left.
    ///
    /// Calls go together while the worst case of them all fits. Near the limit a model's go one at
    /// a time, for as long as the likely cost fits, so that the budget is used and not overrun. No
    /// model holds all that is left, so one that hangs does not stop the others.
    pub(super) async fn hold<'a>(
        &'a self,
        stake: &'a Stake,
        quote: impl Fn() -> Quote,
    ) -> Option<Hold<'a>> {
        let _turn = stake.queue.lock().await;
        loop {
            let released = self.released.notified();
            {
                let Quote { likely, worst } = quote();
                let mut account = lock(&self.account);
                let free = self.limit - account.spent - account.held;
                let mut own = lock(&stake.held);
                let room = ((own.0 + free) * 4).per(5).unwrap_or_default() - own.0;
                if worst <= room.min(free) || (own.1 == 0 && likely <= free) {
                    let held = worst.min(room).max(likely);
                    *own = (own.0 + held, own.1 + 1);
                    account.held += held;
                    account.in_flight += 1;
                    return Some(Hold { budget: self, stake, held, spent: Money::ZERO });
                }
                if account.in_flight == 0 {
                    return None;
                }
            }
            released.await;
        }
    }
}

/// Money set aside for a call in flight. Dropping it frees the money.
#[derive(Debug)]
pub(super) struct Hold<'a> {
    budget: &'a Budget,
    stake: &'a Stake,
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
        let mut own = lock(&self.stake.held);
        *own = (own.0 - self.held, own.1 - 1);
        self.budget.released.notify_waiters();
    }
}
