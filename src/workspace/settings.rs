//! Settings, in layers: flag, the repository's `.jeff/config.json`, environment, the user's
//! `config.toml`, default.
//!
//! Only a flag or the user's file can name a program: a clone must not choose what is run.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::max_wait::MaxWait;
use super::{Workspace, paths};
use crate::sys::env::{home, variable};
use crate::sys::sandbox::Grants;
use crate::sys::text::list;
use crate::sys::{Context, Error, Hint, Result, files};
use crate::workspace::voice::Voice;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum TrackerKind {
    Local,
    Dahso,
    Github,
    Markdown,
}

impl TrackerKind {
    fn named(name: &str) -> Result<Self> {
        Self::from_str(name, true).map_err(|_| {
            let known = Self::value_variants().iter().filter_map(ValueEnum::to_possible_value);
            Error::new(format!("there is no tracker called `{name}`")).with_hint(format!(
                "Choose from {}.",
                list(known.map(|value| value.get_name().to_owned()))
            ))
        })
    }

    /// A clone must not get a spec published, so a repository cannot choose such a tracker.
    fn publishes(self) -> bool {
        match self {
            Self::Local | Self::Dahso | Self::Markdown => false,
            Self::Github => true,
        }
    }
}

impl fmt::Display for TrackerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Local => "the local ledger",
            Self::Dahso => "Dahso",
            Self::Github => "GitHub",
            Self::Markdown => "the Markdown file",
        })
    }
}

const USUAL_THRESHOLD: f64 = 0.3;

/// What one source sets.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    pub flavor: Option<Voice>,
    pub agents: Option<Vec<String>>,
    pub reviewer: Option<String>,
    pub threshold: Option<f64>,
    pub budget: Option<u64>,
    pub idle_seconds: Option<u64>,
    pub max_wait: Option<MaxWait>,
    pub allow_overage: Option<bool>,
    pub keep_awake: Option<bool>,
    pub tracker: Option<String>,
    /// The Dahso command line. Its further words go behind each verb's own.
    pub dahso: Option<Vec<String>>,
    pub theme: Option<String>,
    pub mouse: Option<bool>,
    pub bell: Option<bool>,
    pub models: BTreeMap<String, String>,
    pub efforts: BTreeMap<String, String>,
    /// Agent name to command line.
    pub programs: BTreeMap<String, Vec<String>>,
    pub allow: Grants,
}

/// The keys that a repository may set. Its file holds others too, which belong to the ledger.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RepoFile {
    flavor: Value,
    agents: Option<Vec<String>>,
    reviewer: Option<String>,
    threshold: Option<f64>,
    budget: Option<u64>,
    idle_seconds: Option<u64>,
    tracker: Option<String>,
    models: BTreeMap<String, String>,
    efforts: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub voice: Voice,
    /// Each is `NAME` or `NAME:MODEL`, which [`Settings::name_and_model`] takes apart.
    pub agents: [String; 2],
    pub agents_from: AgentsFrom,
    /// The agents that `--model` names.
    pub model_flags: Vec<String>,
    /// The agents that `--effort` names.
    pub effort_flags: Vec<String>,
    /// The agent that judges what the builder has made.
    pub reviewer: Option<String>,
    pub threshold: f64,
    pub budget: Option<u64>,
    pub idle: Duration,
    /// With none, that depends on the kind of run.
    pub max_wait: Option<MaxWait>,
    pub allow_overage: bool,
    pub keep_awake: bool,
    pub tracker: Option<String>,
    pub dahso: Option<Vec<String>>,
    pub theme: String,
    pub mouse: bool,
    pub bell: bool,
    pub models: BTreeMap<String, String>,
    pub efforts: BTreeMap<String, String>,
    pub programs: BTreeMap<String, Vec<String>>,
    pub allow: Grants,
}

/// What chose the agents. Only a flag outranks those that a spec remembers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentsFrom {
    Flag,
    Setting,
    Default,
}

impl Default for Settings {
    fn default() -> Self {
        Self::merge(Default::default())
    }
}

impl Settings {
    pub fn load(workspace: &Workspace, flags: Layer) -> Result<Self> {
        flags.check().map_err(Error::usage)?;
        Ok(Self::merge([flags, repo_layer(workspace)?, environment_layer()?, user_layer()?]))
    }

    /// The tracker that is configured. A misspelt one is an error only where one is needed.
    pub fn tracker(&self) -> Result<Option<TrackerKind>> {
        self.tracker.as_deref().map(TrackerKind::named).transpose()
    }

