//! Borrowed JSON values that take what real clients send, and errors that quote none of it.

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref, sync::LazyLock};

use regex::{Captures, Regex};
use serde::{
    Deserialize, Deserializer,
    de::{
        self, MapAccess, SeqAccess, Visitor,
        value::{BorrowedStrDeserializer, MapAccessDeserializer, StrDeserializer},
    },
};
use serde_json::{error::Category, value::RawValue};
use valite_core::dialect::DialectError;

/// Parses `json`, which errors call `what`.
pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a str, what: &str) -> Result<T, DialectError> {
    serde_json::from_str(json).map_err(|error| {
        DialectError::Malformed(match error.classify() {
            Category::Eof => format!("{what} is cut off"),
            Category::Syntax | Category::Io => format!("{what} is not JSON: {error}"),
            // serde's own message would quote the value.
            Category::Data => format!(
                "{what} has a value of the wrong type at line {} column {}",
                error.line(),
                error.column()
            ),
        })
    })
}

/// The body without a byte-order mark or leading space.
pub(super) fn trimmed(body: &str) -> &str {
    body.trim_start_matches('\u{feff}').trim_start()
}

/// Runs `read` on a body, and again without lone surrogates if they are what stopped it.
///
/// JavaScript and Python clients write them when they cut a string in the middle of an emoji.
pub(super) fn leniently<T>(
    body: &str,
    read: impl Fn(&str) -> Result<T, DialectError>,
) -> Result<T, DialectError> {
    static ESCAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})").ok()
    });
    let body = trimmed(body);
    read(body).or_else(|error| {
        let mend = |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| "\u{fffd}").to_owned();
        match ESCAPES.as_ref().map(|escapes| escapes.replace_all(body, mend)) {
            Some(mended) if mended != body => read(&mended),
            _ => Err(error),
        }
    })
}

/// A string, borrowed unless it has escapes. Null is the empty string.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub(super) struct Text<'a>(Cow<'a, str>);

impl Text<'_> {
    pub(super) fn into_string(self) -> String {
        self.0.into_owned()
    }

    pub(super) fn non_empty(self) -> Option<String> {
        (!self.is_empty()).then(|| self.into_string())
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match TextOr::<de::IgnoredAny>::deserialize(deserializer)? {
            TextOr::Text(text) => Ok(text),
            TextOr::Object(_) => Err(de::Error::custom("expected a string")),
        }
    }
}

/// A string or an object, told apart without the buffering of an untagged enum.
pub(super) enum TextOr<'a, T> {
    Text(Text<'a>),
    Object(T),
}

impl<T> Default for TextOr<'_, T> {
    fn default() -> Self {
        Self::Text(Text::default())
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for TextOr<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = TextOr<'de, T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or an object")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
                Ok(TextOr::Text(Text(text.into())))
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(TextOr::Text(Text(text.to_owned().into())))
            }

            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(TextOr::default())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(TextOr::Object)
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}

/// A list. One string or object stands for a list of one, and null for an empty list.
pub(super) struct List<T>(pub(super) Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> IntoIterator for List<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Items<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list")
            }

            fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(BorrowedStrDeserializer::new(text))?])
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(StrDeserializer::new(text))?])
            }

            fn visit_unit<E>(self) -> Result<Vec<T>, E> {
                Ok(Vec::new())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
                Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
                std::iter::from_fn(|| items.next_element().transpose()).collect()
            }
        }

        deserializer.deserialize_any(Items(PhantomData)).map(List)
    }
}

/// A value that is left unparsed until it is needed. A missing one is null.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Raw<'a>(#[serde(borrow)] pub(super) &'a RawValue);

impl Default for Raw<'_> {
    fn default() -> Self {
        Self(RawValue::NULL)
    }
}

impl<'a> Raw<'a> {
    pub(super) fn json(self) -> &'a str {
        self.0.get()
    }

    pub(super) fn is_null(self) -> bool {
        self.json() == "null"
    }

    pub(super) fn is_true(self) -> bool {
        self.json() == "true"
    }

    /// Whether it says nothing: null, false, or an empty string or list.
    pub(super) fn is_blank(self) -> bool {
        let empty_list = |rest: &str| rest.trim_start() == "]";
        matches!(self.json(), "null" | "false" | "\"\"")
            || self.json().strip_prefix('[').is_some_and(empty_list)
    }

    /// Parses the value of the field called `name`.
    pub(super) fn parse<T: Deserialize<'a>>(self, name: &str) -> Result<T, DialectError> {
        serde_json::from_str(self.json()).or_else(|_| parse(self.json(), &format!("`{name}`")))
    }

    /// The string, or nothing for any other type.
    pub(super) fn text(self) -> Text<'a> {
        serde_json::from_str(self.json()).unwrap_or_default()
    }

    /// The string's content, or the JSON of any other value: tool arguments come both ways.
    pub(super) fn text_or_json(self) -> String {
        match serde_json::from_str::<Text<'_>>(self.json()) {
            Ok(text) => text.into_string(),
            Err(_) => self.json().to_owned(),
        }
    }

    /// The number, also where a log has put it in quotes.
    pub(super) fn number(self) -> Option<f64> {
        self.json().trim_matches('"').parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// The whole number, also where it is written `40.0`.
    pub(super) fn whole<T: std::str::FromStr>(self) -> Option<T> {
        let digits = self.json().trim_matches('"');
        digits.strip_suffix(".0").unwrap_or(digits).parse().ok()
    }

    /// A count of tokens, which is 0 when missing.
    pub(super) fn count(self) -> u64 {
        self.whole().unwrap_or_default()
    }

    /// The fields that are not null, or none for anything but an object.
    pub(super) fn fields(self) -> Vec<(Text<'a>, Self)> {
        if !self.json().starts_with('{') {
            return Vec::new();
        }
        let object = serde_json::from_str::<Body<'_, NoTurns>>(self.json());
        object.map(|object| object.fields).unwrap_or_default()
    }

    /// The field called `name`, or null.
    pub(super) fn get(self, name: &str) -> Self {
        let field = self.fields().into_iter().rfind(|(key, _)| &**key == name);
        field.map(|(_, value)| value).unwrap_or_default()
    }
}

/// The conversation in a request body.
pub(super) trait Turns {
    /// The key that holds it.
    const KEY: Option<&'static str>;
}

#[derive(Deserialize)]
pub(super) struct NoTurns;

impl Turns for NoTurns {
    const KEY: Option<&'static str> = None;
}

/// An object, read in one pass: the bulky conversation typed, and the other fields left raw.
pub(super) struct Body<'a, T> {
    pub(super) turns: Option<T>,
    /// In order, without those that are null.
    pub(super) fields: Vec<(Text<'a>, Raw<'a>)>,
}

impl<'de, T: Deserialize<'de> + Turns> Deserialize<'de> for Body<'de, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self { turns: None, fields: Vec::new() })
    }
}

impl<'de, T: Deserialize<'de> + Turns> Visitor<'de> for Body<'de, T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<Text<'de>>()? {
            if T::KEY == Some(&key) {
                self.turns = map.next_value()?;
            } else if let Some(value) = map.next_value()? {
                self.fields.push((key, value));
            }
        }
        Ok(self)
    }
}
