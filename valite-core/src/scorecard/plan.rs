//! Settles everything about an evaluation before its first call.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use super::{Baseline, EvaluationRequest, ScorecardConfig, outcome::Test, panel::Panel};
use crate::{
    Digest, Engine, Grader, Hasher, Judge, Provider, SetupError, Warning,
    dataset::{Class, Item, Manifest},
    engine::{CallsiteConfig, EngineError, JudgeChoice},
    grader::GraderSpec,
    promotion::Target,
    provider::ModelInfo,
    store::StoreError,
};

/// What an evaluation will send, and what it will hold the answers to.
pub(super) struct Plan {
    pub(super) id: String,
    pub(super) alias: String,
    pub(super) config: ScorecardConfig,
    pub(super) thresholds_hash: Digest,
    pub(super) manifest: Manifest,
    pub(super) tasks: Vec<Task>,
    pub(super) candidate: Arc<dyn Provider>,
    pub(super) baseline: Baseline,
    /// The baseline, unless recorded answers stand in for it.
    pub(super) live_baseline: Option<Arc<dyn Provider>>,
    pub(super) panel: Panel,
    /// Tells a refusal by its wording, where the engine has such a grader.
    pub(super) refusal: Option<Arc<dyn Grader>>,
    pub(super) warnings: Vec<Warning>,
}

/// One item, with what its answers are held to.
pub(super) struct Task {
    pub(super) item: Item,
    pub(super) callsite: String,
    pub(super) conversation: usize,
    pub(super) checks: Vec<Check>,
    pub(super) judge: Option<Arc<dyn Judge>>,
    pub(super) criteria: Option<String>,
}

pub(super) struct Check {
    pub(super) test: Test,
    pub(super) grader: Arc<dyn Grader>,
    /// Its name among the scorecard's pass rates.
    pub(super) rate: Option<String>,
    /// Whether the case spells it out, so that its name may hold the case's text.
    pub(super) spelt_out: bool,
}

impl Plan {
    pub(super) async fn new(
        engine: &Engine,
        request: &EvaluationRequest,
    ) -> Result<Self, EngineError> {
        let alias = &request.alias;
        let routes = engine.routes().await?;
        let target = &routes.require(alias)?.stable(request.tenant.as_deref()).target;
        let config = engine.scorecard(alias)?.clone();
        let candidate = engine.model(&request.candidate)?;
        let current = serving(engine, target);
        let baseline = Baseline {
            name: target.name.clone(),
            model: current.as_ref().ok().map(|model| model.info().clone()),
            recorded: request.recorded_baseline,
        };
        let live_baseline = (!baseline.recorded).then_some(current).transpose()?;

        let dataset = engine.dataset(&request.dataset).await?;
        let warnings = routes.damage_warning().into_iter().chain(dataset.warning()).collect();
        let mut conversations = HashMap::new();
        let mut tasks = Vec::with_capacity(dataset.items.len());
        for (position, item) in dataset.items.into_iter().enumerate() {
            let call = item.call.to_call();
            let conversation = call.conversation.map_or(position, |name| {
                *conversations.entry((call.tenant, name)).or_insert(position)
            });
            tasks.push(Task::new(engine, alias, &config, item, conversation)?);
        }
        let panel = Panel::new(engine, &tasks).await?;
        let thresholds_hash = thresholds_hash(&config, &panel, &tasks)?;
        let mut id = Hasher::new("evaluation");
        id.field(subject(alias, &dataset.manifest, candidate.info())?.0);
        id.field(serde_json::to_vec(&(&target.model, &target.set)).map_err(StoreError::from)?);
        id.field(thresholds_hash.0).number(engine.seed());
        Ok(Self {
            id: id.finish().short(),
            alias: alias.clone(),
            config,
            thresholds_hash,
            manifest: dataset.manifest,
            tasks,
            candidate,
            baseline,
            live_baseline,
            panel,
            refusal: engine.grader(&"refusal:any".into()).ok(),
            warnings,
        })
    }

    /// What is being asked, apart from the thresholds that will answer it.
    pub(super) fn subject(&self) -> Result<Digest, StoreError> {
        subject(&self.alias, &self.manifest, self.candidate.info())
    }

    /// The models that answer items, the candidate first.
    pub(super) fn arms(&self) -> impl Iterator<Item = &Arc<dyn Provider>> {
        [&self.candidate].into_iter().chain(&self.live_baseline)
    }

    /// Whether an item has a recorded answer, other than one of the candidate's own.
    pub(super) fn is_recorded(&self, item: &Item) -> bool {
        let ModelInfo { name, model, .. } = self.candidate.info();
        let own = || item.call.prompt().model.is_some_and(|it| it == *model || it == *name);
        item.reference().is_some() && !(item.label.class == Class::Production && own())
    }
}

