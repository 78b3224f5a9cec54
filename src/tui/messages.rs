//! What goes into `update`, and what comes out of it.

use std::path::PathBuf;
use std::sync::Arc;

use super::highlight::Tokens;
use crate::app::discover::Listing;
use crate::app::doctor::Check;
use crate::app::{AppCommand, AppEvent};
use crate::cookoff::store::SpecPaths;
use crate::spec::{Line, Spec};
use crate::sys::Error;

#[derive(Debug)]
pub enum UiEvent {
    Terminal(crossterm::event::Event),
    Tick,
    App(AppEvent),
    Listed(Vec<Listing>),
    Diagnosed(Vec<Check>),
    Cited { file: String, line: Line, text: Arc<Spec> },
    Highlighted(Arc<Spec>, Arc<Tokens>),
    Composed(String),
    Said(String),
    Failed(Error),
}

#[derive(Debug, Clone)]
pub enum Effect {
    App(AppCommand),
    ListSpecs,
    /// Reads these files, which lie beneath this root.
    Cite(PathBuf, Vec<(String, Line)>),
    /// Markdown, unless a language is named.
    Highlight(Arc<Spec>, Option<String>),
    Copy(String, SpecPaths),
    Compose(String),
    Edit(PathBuf),
    Mouse(bool),
    Bell,
    Suspend,
    Quit,
}
