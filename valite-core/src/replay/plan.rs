//! The routing plan: what could move, and what that would save. It never overclaims.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use valite_stats::screen;

use super::{Screening, Verdict, assess::REJECTED, trial::Trial};
use crate::{
    Engine, Money,
    provider::{Action, Change, ModelInfo},
    triage::{Contract, State, Triage},
};

/// A route needs evidence on at least this share of its callsite's spend.
const LEAST_TESTED: f64 = 0.9;
const SECONDS_A_DAY: f64 = 86_400.0;
const DAYS_A_MONTH: f64 = 30.0;

/// A proposal. Screening only shortlists, and the gate is the user's own metric.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The model that each callsite could move to.
    pub routes: BTreeMap<String, String>,
    /// What the routes would have saved over the logs' whole volume.
    pub saving_usd: Option<Money>,
    /// Its 95% interval.
    pub saving_interval_usd: Option<[Money; 2]>,
    /// Its share of `spend_usd`.
    pub saving_share: Option<f64>,
    /// The saving in 30 days, if every call has a time and the logs span a day.
    pub monthly_saving_usd: Option<Money>,
    /// Its 95% interval.
    pub monthly_interval_usd: Option<[Money; 2]>,
    /// The known cost of all the calls in the logs.
    pub spend_usd: Option<Money>,
    /// The evidence behind each route.
    pub tested: BTreeMap<String, Tested>,
    /// Why each anchor, and each callsite with a screened-in candidate but no route, stays.
    pub left_out: BTreeMap<String, String>,
    /// The most false passes to expect, on average, among this many callsites.
    pub expected_false_passes: f64,
}

/// What a route was tested as. It covers only traffic like this.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tested {
    /// The candidate, with its API and the parameters that it sets.
    pub model: ModelInfo,
    /// The model that the config says serves the callsite.
    pub incumbent: Option<String>,
    /// The callsite's calls, by the model that they asked for.
    pub captured_models: BTreeMap<String, u64>,
    /// The APIs that the tested calls were captured in.
    pub apis: BTreeSet<String>,
    /// How requests had to change.
    pub changes: BTreeSet<Change>,
    /// The tenants whose calls could be sampled and sent.
    pub tenants: BTreeSet<String>,
    /// The callsite's other tenants, of whom the evidence says nothing.
    pub untested_tenants: BTreeSet<String>,
    /// The share of the callsite's spend that is on calls like those tested.
    pub tested_share: f64,
    /// What it would have saved over the logs' whole volume.
    pub saving_usd: Money,
    /// Its 95% interval.
    pub saving_interval_usd: [Money; 2],
    /// Whether the calls are steps of an agent, which might take more steps on another model.
    pub per_step: bool,
}

/// Why a screened-in candidate gets no route.
#[derive(Debug, thiserror::Error)]
enum Unfit {
    #[error("format holds, quality untested; add a judge, or a grader of the content")]
    FormatOnly,
    #[error("only {:.0}% of its spend could be tested, and a route needs 90%", (.0 * 100.0).floor())]
    Untested(f64),
    #[error("calls ask for several answers, and it gives one, so their costs do not compare")]
    FewerAnswers,
    #[error("a cost is unknown, so no saving is claimed; add the missing price")]
    Unpriced,
    #[error("it holds up, but is not shown to be cheaper")]
    Dearer,
}

impl Plan {
    pub(super) fn new(engine: &Engine, triage: &Triage, results: &[(Trial, Screening)]) -> Self {
        let mut plan = Self { spend_usd: triage.spend_usd, ..Self::default() };
        let anchors = triage.callsites.iter().filter(|site| site.state == State::Anchor);
        plan.left_out.extend(anchors.map(|site| (site.name.clone(), site.reason.clone())));

        let (mut screened, mut unpriced) = (0, false);
        for rivals in results.chunk_by(|(_, a), (_, b)| a.callsite == b.callsite) {
            screened += usize::from(rivals.iter().any(|(_, row)| row.items > 0));
            let passed = rivals.iter().filter(|(_, row)| row.verdict == Verdict::ScreenedIn);
            let options = passed.map(|(trial, row)| (row, Tested::new(engine, trial, row)));
            let best =
                options.min_by_key(|(row, route)| (route.is_err(), row.cost.per_accepted_usd));
            match best {
                Some((row, Ok(route))) => {
                    plan.routes.insert(row.callsite.clone(), row.candidate.clone());
                    plan.tested.insert(row.callsite.clone(), route);
                }
                Some((row, Err(why))) => {
                    unpriced |= matches!(why, Unfit::Unpriced);
                    plan.left_out
                        .insert(row.callsite.clone(), format!("`{}`: {why}", row.candidate));
                }
                None => {}
            }
        }
        plan.expected_false_passes = screen::expected_false_passes(screened);
        if triage.spend_usd.is_some() && !(unpriced && plan.routes.is_empty()) {
            plan.add_up(triage);
        }
        plan
    }

