//! Keeps the logins in git's own files, such as a token in a remote's URL, from commands and models.
//!
//! Git stops at a `config` that it may not read, and only bubblewrap could lay a copy over that. So
//! git is led to a twin of its folder, which has a clean `config` and links to everything else.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::sys::git::drivers::{parts, quoted};
use crate::sys::git::{AsyncGit, places};
use crate::sys::text::pattern;
use crate::sys::threads::off_thread;
use crate::sys::{Context, Result, files};

/// A short name with no password, as in `https://me@bitbucket.org`, is no secret.
static IN_URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"://(?:[^\s/:"]*:[^\s/"]+|[^\s/@"]{20,})@"#));
static IN_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)(?:extraheader|password|smtppass|\bpass|token|secret|apikey)[ \t]*=")
});
const OF_WORKTREE: &str = "config.worktree";
/// The twin's name, among git's files for one of jeff's checkouts.
const TWIN: &str = "without-logins";

pub struct GitLogins {
    /// The folder that all worktrees share.
    pub folder: PathBuf,
    files: Vec<PathBuf>,
    /// The repository's settings, without its logins.
    clean: String,
    /// Whether git would want to read one of `files`.
    needs_twin: bool,
}

impl GitLogins {
    pub async fn find(checkout: &Path, folder: PathBuf) -> Result<Self> {
        let listing = ["config", "--local", "--includes", "--show-origin", "--list", "-z"];
        let listed = AsyncGit(checkout).ask(&listing).await.ok().flatten().unwrap_or_default();
        let searched = folder.clone();
        let mut files = off_thread(move || Ok(search(&searched, false))).await?;
        let in_worktree = files.iter().any(|file| file.ends_with(OF_WORKTREE));
        let (mut clean, mut needs_twin) = (String::new(), in_worktree);
        let fields: Vec<_> = listed.split('\0').collect();
        for [origin, entry] in fields.as_chunks().0 {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            if holds_login(&format!("{key}={value}")) {
                files.extend(checkout.join(origin.trim_start_matches("file:")).canonicalize());
                needs_twin = true;
            }
            if !(in_worktree && key == "extensions.worktreeconfig") {
                clean.extend(without_login(key, value));
            }
        }
        // The login may stand in a comment.
        needs_twin |= files.contains(&folder.join("config"));
        // A twin does not show git all that is in use.
        clean += "[gc]\nauto = 0\n[maintenance]\nauto = false\n";
        files.sort();
        files.dedup();
        Ok(Self { folder, files, clean, needs_twin })
    }

    /// Those that no command may read.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = self.files.clone();
        // Git copies that one for each new worktree.
        if files.iter().any(|file| file.ends_with(OF_WORKTREE)) {
            let worktrees = files::entries(&self.folder.join("worktrees"));
            files.extend(worktrees.map(|worktree| worktree.join(OF_WORKTREE)));
        }
        files.retain(|file| file.is_file());
        files
    }

    /// Lets git work without those files in `tree`, if that is one of jeff's checkouts.
    pub fn divert(&self, tree: &Path) -> Result<()> {
        let Some([(_, own), _]) = places::naming(tree) else { return Ok(()) };
        let twin = own.join(TWIN);
        // One that an earlier build has made is kept up to date.
        if own.is_dir() && (self.needs_twin || twin.exists()) {
            self.make_twin(&twin, Path::new("../../.."))?;
            files::replace_unsynced(&own.join("commondir"), format!("{TWIN}\n"))?;
        }
        Ok(())
    }

    /// Makes a twin at `place` if git needs one, for use as `GIT_COMMON_DIR`.
    pub fn twin_at(&self, place: PathBuf) -> Result<Option<PathBuf>> {
        self.needs_twin.then(|| self.make_twin(&place, &self.folder).map(|()| place)).transpose()
    }

    fn make_twin(&self, twin: &Path, way_back: &Path) -> Result<()> {
        files::create_private_folder(twin)?;
        let entries = self.folder.read_dir().cannot("read", &self.folder)?.flatten();
        // Git may pack the refs at any time.
        for name in entries.map(|entry| entry.file_name()).chain(["packed-refs".into()]) {
            let (link, text) = (twin.join(&name), name.to_string_lossy());
            if !text.starts_with("config") && !text.ends_with(".lock") && !link.is_symlink() {
                // Another call may have just made it.
                let _ = std::os::unix::fs::symlink(way_back.join(&name), link);
            }
        }
        files::replace_unsynced(&twin.join("config"), &self.clean)
    }
}

fn holds_login(settings: &str) -> bool {
    IN_URL.is_match(settings) || IN_SETTING.is_match(settings)
}

/// One setting as a file would have it. What an included file says is listed by itself.
fn without_login(key: &str, value: &str) -> Option<String> {
    if key.starts_with("include") || IN_SETTING.is_match(&format!("{key}={value}")) {
        return None;
    }
    let (key, value) = (IN_URL.replace_all(key, "://"), quoted(&IN_URL.replace_all(value, "://")));
    Some(match parts(&key) {
        Some((section, name, kind)) => format!("[{section} {}]\n{kind} = {value}\n", quoted(name)),
        None => {
            key.split_once('.').map(|(section, kind)| format!("[{section}]\n{kind} = {value}\n"))?
        }
    })
}

/// The settings and logs below `folder` that hold a login, also those of submodules and worktrees.
fn search(folder: &Path, is_log: bool) -> Vec<PathBuf> {
    let is_gits = !is_log && folder.join("HEAD").exists();
    let mut found = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let text =
            || String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).into_owned();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !is_gits || ["modules", "worktrees", "logs"].contains(&name.as_str()) {
                found.extend(search(&path, is_log || is_gits && name == "logs"));
            }
        } else if is_gits && name.starts_with("config") && holds_login(&text())
            || (is_log || name == "FETCH_HEAD") && IN_URL.is_match(&text())
        {
            found.extend(path.canonicalize());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_taken_out_wherever_it_stands() {
        for (key, value) in [
            ("remote.origin.url", "https://me:WORD@host/a.git"),
            ("remote.origin.pushurl", "https://me@mail.example:WORD@host/a.git"),
            ("submodule.a.b.url", "https://WORD0123456789abcdef@host/a.git"),
            ("url.https://x:WORD@host/.insteadof", "https://host/"),
            ("http.https://host/.extraheader", "AUTHORIZATION: basic WORD"),
            ("credential.helper", "!f() { echo password=WORD; }; f"),
            ("github.token", "WORD"),
        ] {
            assert!(holds_login(&format!("{key}={value}")), "{value}");
            assert!(!without_login(key, value).unwrap_or_default().contains("WORD"), "{value}");
        }
        for url in ["https://me@host/a", "git@host:a/b", "ssh://git@host:22/a", "http://a:80/@b"] {
            assert!(!holds_login(&format!("url = {url}\naskpass = x")), "{url}");
        }
    }
}
