use clap::{Command, CommandFactory, error::ErrorKind};
use pulldown_cmark::Event;
use regex::Regex;

use super::{assert_none, gateway, page::Block, pages};
use crate::Cli;

/// A value for the placeholders that have a form: a public key, which is also as long as a hash.
const HEX: &str = "5866666666666666666666666666666666666666666666666666666666666666";

/// Both programs and all of their subcommands, each with the words that call it.
pub(super) fn commands() -> Vec<(String, Command)> {
    fn under(words: &str, command: &Command) -> Vec<(String, Command)> {
        let words = format!("{words} {}", command.get_name()).trim_start().to_owned();
        let inner = command.get_subcommands().filter(|it| it.get_name() != "help");
        let inner: Vec<_> = inner.flat_map(|it| under(&words, it)).collect();
        [vec![(words, command.clone())], inner].concat()
    }
    let programs = [Cli::command(), gateway::Cli::command()].map(|mut program| {
        program.build();
        under("", &program)
    });
    programs.concat()
}

/// The words of each call of either program in a script.
fn calls(script: &str) -> Vec<Vec<String>> {
    let start = r"(?m)(?:^|[|&;(]|\b(?:exec|until|if) |--bin )\s*(?:\w+=\S* +)*(valite(?:-gateway)?(?: .*|$))";
    let (start, script) = (Regex::new(start).unwrap(), script.replace("\\\n", " "));
    let (mut calls, mut at) = (Vec::new(), 0);
    while let Some(found) = start.captures_at(&script, at) {
        let line = found.get(1).unwrap();
        let mut words = Vec::new();
        for word in shlex::Shlex::new(line.as_str()).filter(|word| word != "--") {
            if word.starts_with(['|', '&', '<', '>']) || word.starts_with("2>") {
                break;
            }
            let last = word.strip_suffix([';', ')']).filter(|_| !word.starts_with("$("));
            words.push(match last.unwrap_or(&word) {
                "KEY" | "HASH" => HEX.to_owned(),
                word => word.to_owned(),
            });
            if last.is_some() {
                break;
            }
        }
        calls.push(words);
        at = line.start() + 1;
    }
    calls
}

fn refusal(words: &[String]) -> Option<clap::Error> {
    let program = if words[0] == "valite" { Cli::command() } else { gateway::Cli::command() };
    program.try_get_matches_from(words).err().filter(clap::Error::use_stderr)
}

#[test]
fn calls_are_found_wherever_a_shell_would_run_them() {
    let script =
        "K=v valite a 'b c' \\\n --d && valite e > f # g\nx=$(valite-gateway h)\necho valite";
    let found = [&["valite", "a", "b c", "--d"][..], &["valite", "e"], &["valite-gateway", "h"]];
    assert_eq!(calls(script), found);
}

#[test]
fn every_command_line_in_a_shell_block_parses() {
    assert_none(pages().flat_map(|page| {
        let scripts = page.blocks().into_iter().filter(Block::is_shell);
        scripts.flat_map(|it| calls(&it.code)).filter_map(move |words| {
            Some(format!("{}: `{}`: {}", page.name, words.join(" "), refusal(&words)?))
        })
    }));
}

/// A sentence may leave out what a command requires.
#[test]
fn every_command_and_flag_in_a_sentence_exists() {
    let mut faults = Vec::new();
    for page in pages() {
        // `valite canary` is the approver that a gateway signs as.
        let spans = page.events().filter_map(|event| match event {
            Event::Code(span) if &*span != "valite canary" => Some(span),
            _ => None,
        });
        for words in spans.flat_map(|span| calls(&span)) {
            if let Some(error) = refusal(&words)
                && matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand)
            {
                faults.push(format!("{}: `{}`: {error}", page.name, words.join(" ")));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn every_commands_help_explains_each_argument_and_has_an_example_that_parses() {
    for (name, command) in commands() {
        let examples =
            calls(&command.get_after_help().map(ToString::to_string).unwrap_or_default());
        assert!(examples.iter().any(|it| it.join(" ").starts_with(&name)), "{name} has no example");
        assert_none(examples.iter().filter_map(|it| Some(format!("{name}: {}", refusal(it)?))));
        let unexplained = command.get_arguments().filter(|it| it.get_help().is_none());
        assert_none(unexplained.map(|it| format!("{name}: {it} has no help")));
    }
}
