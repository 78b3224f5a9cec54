//! Gives tickets their ids, which follow them through edits of the spec.

use std::collections::{BTreeSet, HashMap};

use crate::cookoff::record::{Part, Split, TicketId};
use crate::spec::topic;

/// Marks the ids of parts that have none of their own yet.
pub const UNNUMBERED: TicketId = 1 << 29;

/// Signs that a new part is an earlier one, the surest first. A task that is put into a list may
/// take another's label and lines, but not its title.
const SIGNS: [fn(&Part, &Part) -> bool; 4] = [
    |old, new| old.title == new.title && old.label == new.label,
    |old, new| old.title == new.title,
    |old, new| (old.acceptance && new.acceptance) || is_mostly_in(old, new),
    |old, new| !old.label.is_empty() && old.label == new.label,
];

/// Gives each new part the id of the earlier one that it mostly is, or else a new id.
pub fn number(mut split: Split, earlier: Option<&Split>, mut last_id: TicketId) -> Split {
    let taken: BTreeSet<_> = split.parts.iter().map(|part| part.id).collect();
    let earlier = earlier.iter().flat_map(|earlier| &earlier.parts);
    let mut free: Vec<_> = earlier.filter(|part| !taken.contains(&part.id)).collect();
    let mut new: Vec<_> = split.parts.iter().filter(|part| part.id >= UNNUMBERED).collect();
    if split.listed {
        new.sort_by_key(|part| part.id);
    }

    let mut ids = HashMap::new();
    for is_the_same in SIGNS {
        new.retain(|part| {
            let is_alike = |old: &Part| split.listed || old.acceptance == part.acceptance;
            let old = free.iter().position(|old| is_alike(old) && is_the_same(old, part));
            ids.extend(old.map(|index| (part.id, free.remove(index).id)));
            old.is_none()
        });
    }
    for part in new {
        last_id = last_id.saturating_add(1);
        ids.insert(part.id, last_id);
    }
    for part in &mut split.parts {
        for id in part.after.iter_mut().chain([&mut part.id]) {
            *id = ids.get(id).copied().unwrap_or(*id);
        }
    }
    split
}

fn is_mostly_in(old: &Part, new: &Part) -> bool {
    let lines = || old.lines.iter().cloned().flatten();
    lines().filter(|line| topic::holds(&new.lines, *line)).count() * 2 > lines().count()
}
