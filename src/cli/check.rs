//! `jeff check` and `jeff strip`, which read grilled files and nothing else.

use std::path::Path;

use super::args::{Check, Shared};
use super::{Exit, output};
use crate::base::{Result, files};
use crate::flow::check::{Checked, check};
use crate::spec::{self, insert};

pub fn run(arguments: &Check, shared: Shared) -> Result<Exit> {
    let mut results: Vec<_> =
        arguments.specs.iter().map(|spec| check(spec, arguments.offline)).collect();
    // A glob such as `docs/*.md` names both files of a pair.
    let mut seen = std::collections::HashSet::new();
    results.retain(|result| seen.insert((result.spec.clone(), result.grilled.clone())));
    let ok = results.iter().all(|result| result.ok);
    if shared.json {
        output::json(&serde_json::json!({"ok": ok, "specs": results}))?;
    } else {
        output::print(&results.iter().map(line).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Exit::passed(ok))
}

fn line(Checked { spec, problem, next_step, stamp, .. }: &Checked) -> String {
    match (problem, stamp) {
        (None, Some(stamp)) => {
            format!("✓ {spec}: ready ({}, ambiguity {:.2})", stamp.mode.name(), stamp.score)
        }
        _ => format!(
            "✗ {spec}: {}. {}",
            problem.as_deref().unwrap_or_default(),
            next_step.as_deref().unwrap_or_default()
        ),
    }
}

pub fn strip(file: &Path) -> Result<Exit> {
    let text =
        spec::read_grilled(if file == Path::new("-") { Path::new("/dev/stdin") } else { file })?;
    if insert::stamp(&text).is_none() {
        output::note(&format!(
            "{} has no stamp of jeff's, so it is printed as it is.",
            files::shown(file)
        ));
    }
    output::exact(&insert::strip(&text))?;
    Ok(Exit::Done)
}
