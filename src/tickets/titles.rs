//! What a heading's words say of its section: that it is work, background, history or a check.

use std::sync::LazyLock;

use regex::Regex;

use super::headings::numbered;
use super::naming;
use crate::spec::{Heading, Spec, markdown};
use crate::sys::text::pattern;

fn words(alternatives: &str) -> Regex {
    pattern(&format!("(?i)^(?:{alternatives})"))
}

/// Labels that mean work wherever they stand.
const ORDERED: &str = "step task phase milestone stage pr schritt aufgabe étape tâche paso tarea etapa fase passo шаг этап задача ステップ タスク 步骤 任务 阶段 步 阶";
const UNORDERED: [&str; 4] = ["requirement", "user story", "feature", "epic"];
/// Labels that number something else.
pub const NOT_STEPS: &str = "option alternative approach chapter section part state status scenario example appendix annex version v figure table \
    risk question q decision adr case uc persona rule level tier goal principle assumption attempt rfc kapitel chapitre capítulo 章 节";

/// Sections that no builder needs. Only a whole title counts, since their lines are left out.
static HISTORY: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:\w+ )?alternatives?(?: considered)?|(?:considered|rejected|other) (?:options|ideas|approaches)|pros and cons.*|references?|(?:table of )?contents|change ?log|(?:implementation|revision|version) history|completion|acknowledge?ments|prior art|drawbacks|release sign-?off|production readiness|future (?:work|considerations|enhancements)|status)(?: (?:summary|review|checklist|questionnaire|notes))*(?::|\s*\(.*)?$",
    )
});
/// Those among them that are as often the name of a feature.
static ALSO_A_FEATURE: LazyLock<Regex> = LazyLock::new(|| {
    words("status|change ?log|completion|references?|contents|(?:revision|version) history")
});
/// Sections that inform the work without being any.
pub static BACKGROUND: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:project|executive|product|global|key|design|current|technical|files?|target|related) )?(?:overview|background|introduction|abstract|summary|context|motivation|purpose|problem|scope|goals?|objectives?|non-?goals|out of scope|what we.re not|audience|personas?|stakeholders|glossary|terminology|definitions|assumptions|constraints|dependencies|risks?|timeline|open questions|appendix|decisions$|decision drivers|consequences|proposals|structure|impact|notes|comments on the issue|states?$|statuses|state machine|lifecycle|user stories \(optional\)|概要|背景|目的|はじめに|概述|简介|einleitung|hintergrund|überblick|(?:nicht-)?ziele|対象外|非目标|fuera de alcance|hors périmètre|introducción|contexto|objetivos?|contexte|objectifs?|введение|обзор)",
    )
});
/// Chapters that hold work without being a unit of it.
pub static CONTAINER: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:non-?)?functional |technical )?(?:requirements|features|user stories|use cases|workflows|architecture|design$|implementation$)",
    )
});
/// Chapters that list the work: such a noun, perhaps behind a word that says it is this plan's.
pub static WORK: LazyLock<Regex> = LazyLock::new(|| {
    let own = "proposed|implementation|development|execution|delivery|technical|detailed|required|planned|code|task|work|action|next|migration|rollout";
    let nouns = "implementation|plan|roadmap|steps|tasks|to[- ]?dos?|work|items|units|phases|changes|milestones|breakdown|checklist";
    words(&format!(r"(?:(?:{own}) )?(?:{nouns})(?::|\s*\(.*)?$"))
});
/// Labels under which every bullet is a task, whatever its wording.
pub static TASKS: LazyLock<Regex> =
    LazyLock::new(|| words(r"(?:tasks|to[- ]?dos?|(?:work|action) items):?$"));
pub static NEXT_STEPS: LazyLock<Regex> = LazyLock::new(|| words(r"(?:next )?steps:?$"));
pub static ACCEPTANCE: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:final|manual|overall|end-to-end) )?(?:acceptance|success|verification|validation|test plan|demo|done when|definition of done|受け入れ|验收|abnahme|akzeptanz)\s?(?:criteria|tests?|plan|steps|metrics|checklist|基準|条件|标准|kriterien)?:?$",
    )
});

/// Whether a title says that what stands under it checks the whole.
pub fn is_acceptance(name: &str) -> bool {
    ACCEPTANCE.is_match(name)
}

/// "Status" over "Accepted" is history. Over "Add a /status route", or as step 2, it is not.
pub fn is_history(heading: &Heading, spec: &Spec) -> bool {
    let step = numbered(&heading.text);
    let name = step.as_ref().map_or(&*heading.text, |title| title.name);
    let first_line = || {
        let below = heading.lines.clone().skip(1).map(|line| markdown::plain(spec.line(line)));
        below.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
    };
    let is_feature =
        || ALSO_A_FEATURE.is_match(name) && (step.is_some() || naming::is_order(&first_line()));
    is_named(heading, &HISTORY) && !is_feature()
}

/// Whether units with this label build on each other.
pub fn is_step(label: &str) -> bool {
    ORDERED.split(' ').any(|known| known == label)
}

pub fn is_work_label(label: &str) -> bool {
    is_step(label) || UNORDERED.contains(&label)
}

pub fn is_named(heading: &Heading, test: &Regex) -> bool {
    match numbered(&heading.text) {
        // "Step 1: Context" is a step, but "Step 9: Verification" is the acceptance.
        Some(title) => {
            (!is_work_label(&title.label) || ACCEPTANCE.is_match(title.name))
                && is_wholly(title.name, test)
        }
        None => is_wholly(&heading.text, test),
    }
}

/// "Scope and Objectives" is background. "Context menu" is not.
pub fn is_wholly(name: &str, test: &Regex) -> bool {
    const TAILS: &str = "and & of doing statement made considered summary review checklist";
    let name = name.trim_start_matches(|c: char| !c.is_alphanumeric());
    test.find(name).is_some_and(|found| {
        let rest = name[found.end()..].to_lowercase();
        let next_word = rest
            .trim_start()
            .split(|c: char| !c.is_ascii_alphabetic() && c != '&')
            .next()
            .unwrap_or_default();
        next_word.is_empty()
            || (rest.starts_with(' ') && TAILS.split(' ').any(|tail| tail == next_word))
    })
}
