//! A callsite's settings, with every name in them resolved.

use std::{collections::BTreeMap, sync::Arc};

use super::QualityMethod;
use crate::{Engine, Grader, Judge, Provider, SetupError, engine::ReplayConfig};

/// How candidates are tried at a callsite.
pub(super) struct Method {
    pub(super) settings: ReplayConfig,
    pub(super) candidates: Vec<Arc<dyn Provider>>,
    pub(super) control: Option<Arc<dyn Provider>>,
    /// Those that cost nothing come first, so that their failures save the others' calls.
    pub(super) graders: Vec<Arc<dyn Grader>>,
    pub(super) scorer: Scorer,
    /// The models that the judge and the graders ask, once for each time that they ask.
    pub(super) consultants: Vec<Arc<dyn Provider>>,
}

/// What scores an answer that has passed every check.
pub(super) enum Scorer {
    Judge(Arc<dyn Judge>),
    Graders,
    Proxy(Arc<dyn Grader>),
}

impl Method {
    fn new(engine: &Engine, mut settings: ReplayConfig) -> Result<Self, SetupError> {
        let mut seen = std::collections::HashSet::new();
        settings.candidates.retain(|name| seen.insert(name.clone()));
        let models = |names: &[String]| names.iter().map(|name| engine.model(name)).collect();
        let graders: Result<Vec<_>, _> =
            settings.graders.iter().map(|it| engine.grader(it)).collect();
        let mut graders = graders?;
        graders.sort_by_key(|grader| grader.models().len());
        let mut consulted: Vec<_> = graders.iter().flat_map(Grader::models).collect();

        let scorer = match (&settings.judge, &engine.parts.proxy) {
            (Some(judge), _) => {
                let judge = engine.judge(judge)?;
                consulted.extend(judge.models());
                Scorer::Judge(judge)
            }
            (None, Some(proxy)) if graders.is_empty() => Scorer::Proxy(Arc::clone(proxy)),
            (None, None) if graders.is_empty() && !settings.candidates.is_empty() => {
                return Err(SetupError::new("nothing measures quality; set `judge` or `graders`"));
            }
            (None, _) => Scorer::Graders,
        };
        let control = match (settings.control, &settings.incumbent, &scorer) {
            (Some(true), None, _) => return Err(SetupError::new("`control` needs `incumbent`")),
            (Some(true), Some(name), _) | (None, Some(name), Scorer::Proxy(_)) => {
                Some(engine.model(name)?)
            }
            _ => None,
        };
        let (candidates, consultants): (Result<_, _>, Result<_, _>) =
            (models(&settings.candidates), models(&consulted));
        Ok(Self {
            candidates: candidates?,
            consultants: consultants?,
            settings,
            control,
            graders,
            scorer,
        })
    }

    pub(super) fn measure(&self) -> QualityMethod {
        match self.scorer {
            Scorer::Judge(_) => QualityMethod::Judge,
            Scorer::Graders => QualityMethod::Graders,
            Scorer::Proxy(_) => QualityMethod::F1,
        }
    }

    /// The versions of the judge and the graders, by name.
    pub(super) fn versions(&self) -> BTreeMap<String, String> {
        let scorer = match &self.scorer {
            Scorer::Judge(judge) => Some((judge.name(), judge.version())),
            Scorer::Proxy(proxy) => Some((proxy.name(), proxy.version())),
            Scorer::Graders => None,
        };
        let graders = self.graders.iter().map(|grader| (grader.name(), grader.version()));
        graders.chain(scorer).map(|(name, version)| (name.into(), version.into())).collect()
    }

    /// Whether a pass would say that answers are well formed, and no more.
    pub(super) fn checks_format_only(&self) -> bool {
        matches!(self.scorer, Scorer::Graders)
            && self.graders.iter().all(Grader::checks_format_only)
    }

    /// The models that see a call besides the candidate.
    pub(super) fn onlookers(&self) -> impl Iterator<Item = &Arc<dyn Provider>> {
        self.control.iter().chain(&self.consultants)
    }
}

/// The method of every callsite. Making it checks the whole config before any log is read.
pub(super) struct Methods {
    general: Arc<Method>,
    own: BTreeMap<String, Arc<Method>>,
}

impl Methods {
    pub(super) fn new(engine: &Engine) -> Result<Self, SetupError> {
        let settings = &engine.parts.replay;
        let general = Method::new(engine, settings.clone()).map_err(|it| it.at("[replay]"))?;
        let mut own = BTreeMap::new();
        for (name, config) in engine.parts.callsites.iter().filter(|(_, config)| !config.anchor) {
            let method = Method::new(engine, settings.overridden_by(config));
            let method = method.map_err(|error| error.at(format_args!("[callsites.{name:?}]")))?;
            own.insert(name.clone(), Arc::new(method));
        }
        let methods = Self { general: Arc::new(general), own };
        if methods.all().all(|(_, method)| method.candidates.is_empty()) {
            let fix = "no model to try; add `candidates = [\"provider/model\"]` under [replay]";
            return Err(SetupError::new(fix));
        }
        Ok(methods)
    }

    pub(super) fn at(&self, callsite: &str) -> &Arc<Method> {
        self.own.get(callsite).unwrap_or(&self.general)
    }

    /// Each method, with the callsite that it is particular to.
    pub(super) fn all(&self) -> impl Iterator<Item = (Option<&str>, &Method)> {
        let own = self.own.iter().map(|(name, method)| (Some(name.as_str()), &**method));
        [(None, &*self.general)].into_iter().chain(own)
    }
}
