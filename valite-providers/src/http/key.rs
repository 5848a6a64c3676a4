use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};
use valite_core::SetupError;

use super::Secrets;

/// A provider's API key, as the environment has it.
#[derive(Debug)]
pub(crate) enum Key {
    NotNeeded,
    Missing { variables: String },
    Found { variable: String, key: SecretString },
}

impl Key {
    /// The key in the first of `variables` that has one.
    pub(crate) fn find(variables: &[String], env: impl Fn(&str) -> Option<String>) -> Self {
        let found = variables.iter().find_map(|variable| {
            let key = env(variable).filter(|key| !key.trim().is_empty())?;
            Some(Self::Found { variable: variable.clone(), key: key.trim().into() })
        });
        match found {
            Some(key) => key,
            None if variables.is_empty() => Self::NotNeeded,
            None if variables.iter().any(|name| may_be_a_key(name)) => {
                let variables = "the variable that `api_key_env` names (a name, not the key)";
                Self::Missing { variables: variables.to_owned() }
            }
            None => Self::Missing { variables: variables.join(" or ") },
        }
    }

    pub(super) fn add_to(&self, secrets: &mut Secrets) {
        if let Self::Found { key, .. } = self {
            secrets.add(key.expose_secret());
        }
    }

    /// The value of the header that carries the key, if one is to be sent.
    pub(super) fn header(&self, scheme: &str) -> Result<Option<HeaderValue>, SetupError> {
        match self {
            Self::NotNeeded => Ok(None),
            Self::Missing { variables } => {
                Err(SetupError::new(format!("no API key; set {variables}")))
            }
            Self::Found { variable, key } => {
                let value = HeaderValue::try_from(format!("{scheme}{}", key.expose_secret()));
                let mut value = value.map_err(|_| {
                    SetupError::new(format!("{variable} holds a line break or a control character"))
                })?;
                value.set_sensitive(true);
                Ok(Some(value))
            }
        }
    }

    /// What to do when the provider configured at `place` refuses access.
    pub(super) fn advice(&self, place: &str) -> String {
        match self {
            Self::Found { variable, .. } => {
                format!("check the key in {variable}, and that it may use this model")
            }
            _ => format!("no key was sent; name its variable with `api_key_env` in {place}"),
        }
    }
}

/// Whether a variable's name looks like a key that was pasted in its place, and must not be shown.
pub(crate) fn may_be_a_key(name: &str) -> bool {
    !name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}
