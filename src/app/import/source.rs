//! What a SPEC argument names, if that is not a spec itself.

use std::path::{Path, PathBuf};

use super::document::{self, Document};
use super::issue::IssueSource;
use super::plan::HostPlan;
use super::saved::{self, Imported};
use crate::sys::gh::IssueReference;
use crate::sys::{Error, Result, files};
use crate::workspace::Workspace;
use crate::workspace::paths::PLANS;

/// It stands in the place of a SPEC.
pub const LATEST_PLAN: &str = "--plan";

pub struct Source {
    /// Where it is saved as Markdown, whether or not that has happened.
    pub spec: PathBuf,
    origin: Origin,
}

enum Origin {
    Document(Document),
    Issue(IssueSource),
    Plan(Box<HostPlan>, Workspace),
}

impl Source {
    /// `None` if `argument` can only be a spec. Nothing is written, and no issue is fetched.
    pub fn named(argument: &Path) -> Result<Option<Self>> {
        let reference = argument.to_str().and_then(IssueReference::read);
        if argument == Path::new(LATEST_PLAN) {
            let workspace = Workspace::here()?;
            Self::of_plan(HostPlan::latest(&workspace)?, workspace).map(Some)
        } else if let Some(reference) = reference.filter(|_| !argument.exists()) {
            let issue = IssueSource::find(reference)?;
            Ok(Some(Self { spec: issue.spec(), origin: Origin::Issue(issue) }))
        } else if document::is_document(argument) {
            Self::of_document(argument).map(Some)
        } else {
            Self::behind(argument)
        }
    }

    /// The document that `spec` was converted from, if it still lies beside it.
    pub fn behind(spec: &Path) -> Result<Option<Self>> {
        let document = spec.with_extension("");
        let is_converted = spec.extension().is_some_and(|extension| extension == "md")
            && document::is_document(&document)
            && document.is_file()
            && saved::was_imported(spec);
        is_converted.then(|| Self::of_document(&document)).transpose()
    }

    pub fn of_plan(plan: HostPlan, workspace: Workspace) -> Result<Self> {
        Ok(Self { spec: plan.spec(&workspace)?, origin: Origin::Plan(Box::new(plan), workspace) })
    }

    fn of_document(path: &Path) -> Result<Self> {
        let document = Document::at(path)?;
        Ok(Self { spec: document.spec(), origin: Origin::Document(document) })
    }

    /// Brings the saved spec in line with the source, and keeps what was edited in it. Also
    /// returns a sentence on each thing in the source that the spec leaves out.
    pub fn import(&self) -> Result<(Imported, Vec<String>)> {
        let (text, notices) = self.read()?;
        let (workspace, model) = match &self.origin {
            Origin::Document(document) => (&document.workspace, Some(&*document.path)),
            Origin::Issue(issue) => (&issue.workspace, None),
            Origin::Plan(_, workspace) => workspace.local(PLANS).map(|_| (workspace, None))?,
        };
        Ok((saved::update(workspace, &self.spec, &text, model, &self.name())?, notices))
    }

    /// Fails if it has never been imported.
    pub fn require_imported(&self) -> Result<()> {
        if self.spec.exists() {
            return Ok(());
        }
        if let Origin::Document(document) = &self.origin {
            document.require_file()?;
        }
        Err(Error::new(format!("{} has not been examined", self.name()))
            .with_hint(format!("Run `jeff cookoff {}` first.", self.argument())))
    }

    /// Whether it says something else than when it was last imported.
    pub fn has_changed(&self) -> Result<bool> {
        saved::differs(&self.spec, &self.read()?.0)
    }

    /// Whether reading it takes the network.
    pub fn is_remote(&self) -> bool {
        match self.origin {
            Origin::Issue(_) => true,
            Origin::Document(_) | Origin::Plan(..) => false,
        }
    }

    /// For a sentence.
    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Document(document) => files::shown(&document.path),
            Origin::Issue(issue) => issue.name(),
            Origin::Plan(plan, _) => plan.name(),
        }
    }

    /// For a command that the user may paste.
    pub fn argument(&self) -> String {
        match &self.origin {
            Origin::Document(document) => files::as_argument(&document.path),
            Origin::Issue(issue) => shell_words::quote(&issue.url()).into_owned(),
            Origin::Plan(..) => LATEST_PLAN.into(),
        }
    }

    fn read(&self) -> Result<(String, Vec<String>)> {
        match &self.origin {
            Origin::Document(document) => document.read(),
            Origin::Issue(issue) => Ok((issue.read()?, Vec::new())),
            Origin::Plan(plan, _) => Ok((plan.own_text.clone(), Vec::new())),
        }
    }
}
