//! One plan, and the spec that it is saved as.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::section;
use crate::app::import::saved;
use crate::cookoff::Id;
use crate::spec::{Moves, Spec};
use crate::sys::Result;
use crate::sys::text::{clip, digest, one_line};
use crate::workspace::Workspace;
use crate::workspace::paths::PLANS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Claude,
    Codex,
}

#[derive(Debug, Clone)]
pub struct HostPlan {
    pub host: Host,
    /// As the host has it.
    pub text: String,
    /// Without what jeff has written into it.
    pub own_text: String,
    /// The decisions that are listed in it, in the words that it has for them.
    pub listed: BTreeMap<Id, String>,
    /// Claude Code keeps a plan in a file, and Codex only in its conversation.
    pub file: Option<PathBuf>,
    /// The same for all the plans of one conversation.
    key: String,
}

impl Host {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
        }
    }
}

impl HostPlan {
    /// A conversation that is resumed may get a new id, but it keeps its file.
    pub fn of_claude(text: &str, file: &Path) -> Self {
        let key = digest(file.file_name().unwrap_or_default().as_encoded_bytes());
        Self { file: Some(file.to_owned()), ..Self::new(Host::Claude, text, key) }
    }

    pub fn of_codex(text: &str, conversation: &str) -> Self {
        Self::new(Host::Codex, text, digest(conversation))
    }

    fn new(host: Host, text: &str, key: String) -> Self {
        let (own_text, listed) = section::split(text);
        Self { host, text: text.to_owned(), own_text, listed, file: None, key }
    }

    pub fn name(&self) -> String {
        let title = Spec::new(&self.own_text).outline().title.as_deref().map(one_line);
        let title = title.map(|title| format!(" “{}”", clip(&title, 60))).unwrap_or_default();
        format!("{}'s plan{title}", self.host.name())
    }

    /// A revision is saved over the plan before it. A plan for other work, later in the same
    /// conversation, gets the next number, so that the earlier decisions do not cling to it.
    pub fn spec(&self, workspace: &Workspace) -> Result<PathBuf> {
        let folder = workspace.local_path(PLANS);
        let numbered = |number: u32| folder.join(format!("{}-{number}.md", &self.key[..8]));
        let last = (1..).take_while(|number| numbered(*number).exists()).last().unwrap_or(1);
        let is_another = saved::last_import(&numbered(last))?
            .is_some_and(|earlier| !is_revision(&earlier, &Spec::new(&self.own_text)));
        Ok(numbered(last + u32::from(is_another)))
    }
}

fn is_revision(earlier: &Spec, later: &Spec) -> bool {
    let title = |plan: &Spec| plan.outline().title.clone().filter(|title| title != "Plan");
    // Any two plans share blank lines, and headings such as "Summary".
    let prose = |plan: &Spec| {
        let lines = plan.text().lines().filter(|it| !it.trim().is_empty() && !it.starts_with('#'));
        Spec::new(&lines.collect::<Vec<_>>().join("\n"))
    };
    let (old, new) = (prose(earlier), prose(later));
    title(earlier).is_some_and(|same| title(later) == Some(same))
        || !Moves::between(&old, &new).rewrites(&old)
        || !Moves::between(&new, &old).rewrites(&new)
}
