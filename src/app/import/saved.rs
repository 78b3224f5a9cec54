//! The Markdown that a source is saved as.
//!
//! A second file beside it holds the source's text as of the last import. It tells the edits made
//! to the spec from the changes made to the source, so that both can be kept.

use std::path::{Path, PathBuf};

use similar::TextMerge;

use crate::spec::{self, Spec};
use crate::sys::text::count;
use crate::sys::{Context, Error, Result, files};
use crate::workspace::Workspace;

/// What an import did to the spec.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Imported {
    Created,
    Unchanged,
    Replaced,
    /// It had edits of its own, and now has the source's changes too.
    Merged,
}

#[derive(Debug, PartialEq)]
struct Merge {
    text: String,
    conflicts: usize,
}

pub fn was_imported(spec: &Path) -> bool {
    last_import_path(spec).exists()
}

/// The source's text as it was last imported.
pub fn last_import(spec: &Path) -> Result<Option<Spec>> {
    Ok(files::read_optional_text(&last_import_path(spec))?.map(|text| Spec::new(&text)))
}

/// Whether `source` says something else than it did, however it is laid out.
pub fn differs(spec: &Path, source: &str) -> Result<bool> {
    let earlier = match last_import(spec)? {
        Some(earlier) => earlier,
        None => Spec::new(&spec::read_file(spec)?),
    };
    Ok(earlier.mark() != Spec::new(source).mark())
}

/// New files get the mode of `model`. `name` is the source's.
pub fn update(
    workspace: &Workspace,
    spec: &Path,
    source: &str,
    model: Option<&Path>,
    name: &str,
) -> Result<Imported> {
    let source = Spec::new(&spec::read_stream(source.as_bytes(), name)?);
    let earlier = last_import(spec)?;
    let saved = files::read_optional_text(spec)?.map(|saved| Spec::new(&saved));
    let folder =
        files::create_folder(&workspace.root, workspace.relative(spec).with_file_name(""))?;
    let write = |path: &Path, text: &str| match model {
        Some(model) => {
            let scratch = tempfile::tempdir_in(&folder).cannot("write", path)?;
            files::replace_like(path, text, model, scratch.path())
        }
        None => files::replace(path, text),
    };
    let (imported, conflicts) = match (saved, earlier) {
        (None, _) => {
            write(spec, source.text())?;
            (Imported::Created, 0)
        }
        (Some(_), Some(earlier)) if earlier.text() == source.text() => {
            return Ok(Imported::Unchanged);
        }
        (Some(saved), None) if saved.mark() == source.mark() => (Imported::Unchanged, 0),
        (Some(_), None) => return Err(unknown_origin(spec, name)),
        (Some(saved), Some(earlier)) => {
            let Merge { text, conflicts } = merge(&earlier, &saved, &source, name);
            write(spec, &text)?;
            (if text == source.text() { Imported::Replaced } else { Imported::Merged }, conflicts)
        }
    };
    // Last, so that after a kill the merge is made again instead of being taken for done.
    write(&last_import_path(spec), source.text())?;
    if conflicts == 0 {
        return Ok(imported);
    }
    let (places, spec) = (count(conflicts, "place"), files::shown(spec));
    Err(Error::new(format!("{name} has changed in {places} where {spec} was edited too"))
        .with_hint(format!(
            "{spec} now has both versions, between the lines <<<<<<< and >>>>>>>. Keep what is \
             right, remove those lines and the ======= between them, and run the same command again."
        )))
}

fn merge(earlier: &Spec, saved: &Spec, source: &Spec, name: &str) -> Merge {
    let mut merge = TextMerge::from_lines(earlier.text(), saved.text(), source.text());
    merge.labels("", "as edited here", name);
    match merge.conflict_count() {
        // Where one side has only been laid out anew, its changes are not worth a conflict.
        1.. if source.mark() == earlier.mark() => Merge { text: saved.text().into(), conflicts: 0 },
        1.. if saved.mark() == earlier.mark() => Merge { text: source.text().into(), conflicts: 0 },
        conflicts => Merge { text: merge.to_string(), conflicts },
    }
}

fn last_import_path(spec: &Path) -> PathBuf {
    spec.with_extension("imported")
}

fn unknown_origin(spec: &Path, name: &str) -> Error {
    let (shown, missing) = (files::shown(spec), files::shown(&last_import_path(spec)));
    Error::new(format!(
        "{shown} differs from {name}, and without {missing} jeff cannot tell which has changed"
    ))
    .with_hint(format!(
        "Bring that file back. Or move {shown} away to import anew; the decisions stay. To examine \
         it as it is, run `jeff cookoff {}`.",
        files::as_argument(spec)
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Ten paragraphs, of which those at `places` have `word` added.
    fn edited(places: &[usize], word: &str) -> Spec {
        let paragraph = |place| match places.contains(&place) {
            true => format!("Rule {place} is {word}{place}.\n\n"),
            false => format!("Rule {place}.\n\n"),
        };
        Spec::new(&(0..10).map(paragraph).collect::<String>())
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::with_cases(64)
        })]

        #[test]
        fn a_merge_loses_no_edit_and_no_change(
            edits in prop::collection::vec(0..10_usize, 0..5),
            changes in prop::collection::vec(0..10_usize, 0..5),
        ) {
            let (saved, source) = (edited(&edits, "edited"), edited(&changes, "changed"));
            let Merge { text, conflicts } = merge(&edited(&[], ""), &saved, &source, "plan.docx");
            for (places, word) in [(&edits, "edited"), (&changes, "changed")] {
                assert!(places.iter().all(|place| text.contains(&format!("{word}{place}"))));
            }
            assert_eq!(conflicts > 0, edits.iter().any(|place| changes.contains(place)));
        }
    }

    #[test]
    fn a_formatter_s_work_is_no_edit() {
        let [earlier, saved, source] =
            ["Keep 5 rows.\n", "Keep 5\nrows.\n", "Keep 6 rows.\n"].map(Spec::new);
        let expected = Merge { text: source.text().into(), conflicts: 0 };
        assert_eq!(merge(&earlier, &saved, &source, "plan.docx"), expected);
    }
}
