//! What the three tools do. None reaches outside the repository, or to what is hidden.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::{fs, io};

use regex::Regex;
use serde::Deserialize;

use crate::sys::git::Git;
use crate::sys::text::clip;

/// In bytes. Above about 20,000, Copilot puts an answer in a file that the model could not open.
const LONGEST_ANSWER: usize = 16_000;
const LONGEST_LINE: usize = 1_000;
const LARGEST_FILE: u64 = 8 << 20;

#[derive(Default, Deserialize)]
pub struct ToolInput {
    path: Option<PathBuf>,
    pattern: Option<String>,
    line: Option<usize>,
}

pub struct Repository {
    root: PathBuf,
    hidden: Vec<PathBuf>,
    /// From the root. Listed once, since a server lives for one call.
    files: OnceCell<Result<Vec<PathBuf>, String>>,
}

impl Repository {
    pub fn new(root: &Path, hidden: impl Iterator<Item = PathBuf>) -> io::Result<Self> {
        let hidden = hidden.map(|folder| folder.canonicalize().unwrap_or(folder)).collect();
        Ok(Self { root: root.canonicalize()?, hidden, files: OnceCell::new() })
    }

    pub fn read(&self, input: &ToolInput) -> Result<String, String> {
        let text = self.text_of(input.path.as_deref().ok_or("Give the file's path.")?)?;
        let lines = (1..).zip(text.lines()).skip(input.line.unwrap_or(1).saturating_sub(1));
        let lines = lines
            .map(|(number, line): (usize, _)| format!("{number}: {}", clip(line, LONGEST_LINE)));
        Ok(bounded(lines, "Read on from the next line."))
    }

    pub fn search(&self, input: &ToolInput) -> Result<String, String> {
        let pattern = input.regex()?;
        let found = self.files_within(input)?.flat_map(|file| {
            let text = self.text_of(file).unwrap_or_default();
            let lines = (1..).zip(text.lines()).filter(|(_, line)| pattern.is_match(line));
            let shown = |(number, line): (usize, _)| {
                format!("{}:{number}: {}", file.display(), clip(line, LONGEST_LINE))
            };
            lines.map(shown).collect::<Vec<_>>()
        });
        Ok(bounded(found, "Narrow the pattern or the path."))
    }

    pub fn list(&self, input: &ToolInput) -> Result<String, String> {
        let pattern = input.regex()?;
        let paths = self.files_within(input)?.map(|file| file.display().to_string());
        Ok(bounded(paths.filter(|path| pattern.is_match(path)), "Give a pattern or a path."))
    }

    /// Where `path` really is, with every link followed, if the agent may see that.
    fn resolve(&self, path: &Path) -> Result<PathBuf, String> {
        let real = self.root.join(path).canonicalize().ok().filter(|real| self.may_show(real));
        real.ok_or_else(|| format!("The repository has no {} for you to read.", path.display()))
    }

    fn may_show(&self, real: &Path) -> bool {
        // Git's own files hold no part of the project, and may hold a remote's password.
        let is_in_project = |within: &Path| within.iter().all(|name| name != ".git");
        real.strip_prefix(&self.root).is_ok_and(is_in_project)
            && !self.hidden.iter().any(|hidden| real.starts_with(hidden))
    }

    fn text_of(&self, path: &Path) -> Result<String, String> {
        let real = self.resolve(path)?;
        let is_fit = real.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE);
        let bytes =
            is_fit.then(|| fs::read(real)).transpose().map_err(|error| error.to_string())?;
        let text = bytes.filter(|bytes| !bytes.contains(&0));
        let text =
            text.ok_or_else(|| format!("{} is not a text file of at most 8 MB.", path.display()))?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    fn files_within(&self, input: &ToolInput) -> Result<impl Iterator<Item = &Path>, String> {
        let within = self.resolve(input.path.as_deref().unwrap_or(Path::new(".")))?;
        let files = self.files.get_or_init(|| self.text_files()).as_ref()?;
        Ok(files
            .iter()
            .map(PathBuf::as_path)
            .filter(move |file| self.root.join(file).starts_with(&within)))
    }

    /// Those that git does not ignore. Unlike `ls-files`, this works outside a repository too.
    fn text_files(&self) -> Result<Vec<PathBuf>, String> {
        let listing =
            ["grep", "--no-index", "--exclude-standard", "--no-full-name", "-Ilz", "-e", ""];
        let listed = Git(&self.root).ask(listing).map_err(|error| error.cause)?.unwrap_or_default();
        let mut files: Vec<_> = listed.split_terminator('\0').map(PathBuf::from).collect();
        files.retain(|file| self.may_show(&self.root.join(file)));
        files.sort_by_key(|file| file.iter().count());
        Ok(files)
    }
}

impl ToolInput {
    fn regex(&self) -> Result<Regex, String> {
        Regex::new(self.pattern.as_deref().unwrap_or_default()).map_err(|error| error.to_string())
    }
}

/// As many lines as fit in one answer.
fn bounded(lines: impl Iterator<Item = String>, advice: &str) -> String {
    let mut answer = String::new();
    for line in lines {
        if answer.len() + line.len() > LONGEST_ANSWER {
            return format!("{answer}There is more. {advice}");
        }
        answer += &line;
        answer.push('\n');
    }
    if answer.is_empty() { "There is nothing.".into() } else { answer }
}
