//! What jeff remembers of a host's conversation from one hook to the next. No decision is kept here.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::questions::HostQuestion;
use crate::cookoff::Id;
use crate::sys::text::{digest, to_json};
use crate::sys::{Result, files};
use crate::workspace::Workspace;
use crate::workspace::paths::PLANS;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// Its latest plan, as a spec.
    pub spec: Option<PathBuf>,
    /// Still set at the next plan if the user has interrupted the exam.
    pub is_examining: bool,
    /// The cards that have been put to the user, with how many rulings each had then.
    pub asked: BTreeMap<Id, usize>,
    /// The questions that the host was given, until their answers come.
    pub on_screen: Vec<HostQuestion>,
    /// The decisions as the plan last worded them.
    pub listed: BTreeMap<Id, String>,
    /// Those that the host's model has worded otherwise since, which the user has yet to see.
    pub reworded: BTreeMap<Id, String>,
    /// How often the model has been told each thing since the user last saw anything.
    pub orders: Orders,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Orders {
    pub to_ask: u32,
    pub to_add_decisions: u32,
}

impl Conversation {
    pub fn read(workspace: &Workspace, id: &str) -> Result<Self> {
        Ok(files::read_cached(&workspace.local_path(PLANS).join(name(id)))?.unwrap_or_default())
    }

    pub fn save(&self, workspace: &Workspace, id: &str) -> Result<()> {
        files::replace_unsynced(&workspace.local(PLANS)?.join(name(id)), to_json(self)?)
    }
}

fn name(id: &str) -> String {
    format!("conversation-{}.json", &digest(id)[..12])
}
