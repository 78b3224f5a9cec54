//! Runs a shell script in a project, inside `with_real_clis.sh`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use portable_pty::CommandBuilder;
use serde_json::Value;

use crate::support::pty::Pty;
use crate::support::{JEFF, Project, Ran};

pub const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rig");

pub struct Rig {
    pub project: Project,
    options: Vec<String>,
    is_oldest: bool,
}

impl Rig {
    pub fn new(project: Project) -> Self {
        project.write("../rules.json", "[]");
        Self { project, options: Vec::new(), is_oldest: false }
    }

    pub fn with(mut self, options: &[&str]) -> Self {
        self.options.extend(options.iter().map(|option| (*option).to_owned()));
        self
    }

    /// With the oldest version of each CLI that jeff accepts.
    pub fn with_oldest_clis(self) -> Self {
        Self { is_oldest: true, ..self }
    }

    /// Replies that come before the responder's; see `mock_model.py --help`.
    pub fn rules(&self, rules: Value) {
        self.project.write("../rules.json", rules.to_string());
    }

    pub fn scratch(&self) -> PathBuf {
        self.project.outside.join("rig")
    }

    /// The program and arguments that run `script` in the rig.
    pub fn words(&self, script: &str) -> Vec<String> {
        let clis = std::env::var("JEFF_RIG_CLIS").expect("set JEFF_RIG_CLIS=$(tests/rig/install)");
        let text = |path: &Path| path.to_str().unwrap().to_owned();
        let mut words = vec![format!("{HERE}/with_real_clis.sh")];
        if self.is_oldest {
            let installed = Path::new(&clis).ancestors().nth(2).unwrap();
            words.extend([text(&installed.join("oldest/node_modules/.bin")), "--path".into()]);
        }
        words.push(clis);
        words.extend([
            "--scratch".into(),
            text(&self.scratch()),
            "--path".into(),
            text(Path::new(JEFF).parent().unwrap()),
        ]);
        words.extend([
            "--rules".into(),
            text(&self.project.outside.join("rules.json")),
            "--log-bodies".into(),
        ]);
        words.extend([
            "--responder".into(),
            shell_words::quote(&format!("{HERE}/responder")).into_owned(),
        ]);
        words.extend(self.options.iter().cloned());
        words.extend(["--", "bash", "-c", script].map(str::to_owned));
        words
    }

    pub fn run(&self, script: &str) -> Ran {
        let _ = std::fs::remove_file(self.scratch().join("requests.jsonl"));
        let words = self.words(script);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&self.project.root).stdin(Stdio::null());
        command.output().unwrap().into()
    }

    pub fn screen(&self, script: &str) -> Pty {
        let mut command =
            CommandBuilder::from_argv(self.words(script).into_iter().map(Into::into).collect());
        command.cwd(&self.project.root);
        Pty::start(command)
    }

    /// What the mock was asked in the last run.
    pub fn requests(&self) -> Vec<Value> {
        let log =
            std::fs::read_to_string(self.scratch().join("requests.jsonl")).unwrap_or_default();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// The example, and whatever `JEFF_RIG_SPECS` holds, with its labels in `expected.json`.
pub fn specs() -> Vec<PathBuf> {
    let folders =
        [Some(format!("{HERE}/../../assets/examples")), std::env::var("JEFF_RIG_SPECS").ok()];
    let files = folders.into_iter().flatten().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let is_spec = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap();
        (name.ends_with(".md") || name.ends_with(".txt"))
            && name != "INDEX.md"
            && !name.ends_with(".grilled.md")
    };
    files.map(|entry| entry.unwrap().path()).filter(is_spec).collect()
}
