//! The Model Context Protocol server through which an agent reads. Its CLI starts it, as a hidden
//! command of jeff's.

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::reading::{Repository, ToolInput};
use crate::agent::Failure;

pub const TOOLS_COMMAND: &str = "read-only-tools";
pub const SERVER: &str = "jeff";
pub const TOOLS: [&str; 3] = ["read", "search", "list"];
const PROTOCOL_VERSION: &str = "2025-06-18";

/// The command line that starts the server.
pub struct ToolServer {
    pub program: String,
    pub arguments: Vec<String>,
}

impl ToolServer {
    pub fn new(root: &Path, hidden: impl Iterator<Item = PathBuf>) -> Result<Self, Failure> {
        let program = std::env::current_exe()
            .map_err(|error| Failure::Broken(format!("cannot be given its tools: {error}")))?;
        let folders = [root.to_owned()].into_iter().chain(hidden).map(|path| escaped(&path));
        Ok(Self {
            program: program.to_string_lossy().into_owned(),
            arguments: [TOOLS_COMMAND.to_owned()].into_iter().chain(folders).collect(),
        })
    }
}

/// Copilot expands `$NAME` in a server's arguments, and a folder's name may hold a dollar sign.
fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace('%', "%25").replace('$', "%24")
}

fn unescaped(argument: &str) -> PathBuf {
    argument.replace("%24", "$").replace("%25", "%").into()
}

/// Answers requests until `input` ends. `folders` are the repository, and then those to hide.
pub fn serve_tools(
    folders: &[String],
    input: impl BufRead,
    mut output: impl Write,
) -> io::Result<()> {
    let mut folders = folders.iter().map(|folder| unescaped(folder));
    let root = folders.next().ok_or(io::ErrorKind::InvalidInput)?;
    let repository = Repository::new(&root, folders)?;
    for line in input.lines() {
        let message: Value = line?.parse().unwrap_or_default();
        let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) else {
            continue;
        };
        let response = match answer(&repository, method, &message["params"]) {
            Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            None => {
                let error = json!({"code": -32601, "message": "Method not found"});
                json!({"jsonrpc": "2.0", "id": id, "error": error})
            }
        };
        writeln!(output, "{response}")?;
        output.flush()?;
    }
    Ok(())
}

fn answer(repository: &Repository, method: &str, parameters: &Value) -> Option<Value> {
    Some(match method {
        "initialize" => json!({
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": SERVER, "version": env!("CARGO_PKG_VERSION")},
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": descriptions()}),
        "tools/call" => {
            let outcome = call(repository, parameters);
            let (Ok(text) | Err(text)) = &outcome;
            json!({"content": [{"type": "text", "text": text}], "isError": outcome.is_err()})
        }
        _ => return None,
    })
}

fn call(repository: &Repository, parameters: &Value) -> Result<String, String> {
    let input = Option::<ToolInput>::deserialize(&parameters["arguments"]);
    let input = input.map_err(|error| error.to_string())?.unwrap_or_default();
    match parameters["name"].as_str() {
        Some("read") => repository.read(&input),
        Some("search") => repository.search(&input),
        Some("list") => repository.list(&input),
        _ => Err("There is no such tool.".into()),
    }
}

fn descriptions() -> [Value; 3] {
    let text = |description: &str| json!({"type": "string", "description": description});
    let within = text("A folder or file to keep to; by default the whole repository");
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
        json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties, "required": required},
            "annotations": {"readOnlyHint": true},
        })
    };
    let line = json!({"type": "integer", "description": "The line to start at; by default 1"});
    [
        tool(
            "read",
            "Read a file of the repository, with the number of each line.",
            json!({"path": text("From the top of the repository"), "line": line}),
            &["path"],
        ),
        tool(
            "search",
            "Find lines in the repository's files.",
            json!({"pattern": text("A regular expression; (?i) ignores case"), "path": within}),
            &["pattern"],
        ),
        tool(
            "list",
            "List the repository's files, those nearest to the top first.",
            json!({"pattern": text("A regular expression that a path must match"), "path": within}),
            &[],
        ),
    ]
}
