//! `jeff doctor --report`: the facts about this machine that a bug report needs.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::sys::process::{self, Command};
use crate::sys::text::{duration, list};
use crate::sys::{env, log};
use crate::workspace::settings::Settings;

const TIME_TO_ANSWER: Duration = Duration::from_secs(10);
/// Variables that change what jeff or an agent does. Only their names are given.
const OF_INTEREST: [&str; 8] =
    ["JEFF_", "COOK_", "ANTHROPIC_", "CLAUDE", "CODEX_", "OPENAI_", "PI_", "XDG_"];

/// Each with its name. They hold no value of a variable, and nothing from the repository.
pub async fn facts(settings: &Settings) -> Vec<(&'static str, String)> {
    let mut facts = vec![("jeff", env!("CARGO_PKG_VERSION").to_owned())];
    facts.push(("system", first_line("uname", "-srm").await));
    for program in ["git", "gh", "node", "bwrap"] {
        facts.push((program, first_line(program, "--version").await));
    }
    let pairs = |map: &BTreeMap<String, String>| {
        list(map.iter().map(|(agent, value)| format!("{agent}={value}")))
    };
    facts.extend([
        ("terminal", list(["TERM", "TERM_PROGRAM"].into_iter().filter_map(env::variable))),
        ("agents", list(&settings.agents)),
        ("models", pairs(&settings.models)),
        ("efforts", pairs(&settings.efforts)),
        ("programs", list(settings.programs.keys())),
        ("limits", limits(settings)),
        ("variables", list(variable_names())),
    ]);
    facts.retain(|(_, fact)| !fact.is_empty());
    facts
}

/// Without keys, and without the user's name in paths.
pub fn fit_to_publish(text: &str) -> String {
    let home = env::home();
    let text = log::masked(text);
    if home.parent().is_some() { text.replace(&*home.to_string_lossy(), "~") } else { text }
}

fn limits(settings: &Settings) -> String {
    let limits = [
        Some(format!("idle {}", duration(settings.idle.as_secs()))),
        settings.max_wait.map(|wait| format!("max wait {}", duration(wait.0.as_secs()))),
        settings.budget.map(|budget| format!("budget {budget}")),
        settings.allow_overage.then(|| "overage allowed".to_owned()),
    ];
    list(limits.into_iter().flatten())
}

fn variable_names() -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let is_of_interest = |name: &String| {
        OF_INTEREST.iter().any(|start| name.starts_with(start))
            || name.to_uppercase().ends_with("_PROXY")
    };
    let mut names: Vec<_> = names.filter(is_of_interest).collect();
    names.sort();
    names
}

async fn first_line(program: &str, argument: &str) -> String {
    let mut command = Command::new(program);
    command.arg(argument);
    let printed = process::capture(command, String::new(), TIME_TO_ANSWER).await.ok();
    let line = printed.and_then(|(text, _)| text.lines().next().map(str::to_owned));
    line.unwrap_or_else(|| "not found".into())
}
