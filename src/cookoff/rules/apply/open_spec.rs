//! Keeps an OpenSpec change in the form that its validator asks for.

use std::collections::HashSet;

use crate::spec::splice::{self, Splice};
use crate::spec::{Heading, Spec};

const ADDED: &str = "ADDED Requirements";
const MODIFIED: &str = "MODIFIED Requirements";
const REMOVED: &str = "REMOVED Requirements";
const RENAMED: &str = "RENAMED Requirements";

/// Whether `splices`, which are in order, leave each list of requirements as valid as it was.
pub fn keeps_form(spec: &Spec, splices: &[Splice]) -> bool {
    let is_delta = |heading: &&Heading| {
        heading.level == 2 && [ADDED, MODIFIED, REMOVED, RENAMED].contains(&heading.text.as_str())
    };
    spec.outline().headings.iter().filter(is_delta).all(|section| {
        let bytes = spec.offset_of(*section.lines.start())..spec.offset_of(section.lines.end() + 1);
        let is_inside = |it: &&Splice| bytes.contains(&it.bytes.start) && it.bytes.end <= bytes.end;
        let inside: Vec<_> = splices.iter().filter(is_inside).collect();
        if inside.is_empty() {
            return true;
        }
        let old = Spec::new(&spec.text()[bytes.clone()]);
        let new = Spec::new(&splice::within(spec.text(), bytes.clone(), inside));
        let kept = names(&new, &section.text);
        let is_named_alike = names(&old, &section.text).iter().all(|name| kept.contains(name));
        let needs_scenarios = [ADDED, MODIFIED].contains(&section.text.as_str());
        is_named_alike && (!needs_scenarios || flaws(&new) <= flaws(&old))
    })
}

/// The lines by which OpenSpec finds the section, and the requirements that exist already.
fn names<'a>(section: &'a Spec, title: &str) -> Vec<&'a str> {
    let is_name = |line: &&str| match title {
        ADDED => line.starts_with("## "),
        _ => line.starts_with('#') || line.contains("FROM:") || line.contains("TO:"),
    };
    section.text().lines().filter(is_name).collect()
}

/// How many requirements lack SHALL or MUST, lack a scenario, or repeat a name.
fn flaws(section: &Spec) -> usize {
    let headings = &section.outline().headings;
    let mut seen = HashSet::new();
    let is_flawed = |(index, heading): &(usize, &Heading)| {
        let Some(scenario) = headings.get(index + 1).filter(|next| next.level == 4) else {
            return true;
        };
        let body = section.slice(heading.lines.start() + 1..=scenario.lines.start() - 1);
        let is_binding = body.contains("SHALL") || body.contains("MUST");
        let is_requirement = section.line(*heading.lines.start()).starts_with("### Requirement:");
        !(seen.insert(&headings[*index].text) && is_binding && is_requirement)
    };
    headings.iter().enumerate().filter(|(_, it)| it.level == 3).filter(is_flawed).count()
}
