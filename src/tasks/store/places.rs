//! Finds a task among those that were read, without a pass over them all.

use std::collections::HashMap;

use crate::tasks::TaskId;
use crate::tasks::validate::Examined;

/// Indices into a list of tasks.
#[derive(Default)]
pub struct Places {
    by_file: HashMap<String, usize>,
    by_id: HashMap<TaskId, Vec<usize>>,
    /// The highest id that is a number.
    pub highest: u64,
    /// The first task that could not be read.
    pub unread: Option<usize>,
}

impl Places {
    pub fn of(tasks: &[Examined]) -> Self {
        let mut places = Self::default();
        tasks.iter().enumerate().for_each(|(place, task)| places.add(place, task));
        places
    }

    pub fn add(&mut self, place: usize, task: &Examined) {
        self.by_file.insert(task.file.clone(), place);
        match &task.summary {
            Some(summary) => {
                self.by_id.entry(summary.id.clone()).or_default().push(place);
                self.highest = self.highest.max(summary.id.to_string().parse().unwrap_or(0));
            }
            None => self.unread = self.unread.or(Some(place)),
        }
    }

    pub fn of_file(&self, file: &str) -> Option<usize> {
        self.by_file.get(file).copied()
    }

    /// More than one, if the store is not valid.
    pub fn of_id(&self, id: &TaskId) -> &[usize] {
        self.by_id.get(id).map_or(&[], Vec::as_slice)
    }
}
