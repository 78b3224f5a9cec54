//! Tickets as rows of Dahso's Agent Tickets, under one row of Agent Projects.

mod client;

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::tracker::{Batch, EarlierTicket, HandOver, References, Tracker, named};
use crate::sys::env;
use crate::sys::git::Git;
use crate::sys::process::{self, Command};
use crate::sys::text::count;
use crate::sys::{Result, files, log};
use crate::tasks::store::pretty;
use crate::tickets::Ticket;
use crate::workspace::settings::Settings;
use client::{Client, Database};

const PROJECTS: Database = Database {
    cache_key: "agent_projects",
    name: "Agent Projects",
    needs: &[("Name", &[]), ("Status", &["Active"])],
};
const TICKETS: Database = Database {
    cache_key: "agent_tickets",
    name: "Agent Tickets",
    needs: &[
        ("Name", &[]),
        ("Status", &["To Do"]),
        ("Priority", &["High", "Medium", "Low"]),
        ("Project", &[]),
        ("Files", &[]),
        ("Linked", &[]),
        ("Source", &[]),
    ],
};

pub struct Dahso {
    client: Client,
    projects: String,
    tickets: String,
    project: Option<String>,
}

impl Dahso {
    pub fn find(settings: &Settings, root: &Path, was_named: bool) -> Result<Self> {
        let client = Client::find(settings, root, was_named)?;
        Ok(Self { client, projects: String::new(), tickets: String::new(), project: None })
    }
}

#[async_trait(?Send)]
impl Tracker for Dahso {
    async fn prepare(&mut self) -> Result<String> {
        let path = env::home().join(".dahso/flow-cache.json");
        let cached: Option<Value> = files::read_cached(&path)?;
        let cached = cached.filter(Value::is_object).unwrap_or_else(|| json!({}));
        (self.projects, self.tickets) = (
            self.client.locate(&PROJECTS, &cached).await?,
            self.client.locate(&TICKETS, &cached).await?,
        );
        let mut cache = cached.clone();
        (cache[PROJECTS.cache_key], cache[TICKETS.cache_key]) =
            (self.projects.as_str().into(), self.tickets.as_str().into());
        if cache != cached {
            files::create_folder(&env::home().join(".dahso"), "")?;
            files::replace(&path, pretty(&cache))?;
        }
        Ok(format!("Dahso's {}", TICKETS.name))
    }

    async fn open(&mut self, batch: &Batch<'_>) -> Result<Vec<EarlierTicket>> {
        let marker = batch.marker("project");
        let projects = self.client.rows(&self.projects, &[]).await?;
        let known = projects
            .iter()
            .find(|row| row["body"].as_str().is_some_and(|body| body.contains(&marker)));
        let Some(project) = known.and_then(|row| row["id"].as_str()) else {
            let today = jiff::ZonedDateTime::now().date();
            let body = format!(
                "{}\n\nSource: cookoff (grilled {today})\n\n{marker}",
                batch.plan.purpose()
            );
            let values = [("Name", visible(&batch.plan.split.project)), ("Status", "Active")];
            self.project = Some(self.client.create_row(&self.projects, &values, body).await?);
            return Ok(Vec::new());
        };
        self.project = Some(project.to_owned());
        let found = |row: &Value| {
            let ((id, digest), title) = (
                batch.marked(row["body"].as_str()?)?,
                row["properties"]["Name"].as_str().unwrap_or_default().to_owned(),
            );
            Some(EarlierTicket {
                id,
                digest,
                title,
                reference: row["id"].as_str()?.to_owned(),
                is_closed: row["properties"]["Status"] == "Done",
            })
        };
        Ok(self
            .client
            .rows(&self.tickets, &["--filter", &format!("Project={project}")])
            .await?
            .iter()
            .filter_map(found)
            .collect())
    }

