//! A report as Markdown that reads well in a pull request, in a terminal and on the screen.
//!
//! What needs a person comes first. There are lists and no tables, since a table needs a wide page.

use std::collections::BTreeMap;

use super::account::{Judging, Report, TaskAccount, TaskState};
use crate::build::history::message::inert;
use crate::build::scan;
use crate::spec::markdown::literal;
use crate::sys::text::{clip, count, list};
use crate::tasks::{Ending, HitRuling, PointKind, PointVerdict, Standing};
use crate::tickets::trackers::defuse_mentions;

/// GitHub takes 65,536 characters for a pull request.
const MOST_BYTES: usize = 60_000;
const MOST_FILES: usize = 12;
/// The JSON has the whole of a longer text.
const LONGEST_TEXT: usize = 600;

pub fn page(report: &Report) -> String {
    let (tasks, mut parts) = (&report.tasks, Vec::new());
    let landed = tasks.iter().filter(|task| task.state == TaskState::Landed);
    let closes =
        landed.clone().filter_map(|task| Some(format!("Closes {}\n", task.issue.as_ref()?)));
    let mut ending = vec![closes.collect::<String>()];
    let first = section("### Look at these first", concerns(report));
    if let [task] = &tasks[..] {
        parts.extend([heading(task), facts(task), first, details(task)]);
    } else {
        parts.push(format!("## Landed: {} of {}", landed.count(), count(tasks.len(), "task")));
        parts.extend([bullets(tasks.iter().map(line)), first]);
        if report.cost.total().calls > 0 {
            parts.push(format!("### Cost\n\n{}", report.cost));
        }
        let mut room = MOST_BYTES.saturating_sub(parts.iter().map(String::len).sum());
        let mut left_out = Vec::new();
        for task in tasks {
            let whole = paragraphs([heading(task), facts(task), details(task)]);
            match room.checked_sub(whole.len()) {
                Some(left) => {
                    room = left;
                    parts.push(whole);
                }
                None => left_out.push(text(&task.id.to_string())),
            }
        }
        if !left_out.is_empty() {
            let ids = list(left_out);
            ending.insert(
                0,
                format!("There is no room for tasks {ids}. `cook report ID` shows each."),
            );
        }
    }
    paragraphs(parts.into_iter().chain(ending)) + "\n"
}

fn name(task: &TaskAccount) -> String {
    format!("Task {}", text(&task.id.to_string()))
}

fn heading(task: &TaskAccount) -> String {
    format!("## {}: {}", name(task), text(&task.title))
}

/// One task in the list at the top.
fn line(task: &TaskAccount) -> String {
    let state = match &task.state {
        TaskState::Landed => list([size(task), tally(task)].into_iter().flatten()),
        TaskState::Reverted { .. } => "reverted".into(),
        TaskState::Asks { .. } => "has a question".into(),
        TaskState::Open { .. } => "not landed".into(),
        TaskState::Abandoned { .. } => "abandoned".into(),
    };
    let state = if state.is_empty() { state } else { format!(" ({state})") };
    format!("**{}**: {}{state}", name(task), text(&task.title))
}

fn size(TaskAccount { files, .. }: &TaskAccount) -> Option<String> {
    let (added, removed) =
        files.iter().fold((0, 0), |sums, file| (sums.0 + file.added, sums.1 + file.removed));
    (!files.is_empty()).then(|| format!("+{added} −{removed} in {}", count(files.len(), "file")))
}

fn tally(task: &TaskAccount) -> Option<String> {
    let due =
        task.judging.as_ref()?.verdicts.iter().filter(|it| it.standing != Standing::Untouched);
    let met = due.clone().filter(|it| it.standing == Standing::Met).count();
    let all = due.count();
    (all > 0).then(|| format!("{met} of {} met", count(all, "check")))
}

/// Whatever a person should look at before they merge: the gravest kinds first.
fn concerns(Report { tasks, warnings, .. }: &Report) -> Vec<String> {
    let (mut unfinished, mut doubts, mut defaults) = (Vec::new(), Vec::new(), BTreeMap::new());
    for task in tasks {
        let name = name(task);
        let is_alone = tasks.len() == 1;
        if task.state != TaskState::Landed && !is_alone {
            unfinished.push(format!("**{name}** {}", state(task)));
        }
        let Some(judging) = &task.judging else { continue };
        if task.state != TaskState::Landed {
            let stays = judging.is_reworked_in_place;
            unfinished.extend(stays.then(|| {
                format!("**{name}** was rejected, and the rejected work is still on the branch.")
            }));
            continue;
        }
        doubts
            .extend(doubts_about(task, judging).iter().map(|doubt| format!("**{name}** {doubt}")));
        for default in &judging.defaults {
            let (id, chosen) = default.split_once(": ").unwrap_or_default();
            // Only the verdict has the question that the default answers.
            let judged = judging.verdicts.iter().find(|it| it.point.id == id);
            let words =
                judged.map_or(chosen, |it| it.point.text.trim_start_matches("(a default) "));
            let (_, ids) =
                defaults.entry((&task.spec, id.len(), id, chosen)).or_insert((words, Vec::new()));
            ids.push(text(&task.id.to_string()));
        }
    }
    let defaults = defaults.into_iter().map(|((_, _, id, _), (words, ids))| {
        let (who, rest) = if ids.len() == 1 { ("Task", "rests") } else { ("Tasks", "rest") };
        format!("**{who} {}** {rest} on a default for {}: {}", list(ids), text(id), sentence(words))
    });
    let warnings = warnings.iter().map(|warning| text(warning));
    unfinished.into_iter().chain(defaults).chain(doubts).chain(warnings).collect()
}

