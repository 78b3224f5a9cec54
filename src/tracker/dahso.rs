//! Tickets as rows of Dahso's Agent Tickets, under one row of Agent Projects.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Batch, Found, References, Tracker, named};
use crate::base::text::{count, one_line};
use crate::base::{Error, Result, files};
use crate::config::{self, Settings};
use crate::git::Git;
use crate::ledger::store::pretty;
use crate::process::{self, Command};
use crate::tickets::Ticket;

/// `swift run` may compile first.
const IDLE: Duration = Duration::from_secs(900);

struct Database {
    cache_key: &'static str,
    name: &'static str,
    /// Each property that jeff sets, with the options that it picks from.
    needs: &'static [(&'static str, &'static [&'static str])],
}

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
    /// The words before a verb, and those behind its own.
    launcher: Vec<String>,
    trailing: Vec<String>,
    root: PathBuf,
    projects: String,
    tickets: String,
    project: Option<String>,
}

/// `dahso:go`, which takes every open ticket and rearranges the checkout.
#[derive(Debug, Clone)]
pub struct HandOver {
    pub command: Vec<String>,
    /// Why it should not start unasked.
    pub objections: Vec<String>,
}

impl Dahso {
    /// `swift run` runs the repository's own code, so it is used only if Dahso `was_named`.
    pub fn find(settings: &Settings, root: &Path, was_named: bool) -> Result<Self> {
        let configured = settings
            .dahso
            .as_deref()
            .and_then(<[String]>::split_first)
            .map(|(program, rest)| (vec![program.clone()], rest.to_vec()));
        let installed = || {
            ["dahso", "bugbook"]
                .into_iter()
                .find(|name| which::which(name).is_ok())
                .map(|name| (vec![name.into()], Vec::new()))
        };
        let in_checkout = || {
            let package = std::fs::read_to_string(root.join("Package.swift")).unwrap_or_default();
            let can_run =
                was_named && package.contains("DahsoCLI") && which::which("swift").is_ok();
            can_run.then(|| (["swift", "run", "DahsoCLI"].map(String::from).into(), Vec::new()))
        };
        let missing = || {
            Error::new("dahso is missing").next("Put it on your PATH, set `dahso` in your config.toml, or choose the local tracker.")
        };
        let (launcher, trailing) =
            configured.or_else(installed).or_else(in_checkout).ok_or_else(missing)?;
        Ok(Self {
            launcher,
            trailing,
            root: root.to_owned(),
            projects: String::new(),
            tickets: String::new(),
            project: None,
        })
    }

    async fn run(&self, words: &[&str], input: String) -> Result<Value> {
        let mut command = Command::new(&self.launcher[0]);
        command.args(&self.launcher[1..]).args(words).args(&self.trailing).current_dir(&self.root);
        let output = process::capture(command, input, IDLE);
        let (text, exit) = output.await.map_err(|fault| Error::new(format!("dahso {fault}")))?;
        if !exit.status.success() {
            return Err(Error::new(one_line(&format!("dahso {} {exit}", words[0]))));
        }
        // Lines of a build or a slow load may come first, and they can start with `[` too.
        let mut starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        starts
            .find_map(|start| serde_json::from_str(&text[start..]).ok())
            .ok_or_else(|| Error::new(format!("dahso {} printed no JSON", words[0])))
    }

    /// The database's id, from the cache if that is still right.
    async fn locate(&self, database: &Database, cache: &Value) -> Result<String> {
        let schema_of = async |id: &str| self.run(&["db", "schema", id], String::new()).await;
        let mut schema = match cache[database.cache_key].as_str().filter(|id| !id.starts_with('-'))
        {
            Some(id) => schema_of(id).await.ok(),
            None => None,
        };
        if schema.is_none() {
            let listed = self.run(&["db", "list"], String::new()).await?;
            let id = by_name(&listed, database.name).and_then(|found| found["id"].as_str());
            let absent = || {
                Error::new(format!("Dahso has no database called {}", database.name))
                    .next("Create it in Dahso, or choose another tracker.")
            };
            schema = Some(schema_of(id.ok_or_else(absent)?).await?);
        }
        let schema = schema.unwrap_or_default();
        for (name, options) in database.needs {
            let property = by_name(&schema["properties"], name);
            let lacking = options.iter().find(|option| {
                property.is_none_or(|property| {
                    by_name(&property["config"]["options"], option).is_none()
                })
            });
            if let Some(what) = property.map_or(Some(format!("property {name}")), |_| {
                lacking.map(|option| format!("option {option} for {name}"))
            }) {
                return Err(Error::new(format!("Dahso's {} has no {what}", database.name))
                    .next("Add it in Dahso."));
            }
        }
        Ok(schema["id"].as_str().unwrap_or(database.name).to_owned())
    }

