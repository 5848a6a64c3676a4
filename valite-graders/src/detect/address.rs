//! E-mail and IPv6 addresses.

use std::net::Ipv6Addr;

use super::{Finding, Sensitive, byte_at, byte_before, run};

/// Longer than any mailbox or domain that mail servers take.
const LONGEST_PART: usize = 255;
const LONGEST_IPV6: usize = 45;

/// The address around the `@` at `at`.
pub(super) fn email(text: &str, at: usize) -> Option<Finding> {
    // Scripts without case have no spaces either, so their letters are the sentence around it.
    let is_letter = |c: char| c.is_ascii_digit() || c.is_lowercase() || c.is_uppercase();
    let in_mailbox = |&c: &char| is_letter(c) || "._%+-'".contains(c);
    let in_domain = |&c: &char| is_letter(c) || ".-".contains(c);

    let back = text[..at].chars().rev().take(LONGEST_PART).take_while(in_mailbox);
    let mailbox = &text[at - back.map(char::len_utf8).sum::<usize>()..at];
    let mailbox = mailbox.rsplit("..").next()?.trim_start_matches(|c| !is_letter(c));
    let ahead = text[at + 1..].chars().take(LONGEST_PART).take_while(in_domain);
    let domain = &text[at + 1..=at + ahead.map(char::len_utf8).sum::<usize>()];
    let domain = domain.split("..").next()?;
    let domain = domain.trim_end_matches(|c: char| !c.is_alphabetic());

    let (name, top) = domain.rsplit_once('.')?;
    let is_top_level = top.len() >= 2 && top.starts_with(char::is_alphabetic);
    // `logo@2x.png`, `react@18.2.0-rc.next`, `git@host.org:team/repo` and `a@b.dot(c)` are code.
    let end = at + 1 + domain.len();
    let is_code = ["png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css"].contains(&top)
        || (name.contains('.') && name.split('.').take(2).all(|it| it.parse::<u32>().is_ok()))
        || mailbox == "git"
        || (byte_at(text, end) == b'(' && name.len() == 1);
    (!mailbox.is_empty() && name.starts_with(is_letter) && is_top_level && !is_code)
        .then(|| Finding { range: at - mailbox.len()..end, kind: Sensitive::Email })
}

/// The address whose first colon is at `colon`.
pub(super) fn ipv6(text: &str, colon: usize) -> Option<Finding> {
    let start = run(text, colon, 4, |byte| byte.is_ascii_hexdigit()).start;
    // Every address in use begins with four digits. Three allow for made-up ones.
    if colon - start < 3 || byte_before(text, start, 1).is_ascii_alphanumeric() {
        return None;
    }
    let end = run(text, colon, LONGEST_IPV6, |b| b.is_ascii_hexdigit() || b":.".contains(&b)).end;
    let address = text[start..end].trim_end_matches('.');
    let address = address.strip_suffix(':').filter(|it| !it.ends_with(':')).unwrap_or(address);
    let is_local = address.parse::<Ipv6Addr>().ok()?.segments()[0] >= 0xfc00;
    // `rows[2000::2]` is a slice, and `Face::add` a path.
    let groups = address.split(':').filter(|group| !group.is_empty()).count();
    let range = start..start + address.len();
    ((groups > 2 || (groups == 2 && is_local))
        && address.contains(|c: char| c.is_ascii_digit())
        && !byte_at(text, range.end).is_ascii_alphanumeric())
    .then_some(Finding { range, kind: Sensitive::IpAddress })
}
