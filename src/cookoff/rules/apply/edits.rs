//! Checks the edits that an agent proposes. A change gets all of its edits, or none.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{Event, Tag};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::{Source, SpecChange, task_label};
use super::open_spec;
use crate::spec::splice::{self, Splice};
use crate::spec::{Line, Passage, Spec, markdown, significant};
use crate::sys::text::printable;

/// How many lines an edit's words may lie from the one that it names.
const DRIFT: usize = 3;
const MOST_REMOVED: usize = 1_000;
const MOST_ADDED: usize = 4_000;

/// An agent's reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProposedEdits {
    pub edits: Vec<Edit>,
    /// Words that a decision makes false, and that are out of its edits' reach.
    pub elsewhere: Vec<Passage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// The decisions and errata that it writes, such as Q3 or E1.
    pub ids: Vec<String>,
    pub line: Line,
    pub old: String,
    pub new: String,
}

/// Why a change does not get the agent's edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditFault {
    Missing,
    NotFound(Line),
    Ambiguous(Line),
    Far(Line),
    Large(Line),
    Markup(Line),
    TaskLabel(Line),
    BreaksOpenSpec(Line),
    Overlaps(Line),
    LeavesOverruled(Line),
    NoNewWords(Line),
    Shared,
}

impl EditFault {
    pub fn in_words(self, spec: &Spec) -> String {
        let at = |line| spec.place_in_words(line);
        match self {
            Self::Missing => "the agent proposed no edit".into(),
            Self::NotFound(line) => format!("its edit quotes words that are not on {}", at(line)),
            Self::Ambiguous(line) => {
                format!("its edit quotes words that are on {} twice", at(line))
            }
            Self::Far(line) => format!("its edit of {} is far from the lines concerned", at(line)),
            Self::Large(line) => format!("its edit of {} is not a small one", at(line)),
            Self::Markup(line) => format!(
                "its edit of {} adds HTML or an image, or breaks the Markdown around it",
                at(line)
            ),
            Self::TaskLabel(line) => format!("its edit of {} changes a task's box or id", at(line)),
            Self::BreaksOpenSpec(line) => {
                format!("its edit of {} would fail OpenSpec's validator", at(line))
            }
            Self::Overlaps(line) => format!("its edit of {} overlaps another", at(line)),
            Self::LeavesOverruled(line) => {
                format!("its edits leave overruled words on {}", at(line))
            }
            Self::NoNewWords(line) => {
                format!("its edit of {} changes no word that a reader would see", at(line))
            }
            Self::Shared => "it shares an edit with one that was refused".into(),
        }
    }
}

pub struct CheckedEdits {
    /// In order.
    pub splices: Vec<Splice>,
    /// For each of those, the places of the changes that it writes.
    pub owners: Vec<Vec<usize>>,
    /// For each change.
    pub refusals: Vec<Option<EditFault>>,
}

/// An edit that is sound by itself, and the places of its changes.
struct Sound {
    quoted: Range<usize>,
    /// Only what really changes.
    splice: Splice,
    owners: Vec<usize>,
}

