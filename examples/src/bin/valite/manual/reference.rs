//! Writes the second half of `docs/commands.md` from the help texts.

use std::{env, fs};

use clap::{Arg, Command};

use super::{Page, commands::commands, page::root};

const MARK: &str = "<!-- The rest is written from --help by `INSTA_UPDATE=always cargo test --workspace --bins`. -->\n";

fn text(help: Option<impl ToString>) -> String {
    help.map(|it| it.to_string()).unwrap_or_default()
}

fn row(argument: &Arg) -> String {
    let help = text(argument.get_help());
    let (help, stated) = help.split_once(" [default: ").unwrap_or((&help, ""));
    let default = match argument.get_default_values() {
        [value] if argument.get_action().takes_values() => format!("`{}`", value.display()),
        _ if argument.is_required_set() => "required".to_owned(),
        _ => stated.trim_end_matches(']').to_owned(),
    };
    let choices = argument.get_possible_values();
    let choices: Vec<_> = choices.iter().map(|it| format!("`{}`", it.get_name())).collect();
    let choices =
        if choices.is_empty() { String::new() } else { format!(": {}", choices.join(", ")) };
    let name = argument.to_string().replace('|', r"\|");
    format!("| `{name}` | {default} | {help}{choices} |\n")
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let rows: String = arguments.map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| Argument | Default | Meaning |\n|---|---|---|\n{rows}")
    }
}

/// The options that several commands share have a heading in the help, and one section here.
fn shared(heading: &str, commands: &[(String, Command)]) -> String {
    let under = |argument: &&Arg| argument.get_help_heading() == Some(heading);
    let tables = commands.iter().map(|(_, command)| table(command.get_arguments().filter(under)));
    let mut tables: Vec<_> = tables.filter(|table| !table.is_empty()).collect();
    tables.dedup();
    assert_eq!(tables.len(), 1, "commands differ in what they list under {heading}");
    format!("\n## {heading}\n{}", tables[0])
}

fn section(name: &str, command: &Command) -> String {
    let about = text(command.get_long_about().or(command.get_about()));
    let about: Vec<_> =
        about.split("\n\n").map(|it| format!("{}.", it.trim_end_matches('.'))).collect();
    let examples = text(command.get_after_help());
    let examples = examples.lines().skip(1).map(str::trim).collect::<Vec<_>>().join("\n");
    let own = command.get_arguments().filter(|it| it.get_help_heading().is_none());
    let table = table(own.filter(|it| !matches!(it.get_id().as_str(), "help" | "version")));
    let filters = command.get_arguments().any(|it| it.get_help_heading() == Some("Which calls"));
    let filters = if filters { "\nIt also takes the [filters](#which-calls).\n" } else { "" };
    format!("\n## {name}\n\n{}\n\n```sh\n{examples}\n```\n{table}{filters}", about.join(" "))
}

#[test]
fn the_reference_of_commands_is_what_their_help_says() {
    let (page, commands) = (Page::read("docs/commands.md"), commands());
    let (opening, _) = page.text.split_once(MARK).unwrap();
    let shared = ["Options for every command", "Which calls"].map(|it| shared(it, &commands));
    let leaves = commands.iter().filter(|(_, command)| !command.has_subcommands());
    let sections: String = leaves.map(|(name, command)| section(name, command)).collect();
    let written = [opening, MARK, &shared.concat(), &sections].concat();
    if env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        fs::write(root().join(&page.name), written).unwrap();
    } else {
        assert!(page.text == written, "{} is out of date:\n{MARK}", page.name);
    }
}
