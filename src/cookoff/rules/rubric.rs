//! From the agents' scores and the open cards to five gauges and their gate.

use super::Decision;
use crate::cookoff::record::Exam;
use crate::cookoff::{ByDimension, Dimension, Kind, Level, Question, Score, Scores, Seat, Stakes};

/// An open high-stakes card holds its dimension at least here.
const HIGH_STAKES_FLOOR: f64 = 0.5;

#[derive(Debug, Clone, Default)]
pub struct Report {
    pub gauges: ByDimension<Gauge>,
    /// The mean of the spec as it stands.
    pub start: f64,
    /// The mean of the gauges: projected, since no model has read the decided spec.
    pub aggregate: f64,
    pub threshold: f64,
}

#[derive(Debug, Clone, Default)]
pub struct Gauge {
    pub value: f64,
    pub open: usize,
    pub gap: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grade {
    Clear,
    Weak,
    Failing,
}

impl Report {
    pub fn passes(&self) -> bool {
        within(self.aggregate, self.threshold)
    }
}

impl Grade {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Clear => "✓",
            Self::Weak => "⚠",
            Self::Failing => "✗",
        }
    }
}

impl Gauge {
    pub fn grade(&self) -> Grade {
        match rounded(self.value) {
            ..=0.25 => Grade::Clear,
            0.75.. => Grade::Failing,
            _ => Grade::Weak,
        }
    }
}

/// The higher of the two agents' scores: each one's first for `before`, its latest for `after`.
pub fn scores(exam: &Exam) -> Scores {
    let given = |seat: Seat| {
        let calls = exam.calls.iter().filter(move |(call, _)| call.seat == seat);
        calls.filter_map(|(_, scores)| scores.as_ref())
    };
    ByDimension::from_fn(|dimension| {
        let first = Seat::BOTH.into_iter().filter_map(|seat| given(seat).next());
        let latest = Seat::BOTH.into_iter().filter_map(|seat| given(seat).next_back());
        let before = first.map(|scores| scores[dimension].before).max();
        match (before, latest.map(|scores| &scores[dimension]).max_by_key(|score| score.after)) {
            (Some(before), Some(worst)) => {
                Score { before: before.max(worst.after), ..worst.clone() }
            }
            _ => exam.first_scores[dimension].clone(),
        }
    })
}

pub fn report(scores: &Scores, decisions: &[Decision], threshold: f64) -> Report {
    let (weak_cards, asked): (Vec<_>, Vec<_>) =
        decisions.iter().partition(|decision| decision.is_weak_card);
    let gauges = ByDimension::from_fn(|dimension| {
        let here = |decision: &&Decision| decision.question.dimension == dimension;
        let open = || decisions.iter().filter(here).filter(|decision| decision.is_open());
        // With no question of its own, a dimension gains from the others being settled.
        let unsettled = open_share(asked.iter().copied().filter(here))
            .or_else(|| open_share(asked.iter().copied()));
        let Score { before, after, gap } = &scores[dimension];
        let (before, after) = (f64::from(*before), f64::from(*after));
        let mut value = after + (before - after) * unsettled.unwrap_or(1.0);

        // The Chef's word on a weak dimension fills the gap that no question reached.
        let mut words = weak_cards.iter().copied().filter(here).peekable();
        let filled = words.peek().is_some() && words.all(Decision::is_closed);
        if filled {
            value = value.min(0.25 + (before - after) * unsettled.unwrap_or(0.0));
        }
        if open().any(|card| card.question.stakes == Stakes::High) {
            value = value.max(HIGH_STAKES_FLOOR);
        }
        Gauge { value, open: open().count(), gap: if filled { String::new() } else { gap.clone() } }
    });
    Report {
        start: mean(scores, |score| score.before.into()),
        aggregate: mean(&gauges, |gauge| gauge.value),
        gauges,
        threshold,
    }
}

/// The worst dimension, if the spec would miss the gate even with every question settled.
pub fn weakest(scores: &Scores, threshold: f64) -> Option<Dimension> {
    let passes = within(mean(scores, |score| score.after.into()), threshold);
    let worst = scores.iter().rev().max_by_key(|(_, score)| score.after);
    worst.filter(|_| !passes).map(|(dimension, _)| dimension)
}

/// A card for each dimension that keeps the spec from the gate though every question be settled.
pub fn weak_cards(scores: &Scores, any_asked: bool, threshold: f64) -> Vec<Question> {
    let level = |score: &Score| if any_asked { score.after } else { score.before };
    if within(mean(scores, |score| level(score).into()), threshold) {
        return Vec::new();
    }
    let weak = scores.iter().filter(|(_, score)| level(score) >= Level::HALF);
    let card = |(dimension, score): (Dimension, &Score)| {
        let gap = score.gap.trim_end_matches('.');
        let gap = if gap.is_empty() { String::new() } else { format!(": {gap}") };
        Question {
            kind: Kind::Missing,
            dimension,
            stakes: if level(score) > Level::HALF { Stakes::High } else { Stakes::Medium },
            lines: Vec::new(),
            text: format!(
                "The {} score is still weak, at {}{gap}. What should the spec say?",
                dimension.name(),
                f64::from(level(score))
            ),
        }
    };
    weak.map(card).collect()
}

/// The share of the decisions' weight that is not closed; `None` if there are none.
fn open_share<'a>(decisions: impl Iterator<Item = &'a Decision>) -> Option<f64> {
    let (open, total) = decisions.fold((0, 0), |(open, total), decision| {
        let weight = decision.question.stakes.weight();
        (open + if decision.is_closed() { 0 } else { weight }, total + weight)
    });
    (total > 0).then(|| f64::from(open) / f64::from(total))
}

fn mean<T>(values: &ByDimension<T>, value: impl Fn(&T) -> f64) -> f64 {
    values.iter().map(|(_, each)| value(each)).sum::<f64>() / Dimension::ALL.len() as f64
}

/// Compares as the report prints, so that a shown 0.30 never fails a gate of 0.3.
fn within(score: f64, threshold: f64) -> bool {
    rounded(score) <= threshold
}

pub fn rounded(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Clear, but for these dimensions.
    fn scoring(level: Level, weak: &[Dimension]) -> Scores {
        ByDimension::from_fn(|dimension| {
            let level = if weak.contains(&dimension) { level } else { Level::CLEAR };
            Score { before: level, after: level, gap: String::new() }
        })
    }

    #[test]
    fn the_gate_goes_by_the_score_as_it_is_printed() {
        assert!(within(0.304, 0.3) && !within(0.306, 0.3));
    }

    #[test]
    fn weak_dimensions_get_cards_only_if_they_keep_the_spec_from_the_gate() {
        let weak = [Dimension::Goals, Dimension::Boundaries];
        let scores = scoring(Level::THREE_QUARTERS, &weak);
        assert!(report(&scores, &[], 0.3).passes() && weak_cards(&scores, true, 0.3).is_empty());

        let cards = weak_cards(&scores, true, 0.2);
        let cards: Vec<_> = cards.iter().map(|card| (card.dimension, card.stakes)).collect();
        assert_eq!(cards, weak.map(|dimension| (dimension, Stakes::High)));
        assert_eq!(weakest(&scores, 0.2), Some(Dimension::Goals));
    }
}
