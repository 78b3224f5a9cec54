//! `jeff doctor`.

use super::Exit;
use super::args::Shared;
use super::output::{self, hanging};
use crate::base::Result;
use crate::config::{self, Layer, Settings};
use crate::flow::{self, doctor};
use crate::process::block_on;

pub fn run(agents: Option<String>, shared: Shared) -> Result<Exit> {
    let flags = Layer { agents: agents.as_deref().map(config::agent_names), ..shared.layer() };
    let settings = Settings::load(&flow::project_root()?, flags)?;
    let findings = block_on(async { Ok(doctor::examine(&settings).await) })?;
    let ok = findings.iter().all(|finding| finding.ok || !finding.required);
    if shared.json {
        output::json(
            &serde_json::json!({"ok": ok, "agents": settings.agents, "checks": findings}),
        )?;
        return Ok(Exit::passed(ok));
    }

    let mut lines = Vec::new();
    for doctor::Finding { subject, ok, required, detail, fix } in &findings {
        let lead = |mark| format!("{mark} {subject:<10} ");
        let problem = format!("{detail}. {}", fix.as_deref().unwrap_or_default());
        lines.push(match (ok, required) {
            (true, _) => hanging(&lead("✓"), detail),
            (false, true) => hanging(&lead("✗"), &problem),
            (false, false) => hanging(&lead("-"), &format!("not needed for a cookoff; {problem}")),
        });
    }
    let [a, b] = &settings.agents;
    lines.push(if ok {
        format!("\nReady for a cookoff with {a} and {b}.")
    } else {
        "\n`jeff cookoff SPEC --offline` works without any of these.".into()
    });
    output::print(&lines.join("\n"))?;
    Ok(Exit::passed(ok))
}
