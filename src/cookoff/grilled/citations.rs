//! The earlier rulings that the agents cited in a grilled file.

use std::collections::BTreeMap;

use super::entry::RecordEntry;
use crate::cookoff::{Id, Recalled};

/// By the question that they were cited on. Only the lines that may hold one are parsed.
pub fn citations(text: &str) -> BTreeMap<Id, Vec<Recalled>> {
    let mut cited = BTreeMap::<_, Vec<_>>::new();
    let finder = memchr::memmem::Finder::new("\"recalled\"");
    for line in text.lines().filter(|line| finder.find(line.as_bytes()).is_some()) {
        if let Some(RecordEntry::Question(entry)) = RecordEntry::read(line.trim()) {
            let item = entry.is.item;
            let picks = item.exchanges.into_iter().flat_map(|exchange| exchange.picks).flatten();
            cited.entry(item.id).or_default().extend(picks.filter_map(|pick| pick.recalled));
        }
    }
    cited
}
