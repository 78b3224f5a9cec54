//! `jeff doctor`.

use super::args::GlobalArgs;
use super::errors;
use super::exit::Exit;
use super::output::{self, hanging};
use crate::app::{bug_report, doctor};
use crate::sys::Result;
use crate::sys::process::block_on;
use crate::workspace::Workspace;
use crate::workspace::settings::{self, Layer, Settings};

pub fn run(agents: Option<String>, live: bool, report: bool, global: GlobalArgs) -> Result<Exit> {
    let flags = Layer { agents: agents.as_deref().map(settings::agent_names), ..global.layer() };
    let workspace = Workspace::here()?;
    let settings = Settings::load(&workspace, flags)?;
    let findings = block_on(async {
        let mut findings = doctor::examine(&settings).await;
        if live {
            output::note("Making one tiny call to each agent.");
            findings.extend(doctor::call_agents(&settings, &findings).await);
        }
        // What a suite prints is the user's own, so it stays out of a report.
        if report {
            return Ok(findings);
        }
        let starting =
            || output::note("Trying this repository's set-up and tests, as a build would.");
        findings.extend(doctor::try_project(&workspace, &settings, starting).await);
        Ok(findings)
    })?;
    let ok = findings.iter().all(|finding| finding.ok || !finding.required);
    let pairs = doctor::other_pairs(&settings, &findings);
    if report {
        print_report(&settings, &findings)?;
        return Ok(Exit::passed(ok));
    }
    if global.json {
        let with_fix = |finding: &doctor::Check| {
            let mut check = serde_json::json!(finding);
            check["fix"] = finding.fix.as_ref().map(errors::next_step).into();
            check
        };
        let findings: Vec<_> = findings.iter().map(with_fix).collect();
        output::json(
            &serde_json::json!({"ok": ok, "agents": settings.agents, "other_pairs": pairs, "checks": findings}),
        )?;
        return Ok(Exit::passed(ok));
    }

    let width = findings.iter().map(|check| check.subject.len()).fold(10, usize::max).min(16);
    let mut lines = Vec::new();
    for doctor::Check { subject, ok, required, detail, fix } in &findings {
        let lead = |mark| format!("{mark} {subject:<width$} ");
        let problem =
            format!("{detail}. {}", fix.as_ref().map(errors::next_step).unwrap_or_default());
        lines.push(match (ok, required) {
            (true, _) => hanging(&lead("✓"), detail),
            (false, true) => hanging(&lead("✗"), &problem),
            (false, false) => {
                hanging(&lead("-"), &format!("a cookoff can do without it; {problem}"))
            }
        });
    }
    let [a, b] = &settings.agents;
    lines.push(if !pairs.is_empty() {
        let lead = if ok {
            "Ready for a cookoff. The first one asks which agents to use, or you can name them"
        } else {
            "These agents work here"
        };
        format!("\n{lead}:\n{}", errors::with_each("jeff cookoff SPEC", &pairs))
    } else if ok {
        format!("\nReady for a cookoff with {a} and {b}.")
    } else {
        "\n`jeff cookoff SPEC --offline` works without any of these.".into()
    });
    output::print(&lines.join("\n"))?;
    Ok(Exit::passed(ok))
}

fn print_report(settings: &Settings, checks: &[doctor::Check]) -> Result<()> {
    let facts = block_on(async { Ok(bug_report::facts(settings).await) })?;
    let facts = facts.iter().map(|(name, fact)| format!("{name}: {fact}"));
    let checks = checks.iter().map(|doctor::Check { subject, ok, required, detail, .. }| {
        let state = match (ok, required) {
            (true, _) => "ok",
            (false, true) => "FAILED",
            (false, false) => "unused",
        };
        format!("{state:<6} {subject}: {detail}")
    });
    let lines: Vec<_> = facts.chain([String::new()]).chain(checks).collect();
    output::print(&bug_report::fit_to_publish(&format!("```\n{}\n```", lines.join("\n"))))?;
    output::note(
        "Paste that into your report, with the command and its error. The log that the error \
         names helps too, but read it first: it quotes your spec and your code.",
    );
    Ok(())
}
