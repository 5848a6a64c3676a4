//! Keyed stand-ins that keep the shape of a value.
//!
//! A pseudonym depends on the secret and on the value's letters and digits alone. It is laid over
//! the value as written, whose spacing, punctuation and case stay.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Secret, escapes::Edit, known::fold};
use crate::{Hasher, detector::Sensitive};

/// The last digits of a phone number, which every way of dialling it shares.
const SUBSCRIBER_DIGITS: usize = 7;
/// Any digits before the last so many are a dialling prefix.
const MOST_NATIONAL_DIGITS: usize = 10;

/// The edits that turn `value` into its pseudonym.
pub(super) fn edits(value: &str, kind: Sensitive, secret: &Secret) -> Vec<Edit> {
    let folded = fold(value);
    let is_number = folded.bytes().all(|byte| byte.is_ascii_digit());
    match kind {
        _ if folded.is_empty() => Vec::new(),
        Sensitive::Email if let Some(at) = value.rfind('@') => email(value, at, secret),
        Sensitive::IpAddress if let Ok(address) = value.parse() => {
            let mut draws = Draws::new(secret, &IpAddr::to_string(&address));
            let text = draws.other_than(&address.to_string(), |draws| ip_address(address, draws));
            vec![Edit { range: 0..value.len(), text }]
        }
        Sensitive::Phone if is_number && folded.len() >= SUBSCRIBER_DIGITS => {
            overlay(value, &phone(&folded, dialling_prefix(value), secret))
        }
        _ => {
            let pseudonym = Draws::new(secret, &folded).other_than(&folded, |draws| match kind {
                Sensitive::Card if is_number && folded.len() >= 8 => card(&folded, draws),
                Sensitive::Iban if folded.is_ascii() && folded.len() >= 8 => iban(&folded, draws),
                Sensitive::Secret => scramble(&folded, vendor_prefix(value), draws),
                Sensitive::NationalId => national_id(&folded, draws),
                _ => scramble(&folded, 0, draws),
            });
            overlay(value, &pseudonym)
        }
    }
}

/// Writes the characters of `pseudonym` over the letters and digits of `value`, in their case.
fn overlay(value: &str, pseudonym: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    let places = value.char_indices().filter(|(_, c)| c.is_alphanumeric());
    for ((at, old), new) in places.zip(pseudonym.chars()) {
        let new = if old.is_uppercase() { new.to_ascii_uppercase() } else { new };
        match edits.last_mut() {
            Some(edit) if edit.range.end == at => {
                edit.range.end += old.len_utf8();
                edit.text.push(new);
            }
            _ => edits.push(Edit { range: at..at + old.len_utf8(), text: new.into() }),
        }
    }
    edits
}

/// A digit for each digit and a letter for each letter, after the first `kept`.
fn scramble(folded: &str, kept: usize, draws: &mut Draws) -> String {
    let replace = |(index, c): (usize, char)| match c {
        _ if index < kept => c,
        // A JSON number cannot begin with a zero.
        '1'..='9' if index == 0 => draws.among(b'1', b'9'),
        _ if c.is_numeric() => draws.among(b'0', b'9'),
        _ => draws.among(b'a', b'z'),
    };
    folded.chars().enumerate().map(replace).collect()
}

/// An address under `example.com`, which is reserved and so reaches nobody.
fn email(value: &str, at: usize, secret: &Secret) -> Vec<Edit> {
    let address = value.to_lowercase();
    let mut draws = Draws::new(secret, &address);
    let mailbox = draws.other_than(&value[..at].to_lowercase(), |draws| {
        (0..10).map(|_| draws.among(b'a', b'z')).collect()
    });
    let domain = Edit { range: at + 1..value.len(), text: "example.com".to_owned() };
    vec![Edit { range: 0..at, text: mailbox }, domain]
}

/// An address in a block that is reserved, and so is nobody's: 240.0.0.0/4 or `2001:db8::/32`.
fn ip_address(address: IpAddr, draws: &mut Draws) -> String {
    match address {
        IpAddr::V4(_) => {
            Ipv4Addr::new(240 + draws.below(15), draws.byte(), draws.byte(), draws.byte())
                .to_string()
        }
        IpAddr::V6(_) => {
            let mut octets: [u8; 16] = std::array::from_fn(|_| draws.byte());
            octets[..4].copy_from_slice(&[0x20, 0x01, 0x0d, 0xb8]);
            Ipv6Addr::from(octets).to_string()
        }
    }
}

