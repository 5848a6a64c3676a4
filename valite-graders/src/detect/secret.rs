//! API keys, tokens, passwords and private keys.

use std::{ops::Range, sync::LazyLock};

use memchr::memmem::{self, Finder};

use super::{
    Finding, Sensitive, byte_at,
    label::{self, Label},
    run,
};

/// No key that is known by its prefix is shorter.
pub(super) const SHORTEST_KEY: usize = 20;
const LONGEST_PASSWORD: usize = 256;

/// How vendors begin their keys.
const KEY_PREFIXES: &str = "sk- sk_ rk_live_ rk_test_ whsec_ gsk_ xai- pplx- nvapi- r8_ hf_ ghp_ \
    gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxa- xoxb- xoxp- xoxr- xoxs- xapp- AIza GOCSPX- ya29. \
    SG. npm_ pypi- shpat_ shpss_ dop_v1_ lin_api_ lsv2_ tvly- ntn_ hvs. sq0atp- sq0csp-";
/// The prefixes that little else begins with, so that a few digits after one make a key.
const SURE_PREFIXES: [&str; 2] = ["sk-", "xox"];

/// Words that announce a secret. Building a searcher costs more than searching a prompt with it.
static CUES: LazyLock<[Finder<'static>; 5]> = LazyLock::new(|| {
    let (slack, discord) = ("hooks.slack.com/services/", "discord.com/api/webhooks/");
    ["PRIVATE KEY", "assword is ", "uthorization: Basic ", slack, discord].map(Finder::new)
});

fn secret(range: Range<usize>) -> Finding {
    Finding { range, kind: Sensitive::Secret }
}

/// Finds the secrets that no `:`, `=` or `@` points to.
pub(super) fn scan(text: &str, found: &mut Vec<Finding>) {
    found.extend(long_words(text).filter_map(|word| key(text, word)));
    let [pem, said, login, webhooks @ ..] = &*CUES;
    let mut read = 0;
    for at in pem.find_iter(text.as_bytes()) {
        if at >= read
            && let Some(body) = private_key(text, at)
        {
            read = body.end;
            found.push(secret(body));
        }
    }
    let after = |cue: &'static Finder<'_>| {
        cue.find_iter(text.as_bytes()).map(move |at| at + cue.needle().len())
    };
    found.extend(after(said).filter_map(|at| password(text, at)));
    // A name with its password may be shorter than any key.
    let logins = after(login).map(|at| value_at(text, at));
    found.extend(logins.filter(|login| is_opaque(&text[login.clone()])).map(secret));
    // Whoever has the rest of a webhook's address can post to it.
    let paths = webhooks.iter().flat_map(after).map(|at| value_at(text, at));
    found.extend(paths.filter(|path| path.len() >= SHORTEST_KEY).map(secret));
}

fn in_key(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

/// The characters of a key, or of Base64, from `start` on.
fn value_at(text: &str, start: usize) -> Range<usize> {
    let in_value = |byte| in_key(byte) || b"+/".contains(&byte);
    let value = &text[start..run(text, start, LONGEST_PASSWORD, in_value).end];
    start..start + value.trim_end_matches('.').len()
}

/// The words that are long enough to be keys. Looking back from where one would have to reach
/// skips most of the text.
fn long_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let window = |start: usize| text.as_bytes().get(start..start + SHORTEST_KEY);
        while let Some(gap) = window(start)?.iter().rposition(|&byte| !in_key(byte)) {
            start += gap + 1;
        }
        let word = run(text, start, usize::MAX, in_key);
        start = word.end;
        Some(word.start..word.start + text[word].trim_end_matches('.').len())
    })
}

