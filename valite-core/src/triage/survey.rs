//! What a first config needs to know of the logs, beyond their triage.

use std::collections::BTreeMap;

use super::{Triage, tally::count};
use crate::{
    Engine, Filter, Money,
    call::Fidelity,
    engine::{Captured, EngineError},
    pricing::PriceQuery,
};

/// A triage, with who made the calls and who served them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Survey {
    /// The callsites.
    pub triage: Triage,
    /// The calls of each tenant, whether or not it has consented.
    pub tenants: BTreeMap<String, u64>,
    /// The calls that the logs cut or masked, by the reason and the logging setting to change.
    pub not_logged: BTreeMap<String, u64>,
    /// The answered calls, by callsite and model.
    pub models: Vec<ModelUse>,
}

/// The calls that one callsite made to one model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelUse {
    /// The callsite.
    pub callsite: String,
    /// The API that they were written in.
    pub api: &'static str,
    /// How many there were.
    pub calls: u64,
    /// The cost of those whose cost is known.
    pub spend: Money,
    /// How many have token counts, and no price to go with them.
    pub unpriced: u64,
    model: [Option<String>; 4],
}

impl ModelUse {
    /// All that the logs say of the model.
    pub fn model(&self) -> PriceQuery<'_> {
        let [provider, url, requested, answered] = self.model.each_ref().map(Option::as_deref);
        PriceQuery { provider, url, requested, answered, service_tier: None }
    }
}

impl Engine {
    /// Reads the logs once, for what a config must say of them. Nothing is sent or stored.
    pub async fn survey(&self, filter: &Filter) -> Result<Survey, EngineError> {
        let (mut tenants, mut not_logged) = (BTreeMap::new(), BTreeMap::new());
        let mut models = BTreeMap::<_, (u64, Money, u64)>::new();
        let triage = self.triage_each(filter, |captured, cost, _| {
            let Captured { call, prompt, callsite, .. } = &captured;
            if let Some(tenant) = &call.tenant {
                count(&mut tenants, tenant);
            }
            if let Fidelity::NotReplayable(why) = &call.fidelity {
                count(&mut not_logged, why);
            }
            let Some(reply) = &call.reply else { return };
            let model = [&call.provider, &call.url, &prompt.model, &reply.model].map(Clone::clone);
            let key = (callsite.clone(), call.dialect.api(), model);
            let (calls, spend, unpriced) = models.entry(key).or_default();
            *calls += 1;
            *spend += cost.unwrap_or_default();
            *unpriced += u64::from(cost.is_none() && reply.usage.is_some());
        });
        let triage = triage.await?;
        let models =
            models.into_iter().map(|((callsite, api, model), (calls, spend, unpriced))| ModelUse {
                callsite,
                api,
                calls,
                spend,
                unpriced,
                model,
            });
        Ok(Survey { triage, tenants, not_logged, models: models.collect() })
    }
}
