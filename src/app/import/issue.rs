//! A GitHub issue and its comments. Anyone may have written them.

use std::path::PathBuf;

use pulldown_cmark::{Event, Tag};
use serde::Deserialize;

use crate::cookoff::sheet;
use crate::spec::markdown::{self, literal, quoted};
use crate::spec::{Spec, foreign};
use crate::sys::gh::{self, Gh, IssueReference, Repository};
use crate::sys::text::printable;
use crate::sys::{Error, Result, process};
use crate::workspace::Workspace;
use crate::workspace::paths::PASTED_SPECS;

pub struct IssueSource {
    pub workspace: Workspace,
    repository: Repository,
    number: u64,
    /// Whether the user named the repository, so that nothing has checked its host.
    is_named: bool,
}

#[derive(Deserialize)]
struct Thread {
    title: String,
    url: String,
    #[serde(flatten)]
    opening: Post,
    comments: Vec<Post>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Post {
    body: String,
    author: Option<Author>,
    author_association: String,
    is_minimized: bool,
}

#[derive(Deserialize)]
struct Author {
    login: String,
}

impl IssueSource {
    pub fn find(reference: IssueReference) -> Result<Self> {
        Self::within(Workspace::here()?, reference)
    }

    pub fn within(
        workspace: Workspace,
        IssueReference { repository, number }: IssueReference,
    ) -> Result<Self> {
        let is_named = repository.is_some();
        let repository = match repository {
            Some(named) => named,
            None => process::block_on(Gh(&workspace.root).repository())?,
        };
        Ok(Self { workspace, repository, number, is_named })
    }

    /// GitHub's names ignore case.
    pub fn spec(&self) -> PathBuf {
        let folder = self.repository.to_string().to_lowercase();
        self.workspace
            .root
            .join(PASTED_SPECS)
            .join(folder)
            .join(format!("issue-{}.md", self.number))
    }

    pub fn name(&self) -> String {
        format!("issue #{} of {}", self.number, self.repository)
    }

    pub fn url(&self) -> String {
        format!("https://{}/issues/{}", self.repository, self.number)
    }

    pub fn read(&self) -> Result<String> {
        let thread = process::block_on(self.fetch())?;
        if thread.url.ends_with(&format!("/pull/{}", self.number)) {
            let cause = format!("#{} of {} is a pull request", self.number, self.repository);
            return Err(Error::new(cause).with_hint("Name an issue."));
        }
        Ok(thread.as_markdown())
    }

    /// Without its comments.
    pub fn read_opening(&self) -> Result<String> {
        Ok(Thread { comments: Vec::new(), ..process::block_on(self.fetch())? }.as_markdown())
    }

    /// Exactly as it is stored, to be edited and given to [`Self::set_body`].
    pub fn body(&self) -> Result<String> {
        Ok(process::block_on(self.fetch())?.opening.body)
    }

    pub fn set_body(&self, body: String) -> Result<()> {
        let (number, repository) = (self.number.to_string(), self.repository.to_string());
        let edit = ["issue", "edit", &number, "--repo", &repository, "--body-file", "-"];
        process::block_on(async {
            let (gh, Repository { host, name, may_be_upstream }) =
                (self.gh().await?, &self.repository);
            if *may_be_upstream {
                let ask = ["api", "--hostname", host, &format!("repos/{name}")];
                let about = serde_json::from_str(&gh.run(&ask, String::new()).await?);
                self.repository.require_meant(&about.unwrap_or_default())?;
            }
            gh.run(&edit, body).await.map(drop)
        })
    }

    /// `owner/name#12`, if a commit that said `#12` might close another repository's issue.
    pub fn name_if_in_doubt(&self) -> Result<Option<String>> {
        if self.is_named {
            return Ok(None);
        }
        let repository = process::block_on(Gh(&self.workspace.root).name_if_in_doubt())?;
        Ok(repository.map(|name| format!("{name}#{}", self.number)))
    }

    async fn gh(&self) -> Result<Gh<'_>> {
        let gh = Gh(&self.workspace.root);
        let host = &self.repository.host;
        if self.is_named && !gh.may_ask(host).await? {
            return Err(Error::new(format!("gh has no working login for {host}")).with_hint(format!(
                "If that server is a GitHub, run `gh auth login --hostname {host}`. If not, save the issue's text as a file."
            )));
        }
        Ok(gh)
    }

