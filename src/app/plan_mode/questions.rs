//! A card as a question for a host's own tool, and its answer as a move.

use serde::{Deserialize, Serialize};

use crate::cookoff::Id;
use crate::cookoff::rules::chef::Move;
use crate::cookoff::rules::{Choice, Decision};
use crate::spec::{Spec, markdown};
use crate::sys::text::{clip, one_line};

/// Claude Code refuses more, and also fewer than two.
const MOST_OPTIONS: usize = 4;
const LABEL_CELLS: usize = 56;
const LINES_SHOWN: usize = 2;
const CONTEXT_CELLS: usize = 300;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HostQuestion {
    pub id: Id,
    pub text: String,
    pub options: Vec<HostOption>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HostOption {
    pub label: String,
    pub description: String,
    effect: Effect,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Effect {
    /// By its sentence and not its key, which `jeff tui` may have given to another meanwhile.
    Settle(String),
    Dismiss,
    Nothing,
}

/// What the user did with one question.
#[derive(Debug, Default)]
pub struct HostAnswer {
    /// An option's label, or words of their own.
    pub chosen: Option<String>,
    /// What they wrote beside it.
    pub note: Option<String>,
}

impl HostQuestion {
    pub fn of_card(card: &Decision, spec: &Spec) -> Self {
        let quoted = |line: &usize| {
            let words = markdown::plain(&spec.sentences_at(*line).join(" "));
            format!("The plan says: “{}”", clip(&words, CONTEXT_CELLS))
        };
        let stakes = card.question.stakes.name();
        let mut lines = vec![format!("{} ({stakes} stakes)", card.question.text)];
        lines.extend(card.question.lines.iter().take(LINES_SHOWN).map(quoted));
        lines.push(card.why());
        let (shown, others) = card.choices.split_at(card.choices.len().min(MOST_OPTIONS));
        lines.extend(others.iter().map(|choice| format!("Or type {} for: {choice}", choice.key)));

        let spare = [
            HostOption::new("Leave it open", "The plan lists it as not decided.", Effect::Nothing),
            HostOption::new("It needs no decision", "It is not asked again.", Effect::Dismiss),
        ];
        let options = shown.iter().map(|choice| HostOption::of_choice(choice, spec)).chain(spare);
        Self::new(card.id, &lines, options.take(MOST_OPTIONS).collect())
    }

    /// Only the user can change a decision, so a model's new words for one are put to them.
    pub fn of_rewording(decision: &Decision, earlier: &str, now: &str) -> Self {
        let lines = [
            decision.question.text.clone(),
            "The revised plan has changed this decision. Which holds?".into(),
        ];
        let options = vec![
            HostOption::new("As the plan has it now", now, Effect::Settle(now.to_owned())),
            HostOption::new("As it was decided", earlier, Effect::Nothing),
        ];
        Self::new(decision.id, &lines, options)
    }

    /// The id makes each text unique, which Claude Code needs.
    fn new(id: Id, lines: &[String], options: Vec<HostOption>) -> Self {
        let mut lines: Vec<_> = lines.iter().map(|line| one_line(line)).collect();
        lines.dedup();
        Self { id, text: format!("{id}: {}", lines.join("\n")), options }
    }

    pub fn move_for(&self, HostAnswer { chosen, note }: HostAnswer) -> Option<Move> {
        let written = |words: Option<String>| words.filter(|words| !one_line(words).is_empty());
        let (chosen, note) = (written(chosen), written(note));
        let option = self.options.iter().find(|option| Some(&option.label) == chosen.as_ref());
        let words = match (option.map(|option| &option.effect), note) {
            (Some(Effect::Settle(sentence)), None) => sentence.clone(),
            (Some(Effect::Settle(sentence)), Some(note)) => {
                format!("{}, {note}", sentence.trim_end_matches('.'))
            }
            (Some(Effect::Dismiss), _) => return Some(Move::Dismiss(self.id)),
            (Some(Effect::Nothing), _) => return None,
            (None, note) => {
                chosen.into_iter().chain(note).reduce(|it, more| format!("{it}, {more}"))?
            }
        };
        Some(Move::Answer(self.id, words))
    }
}

impl HostOption {
    fn new(label: &str, description: &str, effect: Effect) -> Self {
        Self { label: one_line(label), description: one_line(description), effect }
    }

    fn of_choice(choice: &Choice, spec: &Spec) -> Self {
        let sentence = &choice.answer.decision;
        let label = clip(sentence, LABEL_CELLS);
        let whole = choice.to_string();
        // A sentence that fits in the label is not said twice.
        let rest = whole.strip_prefix(&*label).unwrap_or(&whole).to_owned();
        let effects = choice.effects(spec).into_iter().map(|effect| format!("It {effect}."));
        let description = [rest].into_iter().chain(effects).collect::<Vec<_>>().join(" ");
        let label = format!("{}) {label}", choice.key);
        Self::new(&label, &description, Effect::Settle(sentence.clone()))
    }
}
