//! Follows a file through the renames that git has seen.

use super::blocking::top_level;
use super::commands::AsyncGit;
use crate::sys::Result;

/// A file may be renamed back and forth for ever.
const MOST_RENAMES: usize = 20;

impl AsyncGit<'_> {
    /// What the file that was once `file` is called at `commit`. If it is gone, that is `file`.
    pub async fn name_at(self, commit: &str, file: &str) -> Result<String> {
        let mut name = file.to_owned();
        for _ in 0..MOST_RENAMES {
            if self.ask(&["cat-file", "-e", &format!("{commit}:{name}")]).await?.is_some() {
                return Ok(name);
            }
            let last = ["--literal-pathspecs", "rev-list", "-1", commit, "--", &name];
            let Some(removal) = self.ask(&last).await?.filter(|it| !it.is_empty()) else { break };
            let Some(next) = self.renamed(&[&format!("{removal}^"), &removal], &name).await? else {
                break;
            };
            name = next;
        }
        Ok(file.to_owned())
    }

    /// The same in the checkout, where a rename may be only staged.
    pub async fn name_now(self, file: &str) -> Result<String> {
        if self.0.join(file).exists() || top_level(self.0).is_none() {
            return Ok(file.to_owned());
        }
        let name = self.name_at("HEAD", file).await?;
        Ok(self.renamed(&["HEAD"], &name).await?.unwrap_or(name))
    }

    async fn renamed(self, revisions: &[&str], file: &str) -> Result<Option<String>> {
        let diff = ["diff", "-z", "--name-status", "--find-renames", "--diff-filter=R"];
        let listed = self.ask(&[&diff, revisions, &["--"]].concat()).await?.unwrap_or_default();
        let fields: Vec<_> = listed.split('\0').collect();
        Ok(fields.chunks(3).find_map(|rename| match rename {
            [_, old, new] if *old == file => Some((*new).to_owned()),
            _ => None,
        }))
    }
}