/// Digits are drawn from the right, so that a number is the same with or without its prefix.
fn phone(digits: &str, prefix: usize, secret: &Secret) -> String {
    let (area, subscriber) = digits.split_at(digits.len() - SUBSCRIBER_DIGITS);
    let mut draws = Draws::new(secret, subscriber);
    let subscriber = draws.other_than(subscriber, |draws| scramble(subscriber, 0, draws));
    let kept = prefix.max(digits.len().saturating_sub(MOST_NATIONAL_DIGITS));
    let mut area = area.as_bytes().to_vec();
    // Zeros and ones are trunk prefixes, and no area code begins with one.
    for digit in area.iter_mut().skip(kept).rev() {
        let turn = 1 + draws.below(7);
        if *digit >= b'2' {
            *digit = b'2' + (*digit - b'2' + turn) % 8;
        }
    }
    area.into_iter().map(char::from).chain(subscriber.chars()).collect()
}

/// How many of a phone number's first digits say how to reach its country or its network.
pub(super) fn dialling_prefix(number: &str) -> usize {
    let digits = fold(number);
    let zeros = |from: usize| digits.bytes().skip(from).take_while(|&digit| digit == b'0').count();
    let exit = zeros(0);
    if exit < 2 && !number.trim_start_matches('(').starts_with('+') {
        return exit + usize::from(digits.len() == 11 && digits.starts_with('1'));
    }
    let country = if matches!(digits.as_bytes().get(exit), Some(b'1' | b'7')) { 1 } else { 2 };
    exit + country + zeros(exit + country)
}

/// A number of the same network that passes the Luhn check.
fn card(digits: &str, draws: &mut Draws) -> String {
    let mut number = scramble(&digits[..digits.len() - 1], 2, draws);
    let weigh = |(index, digit): (usize, u32)| match index % 2 {
        0 => digit * 2 % 10 + digit / 5,
        _ => digit,
    };
    let sum: u32 = number.chars().rev().filter_map(|c| c.to_digit(10)).enumerate().map(weigh).sum();
    number.extend(char::from_digit((10 - sum % 10) % 10, 10));
    number
}

/// An account in the same country, with check digits that hold.
fn iban(folded: &str, draws: &mut Draws) -> String {
    let scrambled = scramble(folded, 4, draws);
    let (country, account) = (&scrambled[..2], &scrambled[4..]);
    let rearranged = account.chars().chain(country.chars()).chain(['0', '0']);
    let remainder = rearranged
        .filter_map(|c| c.to_digit(36))
        .fold(0, |sum, value| (sum * if value < 10 { 10 } else { 100 } + value) % 97);
    format!("{country}{:02}{account}", 98 - remainder)
}

/// With no zero, and no 6 or 9 in front, nine digits are always a well-formed US number.
fn national_id(folded: &str, draws: &mut Draws) -> String {
    let replace = |(index, c): (usize, char)| match c {
        _ if !c.is_numeric() => draws.among(b'a', b'z'),
        _ if index == 0 => draws.among(b'1', b'5'),
        _ => draws.among(b'1', b'9'),
    };
    folded.chars().enumerate().map(replace).collect()
}

/// The length of a tag such as `sk` or `ghp` in front of a long key, which says what it is.
fn vendor_prefix(key: &str) -> usize {
    let letters = key.bytes().take_while(u8::is_ascii_lowercase).count();
    let is_tag = letters <= 5 && key[letters..].starts_with(['-', '_']) && fold(key).len() >= 24;
    if is_tag { letters } else { 0 }
}

/// The endless random bytes that belong to one value.
struct Draws {
    seed: Hasher,
    block: [u8; 32],
    drawn: usize,
}

impl Draws {
    fn new(secret: &Secret, value: &str) -> Self {
        let mut seed = secret.hasher();
        seed.field(value);
        Self { seed, block: [0; 32], drawn: 0 }
    }

    fn byte(&mut self) -> u8 {
        let index = self.drawn % self.block.len();
        if index == 0 {
            self.block = self.seed.clone().number(self.drawn as u64).finish().0;
        }
        self.drawn += 1;
        self.block[index]
    }

    fn below(&mut self, limit: u8) -> u8 {
        self.byte() % limit
    }

    fn among(&mut self, first: u8, last: u8) -> char {
        (first + self.below(last - first + 1)).into()
    }

    /// Draws until the result is not the value itself.
    fn other_than(&mut self, value: &str, draw: impl Fn(&mut Self) -> String) -> String {
        loop {
            let drawn = draw(self);
            if drawn != value {
                return drawn;
            }
        }
    }
}