pub fn check(spec: &Spec, changes: &[SpecChange], edits: &[Edit]) -> CheckedEdits {
    let places: HashMap<_, _> =
        changes.iter().zip(0..).map(|(change, place)| (change.source.to_string(), place)).collect();
    let mut refusals = vec![None; changes.len()];
    let mut sound: Vec<Sound> = Vec::new();
    for edit in edits {
        let owners: Vec<usize> = edit.ids.iter().filter_map(|id| places.get(id).copied()).collect();
        let added = Sound::of(spec, edit, changes, owners.clone()).and_then(|new| {
            match sound.iter_mut().find(|old| old.splice == new.splice || old.overlaps(&new)) {
                _ if new.splice.bytes.is_empty() && new.splice.text.is_empty() => {}
                Some(same) if same.splice == new.splice => same.owners.extend(new.owners),
                Some(_) => return Err(EditFault::Overlaps(edit.line)),
                None => sound.push(new),
            }
            Ok(())
        });
        if let Err(refusal) = added {
            owners.iter().for_each(|place| refusals[*place] = Some(refusal));
        }
    }
    sound.sort_by_key(|edit| (edit.splice.bytes.start, edit.splice.bytes.end));

    let mut own = vec![Vec::new(); changes.len()];
    for Sound { splice, owners, .. } in &sound {
        owners.iter().for_each(|place| own[*place].push(splice));
    }
    for ((change, mut own), refusal) in changes.iter().zip(own).zip(&mut refusals) {
        own.dedup_by(|later, first| std::ptr::eq(*later, *first));
        // An erratum quotes the words around its mistake, which may be only in their spacing.
        let is_decision = matches!(change.source, Source::Decision(_));
        let standing =
            change.overruled(spec).flatten().find(|bytes| is_decision && stands(spec, bytes, &own));
        let is_unseen = || is_decision && own.iter().all(|splice| keeps_words(spec, splice));
        let unseen = own.first().filter(|_| is_unseen()).map(|it| spec.line_at(it.bytes.start));
        *refusal = refusal
            .or(own.is_empty().then_some(EditFault::Missing))
            .or(standing.map(|bytes| EditFault::LeavesOverruled(spec.line_at(bytes.start))))
            .or(unseen.map(EditFault::NoNewWords));
    }
    while let Some(lost) =
        sound.iter().position(|edit| edit.owners.iter().any(|place| refusals[*place].is_some()))
    {
        for place in sound.remove(lost).owners {
            refusals[place].get_or_insert(EditFault::Shared);
        }
    }
    let (splices, owners) = sound.into_iter().map(|edit| (edit.splice, edit.owners)).unzip();
    CheckedEdits { splices, owners, refusals }
}

impl Sound {
    fn of(
        spec: &Spec,
        edit: &Edit,
        all: &[SpecChange],
        owners: Vec<usize>,
    ) -> Result<Self, EditFault> {
        let quoted = find(spec, edit)?;
        let (old, new) = (&spec.text()[quoted.clone()], printable(&edit.new));
        let new = match old {
            _ if edit.old == edit.new => old,
            _ if old == edit.old => &new,
            _ => new.trim(),
        };
        let [removed, added] = splice::difference(old, new);
        let bytes = quoted.start + removed.start..quoted.start + removed.end;
        let splice = Splice { bytes, text: new[added].to_owned() };

        let (first, last) = (spec.line_at(quoted.start), spec.line_at(quoted.end - 1));
        let is_near = |place: &usize| {
            let reach = all[*place].reach(spec);
            // What concerns no line may be added anywhere.
            (reach.is_empty() && removed.is_empty())
                || reach.iter().any(|lines| lines.contains(&first) && lines.contains(&last))
        };
        let is_in_one_file = spec
            .file_at(first)
            .is_none_or(|file| file.lines.contains(&first) && file.lines.contains(&last));
        if !is_in_one_file || !owners.iter().any(is_near) {
            Err(EditFault::Far(first))
        } else if old[removed].chars().count() > MOST_REMOVED || splice.text.len() > MOST_ADDED {
            Err(EditFault::Large(first))
        } else if !keeps_markup(spec, &splice) {
            Err(EditFault::Markup(first))
        } else if (first..=last)
            .filter_map(|line| task_label(spec, line))
            .any(|it| splice.cuts(&it))
        {
            Err(EditFault::TaskLabel(first))
        } else if !open_spec::keeps_form(spec, std::slice::from_ref(&splice)) {
            Err(EditFault::BreaksOpenSpec(first))
        } else {
            Ok(Self { quoted, splice, owners })
        }
    }

    /// Two edits may add after the same words, but neither may change what the other quotes.
    fn overlaps(&self, other: &Self) -> bool {
        self.splice.cuts(&other.quoted) || other.splice.cuts(&self.quoted)
    }
}

