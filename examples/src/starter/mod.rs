//! A first `valite.toml`, from what the logs hold.

mod choice;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use valite_core::{
    Money, Warning,
    report::{
        figures::count,
        terminal::{Page, Terminal, Tone},
    },
    triage::Survey,
};
use valite_providers::prices::Prices;

pub use choice::{Choice, Suggestion};

/// How many callsites, tenants or models a config lists.
const MOST_LISTED: usize = 50;

/// What a first config says. It displays as that config.
#[derive(Debug, Serialize)]
pub struct Starter {
    /// Where the config goes.
    pub config: String,
    /// The logs, as the config names them.
    pub captures: Vec<String>,
    /// The price catalogs, unless they are the public ones.
    pub catalogs: Option<Vec<String>>,
    /// How many calls the logs hold.
    pub calls: u64,
    /// The model with the most spend, and what to try in its place.
    #[serde(flatten)]
    pub choice: Choice,
    /// The dearest callsites, and every likely anchor.
    pub callsites: Vec<Site>,
    /// The calls of each tenant. None has consent yet.
    pub tenants: BTreeMap<String, u64>,
    /// The models that need a price.
    pub unpriced: BTreeSet<String>,
    /// The calls that the logs cut or masked, by the logging setting to change.
    pub not_logged: BTreeMap<String, u64>,
    /// What to know or fix.
    pub warnings: Vec<Warning>,
}

/// One callsite of a [`Starter`].
#[derive(Debug, Serialize)]
pub struct Site {
    /// Its name.
    pub name: String,
    /// Its calls.
    pub calls: u64,
    /// Their known cost.
    pub spend_usd: Option<Money>,
    /// Whether it looks like one of the team's own judges.
    pub anchor: bool,
    /// Its own model, where that is not the general one.
    pub choice: Option<Choice>,
}

impl Starter {
    /// The config at the path `config`, for the `captures` that were surveyed.
    pub fn new(
        config: String,
        captures: Vec<String>,
        catalogs: Option<Vec<String>>,
        survey: Survey,
        prices: &Prices,
    ) -> Self {
        let Survey { triage, tenants, not_logged, models, .. } = survey;
        let anchors = triage.callsites.iter().filter(|site| site.likely_anchor);
        let anchors: BTreeSet<_> = anchors.map(|site| &site.name).collect();
        let choice =
            Choice::among(models.iter().filter(|it| !anchors.contains(&it.callsite)), prices);
        let listed = triage.callsites.iter().enumerate();
        let listed = listed.filter(|(rank, site)| *rank < MOST_LISTED || site.likely_anchor);
        let callsites = listed.map(|(_, site)| Site {
            name: site.name.clone(),
            calls: site.calls,
            spend_usd: site.spend_usd,
            anchor: site.likely_anchor,
            choice: (!site.likely_anchor)
                .then(|| Choice::among(models.iter().filter(|it| it.callsite == site.name), prices))
                .filter(|own| own.captured_model.is_some() && own.model() != choice.model()),
        });
        let callsites = callsites.collect();
        let unpriced = models.iter().filter(|it| it.unpriced > 0);
        let unpriced = unpriced.filter_map(|it| it.model().requested.map(str::to_owned)).collect();
        // The config itself answers these.
        let mut warnings = triage.warnings;
        warnings.retain(|it| !["blocked_calls", "likely_anchor"].contains(&&*it.code));
        let calls = triage.calls;
        Self {
            config,
            captures,
            catalogs,
            calls,
            choice,
            callsites,
            tenants,
            unpriced,
            not_logged,
            warnings,
        }
    }
}

impl Terminal for Starter {
    fn write(&self, page: &mut Page) {
        let headline = format!("Wrote {} from {}.", self.config, count(self.calls, "call"));
        page.headline(Tone::Good, &headline);
        let anchors = self.callsites.iter().filter(|site| site.anchor).count() as u64;
        let (tenants, unpriced) = (self.tenants.len() as u64, self.unpriced.len() as u64);
        let candidates = match self.choice.candidates.as_slice() {
            [] => "Name the models to try in `candidates`.".to_owned(),
            models => format!("Check the suggested candidates: {}.", models.join(", ")),
        };
        let steps = [
            Some(candidates),
            (tenants > 0)
                .then(|| format!("Give or withhold consent for {}.", count(tenants, "tenant"))),
            (anchors > 0).then(|| format!("Check {}.", count(anchors, "likely anchor"))),
            (unpriced > 0).then(|| format!("Fill in the prices of {}.", count(unpriced, "model"))),
            Some("Run `valite triage`, then `valite replay --dry-run` to see the cost.".to_owned()),
        ];
        for (number, step) in (1..).zip(steps.into_iter().flatten()) {
            page.text(&format!("{number}. {step}"));
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
