use serde::Serialize;
use valite_core::{
    Warning,
    report::terminal::{Page, Terminal, inert},
};
use valite_examples::{Config, Failure, Setup};
use valite_providers::{queue::Worker, registry::Registry};

use crate::{
    console,
    context::Context,
    exit::{Exit, Outcome},
};

/// Send the requests of commands run with --distributed, using this machine's keys
///
/// It serves the models that its config names, until it is stopped. The first Ctrl-C or SIGTERM
/// lets it finish what is under way.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite worker --state postgres://valite@db/valite --region eu")]
pub(crate) struct Args {
    /// Where this worker runs. It then sends only to providers there, and may be given the data of
    /// tenants with `regions`
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    region: Option<String>,
    /// A model to serve besides those that the config names (may be repeated)
    #[arg(long = "model", value_name = "MODEL")]
    models: Vec<String>,
}

/// What a worker did before it was stopped.
#[derive(Debug, Default, Serialize)]
struct Shift {
    models: Vec<String>,
    sent: u64,
    warnings: Vec<Warning>,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let config = context.config()?;
        let registry = Setup::registry(&config)?;
        let mut shift = self.choose(&config, &registry)?;
        let models = shift.models.iter().map(|name| registry.bare(name));
        let models = models.collect::<Result<Vec<_>, _>>()?;
        let worker = Worker::new(&context.queue().await?, models, self.region.as_deref())?;
        console::warn(&shift.warnings);
        console::tell(&format!("serving {}\n", inert(&shift.models.join(", "))));
        let worker = worker.notices(|notice| console::tell(&format!("{}\n", inert(notice))));
        shift.sent = worker.run(Context::interrupt()).await?;
        context.show(&shift)?;
        Ok(Exit::Done)
    }

    /// Workers may share a config and each hold some of the keys, so a model that this one cannot
    /// serve is an error only if it was asked for, or if none is left.
    fn choose(&self, config: &Config, registry: &Registry) -> Result<Shift, Failure> {
        let check = |name: &str| Worker::can_serve(&*registry.bare(name)?, self.region.as_deref());
        let mut shift = Shift::default();
        let mut named = config.models();
        // A price may be for a model as it was captured, with no provider.
        let priced = config.prices.models.keys().filter(|name| check(name).is_ok());
        named.extend(priced.chain(&self.models).map(String::as_str));
        for name in named {
            match check(name) {
                Ok(()) => shift.models.push(name.to_owned()),
                Err(error) if self.models.iter().any(|it| it == name) => return Err(error.into()),
                Err(error) => {
                    let message = format!("`{name}` is not served: {error}");
                    shift.warnings.push(Warning::new("model_not_served", message));
                }
            }
        }
        if shift.models.is_empty() {
            console::warn(&shift.warnings);
            return Err(
                "there is no model to serve; name one in the config, or with --model".into()
            );
        }
        Ok(shift)
    }
}

impl Terminal for Shift {
    fn write(&self, page: &mut Page) {
        page.text(&format!("Stopped. Requests sent: {}.", self.sent));
    }

    /// They were told at the start.
    fn warnings(&self) -> &[Warning] {
        &[]
    }
}
