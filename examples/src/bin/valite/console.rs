//! Standard output for results, and standard error for everything else.

use std::{
    env,
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Write},
};

use serde::Serialize;
use valite_core::{
    Warning,
    report::{
        json_line,
        terminal::{self, Style, Terminal, inert},
    },
};

/// Prints a result as JSON or as text.
pub(crate) fn show(result: &(impl Serialize + Terminal), json: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let printed = if json {
        writeln!(out, "{}", json_line(result)?)
    } else {
        out.write_all(terminal::render(result, style(&io::stdout())).as_bytes())
    };
    let printed = printed.and_then(|()| out.flush());
    // A gate's exit code must not depend on whether anybody read its result.
    printed.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

pub(crate) fn warn(warnings: &[Warning]) {
    tell(&terminal::render_warnings(warnings, style(&io::stderr())));
}

pub(crate) fn error(failure: &dyn Display) {
    tell(&format!("error: {}\n", inert(&failure.to_string())));
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub(crate) fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(crate) fn style(stream: &impl IsTerminal) -> Style {
    let refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    if stream.is_terminal() && !refused { Style::Coloured } else { Style::Plain }
}
