//! A scratch project in which the real binary runs with a cleared environment.

#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod agents;
pub mod hosts;
pub mod kitchen;
pub mod markdown;
pub mod pty;
pub mod returns;
pub mod script;

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

pub const JEFF: &str = env!("CARGO_BIN_EXE_jeff");
pub const COOK: &str = env!("CARGO_BIN_EXE_cook");
pub const EXAMPLE: &str = include_str!("../../assets/examples/team-exports.md");

/// All that a test's PATH holds, so that no installed agent can be started by accident.
const TOOLS: [&str; 9] = ["git", "sh", "cat", "mv", "sleep", "head", "tr", "rm", "stty"];

pub struct Project {
    _scratch: TempDir,
    pub outside: PathBuf,
    pub root: PathBuf,
}

pub struct Ran {
    pub code: Option<i32>,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Project {
    pub fn new() -> Self {
        Self::below(&std::env::temp_dir())
    }

    pub fn below(folder: &Path) -> Self {
        let scratch = TempDir::new_in(folder).unwrap();
        let outside = scratch.path().canonicalize().unwrap();
        let project = Self { root: outside.join("project"), outside, _scratch: scratch };
        for folder in ["project", "home", "bin"] {
            fs::create_dir(project.outside.join(folder)).unwrap();
        }
        for tool in TOOLS {
            symlink(which::which(tool).unwrap(), project.outside.join("bin").join(tool)).unwrap();
        }
        project.git(&["init", "--quiet", "--initial-branch=main"]);
        project
    }

    pub fn with_spec(text: impl AsRef<[u8]>) -> Self {
        let project = Self::new();
        project.write("spec.md", text);
        project
    }

    /// A clone with a home of its own, whose user git knows as `name`.
    pub fn cloned(&self, name: &str) -> Self {
        let clone = Self::new();
        clone.git(&["config", "user.name", name]);
        clone.git(&["remote", "add", "origin", self.root.to_str().unwrap()]);
        clone.git(&["pull", "--quiet", "origin", "main"]);
        clone
    }

    /// False if git stops on a conflict.
    pub fn merges(&self, arguments: &[&str]) -> bool {
        let identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "pull.rebase=false",
        ];
        let ran =
            Ran::from(self.program("git", &[&identity, arguments].concat()).output().unwrap());
        assert!(ran.code == Some(0) || ran.out.contains("CONFLICT"), "{}{}", ran.out, ran.err);
        ran.code == Some(0)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks {from:?}");
        self.write(name, text.replace(from, to));
    }

    /// Puts a shell script on the PATH.
    pub fn install(&self, name: &str, script: &str) {
        let path = self.outside.join("bin").join(name);
        // Written by a child: a file that any thread here has open for writing cannot be run.
        let mut writer = Command::new("sh");
        writer.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#]).arg(&path).arg(script);
        assert!(writer.status().unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn user_config(&self, toml: &str) {
        self.write("../home/.config/jeff/config.toml", toml);
    }

    pub fn environment(&self) -> [(&'static str, PathBuf); 3] {
        [
            ("PATH", self.outside.join("bin")),
            ("HOME", self.outside.join("home")),
            ("TZ", "UTC".into()),
        ]
    }

    pub fn program(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(&self.root).env_clear().envs(self.environment());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(JEFF, arguments)
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Ran {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        Ran::of(child)
    }

    pub fn cook(&self, arguments: &[&str]) -> Ran {
        self.program(COOK, arguments).output().unwrap().into()
    }

    /// Commits everything, and returns the commit.
    pub fn commit(&self, subject: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", subject]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// A task's ledger.
    pub fn task(&self, id: &str) -> Value {
        self.cook(&["show", id]).ok().json()
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    /// The result of a command that must succeed.
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).ok().json()
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let ran =
            Ran::from(self.program("git", &[&identity, arguments].concat()).output().unwrap());
        ran.ok().out.trim_end().to_owned()
    }

    /// The journal of the only cookoff.
    pub fn journal(&self) -> PathBuf {
        let entries = fs::read_dir(self.path(".jeff/cookoffs")).unwrap().map(|e| e.unwrap().path());
        let folders: Vec<_> = entries.filter(|path| path.is_dir()).collect();
        assert_eq!(folders.len(), 1);
        folders[0].join("journal.jsonl")
    }

    /// The events of one kind in that journal; none if it is not there yet.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        if !self.path(".jeff/cookoffs/.gitignore").exists() {
            return Vec::new();
        }
        let text =
            String::from_utf8_lossy(&fs::read(self.journal()).unwrap_or_default()).into_owned();
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let events = whole.map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.filter(|event| event["event"] == kind).collect()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
            bytes: output.stdout,
        }
    }
}

impl Ran {
    pub fn of(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Exits with 1, and names `cause` on stderr.
    #[track_caller]
    pub fn fails(self, cause: &str) -> Self {
        self.exits(1).notes(cause)
    }

    #[track_caller]
    pub fn notes(self, text: &str) -> Self {
        assert!(self.err.contains(text), "stderr lacks {text:?}:\n{}", self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "stdout lacks {text:?}:\n{}", self.out);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// A grilled text as a reader sees it, without the record and its times.
pub fn visible(grilled: &str) -> String {
    grilled.split_inclusive('\n').filter(|line| !line.starts_with("<!-- jeff-record")).collect()
}

pub fn decisions(result: &Value) -> &[Value] {
    result["decisions"].as_array().unwrap()
}

/// The one decision whose question holds `words`.
#[track_caller]
pub fn decision<'a>(result: &'a Value, words: &str) -> &'a Value {
    let mut found =
        decisions(result).iter().filter(|d| d["question"].as_str().unwrap().contains(words));
    let only = found.next().filter(|_| found.next().is_none());
    only.unwrap_or_else(|| panic!("not exactly one decision on {words:?} in {result:#}"))
}

#[track_caller]
pub fn id(result: &Value, words: &str) -> String {
    decision(result, words)["id"].to_string()
}

pub fn any_agreed(result: &Value) -> bool {
    decisions(result)
        .iter()
        .any(|d| ["AGREED", "CONSENSUS", "PLAUSIBLE DEFAULT"].contains(&d["tag"].as_str().unwrap()))
}

#[track_caller]
pub fn wait_for(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !is_so() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn signal(pid: u32, signal: rustix::process::Signal) {
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(pid.cast_signed()).unwrap(),
        signal,
    )
    .unwrap();
}

pub fn is_running(pid: u32) -> bool {
    let listed = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    listed.status.success() && !listed.stdout.trim_ascii_start().starts_with(b"Z")
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::default() }
}

/// Fails if a generated file is stale. `UPDATE_DOCS=1 cargo test` writes it.
#[track_caller]
pub fn assert_generated(name: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|old| old == text),
        "{name} is stale: run `UPDATE_DOCS=1 cargo test`"
    );
}
