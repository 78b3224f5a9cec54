//! Where tickets go. A new tracker is a file here and a case of [`TrackerKind`].

mod dahso;
mod github;
mod local;
mod markdown;
mod tracker;

pub use github::mentions::defuse as defuse_mentions;
pub use local::{is_edited_by_hand, takes_new_text};
pub use tracker::{Batch, EarlierTicket, HandOver, References, Tracker};

use crate::cookoff::store::SpecPaths;
use crate::sys::Result;
use crate::workspace::settings::{Settings, TrackerKind};

/// The tracker that was named or configured; else Dahso where it is found, else the local ledger.
pub async fn choose(
    named: Option<TrackerKind>,
    settings: &Settings,
    paths: &SpecPaths,
) -> Result<(TrackerKind, Box<dyn Tracker>)> {
    let workspace = &paths.workspace;
    let dahso = dahso::Dahso::find(settings, &workspace.root, named.is_some());
    let kind = named
        .map_or_else(|| settings.tracker(), |named| Ok(Some(named)))?
        .unwrap_or(if dahso.is_ok() { TrackerKind::Dahso } else { TrackerKind::Local });
    Ok((
        kind,
        match kind {
            TrackerKind::Local => Box::new(local::Local::new(workspace)),
            TrackerKind::Dahso => Box::new(dahso?),
            TrackerKind::Github => Box::new(github::GitHub::find(&workspace.root).await?),
            TrackerKind::Markdown => Box::new(markdown::Markdown::beside(&paths.spec)),
        },
    ))
}
