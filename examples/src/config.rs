//! `valite.toml`. Each crate owns the type of its own sections.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use valite_core::{
    SetupError,
    engine::{CallsiteConfig, JudgeChoice, ReplayConfig, TriageConfig},
    grader::GraderSpec,
    privacy::{PrivacyConfig, TenantPolicy},
    promotion::AliasConfig,
};
use valite_judge::RubricConfig;
use valite_providers::{
    import::read_text,
    prices::PricesConfig,
    registry::{ProviderConfig, VariantConfig},
};

/// Far more than a section for each of 10,000 callsites takes.
const MOST_MEGABYTES: u32 = 8;

/// The whole config.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The folder that paths in the config start from.
    #[serde(skip)]
    pub base: PathBuf,
    /// The logs: files, folders or globs.
    pub captures: Vec<PathBuf>,
    /// Whether those are the only logs, without what a gateway has captured into the state.
    #[serde(skip)]
    pub only_files: bool,
    /// The seed of every sample and interval.
    pub seed: u64,
    /// Where models are served.
    pub providers: BTreeMap<String, ProviderConfig>,
    /// Models with other settings.
    pub variants: BTreeMap<String, VariantConfig>,
    /// Which callsites are worth replaying.
    pub triage: TriageConfig,
    /// What to replay, and how to score it.
    pub replay: ReplayConfig,
    /// What differs at one callsite.
    pub callsites: BTreeMap<String, CallsiteConfig>,
    /// Named graders.
    pub checks: BTreeMap<String, GraderSpec>,
    /// Graders that ask a model.
    pub rubrics: BTreeMap<String, RubricConfig>,
    /// What models cost.
    pub prices: PricesConfig,
    /// What is redacted.
    pub privacy: PrivacyConfig,
    /// What may be done with each tenant's data.
    pub tenants: BTreeMap<String, TenantPolicy>,
    /// Names that clients use in place of a model.
    pub aliases: BTreeMap<String, AliasConfig>,
}

impl Config {
    /// Where the config is, unless the command line says otherwise.
    pub const USUAL_PATH: &str = "valite.toml";

    /// Reads a config file.
    pub fn load(path: &Path) -> Result<Self, SetupError> {
        let name = path.display().to_string();
        let bytes = read_text(path, MOST_MEGABYTES).map_err(|error| {
            let fix = match error.kind() {
                io::ErrorKind::NotFound => "; `valite init FILE...` writes one from your logs",
                _ => "",
            };
            SetupError::new(format!("cannot read {name}: {error}{fix}"))
        })?;
        let text = str::from_utf8(&bytes).map_err(|error| {
            let fault = SetupError::new("it is not valid UTF-8; save the file as UTF-8");
            fault.at(place(&name, &bytes, error.valid_up_to()))
        })?;
        let base = path.parent().map(Path::to_owned).unwrap_or_default();
        Ok(Self { base, ..Self::parse(text, &name)? })
    }

    /// Every model that the config gives a part to play.
    pub fn models(&self) -> BTreeSet<&str> {
        let ReplayConfig { candidates, incumbent, judge, .. } = &self.replay;
        let mut models: Vec<_> = candidates.iter().chain(incumbent).chain(judge).collect();
        for callsite in self.callsites.values() {
            models.extend(callsite.candidates.iter().flatten().chain(&callsite.incumbent));
            if let JudgeChoice::Named(judge) = &callsite.judge {
                models.push(judge);
            }
        }
        models.extend(self.variants.keys());
        models.extend(self.rubrics.values().map(|rubric| &rubric.model));
        models.extend(self.aliases.values().map(|alias| &alias.model));
        models.into_iter().map(String::as_str).collect()
    }

    /// Reads the text of a config. Errors call it `name`, and give the line.
    pub fn parse(text: &str, name: &str) -> Result<Self, SetupError> {
        // The parser's own message quotes the line, which could hold a pasted key.
        toml::from_str(text).map_err(|error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            explain(error.message()).at(place(name, text.as_bytes(), offset))
        })
    }
}

/// The file and line of a byte.
fn place(name: &str, text: &[u8], offset: usize) -> String {
    let before = text.get(..offset).unwrap_or_default();
    format!("{name}:{}", before.split(|&byte| byte == b'\n').count())
}

/// Turns serde's list of every known key into a suggestion of the nearest.
fn explain(message: &str) -> SetupError {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next().filter(|_| message.starts_with("unknown field")) {
        Some(key) => SetupError::unknown("key", key, quoted),
        None => SetupError::new(message),
    }
}
