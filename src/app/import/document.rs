//! A file of a word processor's, or a PDF.

use std::path::{Path, PathBuf};

use anydoc::{ConvertError, Format};

use super::markup::Markup;
use crate::sys::text::{count, digest, list, one_line, printable, slug};
use crate::sys::{Context, Error, Result, files};
use crate::workspace::Workspace;
use crate::workspace::paths::PASTED_SPECS;

pub struct Document {
    /// Absolute. The file need not exist, since its saved spec can do without it.
    pub path: PathBuf,
    pub workspace: Workspace,
}

/// The library also reads .doc and .rtf, but there it keeps the words that a tracked change deletes.
pub fn is_document(path: &Path) -> bool {
    let known = [Format::Docx, Format::Odt, Format::Pdf];
    Format::from_path(path).is_some_and(|format| known.contains(&format)) && !path.is_dir()
}

impl Document {
    pub fn at(path: &Path) -> Result<Self> {
        let path = files::resolve(path)?;
        Ok(Self { workspace: Workspace::of_spec(&path)?, path })
    }

    /// Beside the document, to be committed with it, unless that lies outside the project.
    pub fn spec(&self) -> PathBuf {
        if self.path.starts_with(&self.workspace.root) {
            return self.path.with_added_extension("md");
        }
        let name = slug(&self.path.file_name().unwrap_or_default().to_string_lossy());
        let place = &digest(self.path.as_os_str().as_encoded_bytes())[..8];
        self.workspace.root.join(PASTED_SPECS).join(format!("{name}-{place}.md"))
    }

    pub fn require_file(&self) -> Result<()> {
        self.path.metadata().map(drop).cannot("read", Path::new(&files::shown(&self.path)))
    }

    /// Its text, and a sentence on each thing that the text leaves out.
    pub fn read(&self) -> Result<(String, Vec<String>)> {
        let name = files::shown(&self.path);
        let refuse = |what: &str, step: &str| {
            Err(Error::new(format!("{name} {}", one_line(what))).with_hint(step))
        };
        let recognise =
            "Have its text recognised first (OCR), or name the document that it was made from.";
        match convert(&self.path) {
            Ok((text, _)) if text.trim().is_empty() => refuse("has no text", recognise),
            Ok((text, markup)) => Ok((printable(&text).into_owned(), notices(&name, &markup))),
            Err(ConvertError::Io(error)) => Err(error).cannot("read", Path::new(&name)),
            Err(ConvertError::NeedsOcr { pages, page_count })
                if pages.len() < page_count as usize =>
            {
                let step = format!(
                    "{recognise} If nothing there matters, print it to a PDF without that."
                );
                refuse(&partly_without_text(&pages, page_count), &step)
            }
            Err(ConvertError::NeedsOcr { .. }) => {
                refuse("has no text: it is a scan or a picture", recognise)
            }
            Err(ConvertError::Encrypted) => {
                refuse("is protected by a password", "Save a copy without one.")
            }
            Err(error) => refuse(
                &format!("cannot be converted: {error}"),
                "Open it and save it again, or export it as Markdown or plain text.",
            ),
        }
    }
}

fn convert(path: &Path) -> Result<(String, Markup), ConvertError> {
    // First as it is, since the library refuses what is damaged or too large to look into.
    let text = anydoc::to_markdown(path)?;
    let file = std::fs::read(path)?;
    if !file.starts_with(b"PK") {
        return Ok((text, Markup::default()));
    }
    let markup = Markup::of(&file).map_err(|error| ConvertError::Unsupported(error.to_string()))?;
    let shown = markup.cleaned.as_ref().map(|file| {
        anydoc::to_markdown_bytes(file, Format::from_bytes(file).or(Format::from_path(path)))
    });
    Ok((shown.transpose()?.unwrap_or(text), markup))
}

fn notices(name: &str, markup: &Markup) -> Vec<String> {
    let Markup { comments, has_tracked_changes, has_hidden_text, .. } = markup;
    let hidden = format!("{name} has hidden text, which is left out.");
    let in_margin = format!(
        "{name} has {} in the margin, which the agents do not see. Write what matters into the text.",
        count(*comments, "comment")
    );
    let tracked =
        format!("{name} has tracked changes, which are read as if you had accepted them.");
    [(*has_hidden_text, hidden), (*comments > 0, in_margin), (*has_tracked_changes, tracked)]
        .into_iter()
        .filter_map(|(is_so, notice)| is_so.then_some(notice))
        .collect()
}

fn partly_without_text(pages: &[u32], page_count: u32) -> String {
    const SHOWN: usize = 10;
    let first = list(pages.iter().take(SHOWN));
    let which = match pages.len() {
        1 => format!("page {first}"),
        ..=SHOWN => format!("pages {first}"),
        more => format!("pages {first} and {} more", more - SHOWN),
    };
    format!("has no text on {which} of {page_count}, so a part of the spec might be missed")
}
