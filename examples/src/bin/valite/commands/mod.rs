//! The commands, a module each.

mod audit;
mod bar;
mod calibrate;
mod calls;
mod completions;
mod dataset;
mod demo;
mod evaluate;
mod init;
mod migrate;
mod promotion;
mod purge;
mod replay;
mod report;
mod rescore;
mod route;
mod runs;
mod triage;
mod worker;

use crate::{context::Context, exit::Outcome};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Demo(demo::Args),
    Init(init::Args),
    Calls(calls::Args),
    Triage(triage::Args),
    Replay(replay::Args),
    Calibrate(calibrate::Args),
    Report(report::Args),
    Runs(runs::Runs),
    Compare(runs::Compare),
    Rescore(rescore::Args),
    Dataset(dataset::Args),
    Purge(purge::Args),
    Bar(bar::Args),
    Evaluate(evaluate::Args),
    Promote(promotion::Promote),
    Expand(promotion::Expand),
    Rollback(promotion::Rollback),
    Route(route::Args),
    Audit(audit::Args),
    Worker(worker::Args),
    Migrate(migrate::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Demo(args) => args.run(context).await,
            Self::Init(args) => args.run(context).await,
            Self::Calls(args) => args.run(context).await,
            Self::Triage(args) => args.run(context).await,
            Self::Replay(args) => args.run(context).await,
            Self::Calibrate(args) => args.run(context).await,
            Self::Report(args) => args.run(context).await,
            Self::Runs(args) => args.run(context).await,
            Self::Compare(args) => args.run(context).await,
            Self::Rescore(args) => args.run(context).await,
            Self::Dataset(args) => args.run(context).await,
            Self::Purge(args) => args.run(context).await,
            Self::Bar(args) => args.run(context).await,
            Self::Evaluate(args) => args.run(context).await,
            Self::Promote(args) => args.run(context).await,
            Self::Expand(args) => args.run(context).await,
            Self::Rollback(args) => args.run(context).await,
            Self::Route(args) => args.run(context).await,
            Self::Audit(args) => args.run(context).await,
            Self::Worker(args) => args.run(context).await,
            Self::Migrate(args) => args.run(context).await,
            Self::Completions(args) => args.run(),
        }
    }
}
