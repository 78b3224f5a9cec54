//! A ticket's text. The spec's words are copied, never reworded.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::excerpt::{copy, without_bare_heads};
use super::removal::{self, Removed};
use super::ticket::{Plan, Ticket, answer};
use crate::cookoff::rules::{Choice, Decision, Overruled, Tag};
use crate::cookoff::{Answer, Erratum};
use crate::spec::markdown::{literal, plain, plain_with_tags};
use crate::spec::topic::{self, Topic};
use crate::spec::{Block, BlockKind, Line, Lines, Spec, SpecFile};
use crate::sys::text::{clip, digest, list, pattern};

/// Criteria that take more than this are pointed to, since What holds them already.
const CRITERIA_BYTES: usize = 4_000;
/// A ticket names this many of the others.
const NEIGHBOURS: usize = 30;

const DECISIONS: &str = "### Decisions";
const DONE_WHEN: &str = "## Done When";
const AGENT_NOTE: &str = "## Agent Note";

/// The parts of a user story, which stand beside its criteria and are none.
static STORY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(as an?|i want( to)?|so that)\s*:"));

impl Plan {
    /// Changes when a builder would be told something else, and not when lines only move.
    pub fn digest(&self, ticket: &Ticket) -> String {
        digest(format!(
            "{}\n{}\n{}",
            ticket.part.title,
            ticket.part.priority,
            sections(self, ticket, Some(usize::MAX))
        ))
    }

    /// Whether a tracker holds it in an older form.
    pub fn is_stale(&self, ticket: &Ticket) -> bool {
        let now = std::cell::LazyCell::new(|| self.digest(ticket));
        ticket.exports.iter().any(|(_, export)| export.digest != *now)
    }

    /// The body under its title.
    pub fn page(&self, ticket: &Ticket) -> String {
        format!("# {}\n\n{}", ticket.part.title, self.body(ticket))
    }

    pub fn body(&self, ticket: &Ticket) -> String {
        self.body_within(ticket, usize::MAX)
    }

    /// In about `bytes` at most. The shared text gives way first, and a cut is pointed out.
    pub fn body_within(&self, ticket: &Ticket, bytes: usize) -> String {
        let others = section("\n\n## Built by other tickets", bullets(self.neighbours(ticket)));
        format!(
            "{}{}\n\n{}\n",
            sections(self, ticket, Some(bytes.saturating_sub(others.len()))),
            others.trim_end(),
            self.source(ticket)
        )
    }

    /// For a file of all tickets, which has [`Self::context`] once.
    pub(super) fn body_without_context(&self, ticket: &Ticket) -> String {
        format!("{}\n\n{}\n", sections(self, ticket, None), self.source(ticket))
    }

    /// The text that every ticket shares.
    pub(super) fn context(&self) -> String {
        let all = self.kept().flat_map(|ticket| answered(self, ticket));
        let all: BTreeMap<_, _> = all.map(|(decision, answer)| (decision.id, answer)).collect();
        shared(self, &Overruled::of(&self.spec, all.into_iter()), usize::MAX)
    }

