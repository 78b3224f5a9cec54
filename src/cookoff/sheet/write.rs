//! Writes the sheet. Each line starts with jeff's own words, and all others go through `inert`.

use super::labels::{self, Label, inert};
use super::standing;
use crate::cookoff::record::Cookoff;
use crate::cookoff::rules::{Assessment, Choice, Decision, Reason};
use crate::spec::{Spec, markdown};
use crate::sys::text::{clip, count};

const TITLE: &str = "# Review of “";
const LINES_SHOWN: usize = 3;
const CONTEXT_CELLS: usize = 1_500;
const HOW_TO_ANSWER: &str = "**To answer,** tick one box for a question (click it, or type an x \
    in front of the option), or else write after “Your own answer”, and send all of this text back. \
    Leave blank what is not yours to answer.";
const NO_OPTIONS: &str = "There are no options here, so write your answer below, or";
const REVIEWERS: &str = "Two AI reviewers, A and B, each picked an option without seeing the \
    other's pick. An option's price is what it costs or gives up.";

/// The verdict, the open cards and the decisions. `is_outdated` says that the spec has been edited.
pub fn whole(cookoff: &Cookoff, assessment: &Assessment, is_outdated: bool) -> String {
    let path = cookoff.spec_path.to_string_lossy();
    let title = cookoff.spec.outline().title.as_deref().unwrap_or(&path);
    let open = assessment.open();
    let mut parts = vec![format!("{TITLE}{}”", inert(title)), verdict(assessment, is_outdated)];
    parts.extend(introduction(open));
    parts.extend(open.iter().map(|card| question(cookoff, card)));
    let closed = assessment.decisions.iter().filter(|decision| decision.is_closed());
    let closed: Vec<_> = closed.map(|it| decided(it, &cookoff.spec)).collect();
    if !closed.is_empty() {
        parts.push("## Already settled".into());
        parts.push("These need no answer. If one looks wrong, tell whoever sent you this.".into());
        parts.push(closed.join("\n"));
    }
    parts.join("\n\n") + "\n"
}

/// Whether `text` is what [`whole`] writes, ticked or not.
pub fn is_whole_sheet(text: &str) -> bool {
    text.trim_start().starts_with(TITLE)
}

/// One card that can travel by itself.
pub fn card(cookoff: &Cookoff, card: &Decision) -> String {
    let mut parts = introduction(std::slice::from_ref(card));
    parts.push(question(cookoff, card));
    parts.join("\n\n") + "\n"
}

fn introduction(cards: &[Decision]) -> Vec<String> {
    let reviewers = cards.iter().any(|card| !card.choices.is_empty()).then_some(REVIEWERS);
    let how = (!cards.is_empty()).then_some(HOW_TO_ANSWER);
    reviewers.into_iter().chain(how).map(String::from).collect()
}

fn verdict(assessment: &Assessment, is_outdated: bool) -> String {
    let open = match assessment.open().len() {
        0 => "No question is open".to_owned(),
        1 => "1 question is open".to_owned(),
        open => format!("{} are open", count(open, "question")),
    };
    let hindrance = match assessment.holding_gate() {
        _ if is_outdated => "the spec has been edited since this review".into(),
        _ if !assessment.finished => "the review is not finished, so more may come".into(),
        _ if assessment.is_ready() && assessment.offline => {
            return format!("**Passes the automatic checks.** {open}. No reviewer has read it.");
        }
        _ if assessment.is_ready() => return format!("**Ready to build.** {open}."),
        0 => "the spec as a whole is still too vague".into(),
        holding => format!("{holding} must be answered before work starts"),
    };
    format!("**Not ready to build.** {open}, and {hindrance}.")
}

fn decided(decision: &Decision, spec: &Spec) -> String {
    let why = decision.grounds(spec).filter(|_| decision.reason == Reason::Remembered);
    format!(
        "- {}. {}\n  - Settled as: {} ({})",
        decision.id,
        inert(&decision.question.text),
        inert(standing::settled_as(decision)),
        why.map_or_else(|| standing::why(&decision.reason), |cited| inert(&cited).to_string())
    )
}

