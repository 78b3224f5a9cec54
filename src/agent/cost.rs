//! What a run or a task has cost, and the one way in which that is worded.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Usage;
use crate::sys::text::{compact, count, duration};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// By the agent's name.
    pub agents: BTreeMap<String, Usage>,
    pub seconds: u64,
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
            if usage.micro_usd > 0 {
                let cents = usage.micro_usd.div_ceil(10_000);
                write!(f, " (${}.{:02} at API prices)", cents / 100, cents % 100)?;
            }
            f.write_str(".")?;
        }
        Ok(())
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
