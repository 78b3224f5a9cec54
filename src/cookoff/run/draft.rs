//! A reply that is still being written, in a form that people can read.

use jiter::{Jiter, JsonValue, PartialMode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cookoff::Dimension;
use crate::cookoff::record::Call;
use crate::sys::text::{clip, one_line};

/// A longer reply is no longer shown as it grows: each showing reads all of it.
const LONGEST_SHOWN: usize = 256 << 10;

/// Holds no picks, which are blind, and no quotes, which have not been checked yet.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub call: Call,
    pub activity: Option<String>,
    /// Whether `activity` says until when the call waits for its service.
    #[serde(default)]
    pub is_paused: bool,
    pub questions: Vec<(Option<Dimension>, String)>,
    /// Whether the last of `questions` may still grow.
    pub asking: bool,
    /// How many blind picks it has begun.
    pub picks: usize,
}

/// The JSON text of a reply so far.
pub struct Stream {
    text: String,
    read: usize,
    pub draft: Draft,
}

impl Stream {
    pub fn new(call: Call) -> Self {
        let draft = Draft {
            call,
            activity: None,
            is_paused: false,
            questions: Vec::new(),
            asking: true,
            picks: 0,
        };
        Self { text: String::new(), read: 0, draft }
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.draft.call);
    }

    pub fn set_activity(&mut self, activity: &str) {
        self.draft.activity = Some(clip(&one_line(activity), 100).into_owned());
        self.draft.is_paused = false;
    }

    pub fn pause(&mut self, words: String) {
        (self.draft.activity, self.draft.is_paused) = (Some(words), true);
    }

    /// Adds text, and says whether the draft was read anew.
    pub fn push(&mut self, more: &str) -> bool {
        if self.text.len() > LONGEST_SHOWN {
            return false;
        }
        self.text.push_str(more);
        let is_due = self.text.len() > self.read + self.read / 256;
        if is_due {
            self.read = self.text.len();
            self.draft.activity = None;
            self.reread();
        }
        is_due
    }

    /// The value of one of the reply's keys, as soon as it is closed.
    pub fn whole<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(self.whole_value(key)?).ok()
    }

    fn whole_value(&self, wanted: &str) -> Option<&[u8]> {
        let mut reader = Jiter::new(self.text.as_bytes());
        let mut found = reader.next_object().ok()?? == wanted;
        loop {
            let start = reader.current_index();
            reader.next_skip().ok()?;
            if found {
                return self.text.as_bytes().get(start..reader.current_index());
            }
            found = reader.next_key().ok()?? == wanted;
        }
    }

    fn reread(&mut self) {
        let partial =
            JsonValue::parse_with_config(self.text.as_bytes(), false, PartialMode::TrailingStrings);
        let Some(reply) =
            partial.ok().and_then(|reply| serde_json::from_slice::<Value>(&reply.to_json()).ok())
        else {
            return;
        };
        let each = |key: &str| reply[key].as_array().into_iter().flatten();
        let words = |value: &Value| value.as_str().map(one_line).unwrap_or_default();
        let question =
            |q: &Value| (Dimension::deserialize(&q["dimension"]).ok(), words(&q["text"]));
        self.draft.questions = each("questions").map(question).collect();
        self.draft.picks = each("picks").count();
        self.draft.asking = self.whole_value("questions").is_none();
    }
}
