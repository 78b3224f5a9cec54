//! The pairs of agents that would work on this machine, for when the usual ones do not.

use futures_util::future::join_all;

use crate::agent::{self, Identity};
use crate::sys::{AgentOffer, Error, Hint};
use crate::workspace::settings::{self, AgentsFrom, Settings};

const MOST_PAIRS: usize = 5;

/// The best first: two CLIs, then two models of one, and last one model in both seats.
pub fn pairs(working: &[&str]) -> Vec<[String; 2]> {
    let mixed = working
        .iter()
        .enumerate()
        .flat_map(|(index, b)| working[..index].iter().map(move |a| [*a, *b]));
    // Only Claude Code has names for its models that outlast a release.
    let two_models = working.contains(&"claude").then_some(["claude:opus", "claude:sonnet"]);
    let alone = working.iter().map(|name| [*name, *name]);
    let all = mixed.chain(two_models).chain(alone);
    all.take(MOST_PAIRS).map(|pair| pair.map(str::to_owned)).collect()
}

/// Adds the pairs that would work to the error about an agent that does not. Agents that the user
/// has just named are the ones that they want, so then nothing is offered.
pub async fn with_offer(error: Error, settings: &Settings) -> Error {
    if settings.agents_from == AgentsFrom::Flag {
        return error;
    }
    let working = working_agents(settings).await;
    let pairs = pairs(&working);
    if pairs.is_empty() {
        return error;
    }
    let usual_ones_work = settings.agent_names().iter().all(|name| working.contains(name));
    let is_kept = settings.agents_from == AgentsFrom::Default && !usual_ones_work;
    let kept_in = is_kept.then(settings::user_file);
    let offer = AgentOffer { pairs, kept_in, otherwise: error.hint.clone() };
    error.with_hint(Hint::ChooseAgents(Box::new(offer)))
}

/// Those that are installed and logged in. It calls no model.
async fn working_agents(settings: &Settings) -> Vec<&'static str> {
    let checks = agent::installed_names().into_iter().map(async |name| {
        let agent = agent::find(&Identity::of(name, settings), settings).ok()?;
        agent.prepare().await.ok().map(|_| name)
    });
    join_all(checks).await.into_iter().flatten().collect()
}
