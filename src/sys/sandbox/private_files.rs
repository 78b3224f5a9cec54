//! Finds the files of a checkout that are not in git and that, by their names, hold secrets.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::sys::Result;
use crate::sys::files::entries;
use crate::sys::git::AsyncGit;
use crate::sys::text::pattern;
use crate::sys::threads::off_thread;

static PRIVATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:\.env(?:rc|[._-].*)?|\.dev\.vars.*|id_(?:rsa|dsa|ecdsa|ed25519)",
        r"|\.(?:git|git-credentials|ssh|aws|direnv|netrc|npmrc|pypirc|pgpass|mcp\.json)",
        r"|.*\.(?:env|pem|key|p8|p12|pfx|jks|keystore|tfvars|tfstate|tfstate\.backup)",
        r"|\.?(?:secrets?|credentials)|local_settings\.py|wp-config\.php",
        r"|.*(?:secret|credential|service[_-]?account|\blocal\b).*\.(?:json|ya?ml|toml|ini|properties))$",
    ))
});
/// These show which settings there are, and hold no values.
const SAMPLES: [&str; 3] = ["example", "sample", "template"];
/// Other people's code and build output, which is large and holds nothing of the user's.
const PASSED_OVER: &str = "node_modules .venv venv target vendor __pycache__ .jeff";
/// How far a folder that is not in git is searched, so that a large one does not hold up a call.
const DEEPEST: usize = 3;
const MOST_ENTRIES: usize = 5_000;

/// By their real names. A folder stands for all that is in it.
pub async fn find(checkout: &Path) -> Result<Vec<PathBuf>> {
    let (mut untracked, mut left) = (Vec::new(), vec![checkout.to_owned()]);
    while let Some(folder) = left.pop() {
        let git = AsyncGit(&folder);
        // Where there is no repository, or no git, nothing is in git.
        let listed = git.paths(&["ls-files", "-z", "--others", "--directory"]).await;
        let listed = listed.unwrap_or_else(|_| entries(&folder).collect());
        untracked.extend(listed.iter().map(|path| folder.join(path)));
        if folder.join(".gitmodules").is_file() {
            let staged = git.paths(&["ls-files", "-z", "--stage"]).await.unwrap_or_default();
            let links = staged.iter().filter_map(|entry| entry.to_str()?.strip_prefix("160000 "));
            let paths = links.filter_map(|link| Some(folder.join(link.split_once('\t')?.1)));
            left.extend(paths.filter(|path| !path.is_symlink() && path.join(".git").exists()));
        }
    }
    off_thread(move || Ok(untracked.into_iter().flat_map(private_in).collect())).await
}

fn private_in(path: PathBuf) -> Vec<PathBuf> {
    let (mut found, mut level) = (Vec::new(), vec![path.components().collect::<PathBuf>()]);
    for _ in 0..DEEPEST {
        let (private, rest): (Vec<_>, Vec<_>) =
            level.into_iter().partition(|path| is_private(path));
        found.extend(private.iter().flat_map(|path| path.canonicalize()));
        let is_searched = |path: &&PathBuf| {
            !path.is_symlink() && !PASSED_OVER.split(' ').any(|name| path.ends_with(name))
        };
        let inside = rest.iter().filter(is_searched).flat_map(|folder| entries(folder));
        level = inside.take(MOST_ENTRIES).collect();
    }
    found
}

fn is_private(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    PRIVATE.is_match(&name) && !name.split('.').any(|part| SAMPLES.contains(&part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_code_by_their_names() {
        let private = ".env .env.local prod.env .envrc server.key secrets.yaml settings.local.json";
        assert!(private.split(' ').all(|name| is_private(name.as_ref())));
        let plain = ".env.example env.ts secrets.rs secret-plan.md locales.json .gitignore key.c";
        assert!(!plain.split(' ').any(|name| is_private(name.as_ref())));
    }
}
