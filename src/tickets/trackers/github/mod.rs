//! Tickets as GitHub issues.

mod api;
pub(super) mod mentions;

use std::collections::HashMap;
use std::path::Path;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use self::api::{Api, Refusal};
use self::mentions::{defuse, interrupt};
use super::tracker::{Batch, EarlierTicket, References, Tracker, named};
use crate::sys::gh::Gh;
use crate::sys::text::list;
use crate::sys::{Error, Result};
use crate::tickets::Ticket;

/// GitHub takes 65,536 characters.
const BODY_BYTES: usize = 60_000;
/// GitHub lets an issue be blocked by this many others.
const MOST_BLOCKERS: usize = 50;

pub struct GitHub {
    api: Api,
    /// Those of this export, by their references.
    issues: HashMap<String, Issue>,
}

#[derive(Deserialize)]
struct Issue {
    /// What a dependency names. People see only the number.
    id: u64,
    number: u64,
    #[serde(default)]
    title: String,
    body: Option<String>,
    state: Option<String>,
    issue_dependencies_summary: Option<Dependencies>,
}

#[derive(Deserialize)]
struct Dependencies {
    total_blocked_by: usize,
}

impl GitHub {
    pub async fn find(root: &Path) -> Result<Self> {
        let api = Api::new(root.to_owned(), Gh(root).repository().await?);
        Ok(Self { api, issues: HashMap::new() })
    }

    /// Adds the blockers that the issue lacks.
    async fn block(
        &mut self,
        batch: &Batch<'_>,
        reference: &str,
        blockers: Vec<u64>,
    ) -> Result<Option<Refusal>> {
        let Some(issue) = self.issues.get(reference) else { return Ok(None) };
        let known = issue.issue_dependencies_summary.as_ref().map_or(0, |all| all.total_blocked_by);
        if blockers.is_empty() || issue.is_closed() {
            return Ok(None);
        }
        let path = format!("/issues/{}/dependencies/blocked_by", issue.number);
        let there = if known == 0 { Vec::new() } else { self.api.list(&path, ".[].id").await? };
        for id in blockers.into_iter().filter(|id| !there.contains(&json!(id))) {
            if let Err(refusal) =
                self.api.post(&path, &json!({"issue_id": id}), batch.notify).await?
            {
                return Ok(Some(refusal));
            }
        }
        Ok(None)
    }
}

impl Issue {
    fn read(value: Value) -> Result<Self> {
        serde_json::from_value(value)
            .map_err(|error| Error::new(format!("GitHub's answer is not an issue: {error}")))
    }

    fn is_closed(&self) -> bool {
        self.state.as_deref() == Some("closed")
    }

    fn reference(&self) -> String {
        format!("#{}", self.number)
    }
}

#[async_trait(?Send)]
impl Tracker for GitHub {
    async fn prepare(&mut self) -> Result<String> {
        let asked = self.api.get("").await;
        let about = asked.map_err(|error| error.within(&self.api.repository.to_string()))?;
        let repository = &mut self.api.repository;
        // It may have been renamed, and a write does not follow a redirect.
        if let Some(name) = about["full_name"].as_str() {
            name.clone_into(&mut repository.name);
        }
        repository.require_meant(&about)?;
        if about["has_issues"] == false {
            return Err(Error::new(format!("{repository} has its issues switched off")).with_hint(
                "Switch them on in its settings, name another repository as GH_REPO=OWNER/NAME, or use another tracker.",
            ));
        }
        let audience =
            if about["private"] == true { "private" } else { "PUBLIC: anyone can read them" };
        Ok(format!("the issues of {repository}, which is {audience}"))
    }

    async fn open(&mut self, batch: &Batch<'_>) -> Result<Vec<EarlierTicket>> {
        // Search lags and splits a marker into words, so all issues are listed. Only ours are passed on.
        let ours = format!(
            r#".[] | select(.pull_request == null and (.body // "" | contains("jeff:{}:"))) | {{id, number, title, body, state, issue_dependencies_summary}}"#,
            batch.key
        );
        let mut found = Vec::new();
        for issue in self.api.list("/issues?state=all&per_page=100", &ours).await? {
            let issue = Issue::read(issue)?;
            if let Some((id, digest)) = issue.body.as_deref().and_then(|body| batch.marked(body)) {
                let (title, reference) = (issue.title.clone(), issue.reference());
                found.push(EarlierTicket {
                    id,
                    digest,
                    title,
                    reference,
                    is_closed: issue.is_closed(),
                });
                self.issues.insert(issue.reference(), issue);
            }
        }
        Ok(found)
    }

    async fn create(
        &mut self,
        batch: &Batch<'_>,
        ticket: &Ticket,
        earlier: &References,
    ) -> Result<String> {
        // GitHub shows a reference at both of its ends, so the later issue is enough.
        let [after, linked] =
            [&ticket.part.after, &ticket.linked].map(|ids| list(named(ids, earlier)));
        let facts = batch.facts(ticket, after, linked);
        // Defusing makes a text longer, by how much depends on the text.
        let texts = [1, 2, 4]
            .into_iter()
            .map(|share| defuse(&batch.plan.body_within(ticket, BODY_BYTES / share)));
        let text = texts
            .reduce(|kept, shorter| if kept.len() <= BODY_BYTES { kept } else { shorter })
            .unwrap_or_default();
        let body = format!("{}\n{facts}\n{}", batch.ticket_marker(ticket), text);
        let issue = json!({"title": self.title(ticket), "body": body});
        let posted = self.api.post("/issues", &issue, batch.notify).await?;
        let issue = Issue::read(posted.map_err(|Refusal(error)| error)?)?;
        let reference = issue.reference();
        self.issues.insert(reference.clone(), issue);
        Ok(reference)
    }

    /// An older server has no dependencies, and the issues are of use without them.
    async fn link(&mut self, batch: &Batch<'_>, references: &References) -> Result<()> {
        let mut refused = Vec::new();
        for (id, after) in batch.plan.directly_after() {
            let Some(reference) = references.get(&id) else { continue };
            let blockers = named(&after, references).filter_map(|name| self.issues.get(name));
            let blockers = blockers.map(|issue| issue.id).take(MOST_BLOCKERS).collect();
            let refusal = self.block(batch, reference, blockers).await?;
            refused.extend(refusal.map(|Refusal(error)| (reference, error)));
        }
        if let Some((_, error)) = refused.first() {
            (batch.notify)(format!(
                "GitHub did not take the dependencies of {} ({}). Each issue's text still says what it comes after.",
                list(refused.iter().map(|(reference, _)| reference)),
                error.cause
            ));
        }
        Ok(())
    }

    fn project(&self) -> Option<&str> {
        Some(&self.api.repository.name)
    }

    /// A title takes no comment, so an invisible character does its job.
    fn title(&self, ticket: &Ticket) -> String {
        interrupt(&ticket.part.title, "\u{2060}")
    }
}
