//! The gate for CI. It reads two files, and needs no model and no journal.

use std::path::{Path, PathBuf};

use crate::cookoff::Mode;
use crate::cookoff::rules::grilled::Stamp;
use crate::spec::{self, Spec};
use crate::sys::text::count;
use crate::sys::{Error, Hint, Result, files};

#[derive(Debug)]
pub struct Checked {
    pub spec: PathBuf,
    pub grilled: PathBuf,
    pub failure: Option<Error>,
    pub stamp: Option<Stamp>,
}

/// `path` is a spec, or a grilled file, whose stamp leads to its spec.
pub fn check(path: &Path, accept_offline: bool) -> Checked {
    let spec = spec_behind(path);
    let grilled = if spec == path {
        path.canonicalize().as_deref().unwrap_or(path).with_extension("grilled.md")
    } else {
        path.to_owned()
    };
    let text = spec::read_grilled(&grilled).unwrap_or_default();
    let stamp = Stamp::read(&text);
    let is_sealed = stamp.as_ref().is_some_and(|stamp| stamp.seals(&text));
    let failure = judge(&spec, &grilled, stamp.as_ref(), is_sealed, accept_offline).err();
    Checked { spec, grilled, failure, stamp }
}

/// The spec that `path` was grilled from, or `path` itself if it is no grilled file.
pub fn spec_behind(path: &Path) -> PathBuf {
    let stamp = spec::read_grilled(path).ok().and_then(|text| Stamp::read(&text));
    let spec = stamp.map(|stamp| path.with_file_name(stamp.spec));
    // A spec may show a stamp as an example, but then it has a grilled file of its own.
    spec.filter(|_| !path.with_extension("grilled.md").exists()).unwrap_or_else(|| path.to_owned())
}

fn judge(
    spec: &Path,
    grilled: &Path,
    stamp: Option<&Stamp>,
    is_sealed: bool,
    accept_offline: bool,
) -> Result<()> {
    let text = Spec::new(&spec::read_file(spec)?);
    let argument = files::as_argument(spec);
    let examine = |why: &str| {
        Err(Error::new(why)
            .with_hint(format!("Run `jeff cookoff {argument}`, and commit the grilled file.")))
    };
    let decide = |why: String| Err(Error::new(why).with_hint(Hint::Decide(spec.to_owned())));
    match stamp {
        None if grilled.exists() => {
            examine(&format!("not examined: {} has no stamp", files::shown(grilled)))
        }
        None => examine(&format!("not examined: there is no {}", files::shown(grilled))),
        Some(stamp) if stamp.hash != text.digest() => examine("changed since it was examined"),
        Some(_) if !is_sealed => {
            Err(Error::new(format!("{} has been edited", files::shown(grilled))).with_hint(
                "Move the edits into the spec, delete the grilled file and run `jeff cookoff`.",
            ))
        }
        Some(stamp) if !stamp.finished => examine("its cookoff was not finished"),
        Some(stamp) if stamp.mode == Mode::Offline && !accept_offline => {
            Err(Error::new("not examined by models")
                .with_hint(format!("Run `jeff cookoff {argument}`, or check with --offline.")))
        }
        Some(stamp) if stamp.open_high > 0 => {
            decide(format!("not ready: {} open", count(stamp.open_high, "high-stakes card")))
        }
        Some(stamp) if stamp.open_unsound > 0 => decide(format!(
            "not ready: {} open on a contradiction or a question that an agent left unanswered",
            count(stamp.open_unsound, "card")
        )),
        Some(Stamp { score, threshold, .. }) if score > threshold => decide(format!(
            "not ready: its ambiguity of {score:.2} is above the threshold of {threshold}"
        )),
        Some(_) => Ok(()),
    }
}
