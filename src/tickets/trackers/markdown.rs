//! Tickets as one Markdown file beside the spec.

use std::path::{Path, PathBuf};

use async_trait::async_trait;

use super::tracker::{Batch, EarlierTicket, References, Tracker};
use crate::spec::markdown::literal;
use crate::spec::{Spec, folders};
use crate::sys::text::{count, list};
use crate::sys::{Error, Result, files};
use crate::tickets::Ticket;

/// Opens the file. The mark of all that follows it shows whether someone has written into it.
const SEAL: [&str; 2] = ["<!-- Written by jeff, which replaces this file at each export: ", " -->"];

pub struct Markdown {
    path: PathBuf,
    spec: PathBuf,
    shown: String,
}

impl Markdown {
    pub fn beside(spec: &Path) -> Self {
        let path = folders::tickets_file(spec);
        Self { shown: files::shown(&path), spec: spec.to_owned(), path }
    }

    /// The text that an earlier export wrote, if any. Anything else there is not replaced.
    fn earlier(&self) -> Result<String> {
        let Some(text) = files::read_optional_text(&self.path)? else { return Ok(String::new()) };
        let (first, rest) = text.split_once('\n').unwrap_or_default();
        if first.trim_end() == seal(rest) {
            return Ok(text);
        }
        Err(Error::new(format!("{} has words in it that jeff did not write", self.shown))
            .with_hint("Move it away or delete it, and export again."))
    }
}

#[async_trait(?Send)]
impl Tracker for Markdown {
    async fn prepare(&mut self) -> Result<String> {
        self.earlier().map(|_| self.shown.clone())
    }

    async fn open(&mut self, batch: &Batch<'_>) -> Result<Vec<EarlierTicket>> {
        let found = |line: &str| {
            let (id, digest) = batch.marked(line)?;
            let title = batch.plan.kept().find(|ticket| ticket.id() == id)?.part.title.clone();
            Some(EarlierTicket { id, digest, title, reference: format!("#{id}"), is_closed: false })
        };
        Ok(self.earlier()?.lines().filter_map(found).collect())
    }

    fn was_retired(&mut self, _: &str, _: &[EarlierTicket]) -> Result<bool> {
        Ok(false)
    }

    async fn create(&mut self, _: &Batch<'_>, ticket: &Ticket, _: &References) -> Result<String> {
        Ok(format!("#{}", ticket.id()))
    }

    async fn rewrite(&mut self, _: &Batch<'_>, _: &Ticket, _: &References) -> Result<bool> {
        Ok(true)
    }

    fn holds_back(&self) -> bool {
        true
    }

    fn flush(&mut self, batch: &Batch<'_>) -> Result<()> {
        let text = text(batch);
        let text = format!("{}\n{text}", seal(&text));
        let folder = self.path.parent().unwrap_or(&self.path);
        files::replace_like(&self.path, text, &self.spec, folder)
    }

    fn project(&self) -> Option<&str> {
        Some(&self.shown)
    }
}

/// It holds through a formatter, and through ticks.
fn seal(text: &str) -> String {
    SEAL.join(&Spec::new(text).mark())
}

fn text(batch: &Batch<'_>) -> String {
    let plan = batch.plan;
    let after = plan.directly_after();
    let ids = |ids: &[u32]| list(ids.iter().map(|id| format!("ticket {id}")));
    let page = |ticket: &Ticket| {
        format!(
            "# {}. {}\n\n{}\n\n{}\n{}",
            ticket.id(),
            literal(&ticket.part.title),
            batch.ticket_marker(ticket),
            batch.facts(ticket, ids(&after[&ticket.id()]), ids(&ticket.linked)),
            plan.body_without_context(ticket)
        )
    };
    let entry =
        |ticket: &Ticket| format!("- Ticket {}: {}\n", ticket.id(), literal(&ticket.part.title));
    let head = format!(
        "\n# Tickets for {}\n\n{} from {}, in the order of the work.\n\n{}",
        literal(&plan.split.project),
        count(plan.kept().count(), "ticket"),
        literal(&plan.spec_name),
        plan.kept().map(entry).collect::<String>()
    );
    let context = Some(plan.context()).filter(|context| !context.is_empty());
    let context = context.map(|context| format!("# For every ticket\n\n{}\n", context.trim_end()));
    [head].into_iter().chain(plan.kept().map(page)).chain(context).collect::<Vec<_>>().join("\n")
}
