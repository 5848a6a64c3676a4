//! Tells cards, national ids, IPv4 addresses and phone numbers from all the other numbers.

use std::net::Ipv4Addr;

use super::{
    Finding, Sensitive, byte_at, byte_before,
    digits::Digits,
    label::{self, Label},
};

const FEWEST_PHONE_DIGITS: usize = 7;
const MOST_PHONE_DIGITS: usize = 15;

/// The sensitive number that begins with the digit at `first`.
pub(super) fn read(text: &str, first: usize) -> Option<Finding> {
    let previous = byte_before(text, first, 1);
    if matches!(previous, b'.' | b'-') && byte_before(text, first, 2).is_ascii_digit() {
        // The rest of a longer number, unless it ends a range of addresses.
        return (previous == b'-').then(|| range_end(text, first))?;
    }
    let is_long = |it: &Digits| it.digits().len() >= FEWEST_PHONE_DIGITS || is_dotted_quad(it);
    let mut readings = Digits::read(text, first).readings(text).filter(is_long).peekable();
    let start = readings.peek()?.range().start;
    let label = label_at(text, start);
    // What only a label vouches for comes last, so that it does not swallow a number after it.
    let by_shape = readings.clone().find_map(|it| Some((by_shape(text, &it, label)?, it)));
    let (kind, number) =
        by_shape.or_else(|| readings.find_map(|it| Some((by_label(text, &it, label)?, it))))?;
    Some(Finding { range: number.range(), kind })
}

fn range_end(text: &str, first: usize) -> Option<Finding> {
    let number = Digits::read(text, first).readings(text).find(is_dotted_quad)?;
    is_ip_address(text, &number)
        .then(|| Finding { range: number.range(), kind: Sensitive::IpAddress })
}

/// A number joined to a word or a sign, as in `ORD-415…` or `$415…`, is ordinary unless the word
/// says otherwise.
fn label_at(text: &str, start: usize) -> Label {
    let is_joined = match byte_before(text, start, 1) {
        b'-' | b'_' => byte_before(text, start, 2).is_ascii_alphanumeric(),
        byte => byte.is_ascii_alphanumeric() || text[..start].ends_with(['#', '$', '€', '£', '¥']),
    };
    match label::before(text, start) {
        Label::Unknown | Label::Calling if is_joined => Label::Ordinary,
        label => label,
    }
}

fn by_shape(text: &str, number: &Digits, label: Label) -> Option<Sensitive> {
    let is_ordinary = label == Label::Ordinary;
    let follows_word = byte_before(text, number.range().start, 1).is_ascii_alphanumeric();
    if is_ip_address(text, number) {
        (label != Label::Version && !follows_word).then_some(Sensitive::IpAddress)
    } else if number.is_international && !follows_word && is_international_phone(number) {
        Some(Sensitive::Phone)
    } else if is_grouped_as_card(number) && is_issued_card(number.digits()) {
        // Nobody writes an order number in fours, and one in ten passes the check by chance.
        (!is_ordinary || number.lengths().len() > 1).then_some(Sensitive::Card)
    } else if is_ordinary || label == Label::NationalId {
        None
    } else if is_national_id(number) && label != Label::Phone {
        Some(Sensitive::NationalId)
    } else {
        (is_national_phone(number) && !is_in_a_row(text, number)).then_some(Sensitive::Phone)
    }
}

fn by_label(text: &str, number: &Digits, label: Label) -> Option<Sensitive> {
    let digits = number.digits();
    let may_be_phone = (FEWEST_PHONE_DIGITS..=MOST_PHONE_DIGITS).contains(&digits.len());
    // After a mere verb, unbroken digits must be a whole number, and no Unix time.
    let is_dialled = number.lengths().len() > 1
        || matches!((digits.len(), digits[0]), (10, b'0' | b'2'..) | (11, _));
    match label {
        _ if is_date(number)
            || is_decimal(number)
            || is_dotted_quad(number) && is_ip_address(text, number) =>
        {
            None
        }
        // A mistyped card is still somebody's.
        Label::Card
            if is_grouped_as_card(number) && (passes_luhn(digits) || digits.len() >= 15) =>
        {
            Some(Sensitive::Card)
        }
        Label::NationalId if digits.len() >= 8 => Some(Sensitive::NationalId),
        Label::Phone if may_be_phone => Some(Sensitive::Phone),
        Label::Calling if may_be_phone && is_dialled && !is_range(number) => Some(Sensitive::Phone),
        Label::Ordinary | Label::Version => None,
        _ => (may_be_phone && label::names_a_line(text, number.range().end))
            .then_some(Sensitive::Phone),
    }
}

fn is_dotted_quad(number: &Digits) -> bool {
    number.separators() == b"..."
}

/// Addresses that name no machine are left alone: loopback, masks, and `Chrome/120.0.0.0`.
fn is_ip_address(text: &str, number: &Digits) -> bool {
    is_dotted_quad(number)
        && text[number.range()]
            .parse::<Ipv4Addr>()
            .is_ok_and(|address| !matches!(address.octets(), [0 | 127 | 255, ..] | [_, _, 0, 0]))
}

fn is_grouped_as_card(number: &Digits) -> bool {
    let has_groups = matches!(
        number.lengths(),
        [12..=19] | [4, 4, 4] | [4, 4, 4, 1..=4] | [4, 4, 4, 4, 1..=3] | [4, 6, 4 | 5]
    );
    has_groups && number.separators().iter().all(|separator| b" -.".contains(separator))
}

