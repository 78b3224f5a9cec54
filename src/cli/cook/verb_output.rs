//! What a verb prints.

use serde_json::{Value, json};

use crate::cli::output;
use crate::sys::Result;
use crate::tasks::Task;

/// What a verb has to say, in both forms.
pub struct VerbOutput {
    pub text: String,
    pub json: Value,
    pub code: u8,
    /// Whether the text belongs on stderr.
    pub is_complaint: bool,
}

impl VerbOutput {
    pub fn new(text: impl Into<String>, json: Value) -> Self {
        Self { text: text.into(), json, code: 0, is_complaint: false }
    }

    pub fn failing(self, code: u8) -> Self {
        Self { code, is_complaint: code != 0, ..self }
    }

    pub fn print(self, as_json: bool) -> Result<u8> {
        if as_json && !self.json.is_null() {
            output::json(&self.json)?;
        } else if self.is_complaint {
            output::note(&self.text);
        } else if !self.text.is_empty() {
            output::print(&self.text)?;
        }
        Ok(self.code)
    }
}

pub fn about(task: &Task, text: String) -> VerbOutput {
    VerbOutput::new(text, json!({"id": task.id, "status": task.status, "stage": task.stage}))
}

/// Keeps a value to its own column and line.
pub fn cell(text: &str) -> String {
    text.replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
}
