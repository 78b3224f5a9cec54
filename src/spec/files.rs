//! A spec of several files is one text, in which each file follows a heading of jeff's.
//!
//! The headings are all that says so. Whatever holds the text therefore knows its files too.

use std::borrow::Cow;

use serde::Serialize;

use super::{Line, Lines, Spec, insert, markdown, saved_lines};
use crate::sys::text::list;

const FILE_MARKER: &str = " <!-- jeff-file ";
/// On the first file, if the files are whatever its folder holds.
const FOLDER_MARKER: &str = " <!-- jeff-folder ";
/// With the version of a file that is not copied, so that its heading changes when it does.
const CONTRACT_MARKER: &str = " <!-- jeff-contract ";
const END: &str = " -->";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SpecFile {
    /// The way to it from the first file's folder.
    pub name: String,
    pub kind: FileKind,
    /// Its own lines. jeff's heading and a blank line come before them, and a blank line after.
    pub lines: Lines,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Requirements,
    Design,
    Support,
    Tasks,
    /// Such as an OpenAPI file. It has a heading and no lines.
    Contract,
}

impl FileKind {
    /// By the names that Spec Kit, Kiro and OpenSpec use.
    pub fn of(name: &str) -> Self {
        let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
        match name.split('.').next().unwrap_or_default() {
            "spec" | "requirements" | "bugfix" | "proposal" => Self::Requirements,
            "plan" | "design" => Self::Design,
            "tasks" => Self::Tasks,
            _ => Self::Support,
        }
    }
}

impl SpecFile {
    pub fn heading_line(&self) -> Line {
        self.lines.start() - 2
    }

    /// The number that `line` of the whole text has in this file.
    pub fn own_line(&self, line: Line) -> Line {
        line.min(*self.lines.end()).saturating_sub(*self.lines.start()) + 1
    }
}

impl Spec {
    /// Empty for a spec of one file.
    pub fn files(&self) -> &[SpecFile] {
        self.files.get_or_init(|| {
            let headings = headings(&self.text);
            let ends = headings.iter().skip(1).map(|(line, _)| line.saturating_sub(2));
            let file = |((line, name), last): (&(Line, String), Line)| SpecFile {
                kind: match self.line(*line).contains(CONTRACT_MARKER) {
                    true => FileKind::Contract,
                    false => FileKind::of(name),
                },
                name: name.clone(),
                lines: line + 2..=last,
            };
            headings.iter().zip(ends.chain([self.line_count()])).map(file).collect()
        })
    }

    /// The file that `line` is in, or that it heads.
    pub fn file_at(&self, line: Line) -> Option<&SpecFile> {
        let begun = self.files().partition_point(|file| file.heading_line() <= line);
        self.files().get(begun.checked_sub(1)?)
    }

    /// The first contract that one of `lines` heads.
    pub fn contract_among(&self, lines: &[Line]) -> Option<&SpecFile> {
        let mut files = lines.iter().filter_map(|line| self.file_at(*line));
        files.find(|file| file.kind == FileKind::Contract)
    }

    /// Whether `line` is one of the spec's own, and not one that jeff has put between its files.
    pub fn is_own_line(&self, line: Line) -> bool {
        self.file_at(line).map_or(self.has_line(line), |file| file.lines.contains(&line))
    }

    /// The first file by itself, and where it starts in [`Self::text`].
    pub fn first_file(&self) -> (Cow<'_, Self>, usize) {
        match self.files().first() {
            Some(SpecFile { lines, .. }) => {
                (Cow::Owned(Self::new(self.slice(lines.clone()))), self.offset_of(*lines.start()))
            }
            None => (Cow::Borrowed(self), 0),
        }
    }

    /// The number that `line` has in its own file.
    pub fn own_line(&self, line: Line) -> Line {
        self.file_at(line).map_or(line, |file| file.own_line(line))
    }

    /// `tasks.md:12`, or `12` in a spec of one file.
    pub fn place(&self, line: Line) -> String {
        match self.file_at(line) {
            Some(file) => format!("{}:{}", file.name, file.own_line(line)),
            None => line.to_string(),
        }
    }

    /// `tasks.md:12-14, tasks.md:20`, or `12-14, 20` in a spec of one file.
    pub fn places(&self, ranges: &[Lines]) -> String {
        let place = |lines: Lines| match self.own_line(*lines.end()) {
            last if last == self.own_line(*lines.start()) => self.place(*lines.start()),
            last => format!("{}-{last}", self.place(*lines.start())),
        };
        let whole = self.files().is_empty().then_some(1..=Line::MAX);
        let files: Vec<_> = self.files().iter().map(|it| it.lines.clone()).chain(whole).collect();
        let in_each = |lines: &Lines| {
            let (first, last) = lines.clone().into_inner();
            files.iter().map(move |file| first.max(*file.start())..=last.min(*file.end()))
        };
        list(ranges.iter().flat_map(in_each).filter(|lines| !lines.is_empty()).map(place))
    }

    /// For a sentence: `tasks.md:12`, or `line 12` in a spec of one file.
    pub fn place_in_words(&self, line: Line) -> String {
        if self.files().is_empty() { format!("line {line}") } else { self.place(line) }
    }

    /// Whether `line` is the heading that jeff has put above a file.
    pub fn is_file_heading(&self, line: Line) -> bool {
        self.file_at(line).is_some_and(|file| file.heading_line() == line)
    }

    /// `line` without the comment that marks a file's heading.
    pub fn shown_line(&self, line: Line) -> &str {
        let whole = self.line(line);
        if self.is_file_heading(line) {
            whole.split(" <!--").next().unwrap_or(whole)
        } else {
            whole
        }
    }
}

pub(super) fn heading(name: &str, stands_for_folder: bool, contract: Option<&str>) -> String {
    let marker = if stands_for_folder { FOLDER_MARKER } else { FILE_MARKER };
    let hidden = insert::hidden(&serde_json::json!(name).to_string());
    let version = contract.map(|it| format!("{CONTRACT_MARKER}{it}{END}")).unwrap_or_default();
    format!("# File: {}{version}{marker}{hidden}{END}", markdown::literal(name))
}

/// Whether a joined text, or a grilled file of one, was made from a whole folder.
pub(super) fn is_of_folder(text: &str) -> bool {
    saved_lines(text).next().is_some_and(|(line, _)| line.contains(FOLDER_MARKER))
}

/// The files of a joined text, or of a grilled file of one, each with the line that heads it.
pub(super) fn headings(text: &str) -> Vec<(Line, String)> {
    let lines = saved_lines(text.trim_start_matches('\u{feff}')).map(|(line, _)| name_in(line));
    let mut lines = (1..).zip(lines).peekable();
    // A spec of one file may show such a heading as an example.
    if lines.peek().is_none_or(|(_, name)| name.is_none()) {
        return Vec::new();
    }
    lines.filter_map(|(line, name)| Some((line, name?))).collect()
}

/// The file that `line` heads.
pub(super) fn name_in(line: &str) -> Option<String> {
    let heading = line.strip_prefix("# File: ")?.trim_end().strip_suffix(END)?;
    let (_, name) = heading.split_once(FILE_MARKER).or(heading.split_once(FOLDER_MARKER))?;
    serde_json::from_str(name).ok()
}
