//! Building graders from the specs in a config or a dataset.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use serde_json::Value;
use valite_core::{
    Grader, SetupError,
    grader::{GraderFactory, GraderSpec},
};

use crate::{
    AllowedTools, Check, Citations, Combined, Command, NumberRule, Refusal, TokenF1,
    detect::Builtin,
    spec::{self, ArgumentsSpec, CommandSpec, FieldSpec, Settings},
};

type Built = Result<Arc<dyn Grader>, SetupError>;

/// Makes one kind of grader from its settings.
type Recipe = fn(Settings, &Scope<'_>) -> Built;

const KINDS: &[(&str, Recipe)] = &[
    ("agrees", agrees),
    ("all", |it, scope| shared(Combined::all(scope.build_each(it)?)?)),
    ("allowed_tools", allowed_tools),
    ("any", |it, scope| shared(Combined::any(scope.build_each(it)?)?)),
    ("citations", citations),
    ("cites", |it, _| shared(Check::cites(it.list()?)?)),
    ("command", command),
    ("contains", |it, _| shared(Check::contains(it.texts()?)?)),
    ("exact", |it, _| shared(Check::exact(&it.text()?))),
    ("f1", |it, _| it.none().and(shared(TokenF1))),
    ("field", field),
    ("forbidden_fields", |it, _| shared(Check::forbidden_fields(it.list()?)?)),
    ("forbids", |it, _| shared(Check::forbids(it.list()?)?)),
    ("json_valid", |it, _| it.none().and(shared(Check::json_valid()))),
    ("labels", |it, _| shared(Check::labels(it.list()?)?)),
    ("max_length", |it, _| shared(Check::length(0..=it.number("a whole number")?))),
    ("min_length", |it, _| shared(Check::length(it.number("a whole number")?..=usize::MAX))),
    ("no_secrets", |it, _| it.none().and(shared(Check::no_secrets(Builtin::default())))),
    ("nonempty", |it, _| it.none().and(shared(Check::nonempty()))),
    ("not", |it, scope| shared(Combined::not(scope.build(&GraderSpec(it.0))?))),
    ("number", number),
    ("refusal", refusal),
    ("regex", |it, _| shared(Check::regex(&it.text()?)?)),
    ("required_fields", |it, _| shared(Check::required_fields(it.list()?)?)),
    ("schema", schema),
    ("tool_arguments", tool_arguments),
];

/// The built-in graders, the named checks of a config and a user's own graders.
///
/// Equal specs give the same grader, so callsites that name one command share its process.
#[derive(Default)]
pub struct Graders {
    checks: BTreeMap<String, GraderSpec>,
    own: BTreeMap<String, Arc<dyn Grader>>,
    base: PathBuf,
    built: Mutex<HashMap<Value, Arc<dyn Grader>>>,
}

impl Graders {
    /// Validates every one of `checks`. Commands run in `base`, and files are found from it.
    pub fn new(checks: BTreeMap<String, GraderSpec>, base: &Path) -> Result<Self, SetupError> {
        Self::with_own(checks, base, [])
    }

    /// As [`Graders::new`], with a user's own graders, which `checks` may then name.
    pub fn with_own(
        checks: BTreeMap<String, GraderSpec>,
        base: &Path,
        own: impl IntoIterator<Item = Arc<dyn Grader>>,
    ) -> Result<Self, SetupError> {
        let graders = Self { checks, base: base.to_owned(), ..Self::default() };
        let graders = own.into_iter().fold(graders, Self::register);
        for name in graders.checks.keys() {
            if graders.own.contains_key(name) {
                return Err(SetupError::new(format!(
                    "two graders are called `{name}`; rename one"
                )));
            }
            graders.build(&name.as_str().into())?;
        }
        Ok(graders)
    }

    /// Adds a user's own grader, which specs can then ask for by its name.
    #[must_use]
    pub fn register(mut self, grader: Arc<dyn Grader>) -> Self {
        self.own.insert(grader.name().to_owned(), grader);
        self
    }
}

impl GraderFactory for Graders {
    fn build(&self, spec: &GraderSpec) -> Built {
        Scope { graders: self, within: Vec::new() }.build(spec)
    }

    fn definition(&self, name: &str) -> Option<GraderSpec> {
        self.checks.get(name).cloned()
    }
}

impl fmt::Debug for Graders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graders").field("checks", &self.checks).finish_non_exhaustive()
    }
}

/// Where a spec stands: inside which named checks, outermost first.
struct Scope<'a> {
    graders: &'a Graders,
    within: Vec<&'a str>,
}

