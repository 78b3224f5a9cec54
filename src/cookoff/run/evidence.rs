//! Checks the quotes that agents give. Only a quote that holds is kept.

use std::io::Read;
use std::path::Path;

use super::replies::{Citation, RawAnswer};
use crate::base::text::{clip, one_line};
use crate::cookoff::rules::intake;
use crate::cookoff::{Answer, Basis, Certainty};
use crate::git;
use crate::spec::{self, Line, Spec, insert};

/// A shorter quote would match nearly anything.
const SHORTEST_QUOTE: usize = 6;
const STORED_CELLS: usize = 300;

pub struct Witness<'a> {
    /// With links resolved.
    pub root: &'a Path,
    pub spec_path: &'a Path,
    pub spec: &'a Spec,
}

impl Witness<'_> {
    pub fn answer(&self, raw: &RawAnswer) -> Answer {
        let needs = raw.needs.as_deref().map(one_line);
        let basis = raw.basis.as_ref().filter(|citation| !citation.quote.trim().is_empty());
        let basis =
            basis.map(|cited| self.verify(cited).unwrap_or_else(|cause| Basis::Rejected { cause }));
        Answer {
            certainty: raw.certainty,
            decision: one_line(&raw.decision),
            consequence: one_line(&raw.consequence),
            check: one_line(&raw.check),
            needs: needs.filter(|needs| raw.certainty != Certainty::Firm && !needs.is_empty()),
            overrules: intake::existing(raw.overrules.clone(), self.spec),
            basis: basis.unwrap_or_default(),
        }
    }

    fn verify(&self, Citation { file, line, quote }: &Citation) -> Result<Basis, String> {
        let stored = || clip(&one_line(quote), STORED_CELLS).into_owned();
        let file = file.as_deref().filter(|file| !file.is_empty());
        let Some(file) = file.filter(|file| self.root.join(file) != self.root.join(self.spec_path))
        else {
            let line = locate(self.spec, quote, *line).map_err(|why| format!("the spec {why}"))?;
            return Ok(Basis::Spec { line, quote: stored() });
        };
        let cause = |why: &str| format!("{}:{line} {why}", clip(&one_line(file), 80));
        let (file, text) = self.read(file).map_err(cause)?;
        let line = locate(&Spec::new(&text), quote, *line).map_err(cause)?;
        Ok(Basis::Repo { file, line, quote: stored() })
    }

    /// The path from the root and the text of a file that may serve as evidence.
    fn read(&self, file: &str) -> Result<(String, String), &'static str> {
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

/// The line nearest to `claimed` where `quote` starts. Spacing and emphasis marks do not count.
fn locate(text: &Spec, quote: &str, claimed: Line) -> Result<Line, &'static str> {
    let significant =
        |text: &str| text.replace(|c: char| c.is_whitespace() || c == '*' || c == '`', "");
    let quote = significant(quote);
    if quote.len() < SHORTEST_QUOTE {
        return Err("is quoted too briefly to check");
    }
    let (mut haystack, mut starts) = (String::new(), Vec::new());
    for (_, line) in text.numbered() {
        starts.push(haystack.len());
        haystack.push_str(&significant(line));
    }
    let lines = haystack
        .match_indices(&quote)
        .map(|(offset, _)| starts.partition_point(|start| *start <= offset));
    lines.min_by_key(|line| line.abs_diff(claimed)).ok_or("does not hold that quote")
}