/// The edit's words, exactly or else with other spacing, and nearest to its line.
fn find(spec: &Spec, Edit { line, old, .. }: &Edit) -> Result<Range<usize>, EditFault> {
    if !spec.has_line(*line) || old.trim().is_empty() {
        return Err(EditFault::NotFound(*line));
    }
    let first = line.saturating_sub(DRIFT).max(1);
    // Prompts leave out blank lines, and a quote may run over wrapped ones.
    let last = line + 4 * DRIFT + 2 * old.lines().count();
    let (base, text) = (spec.offset_of(first), spec.slice(first..=last));
    let text = text.strip_suffix('\n').unwrap_or(text);
    let mut found: Vec<_> = text.match_indices(old).map(|(at, _)| at..at + old.len()).collect();
    let distance = |bytes: &Range<usize>| spec.line_at(base + bytes.start).abs_diff(*line);
    if found.iter().all(|bytes| distance(bytes) > DRIFT) {
        let words: Vec<_> = old.split_whitespace().map(regex::escape).collect();
        let spaced = Regex::new(&words.join(r"\s+")).map_err(|_| EditFault::Large(*line))?;
        found = spaced.find_iter(text).map(|found| found.range()).collect();
    }

    // "10" is not the start of "100".
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    let splits = |at: usize| text[..at].ends_with(is_letter) && text[at..].starts_with(is_letter);
    found.retain(|bytes| distance(bytes) <= DRIFT && !splits(bytes.start) && !splits(bytes.end));
    found.sort_by_key(distance);
    match &found[..] {
        [] => Err(EditFault::NotFound(*line)),
        [one, other, ..] if distance(one) == distance(other) => Err(EditFault::Ambiguous(*line)),
        [bytes, ..] => Ok(base + bytes.start..base + bytes.end),
    }
}

/// The bytes of the outermost blocks that `splice` is in.
fn blocks_around(spec: &Spec, splice: &Splice) -> Range<usize> {
    let outermost = |offset: usize| {
        let (outline, line) = (spec.outline(), spec.line_at(offset));
        let block = outline.block_at(line).and_then(|block| outline.enclosing(block).last());
        block.map_or(line..=line, |block| *block.lines.start()..=line.max(*block.lines.end()))
    };
    spec.offset_of(*outermost(splice.bytes.start).start())
        ..spec.offset_of(outermost(splice.bytes.end).end() + 1)
}

/// Whether it changes only the layout, or adds what is not rendered, as after a table's last cell.
fn keeps_words(spec: &Spec, splice: &Splice) -> bool {
    let bytes = blocks_around(spec, splice);
    let before = Spec::new(&spec.text()[bytes.clone()]);
    before.mark() == Spec::new(&splice::within(spec.text(), bytes, [splice])).mark()
}

/// Whether it adds nothing that hides or fetches, and loses no heading, such as to an open fence.
fn keeps_markup(spec: &Spec, splice: &Splice) -> bool {
    let bytes = blocks_around(spec, splice);
    let tally = |text: &str| {
        let (mut active, mut frames) = (0, 0);
        for event in markdown::parser(&format!("{text}\n\n# probe\n")) {
            match event {
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => {
                    active += 1;
                }
                Event::Start(Tag::Heading { .. } | Tag::Table(_)) => frames += 1,
                _ => {}
            }
        }
        (active, frames)
    };
    let before = tally(&spec.text()[bytes.clone()]);
    let after = tally(&splice::within(spec.text(), bytes, [splice]));
    after.0 <= before.0 && after.1 >= before.1
}

/// Whether overruled `bytes` still say what they did. A clause that goes on differently does not.
fn stands(spec: &Spec, bytes: &Range<usize>, splices: &[&Splice]) -> bool {
    let text = spec.text();
    let touches = |it: &&Splice| it.bytes.start <= bytes.end && bytes.start <= it.bytes.end;
    let touching: Vec<_> = splices.iter().copied().filter(touches).collect();
    let (Some(first), Some(last)) = (touching.first(), touching.last()) else { return true };

    let line_end = spec.offset_of(spec.line_at(last.bytes.end.max(bytes.end)) + 1);
    let around = first.bytes.start.min(bytes.start)..line_end;
    let mut words = significant(&text[bytes.clone()]);
    if words.ends_with(char::is_alphanumeric) {
        words.extend(significant(&text[bytes.end..line_end]).chars().next());
    }
    let times = |text: &str| significant(text).matches(&words).count();
    times(&splice::within(text, around.clone(), touching)) >= times(&text[around])
}
