/// A setting that cannot work, found before anything is sent. The message names it and the fix.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

impl SetupError {
    /// An error with this message, or with that of another error: `.map_err(SetupError::new)`.
    pub fn new(message: impl std::fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// Reports that no `kind` of thing is called `name`, and suggests the nearest that is `known`.
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let nearest = known
            .into_iter()
            .map(|known| (strsim::damerau_levenshtein(&name.to_lowercase(), known), known))
            .min();
        Self(match nearest {
            Some((edits, nearest)) if edits <= name.len().max(nearest.len()) / 2 => {
                format!("unknown {kind} `{name}`; did you mean `{nearest}`?")
            }
            _ => format!("unknown {kind} `{name}`"),
        })
    }

    /// Says where the setting is.
    #[must_use]
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// Shows a name from a log as a TOML string on one line, safe to print and to paste in a config.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

impl std::fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("\"")?;
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            c if c == ' ' || c.is_ascii_graphic() || c.is_alphanumeric() => write!(f, "{c}"),
            c => write!(f, "\\U{:08X}", u32::from(c)),
        })?;
        f.write_str("\"")
    }
}
