//! `BACKLOG.md`: prose that people edit too, so only its own lines are ever touched.

use std::ops::Range;

use super::TaskId;
use super::plan::{self, line_ending};
use crate::spec::markdown::literal;
use crate::sys::text::one_line;

const NEXT: &str = "Next free id";
const EMPTY: &str = "# Backlog\n";

/// The id that the file says is the next free one.
pub fn next_id(backlog: &str) -> Option<u64> {
    backlog[next_id_span(backlog)?].parse().ok()
}

/// `backlog` with the task listed under TODO.
pub fn with_task(backlog: &str, id: u64, title: &str) -> String {
    with_tasks(backlog, &[(id, title)])
}

/// The same for the ids and titles of several.
pub fn with_tasks(backlog: &str, tasks: &[(u64, &str)]) -> String {
    let backlog = with_next_id(backlog, tasks.iter().map(|(id, _)| id + 1).max().unwrap_or(0));
    let eol = line_ending(&backlog);
    let entries = tasks.iter().map(|(id, title)| format!("- {id}: {}", literal(&one_line(title))));
    let entry = entries.collect::<Vec<_>>().join(eol);
    let backlog = backlog.trim_end();
    match plan::append(backlog, "todo", &entry) {
        Some(listed) if !backlog.ends_with("# TODO") => listed + eol,
        Some(_) => format!("{backlog}{eol}{eol}{entry}{eol}"),
        None => format!("{backlog}{eol}{eol}## TODO{eol}{eol}{entry}{eol}"),
    }
}

/// `backlog` without the task's entry. Its id stays taken.
pub fn without_task(backlog: &str, id: &TaskId) -> String {
    let Some(id) = id.number() else { return backlog.to_owned() };
    with_next_id(&without_lines(backlog, |line| entry_id(line) == Some(id)), id + 1)
}

/// `backlog` without the entry of one of the tasks that share an id.
pub fn without_entry(backlog: &str, id: &TaskId, title: &str) -> String {
    let title = literal(&one_line(title));
    without_lines(backlog, |line| {
        entry_id(line).is_some_and(|it| Some(it) == id.number())
            && line.trim_end().ends_with(&format!(": {title}"))
    })
}

pub fn lists(backlog: &str, id: u64) -> bool {
    backlog.lines().any(|line| entry_id(line) == Some(id))
}

/// `backlog` with both sides of each conflict that git has marked in it, and the higher of their
/// next ids. An entry there stays only if its task `exists`, since the other side may have struck it.
pub fn without_conflicts(backlog: &str, exists: impl Fn(u64) -> bool) -> String {
    #[derive(Clone, Copy, PartialEq)]
    enum Within {
        Nothing,
        Side,
        Base,
    }
    let (mut within, mut kept) = (Within::Nothing, Vec::new());
    for line in backlog.split_inclusive('\n') {
        match (within, line.trim_end().split(' ').next().unwrap_or_default()) {
            (Within::Nothing, "<<<<<<<") | (Within::Side | Within::Base, "=======") => {
                within = Within::Side;
            }
            (Within::Side, "|||||||") => within = Within::Base,
            (Within::Side, ">>>>>>>") => within = Within::Nothing,
            (Within::Nothing, _) => kept.push(line),
            (Within::Side, _) => {
                let is_repeated = match line.trim() {
                    "" => kept.last() == Some(&line),
                    _ if next_id(line).is_some() => kept.iter().any(|it| next_id(it).is_some()),
                    _ => kept.contains(&line),
                };
                kept.extend((!is_repeated && entry_id(line).is_none_or(&exists)).then_some(line));
            }
            (Within::Base, _) => {}
        }
    }
    match backlog.lines().filter_map(next_id).max() {
        Some(next) => with_next_id(&kept.concat(), next),
        None => kept.concat(),
    }
}

fn without_lines(backlog: &str, goes: impl Fn(&str) -> bool) -> String {
    backlog.split_inclusive('\n').filter(|line| !goes(line)).collect()
}

/// The id of the task that `line` lists.
fn entry_id(line: &str) -> Option<u64> {
    let item = ["- ", "* "].iter().find_map(|bullet| line.strip_prefix(bullet))?;
    let item = item.trim_start_matches("[ ] ");
    let name = item.trim_start_matches(['*', '`', '#']);
    let (digits, rest) =
        name.split_at(name.find(|c: char| !c.is_ascii_digit()).unwrap_or(name.len()));
    // "- 3 users asked" and "- 3-way merge" are no entries for task 3.
    let is_set_off = rest.starts_with([':', '*', '`'])
        || [" · ", " — ", " - "].iter().any(|mark| rest.starts_with(mark));
    let is_marked =
        is_set_off || (rest.starts_with(' ') && (item.starts_with('#') || digits.starts_with('0')));
    digits.parse().ok().filter(|_| is_marked)
}

fn with_next_id(backlog: &str, at_least: u64) -> String {
    let backlog = if backlog.trim().is_empty() { EMPTY } else { backlog };
    let next = next_id(backlog).unwrap_or(0).max(at_least);
    match next_id_span(backlog) {
        Some(span) => format!(
            "{}{next:0width$}{}",
            &backlog[..span.start],
            &backlog[span.end..],
            width = span.len()
        ),
        None => {
            let (title, rest) = backlog.split_once('\n').unwrap_or((backlog, ""));
            format!("{title}\n{eol}{NEXT}: {next}{eol}{rest}", eol = line_ending(backlog))
        }
    }
}

fn next_id_span(backlog: &str) -> Option<Range<usize>> {
    let label = backlog.to_ascii_lowercase().find(&NEXT.to_ascii_lowercase())?;
    let line = backlog[label..].lines().next()?;
    let start = line.find(|c: char| c.is_ascii_digit())?;
    let length = line[start..].find(|c: char| !c.is_ascii_digit()).unwrap_or(line.len() - start);
    Some(label + start..label + start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_struck_task_keeps_its_id_taken() {
        let listed = with_task("", 7, "Add fig");
        assert!(listed.contains("- 7: Add fig"));
        let struck = without_task(&listed, &7.into());
        assert_eq!((struck.contains("fig"), next_id(&struck)), (false, Some(8)));
    }

    #[test]
    fn prose_that_starts_with_a_number_is_no_entry() {
        let backlog =
            "# Backlog\n\nNext free id: 9\n\n- 3 users asked\n- 3-way merge\n- 31: Other\n";
        assert_eq!(without_task(backlog, &3.into()), backlog);
    }
}