    /// The agent and the model that `NAME` or `NAME:MODEL` comes to.
    pub fn name_and_model<'a>(&'a self, seat: &'a str) -> (&'a str, Option<&'a str>) {
        let (name, own) = split_seat(seat, &self.programs);
        (name, own.or(self.models.get(name).map(String::as_str)))
    }

    pub fn agent_names(&self) -> [&str; 2] {
        self.agents.each_ref().map(|seat| self.name_and_model(seat).0)
    }

    fn merge(layers: [Layer; 4]) -> Self {
        let flags = &layers[0];
        let layers = || layers.iter();
        // Later entries replace earlier ones in a map, so the strongest layer goes last.
        let weakest_first = || layers().rev();
        let programs = weakest_first().flat_map(|layer| layer.programs.clone()).collect();
        let named = layers().find_map(|layer| layer.agents.clone()?.try_into().ok());
        // A model that a setting gives to a seat yields to `--model`, as any setting does to a flag.
        let under_flags = |seat: String| match split_seat(&seat, &programs) {
            (name, _) if flags.models.contains_key(name) => name.to_owned(),
            _ => seat,
        };
        let (agents, agents_from): ([String; 2], _) = match named {
            Some(agents) if flags.agents.is_some() => (agents, AgentsFrom::Flag),
            Some(agents) => (agents.map(under_flags), AgentsFrom::Setting),
            None => (["claude".into(), "codex".into()], AgentsFrom::Default),
        };
        Self {
            voice: layers().find_map(|layer| layer.flavor).unwrap_or_default(),
            agents,
            agents_from,
            model_flags: flags.models.keys().cloned().collect(),
            effort_flags: flags.efforts.keys().cloned().collect(),
            reviewer: layers().find_map(|layer| layer.reviewer.clone()).map(under_flags),
            threshold: layers().find_map(|layer| layer.threshold).unwrap_or(USUAL_THRESHOLD),
            budget: layers().find_map(|layer| layer.budget),
            idle: Duration::from_secs(layers().find_map(|layer| layer.idle_seconds).unwrap_or(600)),
            max_wait: layers().find_map(|layer| layer.max_wait),
            allow_overage: layers().find_map(|layer| layer.allow_overage).unwrap_or(false),
            keep_awake: layers().find_map(|layer| layer.keep_awake).unwrap_or(true),
            tracker: layers().find_map(|layer| layer.tracker.clone()),
            dahso: layers().find_map(|layer| layer.dahso.clone()),
            theme: layers()
                .find_map(|layer| layer.theme.clone())
                .unwrap_or_else(|| "terminal".into()),
            mouse: layers().find_map(|layer| layer.mouse).unwrap_or(true),
            bell: layers().find_map(|layer| layer.bell).unwrap_or(true),
            models: weakest_first().flat_map(|layer| layer.models.clone()).collect(),
            efforts: weakest_first().flat_map(|layer| layer.efforts.clone()).collect(),
            allow: layers().map(|layer| layer.allow.clone()).fold(Grants::default(), Grants::and),
            programs,
        }
    }
}

/// A model may hold a slash or a colon. So may the path or the name of a program, which stays whole.
fn split_seat<'a>(
    seat: &'a str,
    programs: &BTreeMap<String, Vec<String>>,
) -> (&'a str, Option<&'a str>) {
    match seat.split_once(':') {
        Some((name, model)) if !name.contains('/') && !programs.contains_key(seat) => {
            (name, Some(model))
        }
        _ => (seat, None),
    }
}

impl Layer {
    fn check(&self) -> Result<(), String> {
        let is_whole = |seat: &String| !seat.split(':').any(str::is_empty);
        if !self.agents.iter().all(|seats| seats.len() == 2 && seats.iter().all(is_whole)) {
            Err("agents must be two names, such as claude,codex or claude:opus,claude:sonnet"
                .into())
        } else if self.threshold.is_some_and(|threshold| !(0.0..=1.0).contains(&threshold)) {
            Err("the threshold must be between 0 and 1, such as 0.3".into())
        } else if self.idle_seconds == Some(0) {
            Err("the idle limit must be at least 1 second".into())
        } else if let Some((name, _)) = self.programs.iter().find(|(_, words)| words.is_empty()) {
            Err(format!("the command of program `{name}` is empty"))
        } else {
            Ok(())
        }
    }

    fn check_names_no_program(&self) -> Result<(), String> {
        let is_path = |seat: &&String| split_seat(seat, &self.programs).0.contains('/');
        match self.agents.iter().flatten().chain(&self.reviewer).find(is_path) {
            None => self.check(),
            Some(path) => Err(format!(
                "agent `{path}` is a program, which only --agents, --reviewer or your own config.toml may name"
            )),
        }
    }
}

/// The threshold that holds for everyone: the repository's. Without one, `own` may be stricter
/// than usual, but not laxer.
pub fn gate_threshold(workspace: &Workspace, own: f64) -> Result<f64> {
    Ok(repo_threshold(workspace)?.unwrap_or(own.min(USUAL_THRESHOLD)))
}

pub fn repo_threshold(workspace: &Workspace) -> Result<Option<f64>> {
    Ok(repo_layer(workspace)?.threshold)
}

