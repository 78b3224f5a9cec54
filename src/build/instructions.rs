//! Gathers a repository's rules for agents: at its top, in its subfolders, and behind `@import`.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use crate::sys::Result;
use crate::sys::git::AsyncGit;

const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
/// As in Claude Code.
const DEEPEST_IMPORT: usize = 5;
/// Beyond this, a subfolder's rules are only named, unless the task bears on that folder.
const ROOM: usize = 40_000;

/// Only files of `commit` are read, so an import cannot bring in anything of the user's own.
/// `about` is text that names the folders which the task bears on.
pub async fn gather(git: AsyncGit<'_>, commit: &str, about: &str) -> Result<String> {
    let listing = git.run(&["ls-tree", "-r", "-z", commit]).await?;
    let entries = || listing.split('\0').filter_map(|entry| entry.split_once('\t'));
    let links: HashSet<_> =
        entries().filter(|(mode, _)| mode.starts_with("120000")).map(|(_, path)| path).collect();
    let mut files: Vec<_> =
        entries().map(|(_, path)| path).filter(|path| holds_rules(path)).collect();
    let bears = |file: &str| about.contains(scope(file));
    files.sort_by_key(|file| (!scope(file).is_empty(), !bears(file)));

    let (mut gathered, mut seen) = (String::new(), HashSet::new());
    for file in files {
        let folder = scope(file);
        if gathered.len() > ROOM && !bears(file) {
            gathered.push_str(&format!("\nBefore you work in {folder}/, read {file}.\n"));
            continue;
        }
        let reach =
            if folder.is_empty() { String::new() } else { format!(", for the files in {folder}/") };
        let mut waiting = vec![(file.to_owned(), 0)];
        while let Some((path, depth)) = waiting.pop() {
            if depth > DEEPEST_IMPORT || !seen.insert((folder, path.clone())) {
                continue;
            }
            let Some(text) = git.file_at(commit, &path).await? else { continue };
            let named = if links.contains(&*path) {
                vec![text]
            } else {
                gathered.push_str(&format!("\nFrom {path}{reach}:\n\n{text}\n"));
                imports(&text)
            };
            waiting.extend(
                named.iter().rev().filter_map(|name| Some((beside(&path, name)?, depth + 1))),
            );
        }
    }
    Ok(gathered)
}

/// The files of rules that are new or edited in the user's checkout. At its top, ignored ones count.
pub async fn uncommitted(git: AsyncGit<'_>) -> Result<BTreeSet<String>> {
    let ignored = git.paths(&[&["ls-files", "-z", "--others", "--"][..], &NAMES].concat()).await?;
    let files = [git.changed(&["HEAD"]).await?, git.untracked().await?, ignored].concat();
    let files = files.iter().filter(|file| git.0.join(file).exists());
    Ok(files
        .filter_map(|file| file.to_str())
        .filter(|it| holds_rules(it))
        .map(Into::into)
        .collect())
}

fn holds_rules(path: &str) -> bool {
    let is_foreign = path.split('/').any(|part| ["node_modules", "vendor"].contains(&part));
    let is_named = NAMES.iter().any(|name| Path::new(path).ends_with(name));
    !is_foreign && (is_named || path.starts_with(".claude/rules/") && path.ends_with(".md"))
}

/// The folder whose files the rules in `file` are for.
fn scope(file: &str) -> &str {
    if file.starts_with(".claude/") {
        ""
    } else {
        file.rsplit_once('/').map_or("", |(folder, _)| folder)
    }
}

/// Each `@path` that is not in code.
fn imports(text: &str) -> Vec<String> {
    let (mut found, mut is_code) = (Vec::new(), false);
    for event in TextMergeStream::new(Parser::new(text)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code => {
                let words = text.split_whitespace().map(|word| word.trim_start_matches('('));
                let paths = words.filter_map(|word| word.strip_prefix('@'));
                found.extend(
                    paths.map(|path| path.trim_end_matches(['.', ',', ';', ':', ')']).to_owned()),
                );
            }
            _ => {}
        }
    }
    found
}

/// The path from the top of what `file` calls `name`, unless that lies outside the repository.
fn beside(file: &str, name: &str) -> Option<String> {
    let mut parts: Vec<_> = file.split('/').collect();
    parts.pop();
    for part in name.split('/') {
        match part {
            "" | "~" => return None,
            "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
