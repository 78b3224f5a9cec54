//! What one command may do, and the words that hold it to that.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::codex::{self, Access};
use super::temp::{self, Temp};
use super::variables;
use crate::sys::git::places;

/// The program that confines the commands which no agent's own sandbox does.
#[derive(Debug, Clone)]
pub enum Confiner {
    Bubblewrap(PathBuf),
    /// `codex sandbox`, which is Seatbelt on macOS.
    Codex(PathBuf),
}

#[derive(Debug, Clone)]
pub struct Shell {
    /// The checkout that it works in.
    pub tree: PathBuf,
    /// Whether it may write there.
    pub may_edit: bool,
    /// If not, the parts of it that are read-only. In the rest, tools may leave their caches.
    pub guarded: Vec<PathBuf>,
    pub has_network: bool,
    /// `None` if the user has said `--unsandboxed`.
    pub(super) confiner: Option<Confiner>,
    /// The user's own checkout.
    pub checkout: PathBuf,
    /// Folders that it cannot see into, but for what the next three name.
    pub hidden: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    /// The folders that it may write to, beside temp.
    pub caches: Vec<PathBuf>,
    pub temp: Temp,
    /// The worktree's `.git` and what it points to. Whoever writes there can make git run anything.
    pub git_files: [PathBuf; 2],
    /// The files among those that it cannot read, since they hold a login.
    pub git_logins: Vec<PathBuf>,
    /// More folders that bubblewrap hides, since services listen there.
    pub(super) sockets: Vec<PathBuf>,
    /// The user's variables that it gets.
    pub inherited: Vec<String>,
    /// Those that jeff sets.
    pub variables: Vec<(&'static str, PathBuf)>,
}

impl Shell {
    pub fn is_confined(&self) -> bool {
        self.confiner.is_some()
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        let set = self.variables.iter().map(|(name, _)| *name);
        self.inherited.iter().map(String::as_str).chain(set)
    }

    pub fn gets(&self, name: &str) -> bool {
        self.variable_names().any(|given| given == name)
    }

    /// The user's variables that it does not get.
    pub fn withheld(&self) -> impl Iterator<Item = String> {
        variables::names().filter(|name| !self.gets(name))
    }

    pub(super) fn hides(&self, path: &Path) -> bool {
        let nearest = self.rules().into_iter().rfind(|(above, _)| path.starts_with(above));
        self.is_confined() && nearest.is_some_and(|(_, access)| access == Access::None)
    }

    pub fn writable_temp(&self) -> Vec<PathBuf> {
        self.temp.folder().map_or_else(temp::users_folders, |own| vec![own.to_owned()])
    }

    /// Outermost first, so that a later rule lies over an earlier one.
    fn rules(&self) -> Vec<(PathBuf, Access)> {
        let each = |paths: &[PathBuf], access| -> Vec<_> {
            paths.iter().map(|path| (path.clone(), access)).collect()
        };
        let mut rules = [
            each(self.temp.hidden(), Access::None),
            each(&self.writable_temp(), Access::Write),
            each(&self.hidden, Access::None),
            each(&self.readable, Access::Read),
            vec![(self.tree.clone(), Access::Write)],
            each(&self.guarded, Access::Read),
            each(&self.caches, Access::Write),
            each(&self.git_files, Access::Read),
            each(&self.git_logins, Access::None),
        ]
        .concat();
        rules.retain(|(path, _)| path.exists());
        rules.sort_by_key(|(path, _)| path.components().count());
        rules
    }

    /// The rules as the `filesystem` table of one of Codex's permission profiles.
    pub fn codex_filesystem(&self) -> Map<String, Value> {
        let mut rules = self.rules();
        let shown: Vec<_> = rules.iter().filter(|(_, access)| *access == Access::Read).collect();
        // Codex would have to hide all else in it by name, and temp files come and go.
        let holds_shown =
            |folder: &&PathBuf| shown.iter().any(|(path, _)| path.starts_with(folder));
        let kept: Vec<_> = self.temp.hidden().iter().filter(holds_shown).collect();
        rules.retain(|(path, _)| !kept.contains(&path));
        codex::filesystem(rules, &self.tree)
    }

    /// The words to put before a command that runs in `folder`. No value of the user's is among
    /// them, since a command line shows to everyone.
    pub fn wrapper(&self, folder: &Path) -> Vec<OsString> {
        let mut words = match &self.confiner {
            None => Vec::new(),
            Some(Confiner::Bubblewrap(program)) => self.bubblewrap(program, folder),
            Some(Confiner::Codex(program)) => self.codex(program, folder),
        };
        // Those are for an agent's own git, and lead to the user's checkout.
        let unset = self.withheld().chain(places::PINNING.map(str::to_owned));
        let unset = unset.flat_map(|name| ["-u".into(), name.into()]);
        // Outside the sandbox, whose first process would otherwise still hold them.
        words.splice(..0, ["/usr/bin/env".into()].into_iter().chain(unset));
        words.push("/usr/bin/env".into());
        let set =
            |(name, path): &(&str, PathBuf)| [name.as_ref(), path.as_os_str()].join("=".as_ref());
        words.extend(self.variables.iter().map(set));
        // It is the same folder there, and a socket's path may have only 108 bytes.
        let is_mounted = matches!(self.confiner, Some(Confiner::Bubblewrap(_)));
        words.extend(self.temp.folder().filter(|_| is_mounted).map(|_| "TMPDIR=/tmp".into()));
        words
    }

    fn bubblewrap(&self, program: &Path, folder: &Path) -> Vec<OsString> {
        let always = "--ro-bind / / --dev /dev --unshare-pid --proc /proc --die-with-parent \
                      --cap-drop ALL";
        let mut words = vec![program.into()];
        words.extend(always.split(' ').map(OsString::from));
        words.extend((!self.has_network).then(|| "--unshare-net".into()));
        let sockets = self.sockets.iter().map(|folder| (folder.clone(), Access::None));
        let mut rules: Vec<_> =
            sockets.filter(|(path, _)| path.exists()).chain(self.rules()).collect();
        rules.sort_by_key(|(path, _)| path.components().count());
        for (path, access) in rules {
            let (is_file, path) = (path.is_file(), OsString::from(path));
            let own_temp = self.temp.folder().filter(|_| path == "/tmp");
            words.extend(match access {
                Access::None if is_file => vec!["--ro-bind".into(), "/dev/null".into(), path],
                Access::None => match own_temp {
                    Some(folder) => vec!["--bind".into(), folder.into(), path],
                    None => vec!["--tmpfs".into(), path],
                },
                Access::Read => vec!["--ro-bind".into(), path.clone(), path],
                Access::Write => vec!["--bind".into(), path.clone(), path],
            });
        }
        words.extend(["--chdir".into(), folder.into()]);
        words
    }

    fn codex(&self, program: &Path, folder: &Path) -> Vec<OsString> {
        let entry = |(path, access): (String, Value)| format!("{}={access}", Value::from(path));
        let entries: Vec<_> = self.codex_filesystem().into_iter().map(entry).collect();
        let profile = format!(
            "permissions.jeff={{filesystem={{{}}},network={{enabled={}}}}}",
            entries.join(","),
            self.has_network
        );
        let mut words = vec![program.into()];
        words.extend(["sandbox", "-P", "jeff", "-c", &profile, "-C"].map(OsString::from));
        words.extend([folder.into(), "--".into()]);
        words
    }
}
