//! The words of the verbs in [`crate::app::tasks::compat`].

use std::path::PathBuf;

use serde_json::json;

use super::args::PlanVerb;
use super::verb_output::{VerbOutput, about, cell};
use crate::app::tasks::compat::{self, PlanTarget};
use crate::cli::output;
use crate::sys::{Error, Result};
use crate::tasks::plan;
use crate::tasks::store::Store;
use crate::tasks::transitions::verdict_line;

pub fn record(store: &Store, stage: &str, id: &str, rest: &[PathBuf]) -> Result<VerbOutput> {
    let task = match (stage, rest) {
        ("council", [file]) => compat::record(store, stage, id, None, file)?,
        (_, [agent, file]) if stage != "council" => {
            compat::record(store, stage, id, Some(&agent.to_string_lossy()), file)?
        }
        _ => {
            return Err(Error::new(
                "usage: cook record STAGE ID OBSERVED-AGENT-ID FILE, or cook record council ID FILE",
            ));
        }
    };
    Ok(about(&task, format!("cook: recorded {stage} for task {id}")))
}

pub fn verify(store: &Store, task: Option<&str>, as_json: bool) -> Result<VerbOutput> {
    let (command, code) = compat::verify(store, task, as_json)?;
    let json = json!({"green": code == 0, "exit": code, "command": command});
    Ok(VerbOutput::new(verdict_line(&command, code), json).failing(u8::try_from(code).unwrap_or(1)))
}

pub fn on(store: &Store, reference: &str) -> Result<VerbOutput> {
    let (id, is_new) = compat::adopt(store, reference, &output::note)?;
    let text = if is_new {
        format!("cook: adopted {reference}")
    } else {
        format!("cook: already adopted; resuming {reference}")
    };
    Ok(VerbOutput::new(text, json!({"id": id, "new": is_new})))
}

pub fn plan(store: &Store, verb: &PlanVerb) -> Result<VerbOutput> {
    let (PlanVerb::Section { target: name, .. }
    | PlanVerb::Check { target: name, .. }
    | PlanVerb::Append { target: name, .. }) = verb;
    let target = PlanTarget::named(store, name)?;
    let old = target.read()?;
    let no_section = |anchor: &str| {
        Error::new(format!("no heading in {name} has the anchor {anchor}"))
            .with_hint("An anchor is the heading in lower case, with hyphens for spaces.")
    };
    let new = match verb {
        PlanVerb::Section { anchor, .. } => {
            let (first, last) =
                plan::section(&old, anchor).ok_or_else(|| no_section(anchor))?.into_inner();
            return Ok(VerbOutput::new(
                format!("{first} {last}"),
                json!({"first": first, "last": last}),
            ));
        }
        PlanVerb::Check { text, .. } => plan::check(&old, text)
            .ok_or_else(|| Error::new(format!("no checkbox in {name} holds `{text}`")))?,
        PlanVerb::Append { anchor, text, .. } => {
            plan::append(&old, anchor, text).ok_or_else(|| no_section(anchor))?
        }
    };
    let is_changed = new != old;
    if is_changed {
        target.write(new)?;
    }
    Ok(VerbOutput::new("", json!({"changed": is_changed})))
}

pub fn baseline(store: &Store, wanted: Option<&str>) -> Result<VerbOutput> {
    let hash = compat::baseline(store, wanted)?;
    Ok(VerbOutput::new(
        format!("cook: baseline green at {hash}"),
        json!({"ok": true, "hash": hash}),
    ))
}

pub fn indiff(store: &Store, base: &str, pre: &str) -> Result<VerbOutput> {
    compat::require_lite(store, "`cook indiff`")?;
    let outside: Vec<_> = compat::outside_diff(store.root(), base, pre)?
        .iter()
        .map(|file| file.display().to_string())
        .collect();
    let json = json!({"ok": outside.is_empty(), "outside": outside});
    if outside.is_empty() {
        return Ok(VerbOutput::new("", json));
    }
    let files: String = outside.iter().map(|file| format!("\n  {}", cell(file))).collect();
    Ok(VerbOutput::new(
        format!("cook: the refactor touched files outside the task's diff:{files}"),
        json,
    )
    .failing(1))
}