/// Whether some network issues numbers with this beginning and length.
fn is_issued_card(digits: &[u8]) -> bool {
    let prefix = digits.iter().take(4).fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'));
    let is_issued = matches!(
        (prefix, digits.len()),
        (4000..=4999, 13 | 16 | 19)
            | (2200..=2720 | 5000..=5899 | 8100..=8199, 16)
            | (1800 | 2131 | 3400..=3499 | 3700..=3799, 15)
            | (3000..=3099 | 3600..=3699 | 3800..=3999, 14 | 16)
            | (3500..=3599 | 6000..=6999, 16 | 19)
    );
    is_issued && passes_luhn(digits)
}

fn passes_luhn(digits: &[u8]) -> bool {
    let weigh = |(index, digit): (usize, &u8)| match (index % 2, u32::from(digit - b'0')) {
        (0, digit) => digit,
        (_, digit) => digit * 2 % 10 + digit / 5,
    };
    digits.iter().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}

/// The ids whose punctuation gives them away.
fn is_national_id(number: &Digits) -> bool {
    match (number.lengths(), number.separators()) {
        // United States: no part is all zeros.
        ([3, 2, 4], b"--" | b"  ") => number.values().all(|part| part > 0),
        // Brazil, then Switzerland.
        ([3, 3, 3, 2], b"..-") => true,
        ([3, 4, 4, 2], b"...") => number.digits().starts_with(b"756"),
        _ => false,
    }
}

fn is_international_phone(number: &Digits) -> bool {
    let digits = number.digits();
    let has_length = match digits[0] {
        b'0' => false,
        b'1' | b'7' => digits.len() == 11 || digits.len() == 8 && number.lengths().len() == 3,
        _ => (9..=MOST_PHONE_DIGITS).contains(&digits.len()),
    };
    has_length && !is_decimal(number)
}

/// The ways of writing a number at home that little else shares.
fn is_national_phone(number: &Digits) -> bool {
    let (digits, separators) = (number.digits(), number.separators());
    let has_trunk = digits[0] == b'0';
    match (number.lengths(), separators) {
        _ if is_date(number) || is_decimal(number) => false,
        // North America, with or without its country code.
        ([3, 3, 4], _) => !separators.contains(&b'/') || separators == b"/-",
        ([1, 3, 3, 4], _) => matches!(digits[0], b'1' | b'8') && !separators.contains(&b'/'),
        ([3, 3, 3, 4], _) => digits.starts_with(b"001"),
        // An area code in brackets, which is not a year.
        ([area, ..], [b')', ..]) => {
            (*area > 1 && (*area <= 3 || has_trunk)) && (8..=12).contains(&digits.len())
        }
        // A ZIP+4 code.
        ([5, 4], b"-") => false,
        // A trunk prefix, or the 00 that dials abroad.
        ([2..=5, rest @ ..], [_, ..]) if has_trunk => {
            let lengths = if digits[1] == b'0' { 12..=MOST_PHONE_DIGITS } else { 9..=12 };
            lengths.contains(&digits.len())
                && rest.iter().all(|&length| length > 1)
                && !digits.starts_with(b"000")
                && !separators[1..].contains(&b'/')
        }
        _ => false,
    }
}

/// Whether spaces alone part a number from further numbers, as in a table.
fn is_in_a_row(text: &str, number: &Digits) -> bool {
    let range = number.range();
    let before = [byte_before(text, range.start, 1), byte_before(text, range.start, 2)];
    let after = [byte_at(text, range.end), byte_at(text, range.end + 1)];
    number.separators().iter().all(|&separator| separator == b' ')
        && [before, after].iter().any(|side| matches!(side, [b' ', b'0'..=b'9']))
}

/// Whether the number begins with a date, in any order of its parts.
fn is_date(number: &Digits) -> bool {
    let mut values = number.values();
    let parts = [(); 3].map(|()| values.next().unwrap_or_default());
    let is_day = |a: u64, b: u64| a.min(b) <= 12 && a.max(b) <= 31;
    match (number.lengths(), number.separators(), parts) {
        ([4, 1 | 2, 1 | 2, ..], [_, b'-' | b'.' | b'/', ..], [1900..=2099, a, b])
        | ([1 | 2, 1 | 2, 4, ..], [_, b'-' | b'.' | b'/', ..], [a, b, 1900..=2099])
        | (
            [2, 2, 2, ..],
            [b'/', b'/', ..] | [b'-', b'-', b' ', ..] | [b'.', b'.', b' ', ..],
            [a, b, _],
        ) => is_day(a, b),
        _ => false,
    }
}

/// One full stop makes a fraction, where a phone number would have several.
fn is_decimal(number: &Digits) -> bool {
    let is_registry_style = number.is_international && matches!(number.lengths(), [1..=3, 9..=12]);
    let mut stops = number.separators().iter().filter(|&&separator| separator == b'.');
    stops.next().is_some()
        && stops.next().is_none()
        && !is_registry_style
        && !number.separators().contains(&b')')
}

/// Years or hours from and to: `2019-2024`, `0900-1700`.
fn is_range(number: &Digits) -> bool {
    number.lengths() == [4, 4]
        && number.separators() == b"-"
        && number.values().all(|it| it <= 2400)
}