    fn add_up(&mut self, triage: &Triage) {
        let total = |of: fn(&Tested) -> Money| self.tested.values().map(of).sum::<Money>();
        let saving = total(|route| route.saving_usd);
        let ends = [total(|it| it.saving_interval_usd[0]), total(|it| it.saving_interval_usd[1])];
        self.saving_usd = Some(saving);
        self.saving_interval_usd = Some(ends);
        self.saving_share = triage.spend_usd.and_then(|spend| saving.share_of(spend));

        let span = triage.period.map(|(first, last)| last.duration_since(first).as_secs_f64());
        let days = span.map(|seconds| seconds / SECONDS_A_DAY).filter(|&days| days >= 1.0);
        let monthly = |usd: Money| Money::from_f64(usd.to_f64() * DAYS_A_MONTH / days?);
        self.monthly_saving_usd = monthly(saving);
        self.monthly_interval_usd = monthly(ends[0]).zip(monthly(ends[1])).map(Into::into);
    }
}

impl Tested {
    fn new(engine: &Engine, trial: &Trial, row: &Screening) -> Result<Self, Unfit> {
        let (lane, site) = (&trial.lane, &trial.lane.site);
        if site.method.checks_format_only() {
            return Err(Unfit::FormatOnly);
        }
        if row.tested_share < LEAST_TESTED - 1e-9 {
            return Err(Unfit::Untested(row.tested_share));
        }
        let single = |it: &Change| it.parameter == Change::CHOICES && it.action == Action::Dropped;
        if row.changes.iter().any(single)
            && trial.calls().any(|(call, ..)| call.prompt().settings.choices > Some(1))
        {
            return Err(Unfit::FewerAnswers);
        }
        let [saving_usd, lower, upper] = saving(trial).ok_or(Unfit::Unpriced)?;
        if lower <= Money::ZERO {
            return Err(Unfit::Dearer);
        }
        let permitted = |tenant: &String| {
            let mut models = [&lane.candidate].into_iter().chain(site.method.onlookers());
            models.all(|model| engine.privacy().permits(Some(tenant), model.info()).is_ok())
        };
        let (tenants, barred): (_, BTreeSet<_>) =
            site.callsite.tenants.iter().cloned().partition(permitted);
        Ok(Self {
            model: lane.info().clone(),
            incumbent: site.method.settings.incumbent.clone(),
            captured_models: site.callsite.models.clone(),
            apis: lane.apis.iter().map(|&api| api.to_owned()).collect(),
            changes: row.changes.clone(),
            tenants,
            untested_tenants: &barred | &site.callsite.blocked_tenants,
            tested_share: row.tested_share,
            saving_usd,
            saving_interval_usd: [lower, upper],
            per_step: site.callsite.contract == Contract::Tools,
        })
    }
}

/// The saving and the ends of its interval, from what each sampled call cost on the two models.
///
/// The captured costs carry the incumbent's cache discounts. Calls that were skipped or that the
/// candidate rejected stay at the incumbent's cost.
fn saving(trial: &Trial) -> Option<[Money; 3]> {
    let mut costs = Vec::new();
    for (call, assessment, weight) in trial.calls() {
        let Some(captured) = call.cost() else { continue };
        let own = match &assessment.candidate {
            Some(answer) => answer.cost?,
            None if assessment.score.is(REJECTED) => captured,
            None => continue,
        };
        costs.push((weight * own.to_f64(), weight * captured.to_f64()));
    }
    let ratio = valite_stats::cost::ratio(&costs).ok()?;
    let spend = trial.lane.site.callsite.replayable_spend_usd.to_f64() * trial.lane.coverage;
    let saved = |ratio: f64| Money::from_f64(spend * (1.0 - ratio));
    Some([saved(ratio.estimate)?, saved(ratio.interval.upper)?, saved(ratio.interval.lower)?])
}
