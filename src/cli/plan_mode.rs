//! `jeff plan-mode`.

use serde_json::json;

use super::args::{GlobalArgs, PlanModeSwitch};
use super::exit::Exit;
use super::output::{self, hanging};
use crate::app::plan_mode::switch::{Preferences, Switches};
use crate::sys::Result;
use crate::sys::text::count;
use crate::workspace::Workspace;
use crate::workspace::settings::agent_names;

const NEEDS_PLUGIN: &str = "It works through jeff's plugin, so that must be installed in Claude Code or Codex. \
    Codex also asks you once to trust the plugin's hooks.";

pub fn run(switch: Option<PlanModeSwitch>, global: GlobalArgs) -> Result<Exit> {
    let (workspace, mut switches) = (Workspace::here()?, Switches::read()?);
    let change = switch.map(|switch| match switch {
        PlanModeSwitch::On { everywhere, agents, seconds, min_lines } => {
            let agents = agents.as_deref().map(agent_names);
            (everywhere, Some(Preferences { agents, seconds, min_lines }))
        }
        PlanModeSwitch::Off { everywhere } => (everywhere, None),
    });
    if let Some((everywhere, preferences)) = change {
        preferences.as_ref().map(|chosen| chosen.require_agents(&workspace)).transpose()?;
        match everywhere {
            true => switches.set_everywhere(preferences)?,
            false => switches.set(&workspace, preferences)?,
        }
    }

    let (here, everywhere) = (switches.of(&workspace)?, switches.is_on_everywhere());
    if global.json {
        output::json(
            &json!({"on": here.is_some(), "everywhere": everywhere, "preferences": here}),
        )?;
        return Ok(Exit::Done);
    }
    let root = workspace.root.display();
    let lines = match (here, everywhere) {
        (None, false) => {
            vec![format!("Plan mode is off in {root}. `jeff plan-mode on` turns it on.")]
        }
        (None, true) => {
            vec![format!("Plan mode is off in {root}, and on in your other repositories.")]
        }
        (Some(preferences), _) => {
            let (place, flag) = match everywhere {
                true => (format!("in {root} and your other repositories"), " --everywhere"),
                false => (format!("in {root}"), ""),
            };
            vec![
                format!("Plan mode is on {place}. `jeff plan-mode off{flag}` turns it off."),
                describe(&preferences, &workspace)?,
                NEEDS_PLUGIN.into(),
            ]
        }
    };
    output::print(&lines.iter().map(|line| hanging("", line)).collect::<Vec<_>>().join("\n"))?;
    Ok(Exit::Done)
}

fn describe(preferences: &Preferences, workspace: &Workspace) -> Result<String> {
    let [a, b] = preferences.settings(workspace)?.agents;
    let plans = match preferences.min_lines {
        ..=1 => "each plan".to_owned(),
        least => format!("each plan of {least} lines or more"),
    };
    Ok(format!(
        "Before Claude Code or Codex asks you to approve it, {plans} is examined by {a} and {b}. \
         That takes about four calls, and at most {}.",
        count(preferences.seconds as usize, "second")
    ))
}
