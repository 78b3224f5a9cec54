//! The tasks as a person reads them. A pipe gets the fields of the ledger instead.

use super::verb_output::cell;
use crate::tasks::validate::Summary;
use crate::tasks::{Stage, Status};

pub fn of(tasks: &[Summary], is_building: bool) -> String {
    let row = |task: &Summary| {
        let id = cell(&task.id.to_string());
        [id, state(task, is_building), task.priority.to_string(), cell(&task.title)]
    };
    let head = ["Task", "State", "Priority", "Title"].map(str::to_owned);
    let rows: Vec<_> = [head].into_iter().chain(tasks.iter().map(row)).collect();
    let [ids, states, priorities] = [0, 1, 2]
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default());
    let line = |[id, state, priority, title]: &[String; 4]| {
        format!("{id:ids$}  {state:states$}  {priority:priorities$}  {title}\n")
    };
    rows.iter().map(line).collect()
}

fn state(task: &Summary, is_building: bool) -> String {
    match (task.status, task.stage) {
        (Status::Pending, _) => "not locked yet".into(),
        (Status::Blocked, _) | (Status::InProgress, Stage::Capture) => "waits for you".into(),
        (Status::InProgress, stage) if is_building => format!("at {stage}"),
        (Status::InProgress, Stage::Plan) => "locked".into(),
        (Status::InProgress, stage) => format!("stopped at {stage}"),
        (Status::Done, _) => "done".into(),
        (Status::Abandoned, _) => "abandoned".into(),
    }
}
