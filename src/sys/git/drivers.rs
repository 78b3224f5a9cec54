//! Keeps git from running a builder's files.
//!
//! The user's settings may name programs, such as filters and merge drivers, and git starts those
//! at the top of the checkout. In one of jeff's, `./clean.sh` or `python -m clean` would be whatever
//! a builder has written there. So each such checkout has settings that lie over the user's.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::AsyncGit;
use crate::sys::{Result, files};

/// A merge driver may write wherever it runs, so git's own merge takes its place.
const PLAIN_MERGE: &str = "git merge-file -L HEAD -L base -L task %A %O %B || exit 1";
/// The last words of the keys whose value is a command, beside those of drivers.
const OTHER_COMMANDS: [&str; 5] = ["fsmonitor", "program", "external", "defaultkeycommand", "path"];

struct Setting {
    /// The file that it stands in.
    origin: PathBuf,
    key: String,
    value: String,
}

/// Writes those settings to `file`. Under them, filters run in `users_checkout`, as they do for the user.
pub async fn pin(users_checkout: &Path, file: &Path) -> Result<()> {
    let git = AsyncGit(users_checkout);
    let last: BTreeMap<_, _> =
        settings(git).await?.into_iter().map(|setting| (setting.key, setting.value)).collect();
    let (mut text, common) = (String::new(), git.common_folder().await?);
    for (key, command) in last.iter().filter(|(_, command)| !command.is_empty()) {
        let Some((section, name, kind)) = parts(key) else { continue };
        // Git LFS would take the size of the user's own file for that of the one it is given.
        let folder = if name == "lfs" { &common } else { users_checkout };
        let command = match (section, kind) {
            ("filter", "process") => run_in(folder) + command,
            ("filter", "clean" | "smudge") => run_in(folder).replace('%', "%%") + command,
            ("merge", "driver") if command != "true" => PLAIN_MERGE.to_owned(),
            ("diff", "textconv") => "cat".to_owned(),
            ("diff", "command") => "true".to_owned(),
            _ => continue,
        };
        text += &format!("[{section} {}]\n{kind} = {}\n", quoted(name), quoted(&command));
    }
    text += "[core]\nfsmonitor = false\nhooksPath = /dev/null\n";
    files::create_private_folder(file.parent().unwrap_or(file))?;
    files::replace_unsynced(file, text)
}

/// The files of a checkout on which it depends what git runs there.
pub struct DriverFiles(Vec<PathBuf>);

impl DriverFiles {
    pub async fn of(checkout: &Path) -> Result<Self> {
        let mut named = vec![PathBuf::from(".lfsconfig")];
        for Setting { origin, key, value } in settings(AsyncGit(checkout)).await? {
            let (section, kind) = (key.split('.').next(), key.rsplit('.').next());
            if matches!(section, Some("include" | "includeif")) {
                named.extend(inside(checkout, &origin.with_file_name(value)));
            } else if matches!(section, Some("filter" | "merge" | "diff"))
                || kind.is_some_and(|kind| OTHER_COMMANDS.contains(&kind))
            {
                named.extend(named_in(&value).filter_map(|path| inside(checkout, &path)));
            }
        }
        Ok(Self(named))
    }

    /// A script may load those beside it, so they count too, unless it lies at the top.
    pub fn includes(&self, file: &Path) -> bool {
        self.0.iter().any(|named| {
            let folder = named.parent().filter(|folder| *folder != Path::new(""));
            file.starts_with(folder.unwrap_or(named))
        })
    }
}

/// The words of a command that may be files.
fn named_in(command: &str) -> impl Iterator<Item = PathBuf> {
    let command = command.replace("--show-toplevel)/", " ./").replace("--show-toplevel)\"/", " ./");
    let words: Vec<_> =
        command.split(|c: char| c.is_whitespace() || "'\"=;|&()".contains(c)).collect();
    let modules = words.array_windows().filter(|[flag, _]| *flag == "-m").flat_map(|[_, name]| {
        let top = name.split('.').next().unwrap_or(name);
        [top.to_owned(), format!("{top}.py")]
    });
    let paths = words.iter().filter(|word| word.contains(['/', '.'])).map(|word| word.to_string());
    paths.chain(modules).map(PathBuf::from).collect::<Vec<_>>().into_iter()
}

/// `path` from the top of `checkout`, if it lies below that.
fn inside(checkout: &Path, path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in checkout.join(path).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    let below = plain.strip_prefix(checkout).ok()?;
    (below != Path::new("")).then(|| below.to_owned())
}

async fn settings(git: AsyncGit<'_>) -> Result<Vec<Setting>> {
    let listed = git.run(&["config", "--list", "--show-origin", "-z"]).await?;
    let fields: Vec<_> = listed.split('\0').collect();
    let setting = |[origin, entry]: &[&str; 2]| {
        let (key, value) = entry.split_once('\n')?;
        let origin = origin.trim_start_matches("file:").into();
        Some(Setting { origin, key: key.to_owned(), value: value.to_owned() })
    };
    Ok(fields.as_chunks().0.iter().filter_map(setting).collect())
}

/// The name in the middle may hold dots of its own.
pub fn parts(key: &str) -> Option<(&str, &str, &str)> {
    let (section, rest) = key.split_once('.')?;
    rest.rsplit_once('.').map(|(name, kind)| (section, name, kind))
}

fn run_in(folder: &Path) -> String {
    let folder = folder.to_string_lossy();
    let unset = "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX";
    format!("cd {} || exit; {unset}; ", shell_words::quote(&folder))
}

/// As a file of settings has it.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
