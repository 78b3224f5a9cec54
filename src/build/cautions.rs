//! What a repository has that a build goes without, though its user may count on it.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::instructions;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::list;

const COMMIT_HOOKS: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];
/// These ask for hooks, even in a clone that has not installed them.
const HOOK_SETTINGS: [&str; 4] =
    [".pre-commit-config.yaml", ".husky/pre-commit", "lefthook.yml", ".lefthook.yml"];

pub struct Caution {
    pub subject: &'static str,
    pub text: String,
}

pub async fn cautions(root: &Path) -> Result<Vec<Caution>> {
    let git = AsyncGit(root);
    let (hooks, rules) = (list(hooks(git).await?), list(instructions::uncommitted(git).await?));
    let hooks = (!hooks.is_empty()).then(|| Caution {
        subject: "hooks",
        text: format!(
            "A build runs no commit hook, and this repository has {hooks}. To have each task pass \
             the same checks, set `lintCommand` in .jeff/config.json."
        ),
    });
    let rules = (!rules.is_empty()).then(|| Caution {
        subject: "rules",
        text: format!(
            "The agents of a build read only committed rules, so they miss what you have not \
             committed of {rules}."
        ),
    });
    Ok(hooks.into_iter().chain(rules).collect())
}

async fn hooks(git: AsyncGit<'_>) -> Result<Vec<&'static str>> {
    let set = git.ask(&["config", "--type=path", "--get-all", "core.hooksPath"]).await?;
    // The last is jeff's own, which turns them off.
    let folder = match set.unwrap_or_default().lines().nth_back(1) {
        Some(folder) => git.0.join(folder),
        None => git.common_folder().await?.join("hooks"),
    };
    // Husky keeps a stub there for every hook, used or not.
    let folder = if folder.ends_with(".husky/_") { git.0.join(".husky") } else { folder };
    let runs = |hook: &&str| {
        folder.join(hook).metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
    };
    let settings = HOOK_SETTINGS.into_iter().filter(|file| git.0.join(file).exists());
    Ok(COMMIT_HOOKS.into_iter().filter(runs).chain(settings).collect())
}