impl Scope<'_> {
    fn build(&self, spec: &GraderSpec) -> Built {
        let Graders { checks, own, built, .. } = self.graders;
        let name = spec.0.as_str().map(str::trim);
        if let Some(grader) = name.and_then(|name| own.get(name)) {
            return Ok(Arc::clone(grader));
        }
        let built = || built.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(grader) = built().get(&spec.0) {
            return Ok(Arc::clone(grader));
        }
        let grader = match name.and_then(|name| checks.get_key_value(name)) {
            Some((name, spec)) => self.named_check(name, spec)?,
            None => self.built_in(spec)?,
        };
        Ok(Arc::clone(built().entry(spec.0.clone()).or_insert(grader)))
    }

    fn build_each(&self, specs: Settings) -> Result<Vec<Arc<dyn Grader>>, SetupError> {
        specs.read::<Vec<GraderSpec>>()?.iter().map(|spec| self.build(spec)).collect()
    }

    fn named_check(&self, name: &str, spec: &GraderSpec) -> Built {
        let within = [&self.within[..], &[name]].concat();
        if self.within.contains(&name) {
            let cycle = within.join(" → ");
            return Err(SetupError::new(format!("the check `{name}` refers to itself: {cycle}")));
        }
        let grader = Scope { graders: self.graders, within }.build(spec);
        shared(Combined::named(name, grader.map_err(|why| why.at(format_args!("checks.{name}")))?))
    }

    fn built_in(&self, spec: &GraderSpec) -> Built {
        let place = |why: SetupError| why.at(format_args!("grader `{spec}`"));
        let (kind, settings) = spec::split(&spec.0).map_err(place)?;
        let Some((_, recipe)) = KINDS.iter().find(|(name, _)| *name == kind) else {
            let Graders { checks, own, .. } = self.graders;
            let named = checks.keys().chain(own.keys()).filter(|_| settings.0.is_null());
            let known = KINDS.iter().map(|(name, _)| *name).chain(named.map(String::as_str));
            return Err(SetupError::unknown("grader", kind, known));
        };
        shared(Combined::named(spec.to_string(), recipe(settings, self).map_err(place)?))
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it is the last step of every recipe")]
fn shared(grader: impl Grader + 'static) -> Built {
    Ok(Arc::new(grader))
}

fn agrees(settings: Settings, _: &Scope<'_>) -> Built {
    shared(match settings.read::<Option<String>>()?.as_deref().map(str::trim) {
        None => Check::agrees(),
        Some("tools") => Check::agrees_on_tools(),
        Some("tool_names") => Check::agrees_on_tool_names(),
        Some(path) => Check::agrees_at(path)?,
    })
}

fn allowed_tools(settings: Settings, _: &Scope<'_>) -> Built {
    shared(Check::allowed_tools(settings.table_or(|names| {
        Ok(AllowedTools { tools: names.list()?.into_iter().collect(), ..AllowedTools::default() })
    })?))
}

fn citations(settings: Settings, _: &Scope<'_>) -> Built {
    shared(Check::citations(&settings.table_or(|short| {
        let default = Citations::default();
        Ok(Citations { pattern: short.read::<Option<_>>()?.unwrap_or(default.pattern), ..default })
    })?)?)
}

fn command(settings: Settings, scope: &Scope<'_>) -> Built {
    let CommandSpec { run, timeout_s } =
        settings.table_or(|line| Ok(CommandSpec { run: line.text()?, timeout_s: None }))?;
    let timeout = timeout_s
        .map_or(Ok(Command::DEFAULT_TIMEOUT), Duration::try_from_secs_f64)
        .map_err(|_| SetupError::new("`timeout_s` must be a number of seconds above 0"))?;
    shared(Command::new(&run, &scope.graders.base, timeout)?)
}

fn field(settings: Settings, scope: &Scope<'_>) -> Built {
    let FieldSpec { path, check } = settings.read()?;
    shared(Combined::field(&path, scope.build(&check)?)?)
}

fn number(settings: Settings, _: &Scope<'_>) -> Built {
    shared(Check::number(settings.table_or(|short| {
        let value = (!short.0.is_null()).then(|| short.number("a number")).transpose()?;
        Ok(NumberRule { value, ..NumberRule::default() })
    })?)?)
}

fn refusal(settings: Settings, _: &Scope<'_>) -> Built {
    shared(Check::refusal(settings.table_or(|short| {
        Ok(Refusal::expecting(short.read::<Option<String>>()?.as_deref().map_or("any", str::trim)))
    })?)?)
}

fn schema(settings: Settings, scope: &Scope<'_>) -> Built {
    shared(Check::schema(settings.table_or(|short| {
        let written = short.text()?;
        let text = if written.trim_start().starts_with('{') {
            written
        } else {
            let path = scope.graders.base.join(written.trim());
            std::fs::read_to_string(&path).map_err(|why| SetupError::new(why).at(path.display()))?
        };
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|why| SetupError::new(format!("the schema is not JSON: {why}")))
    })?)?)
}

fn tool_arguments(settings: Settings, scope: &Scope<'_>) -> Built {
    let ArgumentsSpec { tool, path, check } = settings.read()?;
    let mut grader = scope.build(&check)?;
    if let Some(path) = path {
        grader = Arc::new(Combined::field(&path, grader)?);
    }
    shared(Combined::tool_arguments(&tool, grader))
}
