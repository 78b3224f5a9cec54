//! What an agent with no shell of jeff's may read: one folder, without the secrets in it.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::git_logins::GitLogins;
use super::{codex, folders, private_files, variables};
use crate::sys::git::AsyncGit;
use crate::sys::text::digest;
use crate::sys::{Result, env};

/// On macOS, `/usr/bin/git` only starts the one in there.
const APPLES_TOOLS: [&str; 2] = ["/Library/Developer/CommandLineTools", "/Applications/Xcode.app"];

pub struct Reading {
    folder: PathBuf,
    /// Files and folders that it may not read, by their real names.
    pub hidden: Vec<PathBuf>,
    git: GitLogins,
}

/// The same for Codex, which reads by running commands.
pub struct CodexReading {
    /// The `filesystem` table of a permission profile.
    pub filesystem: Map<String, Value>,
    /// The user's variables that commands get.
    pub inherited: Vec<String>,
    /// Those that jeff sets.
    pub variables: Vec<(&'static str, PathBuf)>,
}

impl Reading {
    pub async fn of(folder: &Path, hidden: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let logins = async {
            let common = AsyncGit(folder).common_folder().await;
            GitLogins::find(folder, common.unwrap_or_else(|_| folder.join(".git"))).await
        };
        let (private, git) = tokio::try_join!(private_files::find(folder), logins)?;
        // A link with a private name may lead anywhere, even to the folder itself.
        let private = private.into_iter().filter(|path| path.starts_with(folder) && path != folder);
        let hidden = hidden.chain(private).chain(git.files()).collect();
        Ok(Self { folder: folder.to_owned(), hidden, git })
    }

    /// Commands also get the programs in `search_path`, and `own`, which are Codex's.
    pub fn for_codex(&self, search_path: &[PathBuf], own: &[PathBuf]) -> Result<CodexReading> {
        let name = digest(self.git.folder.as_os_str().as_encoded_bytes());
        let twin = self.git.twin_at(env::state_folder().join("git-twins").join(&name[..12]))?;
        let programs = folders::installations(search_path).into_iter();
        let programs =
            programs.chain(APPLES_TOOLS.map(PathBuf::from)).filter(|it| it.is_absolute());
        let home = env::home().canonicalize().unwrap_or_else(|_| env::home());
        let programs = programs.flat_map(|path| path.canonicalize());
        let programs = programs.filter(|path| !home.starts_with(path));
        let project = [&self.folder, &self.git.folder].into_iter().chain(&twin).chain(own);
        let readable = project.flat_map(|path| path.canonicalize()).chain(programs).collect();
        // On macOS the user's file would be refused rather than missing, which stops git.
        let mut variables = vec![("GIT_CONFIG_GLOBAL", PathBuf::from("/dev/null"))];
        variables.extend(twin.map(|twin| ("GIT_COMMON_DIR", twin)));
        Ok(CodexReading {
            filesystem: codex::only(readable, &self.hidden),
            inherited: variables::names().filter(|name| variables::is_for_all(name)).collect(),
            variables,
        })
    }
}
