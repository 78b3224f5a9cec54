//! Event streams recorded from the real CLIs, for the adapters' tests.

use std::cell::RefCell;

use serde_json::Value;

use super::{Signal, Usage};

pub fn events(name: &str) -> Vec<Value> {
    let path = format!("{}/tests/fixtures/captures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The signals of a turn, as a listener would piece them together.
#[derive(Default)]
pub struct Heard(RefCell<(String, Vec<String>, Usage)>);

impl Heard {
    pub fn note(&self, signal: Signal) {
        let (text, activities, spent) = &mut *self.0.borrow_mut();
        match signal {
            Signal::Text(more) => text.push_str(&more),
            Signal::Restart => text.clear(),
            Signal::Activity(activity) => activities.push(activity),
            Signal::Spent(more) => *spent += more,
            Signal::Thread(_) | Signal::Paused(_) | Signal::Unwritten(_) => {}
        }
    }

    pub fn text(&self) -> String {
        self.0.borrow().0.clone()
    }

    pub fn activities(&self) -> Vec<String> {
        self.0.borrow().1.clone()
    }

    pub fn spent(&self) -> Usage {
        self.0.borrow().2
    }
}
