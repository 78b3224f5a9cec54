//! Tickets as GitHub issues.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use pulldown_cmark::{Event, Tag, TagEnd};
use regex::Regex;
use serde_json::{Value, json};

use super::tracker::{Batch, EarlierTicket, References, Tracker, named};
use crate::spec::markdown;
use crate::sys::gh::{self, Gh};
use crate::sys::text::{list, pattern};
use crate::sys::{Error, Result};
use crate::tickets::Ticket;

/// GitHub takes 65,536 characters.
const BODY_BYTES: usize = 60_000;
/// GitHub asks for this between two writes.
const PAUSE: Duration = Duration::from_secs(1);
const LONGEST_WAIT: u64 = 120;

/// The first character of whatever would notify a person or link to an issue. Addresses and
/// comments match first, with no group, and so are passed over.
static LIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"https?://\S+|<!--(?s:.*?)(?:-->|$)|(?-u)\B(@)[A-Za-z0-9]|(#)[0-9]|\b((?i:GH))-[0-9]")
});

pub struct GitHub {
    root: PathBuf,
    repository: String,
    has_written: bool,
}

impl GitHub {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), repository: String::new(), has_written: false }
    }

    /// Posts once more if GitHub says when to: a refused request has stored nothing.
    async fn post(&self, issue: &Value) -> Result<Value> {
        let path = format!("repos/{}/issues", self.repository);
        let mut may_wait = true;
        loop {
            let (text, exit) = Gh(&self.root)
                .attempt(&["api", "-i", "-X", "POST", &path, "--input", "-"], issue.to_string())
                .await?;
            let text = text.replace("\r\n", "\n");
            let (head, body) = text.split_once("\n\n").unwrap_or_default();
            if exit.status.success() {
                return parse(body);
            }
            let header = |name: &str| {
                head.lines()
                    .filter_map(|line| line.split_once(": "))
                    .find(|(key, _)| key.eq_ignore_ascii_case(name))
            };
            let is_limited =
                head.split(' ').nth(1).is_some_and(|status| ["403", "429"].contains(&status));
            match header("retry-after")
                .and_then(|(_, seconds)| seconds.parse().ok())
                .filter(|_| is_limited)
            {
                Some(seconds @ ..=LONGEST_WAIT) if std::mem::take(&mut may_wait) => {
                    tokio::time::sleep(Duration::from_secs(seconds)).await
                }
                _ => return Err(gh::failure(&exit)),
            }
        }
    }
}

#[async_trait(?Send)]
impl Tracker for GitHub {
    async fn prepare(&mut self) -> Result<String> {
        let repository =
            parse(&Gh(&self.root).run(&["api", "repos/{owner}/{repo}"], String::new()).await?)?;
        self.repository = repository["full_name"].as_str().unwrap_or_default().to_owned();
        if repository["has_issues"] == false {
            return Err(Error::new(format!("{} has its issues switched off", self.repository))
                .with_hint("Switch them on, or use another tracker."));
        }
        let audience =
            if repository["private"] == true { "private" } else { "PUBLIC: anyone can read them" };
        Ok(format!("GitHub issues of {}, which is {audience}", self.repository))
    }

    async fn open(&mut self, batch: &Batch<'_>) -> Result<Vec<EarlierTicket>> {
        // Search lags and splits a marker into words, so all issues are listed. Only ours are passed on.
        let path = format!("repos/{}/issues?state=all&per_page=100", self.repository);
        let ours = format!(
            r#".[] | select(.pull_request == null and (.body // "" | contains("jeff:{}:"))) | {{number, title, body}}"#,
            batch.key
        );
        let listed =
            Gh(&self.root).run(&["api", "--paginate", &path, "--jq", &ours], String::new()).await?;
        let issues = listed.lines().map(parse).collect::<Result<Vec<_>>>()?;
        let found = |issue: &Value| {
            let (id, digest) = batch.marked(issue["body"].as_str()?)?;
            let title = issue["title"].as_str()?.to_owned();
            Some(EarlierTicket { id, digest, title, reference: format!("#{}", issue["number"]) })
        };
        Ok(issues.iter().filter_map(found).collect())
    }

    async fn create(
        &mut self,
        batch: &Batch<'_>,
        ticket: &Ticket,
        earlier: &References,
    ) -> Result<String> {
        if std::mem::replace(&mut self.has_written, true) {
            tokio::time::sleep(PAUSE).await;
        }
        // GitHub shows a reference at both of its ends, so the later issue is enough.
        let facts = [
            ("Priority", ticket.priority().to_string()),
            (
                "Files",
                list(ticket.part.files.iter().map(|file| format!("`{}`", file.replace('`', "")))),
            ),
            ("After", list(named(&ticket.part.after, earlier))),
            ("Linked", list(named(&ticket.linked, earlier))),
        ];
        let facts: String = facts
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("- **{name}:** {value}\n"))
            .collect();
        // Defusing makes a text longer, by how much depends on the text.
        let texts = [1, 2, 4]
            .into_iter()
            .map(|share| defuse(&batch.plan.body_within(ticket, BODY_BYTES / share)));
        let text = texts
            .reduce(|kept, shorter| if kept.len() <= BODY_BYTES { kept } else { shorter })
            .unwrap_or_default();
        let body = format!("{}\n{facts}\n{}", batch.ticket_marker(ticket), text);
        let issue = self.post(&json!({"title": self.title(ticket), "body": body})).await?;
        issue["number"]
            .as_u64()
            .map(|number| format!("#{number}"))
            .ok_or_else(|| Error::new("GitHub named no issue in its answer"))
    }

    fn project(&self) -> Option<&str> {
        Some(&self.repository)
    }

    /// A title takes no comment, so an invisible character does its job.
    fn title(&self, ticket: &Ticket) -> String {
        interrupt(&ticket.part.title, "\u{2060}")
    }
}

fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json)
        .map_err(|error| Error::new(format!("gh printed something other than JSON: {error}")))
}

/// Keeps `@name` from notifying and `#12` from linking. Code is left as it is.
fn defuse(body: &str) -> String {
    let (mut defused, mut done, mut depth) = (String::new(), 0, 0);
    for (event, span) in markdown::parser(body).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Link { .. }) => depth += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Link) => depth -= 1,
            Event::Text(_) | Event::Html(_) if depth == 0 && span.start >= done => {
                defused
                    .extend([&body[done..span.start], &interrupt(&body[span.clone()], "<!-- -->")]);
                done = span.end;
            }
            _ => {}
        }
    }
    defused + &body[done..]
}

fn interrupt(text: &str, with: &str) -> String {
    let (mut interrupted, mut done) = (String::new(), 0);
    for sign in LIVE.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next()) {
        // Not the number of a character, as in `&#39;`.
        if !text[..sign.start()].ends_with('&') {
            interrupted.extend([&text[done..sign.end()], with]);
            done = sign.end();
        }
    }
    interrupted + &text[done..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn mentions_are_defused_but_addresses_and_code_are_not() {
        let kept = "See https://example.com/@bob/post#3 and `@code`.\n\n";
        assert_eq!(
            super::defuse(&format!("{kept}Ask @ann of #12.\n\n<div><!-- @c --> @eve</div>\n")),
            format!(
                "{kept}Ask @<!-- -->ann of #<!-- -->12.\n\n<div><!-- @c --> @<!-- -->eve</div>\n"
            )
        );
    }
}
