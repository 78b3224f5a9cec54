//! What a run or a task has cost or will cost, and the one way in which that is worded.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Usage;
use crate::sys::text::{compact, count, duration};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// By the agent's name.
    pub agents: BTreeMap<String, Usage>,
    pub seconds: u64,
}

/// What work that has yet to start is likely to use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Estimate {
    pub calls: u64,
    /// As a budget counts them.
    pub tokens: u64,
    pub micro_usd: u64,
}

impl Cost {
    pub fn add(&mut self, agent: &str, more: Usage) {
        *self.agents.entry(agent.to_owned()).or_default() += more;
    }

    pub fn total(&self) -> Usage {
        self.agents.values().fold(Usage::default(), |total, usage| total + *usage)
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |mut all, cost| {
            cost.agents.iter().for_each(|(agent, usage)| all.add(agent, *usage));
            all.seconds = all.seconds.saturating_add(cost.seconds);
            all
        })
    }
}

/// Whole sentences on one line, which suit a terminal and Markdown alike.
impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&count(self.total().calls as usize, "call"))?;
        if self.seconds > 0 {
            write!(f, " in {}", duration(self.seconds))?;
        }
        f.write_str(".")?;
        for (agent, usage) in self.agents.iter().filter(|(_, usage)| usage.tokens() > 0) {
            write!(f, " {agent} read {} tokens", compact(usage.fresh_input_tokens()))?;
            if usage.cache_read_tokens > 0 {
                write!(f, ", and {} more from its cache,", compact(usage.cache_read_tokens))?;
            }
            write!(f, " and wrote {}", compact(usage.output_tokens))?;
            write_money(f, usage.micro_usd)?;
            f.write_str(".")?;
        }
        Ok(())
    }
}

impl Estimate {
    #[must_use]
    pub fn scaled(self, times: u64, over: u64) -> Self {
        let scale = |number: u64| number.saturating_mul(times).div_ceil(over);
        Self {
            calls: scale(self.calls),
            tokens: scale(self.tokens),
            micro_usd: scale(self.micro_usd),
        }
    }
}

impl From<Usage> for Estimate {
    fn from(usage: Usage) -> Self {
        Self { calls: usage.calls, tokens: usage.tokens(), micro_usd: usage.micro_usd }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (calls, tokens) = (count(self.calls as usize, "call"), compact(self.tokens));
        write!(f, "about {calls} and {tokens} tokens")?;
        write_money(f, self.micro_usd)
    }
}

/// A subscription is not charged this, so the words say whose prices they are.
fn write_money(f: &mut fmt::Formatter<'_>, micro_usd: u64) -> fmt::Result {
    match micro_usd.div_ceil(10_000) {
        0 => Ok(()),
        cents => write!(f, " (${}.{:02} at API prices)", cents / 100, cents % 100),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_keeps_vendors_and_cache_reads_apart() {
        let old: Usage =
            serde_json::from_str(r#"{"calls":1,"input_tokens":9000,"output_tokens":400}"#).unwrap();
        let cached =
            Usage { input_tokens: 109_000, cache_read_tokens: 100_000, micro_usd: 81_200, ..old };
        let mut cost = Cost { seconds: 200, ..Cost::default() };
        cost.add("codex", old);
        cost.add("claude", cached);
        assert_eq!(
            cost.to_string(),
            "2 calls in 3 min 20 s. claude read 9k tokens, and 100k more from its cache, and wrote \
             400 ($0.09 at API prices). codex read 9k tokens and wrote 400."
        );
        assert_eq!((old.tokens(), cached.tokens()), (9_400, 19_400));
    }
}
