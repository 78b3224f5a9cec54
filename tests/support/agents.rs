//! Two program agents, `a` and `b`, that hand each call to a closure in the test.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::Value;

use super::Project;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Ask,
    Pick,
    Offer,
    Review,
    Draft,
    Build,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub seat: char,
    pub job: Job,
    pub prompt: String,
    pub schema: Value,
    pub model: Option<String>,
    pub pid: u32,
}

/// What the agent's process does: a shell script.
pub struct Act(pub String);

pub struct Agents {
    calls: Arc<Mutex<Vec<Call>>>,
    done: Arc<AtomicBool>,
    server: Option<JoinHandle<()>>,
}

impl Act {
    pub fn reply(value: &Value) -> Self {
        Self::print(&value.to_string())
    }

    pub fn print(text: &str) -> Self {
        Self(format!("printf '%s\\n' {}", shell_words::quote(text)))
    }

    pub fn shell(script: &str) -> Self {
        Self(script.to_owned())
    }

    pub fn hang() -> Self {
        Self::shell("exec sleep 600")
    }

    /// Waits until the test creates this file in the project.
    pub fn wait_for(file: &str) -> Self {
        Self(format!("while [ ! -e {file} ]; do sleep 0.02; done"))
    }

    pub fn then(self, next: Self) -> Self {
        Self(format!("{}\n{}", self.0, next.0))
    }
}

impl Call {
    /// The JSON lines under a heading of the prompt.
    pub fn listing(&self, title: &str) -> Vec<Value> {
        let section = self.prompt.rsplit_once(&format!("\n# {title}")).map_or("", |(_, rest)| rest);
        let lines = section.lines().take_while(|line| !line.starts_with("# "));
        lines
            .filter(|line| line.starts_with('{'))
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The number of the spec line that holds `words`.
    pub fn line_of(&self, words: &str) -> Option<usize> {
        let numbered = self.prompt.lines().filter_map(|line| line.split_once('|'));
        numbered
            .filter(|(_, text)| text.contains(words))
            .find_map(|(number, _)| number.parse().ok())
    }

    pub fn wants(&self, key: &str) -> bool {
        self.schema["properties"].get(key).is_some()
    }

    fn read(path: &Path) -> Self {
        let request: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let (seat, pid) = path.file_stem().unwrap().to_str().unwrap().split_once('-').unwrap();
        let has = |key| request["schema"]["properties"].get(key).is_some();
        Self {
            seat: seat.parse().unwrap(),
            job: if has("tickets") {
                Job::Draft
            } else if request["prompt"].as_str().unwrap().starts_with("You are one specialist") {
                Job::Build
            } else if has("questions") {
                Job::Ask
            } else if has("picks") {
                Job::Pick
            } else if has("offers") {
                Job::Offer
            } else {
                Job::Review
            },
            prompt: request["prompt"].as_str().unwrap().to_owned(),
            schema: request["schema"].clone(),
            model: request["model"].as_str().map(str::to_owned),
            pid: pid.parse().unwrap(),
        }
    }
}

impl Agents {
    /// Makes `a` and `b` the project's default agents.
    pub fn serve(project: &Project, mut act: impl FnMut(&Call) -> Act + Send + 'static) -> Self {
        let mailbox = tempfile::tempdir_in(&project.outside).unwrap().keep();
        project.install(
            "agent",
            r#"call="$1/$2-$$"; cat > "$call.part"; mv "$call.part" "$call.request"
               while [ ! -e "$call.sh" ]; do sleep 0.01; done; . "$call.sh""#,
        );
        let program = |seat| format!("{seat} = ['agent', '{}', '{seat}']", mailbox.display());
        project.user_config(&format!(
            "agents = ['a', 'b']\n[programs]\n{}\n{}\n",
            program('a'),
            program('b')
        ));

        let (calls, done) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
        let (log, stop) = (Arc::clone(&calls), Arc::clone(&done));
        let server = std::thread::spawn(move || {
            while !stop.load(Ordering::Relaxed) {
                let files = fs::read_dir(&mailbox)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path());
                for path in
                    files.filter(|path| path.extension().is_some_and(|end| end == "request"))
                {
                    let call = Call::read(&path);
                    fs::write(&path, act(&call).0).unwrap();
                    log.lock().unwrap().push(call);
                    fs::rename(&path, path.with_extension("sh")).unwrap();
                }
                std::thread::sleep(Duration::from_millis(3));
            }
        });
        Self { calls, done, server: Some(server) }
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// Whether there were calls, and the process of each has ended.
    pub fn are_gone(&self) -> bool {
        let calls = self.calls();
        !calls.is_empty() && calls.iter().all(|call| !super::is_running(call.pid))
    }

    /// The calls since the last time this was asked.
    pub fn take(&self) -> Vec<Call> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

impl Drop for Agents {
    fn drop(&mut self) {
        self.done.store(true, Ordering::Relaxed);
        let _ = self.server.take().map(JoinHandle::join);
    }
}
