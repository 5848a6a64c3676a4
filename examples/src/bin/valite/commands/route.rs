use crate::{
    context::Context,
    exit::{Exit, Outcome},
};

/// Show the model that serves an alias or a routed callsite now
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite route support-fast --tenant acme")]
pub(crate) struct Args {
    /// The alias, or a routed callsite
    alias: String,
    /// The tenant to ask for
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let engine = context.state_engine().await?;
        context.show(&engine.route(&self.alias, self.tenant.as_deref()).await?)?;
        Ok(Exit::Done)
    }
}