impl Task {
    fn new(
        engine: &Engine,
        alias: &str,
        config: &ScorecardConfig,
        item: Item,
        conversation: usize,
    ) -> Result<Self, SetupError> {
        let callsites = &engine.parts.callsites;
        let task = item.label.task.as_ref().filter(|task| callsites.contains_key(*task));
        let callsite = item.label.callsite.as_ref().or(task).map_or(alias, String::as_str);
        let own = CallsiteConfig {
            judge: if config.margin.is_some() { config.judge.clone() } else { JudgeChoice::Off },
            criteria: config.criteria.clone(),
            graders: config.graders.clone(),
            ..CallsiteConfig::default()
        };
        let inherited = callsites.get(callsite).cloned().unwrap_or_default();
        let settings = engine.parts.replay.overridden_by(&inherited).overridden_by(&own);

        let mut checks = Vec::new();
        for name in config.pass_rates.keys() {
            let check = Check::new(engine, &name.as_str().into(), Test::Graders)?;
            checks.push(Check { rate: Some(name.clone()), ..check });
        }
        for spec in &settings.graders {
            if !config.pass_rates.contains_key(&spec.to_string()) {
                checks.push(Check::new(engine, spec, Test::Graders)?);
            }
        }
        let expected = &item.expected;
        for (specs, test) in [
            (&expected.required_facts, Test::RequiredFacts),
            (&expected.disallowed_content, Test::NothingDisallowed),
            (&expected.graders, Test::Graders),
        ] {
            for spec in specs {
                // A schema that the case names is as much its contract as one that it gives.
                let schema = expected.schema_name.as_deref().is_some_and(|name| spec.0 == name);
                let test =
                    if schema && test == Test::Graders { Test::Compliance } else { test.clone() };
                let check = Check::new(engine, spec, test);
                let check =
                    check.map_err(|why| why.at(format_args!("case `{}`", item.label.id)))?;
                checks.push(Check { spelt_out: !spec.0.as_str().is_some_and(is_name), ..check });
            }
        }
        // A case's rubric is the name of one in the config, or else words for the judge.
        let named = expected.rubric.as_deref().filter(|rubric| is_name(rubric));
        let rubric = named.and_then(|name| Check::new(engine, &name.into(), Test::Graders).ok());
        let rubric = rubric.filter(|check| check.test == Test::Rubrics);
        let words = expected.rubric.clone().filter(|_| rubric.is_none());
        checks.extend(rubric);
        Ok(Self {
            callsite: callsite.to_owned(),
            conversation,
            checks,
            judge: settings.judge.map(|name| engine.judge(&name)).transpose()?,
            criteria: settings.criteria.into_iter().chain(words).reduce(|a, b| a + "\n" + &b),
            item,
        })
    }
}

impl Check {
    fn new(engine: &Engine, spec: &GraderSpec, test: Test) -> Result<Self, SetupError> {
        let grader = engine.grader(spec)?;
        let rubric = test == Test::Graders && !grader.models().is_empty();
        let test = if rubric { Test::Rubrics } else { test };
        Ok(Self { test, grader, rate: None, spelt_out: false })
    }
}

impl Engine {
    /// The scorecard that the config gives an alias or a routed callsite.
    pub fn scorecard(&self, alias: &str) -> Result<&ScorecardConfig, SetupError> {
        let (section, config) = match self.parts.aliases.get(alias) {
            Some(config) => ("aliases", config.scorecard.as_ref()),
            None => {
                ("callsites", self.parts.callsites.get(alias).and_then(|it| it.scorecard.as_ref()))
            }
        };
        let place = format!("[{section}.{alias:?}.scorecard]");
        match config.filter(|config| config.has_own_metric()) {
            Some(config) => config.validate().map(|()| config).map_err(|why| why.at(place)),
            None => Err(SetupError::new(format!(
                "`{alias}` needs a scorecard with a metric of your own, since a judge cannot \
                 approve a model alone; add `compliance`, `required_facts`, `max_disallowed`, \
                 `max_invalid_tool_calls` or `bar` to {place}"
            ))),
        }
    }
}

/// The configured model that is `target`, with the very parameters that it was promoted with.
fn serving(engine: &Engine, target: &Target) -> Result<Arc<dyn Provider>, SetupError> {
    let found = [&target.name, &target.model].into_iter().filter_map(|it| engine.model(it).ok());
    let mut same = found.filter(|model| Target::of(model.info()).is_same_model(target));
    same.next().ok_or_else(|| {
        SetupError::new(format!(
            "the current model is {target}, which the config no longer has as `{}`; put it back, \
             or compare with recorded answers by `--recorded-baseline`",
            target.name
        ))
    })
}

fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
}

fn subject(alias: &str, dataset: &Manifest, candidate: &ModelInfo) -> Result<Digest, StoreError> {
    let ModelInfo { provider, model, endpoint, api, set, .. } = candidate;
    let who = serde_json::to_vec(&(provider, model, endpoint, api, set))?;
    let mut hasher = Hasher::new("evaluation subject");
    Ok(hasher.field(alias).field(&dataset.name).field(dataset.digest.0).field(who).finish())
}

fn thresholds_hash(
    config: &ScorecardConfig,
    panel: &Panel,
    tasks: &[Task],
) -> Result<Digest, StoreError> {
    let graders: Vec<_> = panel.used.iter().map(|used| (&used.name, &used.version)).collect();
    let judged = tasks.iter().filter(|task| task.judge.is_some());
    let criteria: BTreeSet<_> = judged.map(|task| &task.criteria).collect();
    Ok(Digest::of(serde_json::to_vec(&(config, graders, criteria))?))
}
