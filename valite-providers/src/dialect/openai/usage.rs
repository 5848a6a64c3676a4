//! Tokens and stated costs, as OpenAI and the compatible vendors report them.

use serde::Deserialize;
use valite_core::{Decimal, Money, Reply, Usage};

use crate::dialect::{
    json::Raw,
    read::{counted, total},
};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Billed<'a> {
    prompt_tokens: Raw<'a>,
    input_tokens: Raw<'a>,
    completion_tokens: Raw<'a>,
    output_tokens: Raw<'a>,
    total_tokens: Raw<'a>,
    prompt_tokens_details: Option<Details<'a>>,
    input_tokens_details: Option<Details<'a>>,
    completion_tokens_details: Option<Details<'a>>,
    output_tokens_details: Option<Details<'a>>,
    // The vendors' own names for what the details hold.
    cached_tokens: Raw<'a>,
    num_cached_tokens: Raw<'a>,
    prompt_cache_hit_tokens: Raw<'a>,
    cache_read_input_tokens: Raw<'a>,
    cache_creation_input_tokens: Raw<'a>,
    cost: Raw<'a>,
    cost_details: Raw<'a>,
    cost_in_usd_ticks: Raw<'a>,
    is_byok: Raw<'a>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
#[expect(clippy::struct_field_names, reason = "the API names them")]
struct Details<'a> {
    cached_tokens: Raw<'a>,
    cache_write_tokens: Raw<'a>,
    audio_tokens: Raw<'a>,
    reasoning_tokens: Raw<'a>,
}

fn most<const N: usize>(counts: [Raw<'_>; N]) -> u64 {
    counts.into_iter().map(Raw::count).max().unwrap_or_default()
}

impl Billed<'_> {
    /// Writes into `reply` whatever is stated.
    pub(super) fn record(&self, reply: &mut Reply) {
        reply.usage = self.usage().or(reply.usage);
        reply.stated_cost = self.cost().or(reply.stated_cost);
    }

    fn usage(&self) -> Option<Usage> {
        let input = self.prompt_tokens_details.or(self.input_tokens_details).unwrap_or_default();
        let output =
            self.completion_tokens_details.or(self.output_tokens_details).unwrap_or_default();
        let mut usage = counted(Usage {
            input_tokens: most([self.prompt_tokens, self.input_tokens]),
            cache_read_tokens: most([
                input.cached_tokens,
                self.cached_tokens,
                self.num_cached_tokens,
                self.prompt_cache_hit_tokens,
                self.cache_read_input_tokens,
            ]),
            cache_write_tokens: most([input.cache_write_tokens, self.cache_creation_input_tokens]),
            long_cache_write_tokens: 0,
            output_tokens: most([self.completion_tokens, self.output_tokens]),
            reasoning_tokens: output.reasoning_tokens.count(),
        })?;
        // Some vendors leave audio or reasoning out of the two counts, and only the total shows it.
        let stated = total([usage.input_tokens, usage.output_tokens]);
        match self.total_tokens.count().saturating_sub(stated) {
            0 => {}
            gap if gap == input.audio_tokens.count() => usage.input_tokens += gap,
            gap if gap == usage.cache_read_tokens && gap > usage.input_tokens => {}
            gap => {
                usage.output_tokens += gap;
                usage.reasoning_tokens = usage.reasoning_tokens.max(gap);
            }
        }
        if usage.cache_read_tokens > usage.input_tokens {
            usage.input_tokens = total([usage.input_tokens, usage.cache_read_tokens]);
        }
        Some(usage)
    }

    fn cost(&self) -> Option<Money> {
        const TICK_DECIMALS: u32 = 10;
        if let Some(ticks @ 0..) = self.cost_in_usd_ticks.whole::<i64>() {
            return Some(Money::usd(Decimal::new(ticks, TICK_DECIMALS)));
        }
        let mut dollars = self.cost.number().or_else(|| self.cost.get("total_cost").number())?;
        // With the team's own key, a router's `cost` is only its fee.
        if self.is_byok.is_true() {
            dollars += self.cost_details.get("upstream_inference_cost").number()?;
        }
        Money::from_f64(dollars).filter(|cost| *cost >= Money::ZERO)
    }
}