    async fn create(
        &mut self,
        batch: &Batch<'_>,
        ticket: &Ticket,
        earlier: &References,
    ) -> Result<String> {
        let (title, priority, files) =
            (self.title(ticket), ticket.priority().to_string(), ticket.part.files.join(","));
        let project = self.project.as_deref().unwrap_or_default();
        let values = [
            ("Name", &*title),
            ("Status", "To Do"),
            ("Project", project),
            ("Priority", &priority),
            ("Files", &files),
            ("Source", "cookoff"),
        ];
        // Dahso has no field for order, and its `go` reads that from the body.
        let after = batch.plan.kept().filter(|other| ticket.part.after.contains(&other.id()));
        let after: String = after
            .filter_map(|other| {
                Some(format!("Depends on: {} ({})\n", other.part.title, earlier.get(&other.id())?))
            })
            .collect();
        self.client
            .create_row(
                &self.tickets,
                &values,
                format!("{}{after}\n{}", batch.plan.body(ticket), batch.ticket_marker(ticket)),
            )
            .await
    }

    async fn link(&mut self, batch: &Batch<'_>, references: &References) -> Result<()> {
        let filter = format!("Project={}", self.project.as_deref().unwrap_or_default());
        let listed =
            self.client.run(&["query", &self.tickets, "--filter", &filter], String::new()).await?;
        for ticket in batch.plan.kept() {
            let is_its_row =
                |row: &&Value| references.get(&ticket.id()).is_some_and(|id| row["id"] == **id);
            let Some(row) = listed["rows"].as_array().into_iter().flatten().find(is_its_row) else {
                continue;
            };
            // An update replaces the value, so links that a person has added are sent again.
            let mut linked: Vec<_> = row["properties"]["Linked"]
                .as_str()
                .unwrap_or_default()
                .split(',')
                .map(str::trim)
                .filter(|id| !id.is_empty())
                .collect();
            let missing: Vec<_> = named(&ticket.linked, references)
                .map(String::as_str)
                .filter(|id| !linked.contains(id))
                .collect();
            if !missing.is_empty() {
                linked.extend(missing);
                self.client
                    .run(
                        &[
                            "update",
                            &self.tickets,
                            &references[&ticket.id()],
                            "--set",
                            &format!("Linked={}", linked.join(",")),
                        ],
                        String::new(),
                    )
                    .await?;
            }
        }
        Ok(())
    }

    fn project(&self) -> Option<&str> {
        self.project.as_deref()
    }

    fn title(&self, ticket: &Ticket) -> String {
        visible(&ticket.part.title).to_owned()
    }

    async fn hand_over(&mut self) -> Result<Option<HandOver>> {
        let project = self.project.as_deref().unwrap_or_default();
        let mut others = 0;
        for status in ["Status=To Do", "Status=In Progress"] {
            let open = self
                .client
                .run(&["query", &self.tickets, "--filter", status], String::new())
                .await?;
            let is_foreign =
                |row: &&Value| !row["properties"]["Project"].to_string().contains(project);
            others += open["rows"].as_array().into_iter().flatten().filter(is_foreign).count();
        }
        let objections = [
            (others > 0).then(|| {
                format!("it would also take {} of other projects", count(others, "open ticket"))
            }),
            (Git(&self.client.root).is_dirty() != Ok(false))
                .then(|| "it would stash or commit your uncommitted changes".to_owned()),
            (!has_plugin().await)
                .then(|| "the dahso plugin is not enabled in Claude Code".to_owned()),
        ];
        let command = vec![
            "claude".into(),
            format!("/dahso:go Work only on tickets with Project={project}."),
        ];
        Ok(Some(HandOver { command, objections: objections.into_iter().flatten().collect() }))
    }
}

/// Without the plugin, Claude would take the command for an ordinary request.
async fn has_plugin() -> bool {
    let mut command = Command::new("claude");
    command.args(["plugin", "list", "--json"]);
    let listed = process::capture(command, String::new(), Duration::from_secs(30)).await;
    let plugins: Value = listed
        .ok()
        .and_then(|(text, _)| log::if_unreadable("claude's plugins", text.parse()))
        .unwrap_or_default();
    let is_it = |plugin: &Value| {
        plugin["enabled"] == true
            && plugin["id"].as_str().is_some_and(|id| id.starts_with("dahso@"))
    };
    plugins.as_array().into_iter().flatten().any(is_it)
}

/// A row whose title starts with `_` can never be found again.
fn visible(title: &str) -> &str {
    Some(title.trim_start_matches(['_', ' ']))
        .filter(|title| !title.is_empty())
        .unwrap_or("Untitled")
}
