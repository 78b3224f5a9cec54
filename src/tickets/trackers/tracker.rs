//! What every tracker implements. None has an upsert, so each finds its earlier work by a marker.

use std::collections::BTreeMap;

use async_trait::async_trait;

use crate::cookoff::record::TicketId;
use crate::spec::markdown::literal;
use crate::sys::Result;
use crate::sys::text::list;
use crate::tickets::{Plan, Ticket};

/// Each ticket's name in the tracker.
pub type References = BTreeMap<TicketId, String>;

/// What an export is of.
pub struct Batch<'a> {
    /// Marks the tickets of this spec, and no other's.
    pub key: &'a str,
    pub plan: &'a Plan,
    /// Tells the user of a wait, or of something that the tracker would not take.
    pub notify: &'a dyn Fn(String),
}

/// A ticket that an earlier export left in the tracker.
pub struct EarlierTicket {
    pub id: TicketId,
    /// Of the ticket as it was written there.
    pub digest: String,
    pub title: String,
    pub reference: String,
    /// Whether the tracker is known to hold it as finished.
    pub is_closed: bool,
}

/// A tracker's own builder, such as `dahso:go`, which takes every open ticket.
#[derive(Debug, Clone)]
pub struct HandOver {
    pub command: Vec<String>,
    /// Why it should not start unasked.
    pub objections: Vec<String>,
}

#[async_trait(?Send)]
pub trait Tracker {
    /// Checks that an export could work, writing nothing, and says where it would go.
    async fn prepare(&mut self) -> Result<String>;

    /// Makes the project's own entry if it needs one, and lists what is there already.
    async fn open(&mut self, batch: &Batch<'_>) -> Result<Vec<EarlierTicket>>;

    /// Whether a ticket that was exported, and is not among the `found`, was taken out on purpose.
    /// If none at all is found, this is another workspace or repository.
    fn was_retired(&mut self, _reference: &str, found: &[EarlierTicket]) -> Result<bool> {
        Ok(!found.is_empty())
    }

    /// Called once at most for each ticket, and never again after a failure.
    async fn create(
        &mut self,
        batch: &Batch<'_>,
        ticket: &Ticket,
        earlier: &References,
    ) -> Result<String>;

    /// Brings a ticket up to date. False if that would disturb someone's work.
    async fn rewrite(&mut self, _: &Batch<'_>, _: &Ticket, _: &References) -> Result<bool> {
        Ok(false)
    }

    /// Whether what `create` makes is only stored by [`Self::flush`], all at once.
    fn holds_back(&self) -> bool {
        false
    }

    fn flush(&mut self, _: &Batch<'_>) -> Result<()> {
        Ok(())
    }

    /// Writes the links between tickets, now that each has a name.
    async fn link(&mut self, _: &Batch<'_>, _: &References) -> Result<()> {
        Ok(())
    }

    /// Lets go of what `open` took, however the export has ended.
    fn close(&mut self) {}

    /// The project's own entry, once it is open.
    fn project(&self) -> Option<&str> {
        None
    }

    /// The title as this tracker stores it.
    fn title(&self, ticket: &Ticket) -> String {
        ticket.part.title.clone()
    }

    /// How to have the tickets built, if that is not for jeff to do.
    async fn hand_over(&mut self) -> Result<Option<HandOver>> {
        Ok(None)
    }
}

impl Batch<'_> {
    pub(super) fn marker(&self, name: &str) -> String {
        format!("<!-- jeff:{}:{name} -->", self.key)
    }

    pub(super) fn ticket_marker(&self, ticket: &Ticket) -> String {
        self.marker(&format!("{}:{}", ticket.id(), self.plan.digest(ticket)))
    }

    /// A list of what a tracker with no fields for it must say in the text.
    pub(super) fn facts(&self, ticket: &Ticket, after: String, linked: String) -> String {
        let files = ticket.part.files.iter().map(|file| format!("`{}`", file.replace('`', "")));
        let facts = [
            ("Task", literal(&ticket.part.label)),
            ("Priority", ticket.priority().to_string()),
            ("Files", list(files)),
            ("After", after),
            ("Linked", linked),
        ];
        let known = facts.iter().filter(|(_, value)| !value.is_empty());
        known.map(|(name, value)| format!("- **{name}:** {value}\n")).collect()
    }

    /// The id and digest in the marker that `body` holds. It may be anywhere, since tools add to bodies.
    pub(super) fn marked(&self, body: &str) -> Option<(TicketId, String)> {
        let name = body.split_once(&format!("<!-- jeff:{}:", self.key))?.1.split_once(" -->")?.0;
        let (id, digest) = name.split_once(':')?;
        Some((id.parse().ok()?, digest.to_owned()))
    }
}

/// The names of those of `ids` that have one.
pub(super) fn named<'a>(
    ids: &'a [TicketId],
    references: &'a References,
) -> impl Iterator<Item = &'a String> {
    ids.iter().filter_map(|id| references.get(id))
}