/// `$XDG_CONFIG_HOME/jeff`, else `~/.config/jeff`.
pub fn user_folder() -> PathBuf {
    let configured = variable("XDG_CONFIG_HOME").map(PathBuf::from).filter(|p| p.is_absolute());
    configured.unwrap_or_else(|| home().join(".config")).join("jeff")
}

pub fn user_file() -> PathBuf {
    user_folder().join("config.toml")
}

/// Makes these the user's usual agents, unless their file names some. The rest of it stays as it is.
pub fn keep_agents(agents: &[String; 2]) -> Result<()> {
    if user_layer()?.agents.is_some() {
        return Ok(());
    }
    let folder = user_folder();
    std::fs::create_dir_all(&folder).cannot("create", &folder)?;
    // It is often a link into a repository of dotfiles.
    let path = user_file().canonicalize().unwrap_or_else(|_| user_file());
    let rest = files::read_optional_text(&path)?.unwrap_or_default();
    // First, since a key behind a table's heading would belong to that table.
    let line = format!("agents = {}", toml::Value::from(agents.to_vec()));
    files::replace(&path, format!("{line}\n{}", rest.trim_start_matches('\u{feff}')))
}

fn user_layer() -> Result<Layer> {
    let path = user_file();
    let text = files::read_optional_text(&path)?.unwrap_or_default();
    let layer: Layer = toml::from_str(&text).map_err(|error| invalid(&path, error))?;
    layer.check().map_err(|problem| invalid(&path, problem))?;
    Ok(layer)
}

fn repo_layer(workspace: &Workspace) -> Result<Layer> {
    let (path, keys) = (workspace.root.join(paths::CONFIG), workspace.config().readable()?.keys);
    let file: RepoFile = serde_path_to_error::deserialize(Value::Object(keys))
        .map_err(|error| invalid(&path, error))?;
    let layer = Layer {
        flavor: repo_voice(&file.flavor),
        agents: file.agents,
        reviewer: file.reviewer,
        threshold: file.threshold,
        budget: file.budget,
        idle_seconds: file.idle_seconds,
        tracker: file
            .tracker
            .filter(|name| !TrackerKind::named(name).is_ok_and(TrackerKind::publishes)),
        models: file.models,
        efforts: file.efforts,
        ..Layer::default()
    };
    layer.check_names_no_program().map_err(|problem| invalid(&path, problem))?;
    Ok(layer)
}

/// The voice alone, which no fault in another setting may hide.
pub fn voice(flag: Option<Voice>, in_repository: Option<&Value>) -> Voice {
    let configured = || {
        variable("JEFF_FLAVOR")
            .map(|word| Voice::from_setting(&word))
            .or_else(|| user_layer().ok()?.flavor)
    };
    flag.or_else(|| repo_voice(in_repository?)).or_else(configured).unwrap_or_default()
}

fn repo_voice(flavor: &Value) -> Option<Voice> {
    match flavor {
        Value::Null => None,
        Value::String(word) if word.is_empty() => None,
        Value::String(word) => Some(Voice::from_setting(word)),
        other => Some(Voice::from_setting(&other.to_string())),
    }
}

fn environment_layer() -> Result<Layer> {
    let layer = Layer {
        flavor: variable("JEFF_FLAVOR").map(|word| Voice::from_setting(&word)),
        agents: variable("JEFF_AGENTS").map(|names| agent_names(&names)),
        reviewer: variable("JEFF_REVIEWER"),
        threshold: number("JEFF_THRESHOLD")?,
        budget: number("JEFF_BUDGET")?,
        idle_seconds: number("JEFF_IDLE_SECONDS")?,
        max_wait: variable("JEFF_MAX_WAIT").map(|text| text.parse()).transpose().map_err(
            |why| Error::new(format!("JEFF_MAX_WAIT: {why}")).with_hint("Correct it or unset it."),
        )?,
        keep_awake: number::<u8>("JEFF_KEEP_AWAKE")?.map(|number| number != 0),
        tracker: variable("JEFF_TRACKER"),
        theme: variable("JEFF_THEME"),
        ..Layer::default()
    };
    layer.check_names_no_program().map_err(|problem| {
        Error::new(format!("in the environment, {problem}")).with_hint("Check the JEFF_ variables.")
    })?;
    Ok(layer)
}

pub fn agent_names(list: &str) -> Vec<String> {
    list.split(',').map(|name| name.trim().to_owned()).collect()
}

fn number<T: std::str::FromStr>(name: &str) -> Result<Option<T>> {
    let parse = |value: String| {
        let refusal = format!("{name} is `{value}`, which is not a number that fits");
        value.trim().parse().map_err(|_| Error::new(refusal).with_hint("Correct it or unset it."))
    };
    variable(name).map(parse).transpose()
}

fn invalid(path: &Path, problem: impl std::fmt::Display) -> Error {
    let cause = format!("{}: {}", files::shown(path), problem.to_string().trim_end());
    Error::new(cause).with_hint(Hint::retry_after("Correct the file"))
}
