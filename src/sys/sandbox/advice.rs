//! Names the grant that a failed command seems to lack. It never decides whether one has failed.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::shell::Shell;
use crate::sys::text::pattern;

static NO_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|connection refused|network is unreachable|name resolution|could(n't| not) (resolve|connect)|no such host|listen EPERM",
    )
});

/// Codex's sandbox cannot lay one folder over another, so there `/tmp` refuses every write.
static NO_TEMP: LazyLock<Regex> = LazyLock::new(|| {
    let (place, refusal) = ("/tmp/|/var/folders/", "not permitted|permission denied|read-only");
    pattern(&format!("(?i)({place}).*({refusal})|({refusal}).*({place})|/tmp/\\.s\\.PGSQL"))
});

pub fn for_failure(output: &str, shell: &Shell) -> Option<String> {
    let parts =
        |more: &'static str| output.split(move |c: char| !c.is_alphanumeric() && !more.contains(c));
    let variable = parts("_").find(|word| {
        word.len() > 3
            && !word.contains(char::is_lowercase)
            && !shell.gets(word)
            && std::env::var_os(word).is_some()
    });
    let is_file_unseen = |path: &&str| shell.hides(Path::new(path)) && Path::new(path).is_file();
    let path =
        parts("_/.-@+").filter(is_file_unseen).find(|p| !Path::new(p).starts_with(&shell.checkout));
    let is_temp_refused = || {
        let tree = shell.tree.to_string_lossy();
        // Apple's developer tools complain that they cannot write that cache, and go on.
        let mut lines = output.lines().filter(|line| !line.contains("xcrun_db"));
        lines.any(|line| NO_TEMP.is_match(line) && !line.contains(&*tree))
    };
    let has_dotenv = shell.checkout.join(".env").is_file() && !shell.tree.join(".env").exists();
    let (lack, grant) = if let Some(name) = variable {
        (format!("your variable {name}"), format!("--allow-env {name}"))
    } else if let Some(path) = path {
        (path.to_owned(), format!("--allow-path {path}"))
    } else if shell.temp.folder().is_some() && is_temp_refused() {
        ("your temp folder".to_owned(), "--allow-temp".to_owned())
    } else if shell.is_confined() && !shell.has_network && NO_NETWORK.is_match(output) {
        ("the network, or this machine's servers".to_owned(), "--allow-network".to_owned())
    } else if has_dotenv {
        ("your .env".to_owned(), "--copy .env".to_owned())
    } else {
        return None;
    };
    Some(format!("It ran without {lack}. If it needs that, build with {grant}."))
}
