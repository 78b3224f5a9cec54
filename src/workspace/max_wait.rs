//! How long a call may wait for its service, as a flag or a setting spells it.

use std::str::FromStr;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct MaxWait(pub Duration);

impl MaxWait {
    /// Long enough for a subscription's five-hour window to open again.
    pub const UNATTENDED: Self = Self(Duration::from_hours(6));
    /// For work that someone is likely to be watching.
    pub const BRIEF: Self = Self(Duration::from_mins(2));
}

impl FromStr for MaxWait {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span = if text == "0" { Ok(Span::new()) } else { text.parse() };
        span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
            .and_then(Duration::try_from)
            .map(Self)
            .map_err(|_| "expected a time with its unit, such as 90s, 30m, 8h or 2d, or 0")
    }
}

impl TryFrom<String> for MaxWait {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