    async fn fetch(&self) -> Result<Thread> {
        let gh = self.gh().await?;
        let (number, repository) = (self.number.to_string(), self.repository.to_string());
        let fields = "title,url,body,author,comments";
        let view = ["issue", "view", &number, "--repo", &repository, "--json", fields];
        let (text, exit) = gh.attempt(&view, String::new()).await?;
        let missing = ["Could not resolve to an issue", "has disabled issues"];
        if missing.iter().any(|words| exit.stderr.contains(words)) {
            return Err(Error::new(format!("{repository} has no issue #{number}")).with_hint(
                "Check the number. For an issue of another repository, such as a fork's parent, \
                 give its URL.",
            ));
        } else if exit.stderr.contains("Could not resolve to a Repository") {
            return Err(Error::new(format!("gh's login sees no repository {repository}"))
                .with_hint("Check its name, and the account that `gh auth status` shows."));
        } else if !exit.status.success() {
            return Err(gh::failure(&exit).within(&format!("cannot read {}", self.name())));
        }
        serde_json::from_str(&text)
            .map_err(|error| Error::new(format!("gh printed no issue: {error}")))
    }
}

impl Thread {
    /// Each comment is a quotation under its writer's name, so that none can pass for another's.
    fn as_markdown(&self) -> String {
        let is_reserved = |letters: &str| {
            letters.starts_with("commentsontheissue")
                || (letters.starts_with("from") && letters.contains("ontheteam"))
        };
        let body = foreign::closed(&visible(&self.opening.body));
        let mut parts = vec![
            format!("# {}", literal(&self.title)),
            format!(
                "This is the issue {}, opened by {}.",
                literal(&self.url),
                self.opening.login()
            ),
            foreign::labelled(&body, "Written by whoever opened the issue", is_reserved),
        ];
        let counts = |post: &&Post| !post.is_minimized && !sheet::is_whole_sheet(&post.body);
        let mut comments = Vec::new();
        for post in self.comments.iter().filter(counts) {
            let words = visible(&post.body);
            if !words.is_empty() {
                comments.push(format!("### From {} ({})", post.login(), post.standing()));
                comments.push(quoted(&words));
            }
        }
        parts.extend((!comments.is_empty()).then(|| "## Comments on the issue".to_owned()));
        parts.extend(comments);
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n") + "\n"
    }
}

impl Post {
    fn login(&self) -> String {
        let login = self.author.as_ref().map(|author| literal(&author.login));
        login.filter(|login| !login.is_empty()).unwrap_or_else(|| "a deleted account".into())
    }

    fn standing(&self) -> &'static str {
        match &*self.author_association {
            "OWNER" | "MEMBER" | "COLLABORATOR" => "on the team",
            _ => "not on the team",
        }
    }
}

/// `text` without what GitHub's page does not show: a model would read that, and its user never.
fn visible(text: &str) -> String {
    let is_tag_character = |c| matches!(c, '\u{e0000}'..='\u{e007f}');
    let text = printable(Spec::new(text).text()).replace(is_tag_character, "");
    let kept = without_unused_definitions(&markdown::without_comments(&text));
    kept.trim_end().trim_start_matches('\n').to_owned()
}

/// Empties lines such as `[//]: # (words)`. The parser has no event for them, so they are the
/// lines with words that nothing shown touches.
fn without_unused_definitions(text: &str) -> String {
    let (definitions, mut is_shown) = (markdown::parser(text), vec![false; text.len()]);
    for (event, span) in markdown::parser(text).into_offset_iter() {
        match event {
            Event::Start(
                Tag::BlockQuote(_) | Tag::List(_) | Tag::Item | Tag::FootnoteDefinition(_),
            )
            | Event::End(_) => continue,
            Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) => {
                if let Some(used) = definitions.reference_definitions().get(&id) {
                    is_shown[used.span.clone()].fill(true);
                }
            }
            _ => {}
        }
        is_shown[span].fill(true);
    }
    let (mut kept, mut start) = (String::new(), 0);
    for line in text.split_inclusive('\n') {
        let words = &is_shown[start..start + line.trim_end().len()];
        let is_hidden = line.contains(char::is_alphabetic) && !words.contains(&true);
        kept.push_str(if is_hidden { "\n" } else { line });
        start += line.len();
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::visible;

    #[test]
    fn hidden_words_go_and_code_stays() {
        let cases = [
            ("<!-- Describe\r\n\r\nit. -->\r\nKeep <!-- not this -->this.", "Keep this."),
            ("<div><!-- a -->b<!-- c --></div>", "<div>b</div>"),
            ("`<!--` opens one <!-- a -->", "`<!--` opens one"),
            ("```\n<!-- code -->\n```", "```\n<!-- code -->\n```"),
            ("A\n\n[//]: # (one)\n[//]: # (two\nlines)\n\n> [x]: <> 'three'", "A"),
            ("[A][b]\n\n[b]: /c\n[b]: # (hidden)", "[A][b]\n\n[b]: /c"),
            ("Seen\u{e0041}\u{202e}\n\n<!-- never closed\n\nhidden", "Seen"),
        ];
        for (text, shown) in cases {
            assert_eq!(visible(text), shown);
        }
    }
}