fn question(cookoff: &Cookoff, card: &Decision) -> String {
    let urgency =
        if card.holds_gate() { " **Work cannot start until this is answered.**" } else { "" };
    let mut parts = vec![
        format!("## {} {}", Label::Question(card.id), inert(&card.question.text)),
        format!("{} {}", Label::Spec, inert(&cookoff.spec_path.to_string_lossy())),
        format!(
            "{} {} The stakes are {}.{urgency}",
            Label::Standing,
            inert(&standing::sentence(card)),
            card.question.stakes.name()
        ),
    ];
    parts.extend(context(&cookoff.spec, card));
    let mut boxes: Vec<_> =
        card.choices.iter().map(|choice| option(&cookoff.spec, card, choice)).collect();
    boxes.push(format!("- [ ] **{}** {}.", Label::Dismiss, labels::FINE_AS_IT_IS));
    let label = Label::Boxes.to_string();
    let lead = if card.choices.is_empty() {
        format!("{NO_OPTIONS} {}", label.to_lowercase())
    } else {
        label
    };
    parts.extend([
        lead,
        boxes.join("\n"),
        Label::OwnAnswer.to_string(),
        format!("({} please keep this line.)", Label::End(card.id)),
    ]);
    parts.join("\n\n")
}

fn context(spec: &Spec, card: &Decision) -> Vec<String> {
    let mut said = Vec::new();
    for line in card.question.lines.iter().copied().take(LINES_SHOWN) {
        let words = markdown::plain(&spec.sentences_at(line).join(" "));
        // Code and HTML have no plain words.
        let words = if words.is_empty() { spec.line(line).trim().into() } else { words };
        let heading = spec.outline().heading_at(line).filter(|heading| heading.text != words);
        let place = heading.map(|heading| format!("Under “{}”, the", heading.text));
        let place = place.unwrap_or_else(|| "The".into());
        let file = spec.file_at(line).map_or("spec".into(), |file| format!("file {}", file.name));
        if !words.is_empty() {
            said.push(format!("{place} {file} says: “{}”", clip(&words, CONTEXT_CELLS)));
        }
    }
    said.dedup();
    let mut parts: Vec<_> = said.iter().map(|words| format!("> {}", inert(words))).collect();
    let mut add = |lead: &str, text: &str| {
        parts.extend((!text.is_empty()).then(|| format!("{lead}: {}", inert(text))));
    };
    if let Some(earlier) = &card.against {
        add("An earlier ruling is at stake", &earlier.in_full());
    }
    if let Some(need) = card.need().filter(|_| card.is_open()) {
        add(
            if need.blocks { "A person must do this" } else { "Only a person can tell" },
            &need.what,
        );
    }
    if let Some(follow_up) = &card.follow_up {
        add("The reviewers were also asked", &follow_up.text);
        add("They replied", &follow_up.reply);
    }
    parts
}

/// All that an option costs, as it stands on the sheet.
pub fn price(spec: &Spec, choice: &Choice) -> String {
    let price = match choice.answer.price.trim_end_matches('.') {
        "" => "none given",
        price => price,
    };
    let overruled = choice.answer.overrules.iter().map(|words| {
        format!(" It overrules the spec's words “{}”", markdown::plain(spec.words_of(words)))
    });
    format!("{price}.{}", overruled.collect::<String>())
}

fn option(spec: &Spec, card: &Decision, choice: &Choice) -> String {
    let mut details = vec![price(spec, choice)];
    details.extend(choice.clashes_with.iter().map(|id| format!("It would reopen {id}.")));
    details.extend(choice.is_earlier.then(|| "This was the earlier answer.".into()));
    let pickers = match choice.picked_by[..] {
        _ if card.is_sealed => labels::BY_UNKNOWN,
        [] => labels::BY_NEITHER,
        [seat] => labels::BY_ONE[seat],
        _ => labels::BY_BOTH,
    };
    format!(
        "- [ ] **{}** {}\n  - {} {}\n  - {} {pickers}.",
        Label::Choice(choice.key),
        inert(&choice.answer.decision),
        Label::Price,
        inert(&details.join(" ")),
        Label::PickedBy
    )
}
