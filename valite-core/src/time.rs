//! Reads times as logs and people write them.

use std::sync::LazyLock;

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    fmt::rfc2822::DateTimeParser,
    tz::Offset,
};
use regex::Regex;
use rust_decimal::{Decimal, prelude::ToPrimitive};

/// Why a time could not be read. It never quotes the text.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TimeError {
    /// It is a date such as `01/02/2026`.
    #[error("the order of day and month is ambiguous; write the date as YYYY-MM-DD")]
    Ambiguous,
    /// It is in no known form.
    #[error("it is not a time; write it as 2026-12-01T10:00:00Z, a date, or epoch seconds")]
    Unknown,
}

/// Reads a time: RFC 3339, RFC 2822, a date, or an epoch count of seconds to nanoseconds.
///
/// A time with no zone is in UTC. Day and month may come first only where their order is certain.
///
/// ```
/// use valite_core::time::{TimeError, parse_time};
///
/// assert_eq!(parse_time("2026-12-01 10:00")?, parse_time("1796119200000")?);
/// assert_eq!(parse_time("01/02/2026"), Err(TimeError::Ambiguous));
/// # Ok::<(), TimeError>(())
/// ```
pub fn parse_time(text: &str) -> Result<Timestamp, TimeError> {
    let text = text.trim().trim_matches('"');
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    if let Ok(count) = text.parse().or_else(|_| Decimal::from_scientific(text)) {
        return epoch(count).or_else(|| civil(text)).ok_or(TimeError::Unknown);
    }
    if let Some(time) = civil(text).or_else(|| DateTimeParser::new().parse_timestamp(text).ok()) {
        return Ok(time);
    }
    let (day, clock) = split_date(text).ok_or(TimeError::Unknown)??;
    at_clock(day, clock).ok_or(TimeError::Unknown)
}

/// The unit is the one that gives a time from 2001 to 2286, so a small number is no time at all.
fn epoch(count: Decimal) -> Option<Timestamp> {
    let nanoseconds = [1_000_000_000, 1_000_000, 1_000, 1]
        .into_iter()
        .filter_map(|unit| count.checked_mul(unit.into())?.to_i128())
        .find(|nanoseconds| (10_i128.pow(18)..10_i128.pow(19)).contains(nanoseconds))?;
    Timestamp::from_nanosecond(nanoseconds).ok()
}

fn civil(text: &str) -> Option<Timestamp> {
    // jiff would pass over a zone in brackets.
    let time = text.parse::<DateTime>().ok().filter(|_| !text.contains('['))?;
    Offset::UTC.to_timestamp(time).ok()
}

type Pattern = LazyLock<Option<Regex>>;

/// A date in numbers or with a named month, and the text that follows it.
fn split_date(text: &str) -> Option<Result<(Date, &str), TimeError>> {
    static DATE: Pattern = LazyLock::new(|| {
        Regex::new(r"(?i-u)^(\d{1,4}|[a-z]{3,9})[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4})").ok()
    });
    let (whole, [first, second, third]) = DATE.as_ref()?.captures(text)?.extract();
    let (year, month, day) = match (month_named(first), month_named(second)) {
        (_, named) if first.len() == 4 && first.parse::<u16>().is_ok() => {
            (first, named.or(second.parse().ok())?, third)
        }
        _ if third.len() != 4 => return None,
        (Some(month), _) => (third, month, second),
        (_, Some(month)) => (third, month, first),
        _ => match (first.parse::<i8>().ok()?, second.parse::<i8>().ok()?) {
            (13.., month) => (third, month, first),
            (month, day) if day > 12 || day == month => (third, month, second),
            _ => return Some(Err(TimeError::Ambiguous)),
        },
    };
    let date = Date::new(year.parse().ok()?, month, day.parse().ok()?).ok()?;
    Some(Ok((date, &text[whole.len()..])))
}

fn month_named(name: &str) -> Option<i8> {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let name = name.to_ascii_lowercase();
    MONTHS
        .split(' ')
        .zip(1..)
        .find_map(|(month, number)| month.starts_with(&name).then_some(number))
}

fn at_clock(day: Date, clock: &str) -> Option<Timestamp> {
    static CLOCK: Pattern = LazyLock::new(|| {
        let time = r"(?:[T, ]+(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d{1,9})?)?) ?([ap]m)?)?";
        Regex::new(&format!(r"(?i-u)^{time} ?(?:z|utc|gmt)?([-+]\d\d(?::?\d\d)?)?(?: utc)?$")).ok()
    });
    let clock = clock.replace(['\u{a0}', '\u{202f}'], " ");
    let found = CLOCK.as_ref()?.captures(&clock)?;
    let part = |index, default| found.get(index).map_or(default, |part| part.as_str());
    let hour = match (part(1, "0").parse::<u8>().ok()?, &*part(3, "").to_ascii_lowercase()) {
        (hour, "") => hour,
        (hour @ 1..=12, half) => hour % 12 + if half == "pm" { 12 } else { 0 },
        _ => return None,
    };
    format!("{day}T{hour:02}{}{}", part(2, ":00"), part(4, "Z")).parse().ok()
}