    /// The titles of the other tickets; of many, those nearest to it in the work.
    fn neighbours<'a>(&'a self, ticket: &'a Ticket) -> impl Iterator<Item = String> {
        let others = || self.kept().filter(|other| !other.part.acceptance);
        let place = others().take_while(|other| other.id() != ticket.id()).count();
        let last_first = others().count().saturating_sub(NEIGHBOURS + 1);
        let near = others().skip(place.saturating_sub(NEIGHBOURS / 2).min(last_first));
        let near = near.filter(|other| other.id() != ticket.id()).take(NEIGHBOURS);
        near.map(|other| literal(&other.part.title))
    }

    fn source(&self, ticket: &Ticket) -> String {
        let (part, places) = (&ticket.part, self.places(&ticket.part.lines));
        let places = literal(&clip(&places, 200));
        let task = if part.label.is_empty() {
            String::new()
        } else {
            format!(" (task {})", literal(&part.label))
        };
        let name = literal(&self.spec_name);
        match (places.is_empty(), self.spec.files().is_empty()) {
            (true, _) => format!("Source: {name}."),
            (false, true) if part.lines.iter().cloned().flatten().nth(1).is_none() => {
                format!("Source: {name}, line {places}{task}.")
            }
            (false, true) => format!("Source: {name}, lines {places}{task}."),
            (false, false) => format!("Source: {places}{task}, beside {name}."),
        }
    }

    /// The files of the spec that no ticket copies.
    pub fn files_left_out(&self) -> impl Iterator<Item = &SpecFile> {
        self.spec.files().iter().filter(|file| {
            let holds = |lines: &Lines| lines.contains(&file.heading_line());
            let rest = |lines: &Lines| self.spec.slice(lines.end() + 1..=*file.lines.end());
            self.split.not_work.iter().any(|lines| holds(lines) && rest(lines).trim().is_empty())
        })
    }

    /// Its answers and criteria in brief, each line worked out only when it is asked for.
    pub fn gist<'a>(&'a self, ticket: &'a Ticket) -> impl Iterator<Item = String> {
        fn listed(head: &str, items: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
            items.enumerate().flat_map(move |(index, item)| {
                (index == 0).then(|| head.to_owned()).into_iter().chain([format!("- {item}")])
            })
        }
        let brief = |(decision, answer): (_, &Answer)| {
            format!("{} {}", label(decision), literal(&answer.decision))
        };
        let criteria = std::iter::once_with(|| criteria(self, ticket)).flatten();
        listed(DECISIONS, answered(self, ticket).map(brief)).chain(listed(DONE_WHEN, criteria))
    }

    /// The spec's opening paragraph.
    pub fn purpose(&self) -> String {
        let paragraphs =
            self.spec.outline().blocks.iter().filter(|block| block.kind == BlockKind::Paragraph);
        let mut texts = paragraphs
            .map(|block| self.spec.slice(block.lines.clone()))
            .filter(|text| !text.starts_with("**"));
        texts.next().map_or_else(
            || self.split.project.clone(),
            |text| clip(&plain(text), 1000).into_owned(),
        )
    }

    /// The default that a ticket takes for an open card, as "chose X over Y because Z".
    pub fn choice(decision: &Decision) -> String {
        let Some((taken, because)) = decision.fallback() else {
            return "left the choice to the planner, since nothing was offered".into();
        };
        let over = match alternatives(decision, &taken.answer) {
            others if others.is_empty() => others,
            others => format!(" over {others}"),
        };
        format!("chose “{}”{over} because {because}", taken.answer.decision)
    }
}

/// The options beside `taken`, each with its price.
fn alternatives(decision: &Decision, taken: &Answer) -> String {
    let others = decision.choices.iter().filter(|choice| !choice.says(&taken.decision));
    let quoted = |choice: &Choice| match choice.answer.price.trim_end_matches('.') {
        "" => format!("“{}”", choice.answer.decision),
        price => format!("“{}” ({price})", choice.answer.decision),
    };
    others.map(quoted).collect::<Vec<_>>().join(" or ")
}

fn answered<'a>(
    plan: &'a Plan,
    ticket: &'a Ticket,
) -> impl Iterator<Item = (&'a Decision, &'a Answer)> {
    plan.decisions(ticket).filter_map(|decision| Some((decision, answer(decision)?)))
}

fn decided<'a>(plan: &'a Plan, ticket: &'a Ticket) -> impl Iterator<Item = String> {
    answered(plan, ticket).map(|(decision, answer)| {
        let typed =
            decision.typed_words().map(|words| format!(" (The owner wrote: “{}”)", literal(words)));
        format!(
            "{} {} **→** {}{}",
            label(decision),
            literal(&decision.question.text),
            literal(&answer.decision),
            typed.unwrap_or_default()
        )
    })
}

fn label(decision: &Decision) -> String {
    format!("**{}**{}", decision.id, if decision.is_open() { " (a default)" } else { "" })
}

fn done_when<'a>(plan: &'a Plan, ticket: &'a Ticket) -> impl Iterator<Item = String> {
    let own =
        answered(plan, ticket).filter(|(decision, _)| !ticket.met_later.contains(&decision.id));
    let checks = own.map(|(decision, answer)| {
        let check = match &*answer.check {
            "" => format!("{} holds: {}", decision.id, literal(&answer.decision)),
            check => format!("{} ({})", literal(check), decision.id),
        };
        match plan.spec.contract_among(&decision.question.lines) {
            Some(file) => {
                format!("{check} Where {} says otherwise, it is wrong.", literal(&file.name))
            }
            None => check,
        }
    });
    std::iter::once_with(|| criteria(plan, ticket)).flatten().chain(checks)
}

