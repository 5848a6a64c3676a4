use std::{fmt, iter::Sum, ops};

use rust_decimal::{Decimal, prelude::ToPrimitive};
use serde::{Deserialize, Serialize, Serializer};

/// An exact amount of US dollars: a decimal string in JSON.
///
/// An unknown cost is `Option::<Money>::None`, never zero. Arithmetic saturates, so that an absurd
/// figure in a log cannot cause a panic.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd)]
#[serde(transparent)]
pub struct Money(Decimal);

/// Quotients are rounded here, far below the price of one token.
const DECIMALS: u32 = 12;

impl Money {
    /// Nothing to pay.
    pub const ZERO: Self = Self(Decimal::ZERO);

    /// So many dollars.
    pub fn usd(dollars: impl Into<Decimal>) -> Self {
        Self(dollars.into())
    }

    /// The nearest amount to a float, or `None` if it is not finite.
    pub fn from_f64(dollars: f64) -> Option<Self> {
        Decimal::try_from(dollars).ok().map(|dollars| Self(dollars.round_dp(DECIMALS)))
    }

    /// The exact number of dollars.
    pub fn dollars(self) -> Decimal {
        self.0
    }

    /// The number of dollars as a float, for statistics.
    pub fn to_f64(self) -> f64 {
        self.0.to_f64().unwrap_or(f64::NAN)
    }

    /// This amount shared among `count` things, or `None` if there are none.
    pub fn per(self, count: u64) -> Option<Self> {
        self.0.checked_div(count.into()).map(|share| Self(share.round_dp(DECIMALS)))
    }

    /// This amount as a share of `whole`, or `None` if that is zero.
    pub fn share_of(self, whole: Self) -> Option<f64> {
        self.0.checked_div(whole.0)?.to_f64()
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0.normalize())
    }
}

/// For people: cents from a dollar up, and three significant digits below.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.0.abs();
        let mut shown = match size.round_sf(3) {
            Some(rounded) if size < Decimal::ONE => rounded.normalize(),
            _ => size.round_dp(2),
        };
        shown.rescale(shown.scale().max(2));
        let sign = if self.0 < Decimal::ZERO { "-" } else { "" };
        f.pad(&format!("{sign}${shown}"))
    }
}

impl ops::Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::AddAssign for Money {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl ops::Sub for Money {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Mul<u64> for Money {
    type Output = Self;

    fn mul(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }
}

impl Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, ops::Add::add)
    }
}
