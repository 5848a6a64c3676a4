//! Which workers are alive, and what each can send.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use valite_core::{Hasher, provider::ModelInfo};

/// The jobs that one model's workers take. Its name covers all that decides where a request ends
/// up, so a worker whose config differs from the coordinator's never sees the job.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub(super) struct Lane(pub(super) String);

impl Lane {
    /// A `resident` lane is only for workers that are tied to the model's region.
    pub(super) fn of(model: &ModelInfo, resident: bool) -> Self {
        let region = model.region.as_deref().unwrap_or_default().to_ascii_lowercase();
        let mut hasher = Hasher::new("lane");
        hasher.field(env!("CARGO_PKG_VERSION")).field(&model.name).field(&model.model);
        hasher.field(&model.endpoint).field(&model.api).field(region).number(resident.into());
        Self(hasher.finish().to_string())
    }
}

/// What a worker says with its heartbeat, for each lane that it serves.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Offer {
    pub(super) lane: Lane,
    pub(super) model: String,
    pub(super) endpoint: String,
    pub(super) concurrency: usize,
}

/// The offers of all the live workers.
#[derive(Clone, Debug, Default)]
pub(super) struct Roster(pub(super) Vec<Offer>);

impl Roster {
    /// How many of the lane's requests can be under way at once.
    pub(super) fn capacity(&self, lane: &Lane) -> usize {
        let offers = self.0.iter().filter(|offer| offer.lane == *lane);
        offers.fold(0, |sum, offer| sum.saturating_add(offer.concurrency))
    }

    /// Why nobody takes `model`'s requests, and what to do.
    pub(super) fn absence(&self, model: &ModelInfo, resident: bool) -> String {
        let ModelInfo { name, endpoint, .. } = model;
        let namesakes = self.0.iter().filter(|offer| offer.model == *name);
        let endpoints: BTreeSet<&str> = namesakes.map(|offer| &*offer.endpoint).collect();
        match (&model.region, endpoints.first()) {
            _ if self.0.is_empty() => {
                "no worker is running; start `valite worker` with the same `--state`".into()
            }
            (Some(region), _) if resident => format!(
                "no worker that sends to `{name}` is tied to `{region}`, where a tenant's data \
                 must stay; start `valite worker --region {region}` there"
            ),
            (_, None) => format!(
                "no worker sends to `{name}`; start one that has its key, with \
                 `valite worker --model {name}`"
            ),
            (_, Some(other)) if !endpoints.contains(&**endpoint) => format!(
                "the workers have `{name}` at {other}, and this config has it at {endpoint}; \
                 give them the same `base_url`"
            ),
            _ => format!(
                "the workers' `{name}` has another `api`, `region` or model, or they run another \
                 version of valite; make them the same"
            ),
        }
    }
}
