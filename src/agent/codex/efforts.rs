//! The efforts that Codex's model takes. Codex itself would send any word to the service.

use serde_json::{Value, json};

use super::server::Server;
use crate::agent::Failure;
use crate::agent::launch::Launch;

/// An effort passes if Codex does not know the model.
pub async fn check(server: &Server, launch: &Launch) -> Result<(), Failure> {
    let Some(asked) = launch.effort.clone() else { return Ok(()) };
    match listed(server, launch, &user_config(server).await?).await {
        Some((model, known)) if !known.contains(&asked) => {
            Err(Failure::NoSuchEffort { asked, model, known })
        }
        _ => Ok(()),
    }
}

/// Not for a model that may refuse the highest of them, nor over the user's own config.toml.
pub async fn may_be_set_by_role(server: &Server, launch: &Launch) -> bool {
    let Ok(config) = user_config(server).await else { return false };
    let takes_them = |(_, known): (_, Vec<String>)| known.contains(&"xhigh".to_owned());
    config["model_reasoning_effort"].is_null()
        && listed(server, launch, &config).await.is_some_and(takes_them)
}

async fn user_config(server: &Server) -> Result<Value, Failure> {
    Ok(server.request("config/read", json!({})).await?["config"].take())
}

/// The model that would answer, and its efforts.
async fn listed(server: &Server, launch: &Launch, config: &Value) -> Option<(String, Vec<String>)> {
    let models = server.request("model/list", json!({"includeHidden": true})).await.ok()?;
    let named = launch.model.as_deref().or(config["model"].as_str());
    let is_it = |model: &&Value| match named {
        Some(name) => model["model"] == name,
        None => model["isDefault"] == true,
    };
    let model = models["data"].as_array()?.iter().find(is_it)?;
    let efforts = model["supportedReasoningEfforts"].as_array()?.iter();
    let efforts = efforts.filter_map(|effort| effort["reasoningEffort"].as_str());
    Some((model["model"].as_str()?.to_owned(), efforts.map(str::to_owned).collect()))
}