    /// Each row with its body, which some versions leave out of a query.
    async fn rows(&self, database: &str, filter: &[&str]) -> Result<Vec<Value>> {
        let mut listed =
            self.run(&[&["query", database, "--body"], filter].concat(), String::new()).await?;
        let mut rows = listed["rows"].as_array_mut().map(std::mem::take).unwrap_or_default();
        for row in rows.iter_mut().filter(|row| !row["body"].is_string()) {
            *row = self
                .run(
                    &["get", database, row["id"].as_str().unwrap_or_default(), "--body"],
                    String::new(),
                )
                .await?;
        }
        Ok(rows)
    }

    async fn create_row(
        &self,
        database: &str,
        values: &[(&str, &str)],
        body: String,
    ) -> Result<String> {
        // A line break in a value would cut the row's front matter short.
        let settings: Vec<_> = values
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("{name}={}", one_line(value)))
            .collect();
        let words = ["create", database]
            .into_iter()
            .chain(settings.iter().flat_map(|setting| ["--set", setting]))
            .chain(["--body-file", "-"]);
        let created = self.run(&words.collect::<Vec<_>>(), body).await?;
        created["id"]
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| Error::new("dahso create named no row"))
    }
}

#[async_trait(?Send)]
impl Tracker for Dahso {
    async fn prepare(&mut self) -> Result<String> {
        let path = config::home().join(".dahso/flow-cache.json");
        let cached: Option<Value> = files::read_cached(&path)?;
        let cached = cached.filter(Value::is_object).unwrap_or_else(|| json!({}));
        (self.projects, self.tickets) =
            (self.locate(&PROJECTS, &cached).await?, self.locate(&TICKETS, &cached).await?);
        let mut cache = cached.clone();
        (cache[PROJECTS.cache_key], cache[TICKETS.cache_key]) =
            (self.projects.as_str().into(), self.tickets.as_str().into());
        if cache != cached {
            files::create_folder(&config::home().join(".dahso"), "")?;
            files::replace(&path, pretty(&cache))?;
        }
        Ok(format!("Dahso's {}", TICKETS.name))
    }

    async fn open(&mut self, batch: &Batch<'_>) -> Result<Vec<Found>> {
        let marker = batch.marker("project");
        let projects = self.rows(&self.projects, &[]).await?;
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
            self.project = Some(self.create_row(&self.projects, &values, body).await?);
            return Ok(Vec::new());
        };
        self.project = Some(project.to_owned());
        let found = |row: &Value| {
            let ((id, digest), title) = (
                batch.marked(row["body"].as_str()?)?,
                row["properties"]["Name"].as_str().unwrap_or_default().to_owned(),
            );
            Some(Found { id, digest, title, reference: row["id"].as_str()?.to_owned() })
        };
        Ok(self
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
        self.create_row(
            &self.tickets,
            &values,
            format!("{}{after}\n{}", batch.plan.body(ticket), batch.ticket_marker(ticket)),
        )
        .await
    }

    async fn link(&mut self, batch: &Batch<'_>, references: &References) -> Result<()> {
        let filter = format!("Project={}", self.project.as_deref().unwrap_or_default());
        let listed =
            self.run(&["query", &self.tickets, "--filter", &filter], String::new()).await?;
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
                self.run(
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
            let open =
                self.run(&["query", &self.tickets, "--filter", status], String::new()).await?;
            let is_foreign =
                |row: &&Value| !row["properties"]["Project"].to_string().contains(project);
            others += open["rows"].as_array().into_iter().flatten().filter(is_foreign).count();
        }
        let objections = [
            (others > 0).then(|| {
                format!("it would also take {} of other projects", count(others, "open ticket"))
            }),
            (Git(&self.root).is_dirty() != Ok(false))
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
    let plugins: Value =
        listed.ok().and_then(|(text, _)| serde_json::from_str(&text).ok()).unwrap_or_default();
    let is_it = |plugin: &Value| {
        plugin["enabled"] == true
            && plugin["id"].as_str().is_some_and(|id| id.starts_with("dahso@"))
    };
    plugins.as_array().into_iter().flatten().any(is_it)
}

/// Dahso's names ignore case, spaces, `_` and `-`.
fn by_name<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    let fold = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    list.as_array()?.iter().find(|entry| entry["name"].as_str().map(fold) == Some(fold(name)))
}

/// A row whose title starts with `_` can never be found again.
fn visible(title: &str) -> &str {
    Some(title.trim_start_matches(['_', ' ']))
        .filter(|title| !title.is_empty())
        .unwrap_or("Untitled")
}
