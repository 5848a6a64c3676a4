/// A setting that cannot work, found before anything is sent. The message names it and the fix.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

impl SetupError {
    /// An error with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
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
