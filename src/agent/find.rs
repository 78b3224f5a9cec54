//! From an agent's name to its adapter. A new CLI starts as a case of [`BuiltIn`].

use std::fmt;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::acp::{Acp, AcpCli};
use super::launch::Launch;
use super::program::CustomProgram;
use super::{Agent, claude, codex, companion, pi};
use crate::sys::{Error, Hint, Result, env, text};
use crate::workspace::settings::{AgentsFrom, Settings};

#[derive(Debug, Clone, Copy)]
enum BuiltIn {
    Claude,
    Codex,
    Pi,
    Companion,
    Acp(AcpCli),
}

/// Who answers: the part of the settings that can change a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl Identity {
    /// `seat` is `NAME` or `NAME:MODEL`.
    pub fn of(seat: &str, settings: &Settings) -> Self {
        let (name, model) = settings.name_and_model(seat);
        let effort = settings.efforts.get(name).cloned();
        Self { name: name.to_owned(), model: model.map(str::to_owned), effort }
    }
}

/// As `--agents` takes it.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.model {
            Some(model) => write!(f, "{}:{model}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

impl BuiltIn {
    fn all() -> impl Iterator<Item = Self> {
        let own = [Self::Claude, Self::Codex, Self::Pi, Self::Companion];
        own.into_iter().chain(AcpCli::ALL.map(Self::Acp))
    }

    fn named(name: &str) -> Option<Self> {
        Self::all().find(|agent| agent.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::Companion => "companion",
            Self::Acp(cli) => cli.name(),
        }
    }

    fn adapter(self, launch: impl Fn(&str, Hint) -> Result<Launch>) -> Result<Rc<dyn Agent>> {
        Ok(match self {
            Self::Claude => Rc::new(claude::Claude::new(launch("claude", claude::install())?)?),
            Self::Codex => Rc::new(codex::Codex::new(launch("codex", codex::install())?)),
            Self::Pi => Rc::new(pi::Pi::new(launch("pi", pi::install())?)?),
            Self::Companion => {
                Rc::new(companion::Companion::new(launch("node", "Install Node.js.".into())?)?)
            }
            Self::Acp(cli) => Rc::new(Acp::new(cli, launch(cli.name(), cli.install())?)?),
        })
    }

    fn builds(self) -> bool {
        match self {
            Self::Claude | Self::Codex | Self::Pi => true,
            Self::Companion | Self::Acp(_) => false,
        }
    }

    /// Whether it is a CLI of its own, and on the PATH. The companion is only a way to reach Codex.
    fn is_installed(self) -> bool {
        !matches!(self, Self::Companion) && which::which(self.name()).is_ok()
    }

    /// In characters, where the CLI itself refuses a longer prompt.
    fn longest_prompt(self) -> Option<usize> {
        match self {
            Self::Claude | Self::Pi | Self::Acp(_) => None,
            Self::Codex | Self::Companion => Some(codex::LONGEST_TEXT),
        }
    }
}

pub fn built_in_names<'a>() -> impl Iterator<Item = &'a str> {
    BuiltIn::all().map(|agent| -> &'a str { agent.name() })
}

/// Those that a report on this machine covers. It need not list each further CLI that is absent.
pub fn names_to_check<'a>() -> impl Iterator<Item = &'a str> {
    let matters = |agent: &BuiltIn| !matches!(agent, BuiltIn::Acp(_)) || agent.is_installed();
    BuiltIn::all().filter(matters).map(|agent| -> &'a str { agent.name() })
}

/// The CLIs on this machine, whether or not they are logged in.
pub fn installed_names() -> Vec<&'static str> {
    BuiltIn::all().filter(|agent| agent.is_installed()).map(BuiltIn::name).collect()
}

/// Who builds when nobody is named: the first of the two agents that can. Where no setting names
/// those either, it is the first such CLI that is installed.
pub fn usual_builder(settings: &Settings) -> &str {
    let builds = |seat: &&str| {
        let name = settings.name_and_model(seat).0;
        settings.programs.contains_key(name) || BuiltIn::named(name).is_none_or(BuiltIn::builds)
    };
    let candidates = match settings.agents_from {
        AgentsFrom::Flag | AgentsFrom::Setting => {
            settings.agents.iter().map(|seat| &**seat).collect()
        }
        AgentsFrom::Default if settings.programs.contains_key(&settings.agents[0]) => Vec::new(),
        AgentsFrom::Default => installed_names(),
    };
    candidates.into_iter().find(builds).unwrap_or(&settings.agents[0])
}

/// Finds the agent's program. Nothing is started yet, and nothing is ever substituted.
pub fn find(identity: &Identity, settings: &Settings) -> Result<Rc<dyn Agent>> {
    let name = identity.name.as_str();
    let launch = |program: &str, install: Hint| -> Result<Launch> {
        let program = which::which(program).map_err(|_| {
            let place = if program.contains('/') { "an executable file" } else { "on your PATH" };
            Error::new(format!("{name} is missing: `{program}` is not {place}")).with_hint(install)
        })?;
        Ok(Launch::new(program, identity.model.clone(), identity.effort.clone(), settings))
    };
    if let Some([program, arguments @ ..]) = settings.programs.get(name).map(Vec::as_slice) {
        let launch =
            launch(program, "Correct its command under [programs] in your config.toml.".into())?;
        return Ok(Rc::new(CustomProgram::new(launch, arguments)));
    }
    if let Some(built_in) = BuiltIn::named(name) {
        if env::variable("CODEX_SANDBOX_NETWORK_DISABLED").is_some() {
            let cause =
                format!("{name} cannot reach its model from this sandbox, which has no network");
            return Err(Error::new(cause)
                .with_hint("Run the same command outside the sandbox, or use --offline."));
        }
        // A clone can name a model, and a CLI would read this one as a flag.
        if let Some(model) = identity.model.as_ref().filter(|model| model.starts_with('-')) {
            return Err(Error::usage(format!("`{model}` is not a model of {name}"))
                .with_hint(format!("Name another with --model {name}=MODEL.")));
        }
        return built_in.adapter(launch);
    }
    if !name.contains('/') {
        let known =
            text::list(built_in_names().chain(settings.programs.keys().map(String::as_str)));
        let hint = format!("Choose from {known}, or give the path of a program, such as ./{name}.");
        return Err(Error::usage(format!("there is no agent called `{name}`")).with_hint(hint));
    }
    // A journal could have come with a clone, so its word alone runs no program.
    if !settings.agents.iter().chain(&settings.reviewer).any(|agent| agent == name) {
        let cause = format!("this cookoff ran the program {name}, which only you may name");
        return Err(Error::new(cause).with_hint("Run `jeff cookoff` with the same --agents."));
    }
    Ok(Rc::new(CustomProgram::new(launch(name, "Check the path.".into())?, &[])))
}

/// False where the CLI itself is known to refuse a prompt of that many characters.
pub fn can_take(identity: &Identity, characters: usize) -> bool {
    let longest = BuiltIn::named(&identity.name).and_then(BuiltIn::longest_prompt);
    longest.is_none_or(|longest| characters <= longest)
}
