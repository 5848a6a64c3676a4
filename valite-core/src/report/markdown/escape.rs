//! Keeps text from acting as Markdown.
//!
//! A backslash stops markup, but forges look for mentions, references, links and emoji after they
//! have rendered it. Only code is exempt, so a word that could be one of those is set as code.

use crate::report::text::{quoted, visible};

/// Text for a paragraph or a table's cell, on one line.
pub(super) fn inline(text: &str) -> String {
    let mut line = String::new();
    for (is_code, piece) in quoted(&visible(text).replace(['\n', '\t'], " ")) {
        // Parsers disagree about a bar inside code in a table, so bars stay outside.
        for (place, part) in piece.split('|').enumerate() {
            line.push_str(if place > 0 { r"\|" } else { "" });
            if is_code { push_code(&mut line, part) } else { push_words(&mut line, part) }
        }
    }
    line
}

fn push_words(line: &mut String, words: &str) {
    for (place, word) in words.split(' ').enumerate() {
        line.push_str(if place > 0 { " " } else { "" });
        let lower = word.to_lowercase();
        let has_colon_inside = word.trim_end_matches(':').contains(':')
            && word.contains(|c: char| c.is_alphabetic() || c == '+' || c == '-' || c == '/');
        let has_emoji = word.matches(':').count() > 1;
        if word.contains(['@', '#', '`'])
            || ["www.", "gh-"].iter().any(|start| lower.contains(start))
            || has_colon_inside
            || has_emoji
        {
            push_code(line, word);
            continue;
        }
        for c in word.chars() {
            line.extend(r"\*_[]<>&~$!".contains(c).then_some('\\'));
            line.push(c);
        }
    }
}

fn push_code(line: &mut String, code: &str) {
    if code.is_empty() {
        return;
    }
    // Two spans that touch would read as one longer delimiter.
    let gap = if line.ends_with('`') { " " } else { "" };
    let (fence, pad) = (fence(code, 1), if code.contains('`') { " " } else { "" });
    line.extend([gap, &fence, pad, code, pad, &fence]);
}

/// Text of any number of lines, in a fence that it cannot close.
pub(super) fn block(text: &str) -> String {
    let (text, fence) = (visible(text), fence(text, 3));
    format!("{fence}text\n{text}\n{fence}")
}

fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}
