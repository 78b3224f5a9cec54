//! `jeff check` and `jeff strip`, which read grilled files and nothing else.

use std::path::Path;

use super::args::{CheckArgs, GlobalArgs};
use super::exit::Exit;
use super::{errors, output};
use crate::cookoff::store::gate::{Checked, check};
use crate::spec::{self, insert};
use crate::sys::{Result, files};

pub fn run(arguments: &CheckArgs, global: GlobalArgs) -> Result<Exit> {
    let mut results: Vec<_> =
        arguments.specs.iter().map(|spec| check(spec, arguments.offline)).collect();
    // A glob such as `docs/*.md` names both files of a pair.
    let mut seen = std::collections::HashSet::new();
    results.retain(|result| seen.insert((result.spec.clone(), result.grilled.clone())));
    let ok = results.iter().all(|result| result.failure.is_none());
    if global.json {
        output::json(
            &serde_json::json!({"ok": ok, "specs": results.iter().map(json).collect::<Vec<_>>()}),
        )?;
    } else {
        output::print(&results.iter().map(line).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Exit::passed(ok))
}

fn json(Checked { spec, grilled, failure, stamp }: &Checked) -> serde_json::Value {
    serde_json::json!({
        "spec": files::shown(spec),
        "grilled": files::shown(grilled),
        "ok": failure.is_none(),
        "problem": failure.as_ref().map(|error| &error.cause),
        "next_step": failure.as_ref().and_then(|error| error.hint.as_ref()).map(errors::next_step),
        "stamp": stamp,
    })
}

fn line(Checked { spec, failure, stamp, .. }: &Checked) -> String {
    let spec = files::shown(spec);
    match (failure, stamp) {
        (Some(error), _) => format!("✗ {spec}: {}", errors::in_full(error).replace('\n', ". ")),
        (None, Some(stamp)) => {
            format!("✓ {spec}: ready ({}, ambiguity {:.2})", stamp.mode.name(), stamp.score)
        }
        (None, None) => String::new(),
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
