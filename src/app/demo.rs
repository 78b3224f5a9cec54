//! The demo: the real engine, with a script in place of the models, in a folder of its own.

use std::path::Path;

use tempfile::TempDir;

use super::exam::{AgentSource, CookoffOptions};
use crate::cookoff::Mode;
use crate::cookoff::store::SpecPaths;
use crate::sys::{Context, Result, files};
use crate::workspace::Workspace;
use crate::workspace::settings::Settings;
use crate::workspace::settings::TrackerKind;

pub const LABEL: &str = "a scripted replay; no model is called";
/// Bytes a second at which the script reads well.
pub const PACE: u32 = 420;

const SPEC: &str = "team-exports.md";
const FILES: [(&str, &str); 3] = [
    (SPEC, include_str!("../../assets/examples/team-exports.md")),
    ("src/queue.ts", include_str!("../../assets/demo/src/queue.ts")),
    ("src/storage.ts", include_str!("../../assets/demo/src/storage.ts")),
];

/// The demo's project, which is deleted with this value.
pub struct DemoProject {
    pub options: CookoffOptions,
    _folder: TempDir,
}

impl DemoProject {
    pub fn create(pace: u32) -> Result<Self> {
        let folder =
            TempDir::with_prefix("jeff-demo-").cannot("create", Path::new("a temporary folder"))?;
        let root = folder.path().canonicalize().cannot("find", folder.path())?;
        // Marks the root, so that no checkout around the folder is taken for it.
        files::create_folder(&root, ".jeff")?;
        files::create_folder(&root, "src")?;
        FILES
            .iter()
            .try_for_each(|(name, text)| files::replace_unsynced(&root.join(name), text))?;
        let options = CookoffOptions::new(
            SpecPaths::new(Workspace { root: root.clone() }, root.join(SPEC)),
            Settings::default(),
        );
        Ok(Self {
            options: CookoffOptions {
                mode: Some(Mode::Parallel),
                drafts_tickets: true,
                tracker: Some(TrackerKind::Local),
                agent_source: AgentSource::Scripted { pace },
                ..options
            },
            _folder: folder,
        })
    }
}
