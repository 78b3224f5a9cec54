//! Dahso's command line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::sys::process::{self, Command};
use crate::sys::text::{count, one_line};
use crate::sys::{Error, Result};
use crate::workspace::settings::Settings;

/// `swift run` may compile first.
const IDLE: Duration = Duration::from_secs(900);

pub struct Database {
    pub cache_key: &'static str,
    pub name: &'static str,
    /// Each property that jeff sets, with the options that it picks from.
    pub needs: &'static [(&'static str, &'static [&'static str])],
}

pub struct Client {
    /// The words before a verb, and those behind its own.
    launcher: Vec<String>,
    trailing: Vec<String>,
    pub root: PathBuf,
}

impl Client {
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
            Error::new("dahso is missing: it is the command of Dahso, an app that keeps tickets").with_hint("Put it on your PATH, set `dahso` in your config.toml, or choose the local tracker.")
        };
        let (launcher, trailing) =
            configured.or_else(installed).or_else(in_checkout).ok_or_else(missing)?;
        Ok(Self { launcher, trailing, root: root.to_owned() })
    }

    pub async fn run(&self, words: &[&str], input: String) -> Result<Value> {
        let mut command = Command::new(&self.launcher[0]);
        command.args(&self.launcher[1..]).args(words).args(&self.trailing).current_dir(&self.root);
        let output = process::capture(command, input, IDLE);
        let (text, exit) = output.await.map_err(|fault| Error::new(format!("dahso {fault}")))?;
        if !exit.status.success() {
            return Err(Error::new(one_line(&format!("dahso {} {exit}", words[0]))));
        }
        // Lines of a build or a slow load may come first, and they can start with `[` too.
        let mut starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let found = starts.find_map(|start| Some((start, text[start..].parse::<Value>().ok()?)));
        let unread = &text[..found.as_ref().map_or(text.len(), |(start, _)| *start)];
        for line in unread.lines() {
            tracing::warn!("a line of dahso could not be read: {line}");
        }
        found.map(|(_, value)| value).ok_or_else(|| {
            let lines = count(unread.lines().count(), "line");
            Error::new(format!("dahso {} printed no JSON: {lines} could not be read", words[0]))
        })
    }

    /// The database's id, from the cache if that is still right.
    pub async fn locate(&self, database: &Database, cache: &Value) -> Result<String> {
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
                    .with_hint("Create it in Dahso, or choose another tracker.")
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
                    .with_hint("Add it in Dahso."));
            }
        }
        Ok(schema["id"].as_str().unwrap_or(database.name).to_owned())
    }

    /// Each row with its body, which some versions leave out of a query.
    pub async fn rows(&self, database: &str, filter: &[&str]) -> Result<Vec<Value>> {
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

    pub async fn create_row(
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

/// Dahso's names ignore case, spaces, `_` and `-`.
fn by_name<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    let fold = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    list.as_array()?.iter().find(|entry| entry["name"].as_str().map(fold) == Some(fold(name)))
}
