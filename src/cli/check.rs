//! `jeff check` and `jeff strip`, which write nothing and call no model.

use std::path::{Path, PathBuf};

use super::args::{CheckArgs, GlobalArgs};
use super::exit::Exit;
use super::{errors, output, report};
use crate::app::import::{self, LATEST_PLAN};
use crate::cookoff::store::gate::{Checked, OpenCard};
use crate::spec::{self, insert};
use crate::sys::text::count;
use crate::sys::{Result, files, git};

pub fn run(arguments: &CheckArgs, global: GlobalArgs) -> Result<Exit> {
    let plan = arguments.plan.then_some(Path::new(LATEST_PLAN));
    let named = plan.into_iter().chain(arguments.specs.iter().map(PathBuf::as_path));
    let mut results: Vec<_> = named.map(|spec| import::check(spec, arguments.offline)).collect();
    // A glob such as `docs/*.md` names both files of a pair.
    let mut seen = std::collections::HashSet::new();
    results
        .retain(|result| seen.insert([&result.spec, &result.grilled].map(|it| files::shown(it))));
    let ok = results.iter().all(|result| result.failure.is_none());
    if global.json {
        output::json(
            &serde_json::json!({"ok": ok, "specs": results.iter().map(json).collect::<Vec<_>>()}),
        )?;
    } else {
        let mut lines: Vec<_> = results.iter().map(line).collect();
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|is_on| is_on == "true") {
            lines.extend(results.iter().flat_map(annotations));
        }
        output::print(&lines.join("\n"))?;
    }
    Ok(Exit::passed(ok))
}

fn json(
    Checked { spec, grilled, failure, stamp, unchecked_answers, .. }: &Checked,
) -> serde_json::Value {
    serde_json::json!({
        "spec": files::shown(spec),
        "grilled": files::shown(grilled),
        "ok": failure.is_none(),
        "problem": failure.as_ref().map(|error| &error.cause),
        "next_step": failure.as_ref().and_then(|error| error.hint.as_ref()).map(errors::next_step),
        "stamp": stamp,
        "unchecked_answers": unchecked_answers,
    })
}

fn line(checked: &Checked) -> String {
    let mut lines = vec![verdict(checked)];
    if checked.remarks > 0 {
        lines.push(format!(
            "  {} has {} that someone has written into it. Remarks are kept, and change no decision.",
            files::shown(&checked.grilled),
            count(checked.remarks, "remark")
        ));
    }
    if checked.unchecked_answers > 0 {
        lines.push(format!(
            "  No agent has checked {} for clashes yet. `jeff cookoff {}` does, and so does an export.",
            count(checked.unchecked_answers, "typed answer"),
            files::as_argument(&checked.spec)
        ));
    }
    let withdrawn = checked.withdrawn.iter().map(|it| report::withdrawn(it, &checked.spec));
    lines.extend(withdrawn.map(|line| format!("  {line}")));
    lines.join("\n")
}

fn verdict(Checked { spec, failure, stamp, .. }: &Checked) -> String {
    let spec = files::shown(spec);
    match (failure, stamp) {
        (Some(error), _) => format!("✗ {spec}: {}", errors::on_one_line(error)),
        (None, Some(stamp)) => {
            let open = if stamp.open == 0 {
                String::new()
            } else {
                format!(", {}", count(stamp.open, "open card"))
            };
            let (mode, score, most) = (stamp.mode.name(), stamp.score, stamp.threshold);
            format!(
                "✓ {spec}: ready ({mode} exam, ambiguity {score:.2} where up to {most} passes{open})"
            )
        }
        (None, None) => String::new(),
    }
}

/// Workflow commands, which GitHub shows beside the spec's lines in a pull request.
fn annotations(Checked { spec, failure, open, .. }: &Checked) -> Vec<String> {
    let text = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |value: &str| text(value).replace(':', "%3A").replace(',', "%2C");
    let from_top = |path: &Path| {
        let whole = files::resolve(path).unwrap_or_else(|_| path.to_owned());
        let from_top = git::top_level(&whole).and_then(|top| whole.strip_prefix(top).ok());
        property(&from_top.unwrap_or(path).to_string_lossy())
    };
    let mut lines = Vec::new();
    if let Some(error) = failure {
        lines.push(format!(
            "::error file={},title=jeff check::{}",
            from_top(spec),
            text(&errors::in_full(error))
        ));
    }
    for OpenCard { card, file, line } in open {
        let level = if card.holds_gate() { "error" } else { "warning" };
        let file = from_top(file);
        let title =
            property(&format!("{} is open, {} stakes", card.id, card.question.stakes.name()));
        let options = card
            .choices
            .iter()
            .map(|choice| format!("\n{}) {}", choice.keys(), choice.answer.decision));
        let words = text(&format!("{}{}", card.question.text, options.collect::<String>()));
        lines.push(format!("::{level} file={file},line={line},title={title}::{words}"));
    }
    lines
}

pub fn strip(file: &Path) -> Result<Exit> {
    let text =
        spec::read_grilled(if file == Path::new("-") { Path::new("/dev/stdin") } else { file })?;
    if insert::stamp(&text).is_none() {
        output::note(&format!(
            "{} was not written by `jeff cookoff`, so it is printed as it is.",
            files::shown(file)
        ));
    }
    output::exact(&insert::strip(&text))?;
    Ok(Exit::Done)
}