/// A long word is a key if it begins as one, or looks random and is called one.
fn key(text: &str, word: Range<usize>) -> Option<Finding> {
    let key = &text[word.clone()];
    let is_aws = key.len() == 20
        && (key.starts_with("AKIA") || key.starts_with("ASIA"))
        && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let is_jwt = key.starts_with("eyJ") && key.contains('.');
    // `sk-learn-compatible-models` and `hf_hub_download_file` have only short pieces.
    let is_vendors = || {
        KEY_PREFIXES.split(' ').filter_map(|prefix| key.strip_prefix(prefix)).any(|rest| {
            let is_sure = SURE_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
            (is_sure && digits(rest) >= 3)
                || rest
                    .split(['-', '_', '.'])
                    .any(|piece| piece.len() >= 16 || piece.len() >= 6 && is_random(piece))
        })
    };
    if is_aws || is_jwt || is_vendors() {
        return Some(secret(word));
    }
    if !is_opaque(key) {
        return None;
    }
    // Base64 runs on past a slash or a plus.
    let reach = LONGEST_PASSWORD.max(key.len());
    let whole = run(text, word.start, reach, |byte| in_key(byte) || b"+/".contains(&byte));
    let whole = whole.start..whole.start + text[whole].trim_end_matches('.').len();
    (label::before(text, whole.start) == Label::Credential && is_literal(text, &whole))
        .then(|| secret(whole))
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether a value that is called a credential is one, and not the name of a variable that holds
/// it. Such a name has no digit, and breaks into words by punctuation or by case.
fn is_opaque(value: &str) -> bool {
    let is_unbroken =
        |case: fn(&u8) -> bool| value.len() >= SHORTEST_KEY && value.as_bytes().iter().all(case);
    is_random(value)
        || (value.len() >= 16 && digits(value) > 0 && !value.contains(['.', '_']))
        || is_unbroken(u8::is_ascii_lowercase)
        || is_unbroken(u8::is_ascii_uppercase)
}

/// Whether text mixes letters with digits or changes case often, as names in code do not.
fn is_random(text: &str) -> bool {
    let pairs = || text.as_bytes().windows(2);
    let with_digits = pairs().filter(|pair| {
        pair.iter().any(u8::is_ascii_digit) && pair.iter().any(u8::is_ascii_alphabetic)
    });
    let capitals =
        pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let changes = with_digits.count();
    changes >= 3
        || (changes > 0 && digits(text) >= 3 && !text.contains('.'))
        || capitals.count() * 5 > text.len()
}

/// Whether a value is not a call or an index in code, or a path.
fn is_literal(text: &str, value: &Range<usize>) -> bool {
    let word = &text[value.clone()];
    let is_path = word.starts_with(['/', '.']) && !word.contains(char::is_uppercase);
    !is_path && !matches!(byte_at(text, value.end), b'(' | b'[')
}

/// The secret assigned by the `:` or `=` at `at`, if the name in front says that it is one.
pub(super) fn assigned(text: &str, at: usize) -> Option<Finding> {
    let name = text[..at].trim_end_matches(['"', '\'', ' ', '*']).as_bytes();
    let ends_with = |ending: &str| {
        name.len()
            .checked_sub(ending.len())
            .is_some_and(|from| name[from..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    let is_password =
        ["password", "passwd", "passphrase", "passwort", "_pass", "pwd"].into_iter().any(ends_with);
    if !is_password && !["key", "token", "secret"].into_iter().any(ends_with) {
        return None;
    }
    let start = text.len() - text[at + 1..].trim_start_matches([' ', '\t', '*']).len();
    if is_password {
        return password(text, start).or_else(|| setting(text, at));
    }
    let value = value_at(text, start + usize::from(matches!(byte_at(text, start), b'"' | b'\'')));
    let is_key = value.len() >= 8 && is_opaque(&text[value.clone()]) && is_literal(text, &value);
    // In the environment, any name that ends so is a credential's.
    let is_variable = name.ends_with(b"_KEY") && value.len() >= SHORTEST_KEY;
    (is_key && (is_variable || label::before(text, at) == Label::Credential)).then(|| secret(value))
}

/// A password that is a plain word, after the `=` at `at` in the environment or a connection
/// string. In code, that place holds a variable, and a comma or a bracket follows it.
fn setting(text: &str, at: usize) -> Option<Finding> {
    let value = value_at(text, at + 1);
    let word = text[value.clone()].to_ascii_lowercase();
    let is_name = word.contains(['.', '_', '/']) || word.contains("pass");
    let ends = matches!(byte_at(text, value.end), 0 | b';' | b'&' | b'.' | b' ' | b'\r' | b'\n');
    (byte_at(text, at) == b'=' && word.len() >= 6 && !is_name && ends).then(|| secret(value))
}

/// The password at `start`. Unless it is quoted, it must not read as a word or as code.
fn password(text: &str, start: usize) -> Option<Finding> {
    let rest = &text[start..text.floor_char_boundary(start + LONGEST_PASSWORD)];
    let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'));
    let value = match quote {
        Some(quote) => rest[1..].split_once(quote)?.0,
        None => rest
            .split(|c: char| c.is_whitespace() || "\"'`,;&)".contains(c))
            .next()?
            .trim_end_matches('.'),
    };
    let is_placeholder = value.starts_with(['$', '<', '{', '%', '*', '/', '=', ':'])
        || ["string", "password", "required"].contains(&value);
    let is_password = match quote {
        Some(_) => value.split(' ').count() <= 4 && !value.starts_with([' ', ',', ')']),
        None => {
            value
                .trim_end_matches(['!', '?'])
                .contains(|c: char| c.is_ascii_digit() || "!@#$%^".contains(c))
                && !value.contains(['(', '[', '<'])
        }
    };
    let start = start + usize::from(quote.is_some());
    (is_password && !is_placeholder && value.len() >= 4).then(|| secret(start..start + value.len()))
}

/// The password in `scheme://user:password@host`, whose `@` is at `at`.
pub(super) fn in_url(text: &str, at: usize) -> Option<Finding> {
    let in_login = |byte: u8| byte.is_ascii_graphic() && !b"/@\"".contains(&byte);
    let start = run(text, at, LONGEST_PASSWORD, in_login).start;
    let (_, password) =
        text[start..at].split_once(':').filter(|_| text[..start].ends_with("://"))?;
    Some(secret(at - password.len()..at))
        .filter(|_| !password.is_empty() && !password.starts_with(['$', '{', '<']))
}

/// The body of the private key whose first line has `PRIVATE KEY` at `at`. It may be cut short.
fn private_key(text: &str, at: usize) -> Option<Range<usize>> {
    let header = run(text, at, 32, |byte| {
        byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
    });
    let rest =
        text[header.end..].strip_prefix("-----").filter(|_| text[header].contains("BEGIN"))?;
    let start = text.len() - rest.len();
    let end = memmem::find(rest.as_bytes(), b"-----");
    let length = end.filter(|&end| rest[end..].starts_with("-----END")).unwrap_or_else(|| {
        let in_body = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=\\".contains(byte);
        let lines = rest[..end.unwrap_or(rest.len())].split_inclusive(char::is_whitespace);
        let is_line =
            |line: &&str| line.trim().is_empty() || line.bytes().take_while(in_body).count() >= 16;
        lines.take_while(is_line).map(str::len).sum()
    });
    let body = rest[..length].trim_start();
    let start = start + length - body.len();
    (body.trim_end().len() >= 16).then(|| start..start + body.trim_end().len())
}