fn doubts_about(task: &TaskAccount, judging: &Judging) -> Vec<String> {
    let unmet = judging.verdicts.iter().filter(|it| it.standing == Standing::Unmet);
    let unmet = unmet.map(|it| format!("has landed with {} not met.", text(&it.point.id)));
    let outvoted = judging.outvoted.iter().map(|finding| {
        format!("has landed although a reviewer objected, since three more judges voted to accept it: {}", text(finding))
    });
    let refuted = judging.refuted.iter().map(|it| {
        format!("had a blocking finding, which a second look overturned: {}", text(&it.finding))
    });
    let secrets =
        judging.scan_hits.iter().filter(|hit| hit.is_harmless && scan::is_secret(&hit.what));
    let secrets = secrets.map(|hit| {
        let (what, place, reason) = (text(&hit.what), place_of(hit), text(&hit.reason));
        format!(
            "adds what looks like {what} at {place}, which its auditor ruled harmless: {reason}"
        )
    });
    let changed = task.files.iter().filter(|file| file.is_changed_test);
    let changed = changed.filter(|file| file.removed > 0).map(|file| code(&file.file));
    let changed = Some(list(changed)).filter(|files| !files.is_empty());
    let others = [
        changed.map(|files| format!("changes or removes lines of existing tests, in {files}.")),
        (judging.branch.is_some() && judging.tests_failed_first.is_none())
            .then(|| "has no test, since its planner found none that could show the work.".into()),
        (!judging.own_choices.is_empty()).then(|| {
            format!(
                "rests on {} that its planner made where the task was silent.",
                count(judging.own_choices.len(), "choice")
            )
        }),
    ];
    let serious = judging.follow_ups.iter().filter(|filed| filed.is_serious).map(|filed| {
        let (id, what) = (text(&filed.task.to_string()), text(&filed.what));
        format!("showed a serious fault, which is not fixed and is now task {id}: {what}")
    });
    let found = secrets.chain(serious).chain(unmet).chain(outvoted).chain(refuted);
    found.chain(others.into_iter().flatten()).collect()
}

fn place_of(hit: &HitRuling) -> String {
    code(&format!("{}:{}", hit.file, list(&hit.lines)))
}

/// Follows the task's name, or "It".
fn state(task: &TaskAccount) -> String {
    let commit = task.commit.as_ref().map(|it| format!(" as {}", code(&format!("{it:.8}"))));
    let commit = commit.unwrap_or_default();
    match &task.state {
        TaskState::Landed => match task.judging.as_ref().and_then(|it| it.branch.as_ref()) {
            Some(branch) => format!("has landed on {}{commit}.", code(branch)),
            None => format!("has landed{commit}."),
        },
        TaskState::Reverted { by } => format!("landed{commit}, and `{by:.8}` has reverted it."),
        TaskState::Asks { question } => format!("waits for your answer: {}", text(question)),
        TaskState::Open { why: Some(why), .. } => format!("has not landed: {}", text(why)),
        TaskState::Open { stage, why: None } => {
            format!("has not landed. Its next step is {stage}.")
        }
        TaskState::Abandoned { reason } => format!("was abandoned: {}", text(reason)),
    }
}

fn facts(task: &TaskAccount) -> String {
    let mut facts = vec![format!("It {}", state(task))];
    facts.extend(task.spec.as_ref().map(|spec| match task.ticket {
        Some(ticket) => format!("It is ticket {ticket} of {}.", code(spec)),
        None => format!("It follows a changed decision of {}.", code(spec)),
    }));
    facts.extend(size(task).map(|size| {
        let files = list(task.files.iter().take(MOST_FILES).map(|file| code(&file.file)));
        let more = if task.files.len() > MOST_FILES { ", and more" } else { "" };
        format!("The change is {size}: {files}{more}.")
    }));
    let tests = list(task.tests.iter().map(|file| code(file)));
    let Some(judging) = &task.judging else {
        facts.extend((!tests.is_empty()).then(|| format!("Its tests are in {tests}.")));
        facts.push("Its record is not in this checkout, so this is what its commit says.".into());
        return bullets(facts);
    };
    facts.extend(judging.tests_failed_first.map(|failed| {
        let seen = if failed { "failed before the work" } else { "passed before the work too" };
        format!("Its tests are in {tests}, and they {seen}.")
    }));
    facts
        .extend(judging.suite.as_ref().map(|suite| format!("The suite, {}, passed.", code(suite))));
    facts.extend((judging.reviews > 0).then(|| {
        let audit = if judging.audited { " and a security audit" } else { "" };
        format!("It had {}{audit}.", count(judging.reviews, "review"))
    }));
    facts.extend((judging.cost.total().calls > 0).then(|| format!("It took {}", judging.cost)));
    bullets(facts)
}

