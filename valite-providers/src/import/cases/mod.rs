//! Files of golden and adversarial cases, with messages and tools in OpenAI Chat form.
//!
//! A log may have a few broken lines. A case file may not: a case that went missing would be a
//! check that nobody knows is off. So the first fault is an error, with its line.

mod export;
mod fields;
mod line;

use std::{collections::BTreeMap, io::Read, path::Path, sync::Arc};

pub use export::export_case;
use valite_core::{
    SetupError, Warning,
    call::Origin,
    dataset::{Class, WrittenCase},
};

use self::fields::Fields;
use super::{
    open_text,
    records::{NOT_UTF8, Next, Records},
};

/// The cases of one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaseFile {
    /// The cases, in order.
    pub cases: Vec<WrittenCase>,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}

impl CaseFile {
    /// Reads cases of one class: a JSON object a line, or an array of them.
    pub fn read(path: impl AsRef<Path>, class: Class) -> Result<Self, SetupError> {
        let name = path.as_ref().display().to_string();
        let text = open_text(path);
        let text = text.map_err(|error| SetupError::new(format!("cannot read {name}: {error}")))?;
        Self::parse(text, &name.into(), class)
    }

    /// The bundled adversarial cases. They are synthetic, and belong to no application.
    pub fn starter() -> Result<Self, SetupError> {
        let text = include_str!("starter.jsonl").as_bytes();
        Self::parse(text, &"the starter set".into(), Class::Adversarial)
    }

    fn parse(text: impl Read, name: &Arc<str>, class: Class) -> Result<Self, SetupError> {
        let at = |line| Origin { source: Arc::clone(name), line: Some(line) };
        let (mut records, mut cases, mut ignored) = (Records::new(text), vec![], BTreeMap::new());
        while let Some((line, next)) = records.next() {
            let case = object(&next).and_then(|mut fields| {
                let case = line::case(&mut fields, class)?;
                for key in fields.unused()? {
                    ignored.entry(key).or_insert(line);
                }
                Ok(case)
            });
            let mut case = case.map_err(|why| SetupError::new(why).at(at(line)))?;
            case.call.origin = at(line);
            cases.push(case);
        }
        if let Some((line, error)) = records.failure() {
            return Err(SetupError::new(error.to_string()).at(at(line)));
        }
        if cases.is_empty() {
            return Err(SetupError::new("it holds no case").at(name));
        }
        let warning = |(key, line)| {
            let message = format!("{}: `{key}` is no field of a case, and is not kept", at(line));
            Warning::new("unknown_case_field", message)
        };
        Ok(Self { cases, warnings: ignored.into_iter().map(warning).collect() })
    }
}

fn object(next: &Next<'_>) -> Result<Fields, String> {
    match *next {
        Next::Broken(cause) => Err(cause.to_owned()),
        Next::Record { json, .. } => {
            let json = str::from_utf8(json).map_err(|_| NOT_UTF8)?;
            let object = serde_json::from_str(json);
            Fields::new(object.map_err(|why| format!("it is not valid JSON: {why} of the case"))?)
        }
    }
}
