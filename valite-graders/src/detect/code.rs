//! Codes of letters and digits: IBANs, and the national ids that hold a letter.

use std::ops::Range;

use super::{
    Finding, Sensitive, byte_at,
    label::{self, Label},
};

/// The countries that issue IBANs, by the length of theirs.
const IBAN_LENGTHS: [(usize, &str); 18] = [
    (15, "NO"),
    (16, "BE"),
    (18, "DK FI FK FO GL NL SD"),
    (19, "MK SI"),
    (20, "AT BA EE KZ LT LU MN XK"),
    (21, "CH HR LI LV"),
    (22, "BG BH CR DE GB GE IE ME RS VA"),
    (23, "AE GI IL IQ OM SO TL"),
    (24, "AD CZ ES MD PK RO SA SE SK TN VG"),
    (25, "LY PT ST"),
    (26, "IS TR"),
    (27, "BI DJ FR GR IT MC MR SM"),
    (28, "AL AZ BY CY DO GT HN HU LB NI PL SV"),
    (29, "BR EG PS QA UA"),
    (30, "JO KW MU YE"),
    (31, "MT SC"),
    (32, "LC"),
    (33, "RU"),
];

/// The code that begins with `word`, a word with a digit in it.
pub(super) fn read(text: &str, word: Range<usize>) -> Option<Finding> {
    if let Some(range) = iban(text, word.start) {
        return Some(Finding { range, kind: Sensitive::Iban });
    }
    let range = insurance_number(text, word.start)
        .or_else(|| insurance_number(text, word.start.checked_sub("AB ".len())?))
        .or_else(|| is_national_id(text, &word).then_some(word))?;
    Some(Finding { range, kind: Sensitive::NationalId })
}

/// The `length` letters and digits from `start` and their end, if they end a word. One space or
/// hyphen may stand between any two.
fn spelled(text: &str, start: usize, length: usize) -> Option<(Vec<u8>, usize)> {
    let (mut code, mut at) = (Vec::with_capacity(length), start);
    while code.len() < length {
        at += usize::from(matches!(byte_at(text, at), b' ' | b'-'));
        code.push(Some(byte_at(text, at)).filter(u8::is_ascii_alphanumeric)?.to_ascii_uppercase());
        at += 1;
    }
    (!byte_at(text, at).is_ascii_alphanumeric()).then_some((code, at))
}

fn iban(text: &str, start: usize) -> Option<Range<usize>> {
    let &[a, b, c, d] = text.as_bytes()[start..].first_chunk()?;
    if !(a.is_ascii_alphabetic() && c.is_ascii_digit() && d.is_ascii_digit()) {
        return None;
    }
    let is_country = |country: &str| country.as_bytes().eq_ignore_ascii_case(&[a, b]);
    let (length, _) = IBAN_LENGTHS.iter().find(|(_, list)| list.split(' ').any(is_country))?;
    let (mut code, end) = spelled(text, start, *length)?;
    code.rotate_left(4);
    let values = code.iter().filter_map(|&byte| char::from(byte).to_digit(36));
    let remainder = values.fold(0, |sum, it| (sum * if it < 10 { 10 } else { 100 } + it) % 97);
    // A mistyped account is still somebody's.
    (remainder == 1 || label::before(text, start) == Label::Iban).then_some(start..end)
}

/// A British National Insurance number: two capitals, six digits, and a letter from A to D.
fn insurance_number(text: &str, start: usize) -> Option<Range<usize>> {
    let is_prefix = |at: usize| byte_at(text, at).is_ascii_uppercase();
    if !(is_prefix(start) && is_prefix(start + 1))
        || byte_at(text, start + 2) == b'-'
        || super::byte_before(text, start, 1).is_ascii_alphanumeric()
    {
        return None;
    }
    let (code, end) = spelled(text, start, 9)?;
    let has_shape =
        code[2..8].iter().all(u8::is_ascii_digit) && matches!(byte_at(text, end - 1), b'A'..=b'D');
    let is_issued = !code[..2].iter().any(|letter| b"DFIQUV".contains(letter)) && code[1] != b'O';
    (has_shape && is_believed(text, start, is_issued)).then_some(start..end)
}

fn is_national_id(text: &str, word: &Range<usize>) -> bool {
    let code = &text.as_bytes()[word.clone()];
    let digits = || code.iter().filter(|byte| byte.is_ascii_digit()).count();
    let is_chinese = is_chinese_id(code);
    (8..=18).contains(&code.len())
        && (is_chinese || (4..code.len()).contains(&digits()))
        && is_believed(text, word.start, is_chinese || is_spanish_id(code))
}

/// An id is believed when it is called one, or passes its own check and is called nothing else.
fn is_believed(text: &str, start: usize, passes_check: bool) -> bool {
    match label::before(text, start) {
        Label::NationalId => true,
        label => passes_check && label != Label::Ordinary,
    }
}

/// A DNI or an NIE, whose last letter is a checksum.
fn is_spanish_id(code: &[u8]) -> bool {
    let [first, middle @ .., letter] = code else { return false };
    let first = if matches!(first, b'X'..=b'Z') { first - b'X' + b'0' } else { *first };
    let mut digits = [first].into_iter().chain(middle.iter().copied());
    let remainder = digits.try_fold(0, |sum, byte| {
        byte.is_ascii_digit().then(|| (sum * 10 + usize::from(byte - b'0')) % 23)
    });
    code.len() == 9 && remainder.is_some_and(|it| b"TRWAGMYFPDXBNJZSQVHLCKE"[it] == *letter)
}

/// A resident identity number: a place, a date of birth, a serial and a checksum.
fn is_chinese_id(code: &[u8]) -> bool {
    let [digits @ .., check] = code else { return false };
    if digits.len() != 17 || !digits.iter().all(u8::is_ascii_digit) {
        return false;
    }
    let sum = digits.iter().fold(0, |sum, digit| (sum + usize::from(digit - b'0')) * 2 % 11);
    matches!(
        digits[6..13],
        [b'1', b'9', _, _, b'0' | b'1', _, b'0'..=b'3']
            | [b'2', b'0', _, _, b'0' | b'1', _, b'0'..=b'3']
    ) && b"10X98765432"[sum] == check.to_ascii_uppercase()
}