fn errata<'a>(plan: &'a Plan, ticket: &'a Ticket) -> impl Iterator<Item = String> {
    let is_copied = |erratum: &&Erratum| {
        topic::holds(&ticket.part.lines, erratum.line)
            || topic::holds(&ticket.part.cited, erratum.line)
            || topic::holds(&plan.split.shared, erratum.line)
    };
    plan.errata.iter().filter(is_copied).map(|erratum| literal(&erratum.to_string()))
}

/// In about `bytes`; with none, whole but for the context.
fn sections(plan: &Plan, ticket: &Ticket, bytes: Option<usize>) -> String {
    let overruled = answered(plan, ticket).map(|(decision, answer)| (decision.id, answer));
    let overruled = Overruled::of(&plan.spec, overruled);
    let errata = section("### Mistakes in the text", bullets(errata(plan, ticket)));
    let decided = section(
        &format!("{DECISIONS}\n\nThese outrank the text above and below."),
        bullets(decided(plan, ticket)),
    );
    let done = section(DONE_WHEN, bullets(done_when(plan, ticket)));
    let notes = section(AGENT_NOTE, bullets(notes(plan, ticket)));
    let room = bytes
        .unwrap_or(usize::MAX)
        .saturating_sub(decided.len() + errata.len() + done.len() + notes.len() + 1_000);
    let mut what = copy(plan, &ticket.part.lines, &overruled, room);
    if ticket.part.acceptance {
        what = format!(
            "The other tickets are built. Write and run tests that show that the whole works, and fix what they find.\n\n{what}"
        );
    }
    if let Some(Removed { titles, .. }) =
        Removed::of(&ticket.part.lines, &plan.spec, removals(plan))
    {
        what = format!("What stands under {titles} below is to be removed, not built.\n\n{what}");
    }
    if ticket.part.optional {
        what = format!("The plan marks this as optional.\n\n{what}");
    }
    let cited = section(
        "## What it is for\n\nThe plan ties the task to these lines. Other tickets may meet part of them.",
        copy(plan, &ticket.part.cited, &overruled, room.saturating_sub(what.len())),
    );
    let room = room.saturating_sub(what.len() + cited.len());
    let shared = bytes.map(|_| shared(plan, &overruled, room)).unwrap_or_default();
    let parts = [section("## What", what), cited, decided, errata, done, notes, shared];
    parts
        .iter()
        .filter(|part| !part.is_empty())
        .map(|part| part.trim_end())
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn shared(plan: &Plan, overruled: &Overruled, bytes: usize) -> String {
    let context = plan.context.get_or_init(|| without_bare_heads(&plan.spec, &plan.split.shared));
    let path = |file: &SpecFile| Path::new(&plan.spec_name).with_file_name(&file.name);
    let elsewhere = list(plan.files_left_out().map(|file| literal(&path(file).to_string_lossy())));
    let mut text = copy(plan, context, overruled, bytes);
    if !elsewhere.is_empty() {
        text = format!(
            "The spec also has these files, which are not copied here: {elsewhere}.\n\n{text}"
        );
    }
    section("## Context\n\nThis holds for every ticket. Build only what is under What.", text)
}

/// The agent's checks, and the spec's own criteria in this ticket.
fn criteria(plan: &Plan, ticket: &Ticket) -> Vec<String> {
    let spec = &plan.spec;
    let mut criteria: Vec<_> = ticket.part.checks.iter().map(|check| literal(check)).collect();
    let removed = Removed::of(&ticket.part.lines, &plan.spec, removals(plan));
    let gone = removed.iter().map(|Removed { titles, .. }| {
        format!(
            "What stands under {titles} above is gone, and no code, test or document relies on it."
        )
    });
    if plan.split.listed && !criteria.is_empty() {
        if removed.as_ref().is_some_and(|removed| removed.is_all) {
            criteria.clear();
        }
        return criteria.into_iter().chain(gone).collect();
    }
    let stated = plan.criteria.get_or_init(|| topic::ranges(spec, Topic::Acceptance));
    let items = ticket.part.lines.iter().flat_map(|lines| spec.outline().blocks_in(lines));
    let is_criterion = |block: &&Block| match block.kind {
        BlockKind::Item { ticked, .. } => {
            ticket.part.acceptance
                || topic::holds(stated, *block.lines.start())
                || (ticked.is_some() && criteria.is_empty())
        }
        _ => false,
    };
    let own: Vec<_> = items
        .filter(|block| block.parent.is_none())
        .filter(is_criterion)
        .filter(|block| !removals(plan).contains_key(block.lines.start()))
        .flat_map(|block| statements(spec, block))
        .filter(|text| !STORY.is_match(text))
        .map(|text| literal(&text))
        .collect();
    if own.iter().map(String::len).sum::<usize>() > CRITERIA_BYTES {
        criteria.push("Every criterion under What holds.".into());
    } else {
        criteria.extend(own);
    }
    let last_resort = match &removed {
        _ if !criteria.is_empty() => None,
        _ if ticket.part.acceptance => Some("Every check under What has been run, and passes."),
        Some(Removed { is_all: true, .. }) => None,
        Some(_) => Some(
            "Everything else under “What” is built, and tests show each behaviour that it names.",
        ),
        None => Some(
            "Everything under “What” above is built, and tests show each behaviour that it names.",
        ),
    };
    criteria.into_iter().chain(last_resort.map(String::from)).chain(gone).collect()
}

fn removals(plan: &Plan) -> &HashMap<Line, String> {
    plan.removals.get_or_init(|| removal::all(&plan.spec))
}

/// An item's text; or, if it only labels a list of criteria, the text of each of those.
fn statements(spec: &Spec, item: &Block) -> Vec<String> {
    let text = |block: &Block| plain_with_tags(spec.slice(block.lines.clone()));
    let label = plain_with_tags(spec.line(*item.lines.start()));
    let outline = spec.outline();
    let is_child = |block: &&Block| {
        matches!(block.kind, BlockKind::Item { .. }) && outline.enclosing(block).count() == 2
    };
    let children: Vec<_> =
        outline.blocks_in(&item.lines).iter().filter(is_child).map(text).collect();
    match children.is_empty() {
        true => vec![text(item)],
        false if topic::is_title(Topic::Acceptance, &label) => children,
        false => vec![format!("{label} {}", children.join("; "))],
    }
}

/// A tag is explained where it first appears.
fn notes<'a>(plan: &'a Plan, ticket: &'a Ticket) -> impl Iterator<Item = String> {
    let mut unexplained = Tag::MEANINGS.to_vec();
    plan.decisions(ticket).filter_map(move |decision| {
        let mut note = note(decision)?;
        let is_its = |(tag, _): &(Tag, _)| *tag == decision.tag && decision.is_open();
        if let Some(place) = unexplained.iter().position(is_its) {
            note += &format!(" That tag means {}", unexplained.remove(place).1);
        }
        Some(note)
    })
}

fn note(decision: &Decision) -> Option<String> {
    let id = decision.id;
    let text = match (decision.tag, decision.blocker()) {
        (Tag::PlausibleDefault, _) => {
            let otherwise = match alternatives(decision, decision.settled.as_ref()?) {
                others if others.is_empty() => others,
                others => format!(" If it is wrong, change it to {others}."),
            };
            format!(
                "Based on a plausible default, not explicitly confirmed by the user.{otherwise}"
            )
        }
        (_, Some(need)) => format!("Blocked. {} {need}", decision.question.text),
        _ if !decision.is_open() => return None,
        _ if decision.fallback().is_none() => format!(
            "{} Nobody has answered this. Choose what is easiest to reverse and record it, or ask.",
            decision.question.text
        ),
        _ => format!(
            "Agent {}. Review it, and revert if another option was preferred.",
            Plan::choice(decision)
        ),
    };
    let open = if decision.is_open() {
        format!(" This was unresolved in the spec ([{}]).", decision.tag)
    } else {
        String::new()
    };
    Some(format!("**{id}** {}{open}", literal(&text)))
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}\n")).collect()
}

fn section(head: &str, text: String) -> String {
    if text.is_empty() { text } else { format!("{head}\n\n{text}") }
}
