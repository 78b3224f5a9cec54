//! The section in which a host's plan carries its decisions.
//!
//! jeff writes it anew each time, and takes it out before an exam, so that adding it changes
//! nothing that has to be examined. Lines that someone else has put there stay in the plan.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::cookoff::rules::{Assessment, Decision, Tag};
use crate::cookoff::{Id, Ruling};
use crate::spec::markdown::{literal, plain};
use crate::spec::{Spec, insert, significant};
use crate::sys::text::pattern;

const HEADING: &str = "Decisions from jeff";
const NOTE: &str = "Note from jeff:";
const OPEN: &str = "open";
const REPLACES: &str = " This replaces “";

/// How each of jeff's own paragraphs starts. A model that copies it may add emphasis.
static OWN: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"Q(?<id>\d+) \((?<who>[^)]*)\)|Correction";
    pattern(&format!(r"^(?:\**{NOTE}|\s*[-*+] +\**(?:{label})\**:)\**(?<words>.*)"))
});
static BLOCK_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:$|[-*+] |\d+[.)] |#|```|~~~)"));

/// A plan's own text, and the settled decisions that its section lists.
pub fn split(plan: &str) -> (String, BTreeMap<Id, String>) {
    let plan = Spec::new(plan);
    let headings = plan.outline().headings.iter().filter(|heading| heading.text == HEADING);
    let sections: Vec<_> = headings.map(|heading| &heading.lines).collect();
    let (mut own, mut listed) = (String::new(), BTreeMap::new());
    let mut lines = plan.numbered().peekable();
    while let Some((number, line)) = lines.next() {
        let section = sections.iter().find(|section| section.contains(&number));
        let may_be_own = section.is_some() || (number == 1 && line.starts_with(NOTE));
        if let Some(found) = OWN.captures(line).filter(|_| may_be_own) {
            let mut words = found["words"].to_owned();
            while let Some((_, more)) = lines.next_if(|(_, next)| !BLOCK_START.is_match(next)) {
                words = format!("{words} {}", more.trim());
            }
            let id = found.name("id").and_then(|id| id.as_str().parse().ok());
            if let Some(id) = id.filter(|_| &found["who"] != OPEN) {
                let sentence = words.split(REPLACES).next().unwrap_or_default();
                listed.insert(id, plain_words(sentence));
            }
        } else {
            let is_spare_gap = line.trim().is_empty() && own.ends_with("\n\n");
            if section.is_none_or(|section| number > *section.start() && !is_spare_gap) {
                own.extend([line, "\n"]);
            }
        }
    }
    let own = own.trim_start_matches('\n').trim_end();
    (if own.is_empty() { String::new() } else { format!("{own}\n") }, listed)
}

/// The section, which opens with `note`. `spec` is the plan as it was examined.
pub fn write(note: &str, assessment: &Assessment, spec: &Spec) -> String {
    let mut decisions: Vec<_> = assessment.decisions.iter().collect();
    decisions.sort_by_key(|decision| (!decision.is_closed(), decision.id));
    let errata =
        assessment.errata.iter().map(|it| format!("- Correction: {}", literal(&it.to_string())));
    let entries: Vec<_> = errata.chain(decisions.iter().filter_map(|it| entry(it, spec))).collect();
    format!("## {HEADING}\n\n{NOTE} {}\n\n{}", literal(note), entries.join("\n")).trim_end().into()
}

/// `own_text` with `section` at its end.
pub fn append(own_text: &str, section: &str) -> String {
    let plan = Spec::new(own_text);
    let end = insert::last_safe_line(&plan);
    let (before, after) = (plan.slice(1..=end), plan.slice(end + 1..=plan.line_count()));
    format!("{before}\n{section}\n{after}")
}

/// `plan` under a warning. Of a long plan, Claude Code's prompt shows only the start.
pub fn warn(warning: &str, plan: &str) -> String {
    format!("{NOTE} {}\n\n{plan}", literal(warning))
}

/// What the section says that a settled decision came to.
pub fn sentence(decision: &Decision) -> Option<String> {
    let sentence = &decision.settled.as_ref()?.decision;
    Some(match decision.ruling {
        // No agent has worded it, so it may make no sense without its question.
        Some(Ruling::Typed { expanded: None, review: None, .. }) => {
            format!("{} → {sentence}", decision.question.text)
        }
        _ => sentence.clone(),
    })
}

/// Whether `plan` has every entry of `section`, however it is laid out.
pub fn is_in(plan: &str, section: &str) -> bool {
    let words = significant(&plain(plan));
    let mut entries = section.lines().filter(|line| line.starts_with("- "));
    entries.all(|entry| words.contains(&significant(&plain(entry))))
}

/// The words of the rest of a line, in which "1." starts no list.
fn plain_words(rest: &str) -> String {
    plain(&format!(": {rest}")).trim_start_matches([':', ' ']).to_owned()
}

fn entry(decision: &Decision, spec: &Spec) -> Option<String> {
    let who = match decision.tag {
        Tag::Decided => "the user's choice",
        Tag::Remembered => "the user's earlier choice",
        Tag::Agreed | Tag::Consensus => "both agents",
        Tag::PlausibleDefault => "a default",
        Tag::NeedsMax | Tag::Conflict | Tag::Pending => OPEN,
    };
    let words = if decision.is_closed() {
        let overruled = decision.settled.as_ref()?.overrules.iter();
        let overruled =
            overruled.map(|words| format!("{REPLACES}{}”", plain(spec.words_of(words))));
        sentence(decision)? + &overruled.collect::<String>()
    } else {
        let earlier = decision.ruling.as_ref().and_then(Ruling::answer);
        let earlier =
            earlier.map(|answer| format!(" The user's earlier answer: {}", answer.decision));
        decision.question.text.clone() + &earlier.unwrap_or_default()
    };
    Some(format!("- {} ({who}): {}", decision.id, literal(&words)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taking_the_section_out_gives_the_plan_back() {
        let section = write("It was not\nexamined.", &Assessment::default(), &Spec::default());
        let example =
            format!("# Plan\n\n```\n## {HEADING}\n\n- Q1 (both agents): An example.\n```\n");
        for plan in ["# Plan\n\n- One\n- Two\n", "Do it.\n\n```sh\nnever closed\n", &example] {
            let added = warn("Beware.", &append(plan, &section));
            assert!(Spec::new(&added).outline().headings.iter().any(|it| it.text == HEADING));
            assert_eq!(split(&added), (plan.to_owned(), BTreeMap::new()));
        }
    }

    #[test]
    fn a_model_s_own_lines_stay_and_its_wording_of_a_decision_is_read() {
        let plan = format!(
            "# Plan\n\n## {HEADING}\n\n{NOTE} Two\nlines.\n\n* **Q1 (both agents):** 1. Keep &lt;5\n  \
             `rows`.{REPLACES}all”\n- Q2 (open): Why?\n- Also log it.\n\n## Tests\n\n- Q9 (a): Mine.\n"
        );
        let own = "# Plan\n\n- Also log it.\n\n## Tests\n\n- Q9 (a): Mine.\n";
        assert_eq!(split(&plan), (own.into(), [(Id(1), "1. Keep <5 rows.".into())].into()));
    }
}