fn details(task: &TaskAccount) -> String {
    let of_commit = task.decisions.iter().map(|decision| {
        let verdict = decision.verdict.as_ref().map(|it| format!(" Found {}.", text(it)));
        let test = decision.test.as_ref().map(|it| format!(" Tested at {}.", code(it)));
        let [verdict, test] = [verdict, test].map(Option::unwrap_or_default);
        format!("**{}** {}{verdict}{test}", decision.id, text(&decision.answer))
    });
    let Some(judging) = &task.judging else { return section("### Decisions", of_commit) };
    let judged = |kind| {
        let verdicts = judging.verdicts.iter().filter(move |it| it.point.kind == kind);
        verdicts.filter(|it| it.standing != Standing::Untouched).map(verdict).collect::<Vec<_>>()
    };
    let or_else = |judged: Vec<String>, unjudged: Vec<String>| {
        if judged.is_empty() { unjudged } else { judged }
    };
    let choices = judging.own_choices.iter().map(|choice| text(choice)).collect();
    let changed = task.files.iter().filter(|file| file.is_changed_test);
    let changed = changed.map(|it| format!("{}: +{} −{}", code(&it.file), it.added, it.removed));
    let hits = judging.scan_hits.iter().map(|hit| {
        let place = place_of(hit);
        let ruling = if hit.is_harmless { "Harmless" } else { "Harmful" };
        format!("**{ruling}**: {} at {place}. {}", text(&hit.what), text(&hit.reason))
    });
    let refuted = judging
        .refuted
        .iter()
        .map(|it| format!("{} **Overturned**: {}", sentence(&it.finding), text(&it.why)));
    let filed = judging.follow_ups.iter();
    let filed = filed.map(|it| format!("Task {}: {}", text(&it.task.to_string()), text(&it.what)));
    let attempts = judging.earlier_attempts.iter().map(|attempt| match attempt.ending {
        Ending::Rejected => format!("An earlier build was rejected: {}", text(&attempt.reason)),
        Ending::Retried => "It was stuck, and was started again.".into(),
        Ending::Dropped => "An earlier build was reverted, or its branch was deleted.".into(),
    });
    let sent_back = judging.sent_back.iter().map(|why| format!("It was sent back: {}", text(why)));
    paragraphs([
        section("### Criteria", judged(PointKind::Criterion)),
        section("### Decisions", or_else(judged(PointKind::Decision), of_commit.collect())),
        section("### What you told it", judged(PointKind::Answer)),
        section("### What its planner chose", or_else(judged(PointKind::Choice), choices)),
        section(
            "### Existing tests that it changes",
            or_else(judged(PointKind::Test), changed.collect()),
        ),
        section("### What the security scan matched", hits),
        section("### Refuted findings", refuted),
        section("### Follow-ups", filed),
        section("### Earlier attempts", attempts.chain(sent_back)),
    ])
}

/// The verdict leads, so that the eye can run down a list of them.
fn verdict(PointVerdict { point, standing, place, test, reason, .. }: &PointVerdict) -> String {
    let (word, is_explained) = match standing {
        Standing::Met if point.kind == PointKind::Test => ("sound", true),
        Standing::Met => ("met", false),
        Standing::Untouched => ("left to other tasks", false),
        Standing::Unmet => ("NOT MET", true),
        Standing::Refuted => ("disputed, but the finding was overturned", true),
    };
    let test = test.as_ref().map(|test| format!(", tested at {}", code(&test.to_string())));
    let reason =
        if is_explained { format!(" The reviewer: {}", text(reason)) } else { String::new() };
    let (id, place, test) = (text(&point.id), code(&place.to_string()), test.unwrap_or_default());
    format!("**{id} {word}** at {place}{test}: {}{reason}", sentence(&point.text))
}

/// Words of a user or a model, which stay words: they are no markup, notify nobody and close no issue.
fn text(words: &str) -> String {
    defuse_mentions(&literal(&inert(&clip(words, LONGEST_TEXT))))
}

fn sentence(words: &str) -> String {
    let words = text(words);
    if words.ends_with(['.', '?', '!', '…']) { words } else { words + "." }
}

fn code(words: &str) -> String {
    literal(&format!("`{}`", words.replace('`', "'")))
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}\n")).collect()
}

fn section(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    match bullets(items) {
        none if none.is_empty() => none,
        items => format!("{heading}\n\n{items}"),
    }
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let filled = parts.into_iter().filter(|part| !part.is_empty());
    filled.map(|part| part.trim_end().to_owned()).collect::<Vec<_>>().join("\n\n")
}
