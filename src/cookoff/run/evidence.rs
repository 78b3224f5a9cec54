//! Checks the quotes that agents give. Only a quote that holds is kept.

use std::io::Read;
use std::path::Path;

use super::replies::Citation;
use crate::cookoff::Basis;
use crate::spec::{self, FileKind, Line, Lines, Spec, SpecFile, insert};
use crate::sys::git;
use crate::sys::text::{clip, one_line};

/// In bytes. A shorter quote would match nearly anything.
const SHORTEST_QUOTE: usize = 6;
/// Quotes are shown in full, and a longer one would fill the screen.
const LONGEST_QUOTE: usize = 1_500;

pub struct QuoteChecker<'a> {
    /// With links resolved.
    pub root: &'a Path,
    pub spec_path: &'a Path,
    pub spec: &'a Spec,
}

impl QuoteChecker<'_> {
    pub fn check(&self, cited: Option<&Citation>) -> Basis {
        match cited.filter(|cited| !cited.words.trim().is_empty()) {
            Some(cited) => self.verify(cited).unwrap_or_else(|cause| Basis::Rejected { cause }),
            None => Basis::Guess,
        }
    }

    fn verify(&self, Citation { file, line, words }: &Citation) -> Result<Basis, String> {
        let quote = one_line(words);
        let file = file.as_deref().filter(|file| !file.is_empty());
        let whole = 1..=self.spec.line_count();
        let in_spec = |lines| match locate(self.spec, lines, words, *line) {
            Ok(line) => Ok(Basis::Spec { line, quote: quote.clone() }),
            Err(why) => Err(format!("the spec {why}")),
        };
        let Some(file) = file else { return in_spec(whole) };
        let path = match self.spec.files().iter().find(|own| self.names(file, own)) {
            Some(own) if own.kind == FileKind::Contract => self.spec_path.with_file_name(&own.name),
            Some(own) => return in_spec(own.lines.clone()),
            None if self.root.join(file) == self.root.join(self.spec_path) => {
                return in_spec(whole);
            }
            None => file.into(),
        };
        let cause = |why: &str| format!("{}:{line} {why}", clip(&one_line(file), 80));
        let (file, text) = self.read(&path).map_err(cause)?;
        let text = Spec::new(&text);
        let line = locate(&text, 1..=text.line_count(), words, *line).map_err(cause)?;
        Ok(Basis::Repo { file, line, quote })
    }

    /// An agent may name one of the spec's files as its heading does, or from the root.
    fn names(&self, cited: &str, file: &SpecFile) -> bool {
        let path = self.root.join(self.spec_path).with_file_name(&file.name);
        cited == file.name
            || self
                .root
                .join(cited)
                .canonicalize()
                .is_ok_and(|cited| path.canonicalize().is_ok_and(|path| path == cited))
    }

    /// The path from the root and the text of a file that may serve as evidence.
    fn read(&self, file: &Path) -> Result<(String, String), &'static str> {
        let path = self.root.join(file).canonicalize().map_err(|_| "does not exist")?;
        let inside = path.strip_prefix(self.root).map_err(|_| "is outside the repository")?;
        if !path.is_file() {
            return Err("is not a file");
        }
        let is_private =
            inside.starts_with(".jeff/cookoffs") || inside.iter().any(|part| part == ".git");
        if is_private || git::ignores(&path) {
            return Err("is ignored by git");
        }
        let mut bytes = Vec::new();
        let read = std::fs::File::open(&path)
            .and_then(|file| file.take(4 * spec::MAX_BYTES).read_to_end(&mut bytes));
        read.map_err(|_| "cannot be read")?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        let name = one_line(&inside.to_string_lossy());
        if name.ends_with(".grilled.md") || insert::stamp(&text).is_some() {
            return Err("is a grilled file");
        }
        Ok((name, text))
    }
}

/// The line nearest to `claimed` where `quote` starts.
fn locate(text: &Spec, within: Lines, quote: &str, claimed: Line) -> Result<Line, &'static str> {
    match spec::significant(quote).len() {
        ..SHORTEST_QUOTE => Err("is quoted too briefly to check"),
        LONGEST_QUOTE.. => Err("is quoted at too great a length to show"),
        _ => {
            let found = text.locate(quote, within, claimed);
            found.map(|bytes| text.line_at(bytes.start)).ok_or("does not hold that quote")
        }
    }
}
