//! Calls and tokens.

use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    /// From a CLI's own count, in which the input may have several keys.
    pub(super) fn reported(count: &Value, input: &[&str], output: &str) -> Self {
        let tokens = |key: &&str| count[key].as_u64().unwrap_or(0);
        let input_tokens = input.iter().map(tokens).fold(0, u64::saturating_add);
        Self { calls: 0, input_tokens, output_tokens: tokens(&output) }
    }

    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// For agents that report nothing: four bytes a token.
    pub fn estimate(input: &str, output: &str) -> Self {
        let tokens = |text: &str| text.len().div_ceil(4) as u64;
        Self { calls: 0, input_tokens: tokens(input), output_tokens: tokens(output) }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(mut self, more: Self) -> Self {
        self += more;
        self
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.calls = self.calls.saturating_add(more.calls);
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }
}
