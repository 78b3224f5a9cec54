//! Reads a spec for its exam, and refuses a text that is not fit for one.

use crate::cookoff::grilled::Stamp;
use crate::cookoff::store::SpecPaths;
use crate::spec::{BlockKind, Line, Spec, folders, insert};
use crate::sys::{Error, Result, files};

/// `recorded` is the spec as it was last examined.
pub fn examinable(paths: &SpecPaths, recorded: &str) -> Result<String> {
    let saved = paths.read(recorded)?;
    let is_real = |stamp: &Stamp| {
        // A spec may show a stamp as an example.
        stamp.seals(&saved)
            || Spec::new(&insert::strip(&saved)).mark() == stamp.body
            || folders::is_grilled(&paths.spec)
    };
    if let Some(stamp) = Stamp::read(&saved).filter(is_real) {
        let cause = format!(
            "{} is a grilled file: jeff's copy of a spec, with its decisions",
            files::shown(&paths.spec)
        );
        return Err(
            Error::new(cause).with_hint(format!("Examine its spec, {}, instead.", stamp.spec))
        );
    }
    if saved.contains("\n>>>>>>> ") {
        let spec = Spec::new(&saved);
        if let Some(line) = conflict_marker(&spec) {
            let cause =
                format!("{} has conflict markers", files::shown(&paths.file_at(&spec, line)));
            return Err(Error::new(cause)
                .with_hint("Resolve them first. jeff then mends the grilled file by itself."));
        }
    }
    Ok(saved)
}

/// One in a fenced block is an example.
fn conflict_marker(spec: &Spec) -> Option<Line> {
    let is_code =
        |line| spec.outline().block_at(line).is_some_and(|block| block.kind == BlockKind::Code);
    let is_marker = |(line, text): &(Line, &str)| text.starts_with("<<<<<<< ") && !is_code(*line);
    spec.numbered().find(is_marker).map(|(line, _)| line)
}
