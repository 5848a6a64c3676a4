use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use valite_core::{
    Engine, SetupError,
    bar::{Freezing, Proposal, Scores, Settings, USUAL_RUNS},
    eval::{Eval, Incomplete, Run},
};
use valite_examples::Failure;
use valite_graders::EvalCommand;
use valite_providers::import::read_text;

use crate::{
    console,
    context::Context,
    exit::{Exit, Outcome},
};

/// Far more than the most scores that a bar takes.
const MOST_MEGABYTES: u32 = 16;

/// Freeze a quality bar from your own metric, and check a change against it
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite bar freeze task-success --command ./eval.sh\n  \
                        valite bar check task-success --command ./eval.sh --plan RUN")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Set the bar from runs on today's models. Freezing again makes a new version
    #[command(after_help = "Example:\n  valite bar freeze task-success --scores baseline.txt")]
    Freeze {
        /// The bar's name
        name: String,
        #[command(flatten)]
        source: Source,
        /// How much worse a candidate may be, in standard deviations of the baseline's scores
        #[arg(long, default_value_t = Settings::default().k)]
        k: f64,
        /// The least margin, in the metric's own units
        #[arg(long, value_name = "MARGIN", default_value_t = Settings::default().min_margin)]
        min_margin: f64,
        /// A lower score is better, as with an error rate. The bar is then the mean plus the margin
        #[arg(long)]
        lower_is_better: bool,
    },
    /// Check a candidate's runs against the bar. Exits with 1 unless they pass
    #[command(
        after_help = "Example:\n  valite bar check task-success --command ./eval.sh --plan RUN"
    )]
    Check {
        /// The bar's name
        name: String,
        #[command(flatten)]
        source: Source,
        /// The replay whose routing plan is checked
        #[arg(long, value_name = "RUN", conflicts_with_all = ["alias", "candidate"])]
        plan: Option<String>,
        /// The alias whose candidate is checked
        #[arg(long, requires = "candidate")]
        alias: Option<String>,
        /// The model proposed for that alias
        #[arg(long, value_name = "MODEL", requires = "alias")]
        candidate: Option<String>,
    },
    /// List every version of a bar, and every check of it
    #[command(after_help = "Example:\n  valite bar history task-success")]
    History {
        /// The bar's name
        name: String,
    },
}

#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("source").args(["scores", "command"]).required(true)))]
struct Source {
    /// A file with one run's score a line
    #[arg(long, value_name = "FILE", conflicts_with_all = ["runs", "timeout"])]
    scores: Option<PathBuf>,
    /// A shell command that does one run, and prints its score as its last line
    #[arg(long, value_name = "CMD")]
    command: Option<String>,
    /// How many times to run the command, up to 100,000
    #[arg(long, value_name = "N", default_value_t = USUAL_RUNS)]
    runs: u32,
    /// The time limit for one run
    #[arg(long, value_name = "SECONDS", default_value_t = EvalCommand::DEFAULT_TIMEOUT.as_secs())]
    timeout: u64,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        match self.action {
            Action::Freeze { name, source, k, min_margin, lower_is_better } => {
                let eval = source.eval()?;
                let scores = source.scores(eval.as_ref())?;
                let engine = engine(context).await?;
                let settings = Settings { k, min_margin, lower_is_better };
                let freezing = engine.freeze_bar(&name, scores, settings).await?;
                context.show(&freezing)?;
                Ok(match freezing {
                    Freezing::Frozen(_) => Exit::Done,
                    Freezing::Stopped { .. } => Exit::StoppedEarly,
                })
            }
            Action::Check { name, source, plan, alias, candidate } => {
                let eval = source.eval()?;
                let scores = source.scores(eval.as_ref())?;
                let engine = engine(context).await?;
                let proposal = match (plan, alias.zip(candidate)) {
                    (Some(run), _) => engine.propose_plan(&run).await?,
                    (_, Some((alias, model))) => engine.propose_alias(&alias, &model).await?,
                    (None, None) => Proposal::Unstated,
                };
                let check = engine.check_bar(&name, scores, proposal).await?;
                context.show(&check)?;
                Ok(Exit::gate(check.passed()).unless(check.halt.as_ref()))
            }
            Action::History { name } => {
                let engine = context.state_engine().await?;
                context.show(&engine.bar_history(&name).await?)?;
                Ok(Exit::Done)
            }
        }
    }
}

async fn engine(context: &Context) -> Result<Engine, Failure> {
    let engine = Context::offline(context.config_or_defaults()?, context.store().await?).await?;
    Ok(context.watched(engine).build()?)
}

impl Source {
    fn eval(&self) -> Result<Option<Announced>, SetupError> {
        let Some(line) = &self.command else { return Ok(None) };
        let eval = EvalCommand::new(line, Path::new(""), Duration::from_secs(self.timeout))?;
        Ok(Some(Announced { eval, runs: self.runs }))
    }

    fn scores<'a>(&self, eval: Option<&'a Announced>) -> Result<Scores<'a>, Failure> {
        if let Some(eval) = eval {
            return Ok(Scores::of(eval, self.runs));
        }
        let path = self.scores.as_deref().ok_or("give `--scores` or `--command`")?;
        let name = path.display().to_string();
        let bytes = read_text(path, MOST_MEGABYTES);
        let bytes = bytes.map_err(|error| format!("cannot read {name}: {error}"))?;
        Ok(Scores::parse(&name, &String::from_utf8_lossy(&bytes))?)
    }
}

/// An eval that says how each run went, since one can take a long time.
struct Announced {
    eval: EvalCommand,
    runs: u32,
}

#[valite_core::async_trait]
impl Eval for Announced {
    fn name(&self) -> &str {
        self.eval.name()
    }

    fn version(&self) -> &str {
        self.eval.version()
    }

    async fn run(&self, run: &Run<'_>) -> Result<f64, Incomplete> {
        let outcome = self.eval.run(run).await;
        let news = outcome.as_ref().map_or_else(Incomplete::to_string, |it| format!("scored {it}"));
        console::tell(&format!("run {} of {} {news}\n", run.number, self.runs));
        outcome
    }
}
