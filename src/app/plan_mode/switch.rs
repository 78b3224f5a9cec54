//! Where plan mode is on. That is kept with the user's own settings, so that no clone can turn it on.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::agent::{self, Identity};
use crate::sys::git::{self, AsyncGit};
use crate::sys::{Error, Result, files, process};
use crate::workspace::Workspace;
use crate::workspace::settings::{self, Layer, Settings};

/// The plugin gives its hooks a little longer, so that jeff is there to say that time is up.
pub const MOST_SECONDS: u64 = 3_500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preferences {
    /// `None` leaves them to the settings.
    pub agents: Option<Vec<String>>,
    pub seconds: u64,
    pub min_lines: usize,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Switches {
    everywhere: Option<Preferences>,
    /// `None` is off, whatever holds everywhere else.
    projects: BTreeMap<String, Option<Preferences>>,
}

impl Preferences {
    pub fn settings(&self, workspace: &Workspace) -> Result<Settings> {
        Settings::load(workspace, Layer { agents: self.agents.clone(), ..Layer::default() })
    }

    /// A missing agent is better found now than by every plan.
    pub fn require_agents(&self, workspace: &Workspace) -> Result<()> {
        let settings = self.settings(workspace)?;
        for seat in &settings.agents {
            agent::find(&Identity::of(seat, &settings), &settings).map_err(|error| {
                error.with_hint(
                    "Name two agents that work, such as `--agents claude,claude`. `jeff doctor` shows which do.",
                )
            })?;
        }
        Ok(())
    }
}

impl Switches {
    pub fn read() -> Result<Self> {
        let Some(text) = files::read_optional_text(&path())? else { return Ok(Self::default()) };
        serde_json::from_str(&text).map_err(|error| {
            Error::new(format!("{}: {error}", path().display()))
                .with_hint("Delete that file, and run `jeff plan-mode on` again.")
        })
    }

    pub fn is_on_anywhere(&self) -> bool {
        self.everywhere.is_some() || self.projects.values().any(Option::is_some)
    }

    pub fn is_on_everywhere(&self) -> bool {
        self.everywhere.is_some()
    }

    /// `None` if it is off there.
    pub fn of(&self, workspace: &Workspace) -> Result<Option<Preferences>> {
        Ok(self.projects.get(&key(workspace)?).unwrap_or(&self.everywhere).clone())
    }

    pub fn set(&mut self, workspace: &Workspace, preferences: Option<Preferences>) -> Result<()> {
        self.projects.insert(key(workspace)?, preferences);
        self.save()
    }

    /// It replaces what was chosen for single projects.
    pub fn set_everywhere(&mut self, preferences: Option<Preferences>) -> Result<()> {
        *self = Self { everywhere: preferences, projects: BTreeMap::new() };
        self.save()
    }

    fn save(&self) -> Result<()> {
        files::create_private_folder(&settings::user_folder())?;
        files::replace(&path(), format!("{:#}\n", serde_json::json!(self)))
    }
}

fn path() -> PathBuf {
    settings::user_folder().join("plan-mode.json")
}

/// The same in every worktree of a repository, since the hosts make worktrees of their own.
fn key(Workspace { root }: &Workspace) -> Result<String> {
    let folder = match git::top_level(root) {
        Some(_) => process::block_on(AsyncGit(root).common_folder())?,
        None => root.clone(),
    };
    Ok(folder.to_string_lossy().into_owned())
}
