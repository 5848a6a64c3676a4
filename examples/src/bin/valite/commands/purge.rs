use crate::{
    context::Context,
    exit::{Exit, Outcome},
};

/// Erase a tenant's text from the state, or whatever has passed retention
///
/// With no --tenant, it also erases all the text of tenants that have no policy or no consent in
/// the config. Your own logs are never touched.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite purge --tenant acme")]
pub(crate) struct Args {
    /// Erase all of this tenant's text, and nothing else (may be repeated)
    #[arg(long, value_name = "NAME")]
    tenant: Vec<String>,
    /// Say whose text would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        // Under the default config no tenant has a policy, and so every one would be erased.
        let config = if self.tenant.is_empty() {
            context.config()?
        } else {
            context.config_or_defaults()?
        };
        let engine = Context::offline_engine(config, context.store_if_any().await?).await?;
        let purge = if self.dry_run {
            engine.plan_purge(&self.tenant).await?
        } else {
            engine.purge(&self.tenant).await?
        };
        context.show(&purge)?;
        Ok(Exit::Done)
    }
}
