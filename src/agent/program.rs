//! Any program that takes `{prompt, schema}` on stdin and prints the reply.

use async_trait::async_trait;
use serde_json::json;

use super::launch::{Launch, run_logged};
use super::{Agent, Failure, Reply, Request, Signal, Usage};
use crate::sys::process::Command;

pub struct CustomProgram {
    launch: Launch,
    arguments: Vec<String>,
}

impl CustomProgram {
    pub(super) fn new(launch: Launch, arguments: &[String]) -> Self {
        Self { launch, arguments: arguments.to_vec() }
    }
}

#[async_trait(?Send)]
impl Agent for CustomProgram {
    async fn prepare(&self) -> Result<String, Failure> {
        Ok("your own program; jeff cannot tell what it costs".into())
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let Launch { program, model, effort, idle, .. } = &self.launch;
        let prompt = format!("{}\n{}", request.role, request.message());
        let input =
            json!({"prompt": prompt, "schema": request.schema, "model": model, "effort": effort});
        let mut command = Command::new(program);
        command.args(&self.arguments).current_dir(&request.folder);
        for name in request.shell.iter().flat_map(|shell| shell.withheld()) {
            // The rest stay, since the program itself may need them to reach its model.
            if ["VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH"].contains(&&*name) {
                command.env_remove(name);
            }
        }
        command.envs(request.shell.iter().flat_map(|shell| shell.variables.clone()));

        let on_line = |line: &str| signals(Signal::Text(line.to_owned()));
        let (text, exit) = run_logged(command, format!("{input}\n"), *idle, on_line).await?;
        signals(Signal::Spent(Usage::estimate(&prompt, &text)));
        if !exit.status.success() {
            return Err(Failure::Broken(exit.to_string()));
        }
        Ok(Reply { text, model: model.clone(), ..Reply::default() })
    }
}
