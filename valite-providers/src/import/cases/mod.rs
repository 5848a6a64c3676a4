//! Files of golden and adversarial cases, with messages and tools in OpenAI Chat form.
//!
//! A log may have a few broken lines. A case file may not: a case that went missing would be a
//! check that nobody knows is off. So the first fault is an error, with its line.

mod chat;
mod export;
mod fields;
mod line;

use std::{path::Path, sync::Arc};

pub use export::export_case;
use indexmap::IndexMap;
use valite_core::{
    SetupError, Warning,
    call::Origin,
    dataset::{Class, WrittenCase},
};

use self::fields::Fields;
use super::{
    read_text,
    records::{NOT_UTF8, Next, Records},
};

const MOST_MEGABYTES: u32 = 256;
const MOST_CASES: usize = 1_000_000;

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
        let text = read_text(path, MOST_MEGABYTES);
        let text = text.map_err(|error| SetupError::new(format!("cannot read {name}: {error}")))?;
        Self::parse(&text, &name.into(), class)
    }

    /// The bundled adversarial cases. They are synthetic, and belong to no application.
    pub fn starter() -> Result<Self, SetupError> {
        let text = include_str!("starter.jsonl").as_bytes();
        Self::parse(text, &"the starter set".into(), Class::Adversarial)
    }

    fn parse(text: &[u8], name: &Arc<str>, class: Class) -> Result<Self, SetupError> {
        let at = |line: u64| Origin { source: Arc::clone(name), line: line.try_into().ok() };
        let (mut records, mut cases, mut doubts) = (Records::new(text), vec![], IndexMap::new());
        while let Some((line, next)) = records.next() {
            if cases.len() == MOST_CASES {
                let why = format!("it is over the limit of {MOST_CASES} cases");
                return Err(SetupError::new(why).at(name));
            }
            let case = object(&next).and_then(|mut fields| {
                let case = line::case(&mut fields, class)?;
                for doubt in fields.doubts()? {
                    doubts.entry(doubt).or_insert(line);
                }
                Ok(case)
            });
            let mut case = case.map_err(|why| SetupError::new(why).at(at(line)))?;
            case.call.origin = at(line);
            cases.push(case);
        }
        if cases.is_empty() {
            return Err(SetupError::new("it holds no case").at(name));
        }
        let warning =
            |(doubt, line)| Warning::new("unknown_case_field", format!("{}: {doubt}", at(line)));
        Ok(Self { cases, warnings: doubts.into_iter().map(warning).collect() })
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
