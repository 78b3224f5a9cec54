//! What the commands of a builder or judge may do, and the sandbox that holds them to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Beside every variable whose name ends in `_API_KEY`.
const LOGINS: [&str; 10] = [
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_OAUTH_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "COPILOT_GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "HF_TOKEN",
];

#[derive(Debug, Clone)]
pub struct Shell {
    /// Whether they may write to the working folder.
    pub may_edit: bool,
    /// `None` if the user has said `--unsandboxed`.
    pub bubblewrap: Option<PathBuf>,
    /// The user's own checkout, which may lie under the temp folder.
    pub checkout: PathBuf,
    /// The folders that they may write to, beside temp. The last is the task's own.
    pub caches: Vec<PathBuf>,
    /// The worktree's `.git` and what it points to. Whoever writes there can make git run anything.
    pub git_files: [PathBuf; 2],
    pub variables: Vec<(&'static str, PathBuf)>,
}

impl Shell {
    pub fn is_confined(&self) -> bool {
        self.bubblewrap.is_some()
    }

    /// The words to put before a command that runs in `folder`.
    pub fn wrapper(&self, folder: &Path) -> Vec<OsString> {
        let mut words = self.environment();
        let Some(bubblewrap) = &self.bubblewrap else { return words };
        words.push(bubblewrap.into());
        words.extend(
            "--ro-bind / / --dev /dev --unshare-pid --proc /proc --die-with-parent"
                .split(' ')
                .map(OsString::from),
        );

        // A later mount lies over an earlier one.
        let mut mount =
            |how: &str, path: &Path| words.extend([how.into(), path.into(), path.into()]);
        mount("--bind-try", Path::new("/tmp"));
        mount("--bind-try", &std::env::temp_dir());
        mount("--ro-bind", &self.checkout);
        mount("--ro-bind-try", &crate::sys::git::places::all_places());
        mount("--ro-bind", &self.git_files[1]);
        let writable =
            self.caches.iter().map(PathBuf::as_path).chain(self.may_edit.then_some(folder));
        writable.for_each(|path| mount("--bind", path));
        mount("--ro-bind", &self.git_files[0]);
        words
    }

    /// The same for an agent's own commands, which get no network and do not see `hidden`.
    pub fn closed_wrapper(&self, folder: &Path, hidden: &Path) -> Vec<OsString> {
        let mut words = self.wrapper(folder);
        if self.is_confined() {
            words.extend(["--unshare-net".into(), "--tmpfs".into(), hidden.into()]);
        }
        words
    }

    fn environment(&self) -> Vec<OsString> {
        let unset = logins_in_environment().flat_map(|name| ["-u".into(), name.into()]);
        let set = self
            .variables
            .iter()
            .map(|(name, path)| [name.as_ref(), path.as_os_str()].join("=".as_ref()));
        ["/usr/bin/env".into()].into_iter().chain(unset).chain(set).collect()
    }
}

/// Kept from commands that a model wrote, whose output goes into prompts and the ledger.
pub fn is_login(name: &str) -> bool {
    name.ends_with("_API_KEY") || LOGINS.contains(&name)
}

pub fn logins_in_environment() -> impl Iterator<Item = String> {
    std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| is_login(name))
}
