//! Calls, tokens and money, as the agents report them.

use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Both vendors price a token that is read from their cache at about a tenth of a fresh one.
const CACHE_READS_PER_TOKEN: u64 = 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u64,
    /// With those that were read from the cache.
    pub input_tokens: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_read_tokens: u64,
    pub output_tokens: u64,
    /// Millionths of a US dollar at the API's prices. Zero where the CLI reports none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub micro_usd: u64,
}

impl Usage {
    /// From a CLI's own count. The keys of `input` add up to all of it, the cache reads included.
    pub(super) fn reported(count: &Value, input: &[&str], cache_read: &str, output: &str) -> Self {
        let tokens = |key: &str| count[key].as_u64().unwrap_or(0);
        Self {
            input_tokens: input.iter().map(|key| tokens(key)).fold(0, u64::saturating_add),
            cache_read_tokens: tokens(cache_read),
            output_tokens: tokens(output),
            ..Self::default()
        }
    }

    pub(super) fn costing(self, dollars: &Value) -> Self {
        Self { micro_usd: (dollars.as_f64().unwrap_or(0.0) * 1e6).round() as u64, ..self }
    }

    /// What a running total holds that `counted` does not.
    pub(super) fn beyond(self, counted: Self) -> Self {
        self.combine(counted, u64::saturating_sub)
    }

    /// For agents that report nothing: four bytes a token.
    pub fn estimate(input: &str, output: &str) -> Self {
        let tokens = |text: &str| text.len().div_ceil(4) as u64;
        Self { input_tokens: tokens(input), output_tokens: tokens(output), ..Self::default() }
    }

    pub fn fresh_input_tokens(self) -> u64 {
        self.input_tokens.saturating_sub(self.cache_read_tokens)
    }

    /// What counts against a budget: a cache read weighs a tenth of any other token.
    pub fn tokens(self) -> u64 {
        self.fresh_input_tokens()
            .saturating_add(self.cache_read_tokens / CACHE_READS_PER_TOKEN)
            .saturating_add(self.output_tokens)
    }

    fn combine(self, other: Self, each: fn(u64, u64) -> u64) -> Self {
        Self {
            calls: each(self.calls, other.calls),
            input_tokens: each(self.input_tokens, other.input_tokens),
            cache_read_tokens: each(self.cache_read_tokens, other.cache_read_tokens),
            output_tokens: each(self.output_tokens, other.output_tokens),
            micro_usd: each(self.micro_usd, other.micro_usd),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        self.combine(more, u64::saturating_add)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        *self = *self + more;
    }
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}
