//! The JSON of `cookoff` and `decide`. Its keys are a public interface.

use serde_json::{Value, json};

use crate::agent::Usage;
use crate::base::files;
use crate::cookoff::rules::rubric::rounded;
use crate::cookoff::rules::{Board, Decision};
use crate::cookoff::{ByDimension, Seat};
use crate::flow::Desk;
use crate::tickets::Plan;

/// `usage` is what this command has used.
pub fn cookoff(desk: &Desk, board: &Board, plan: Option<&Plan>, usage: Usage) -> Value {
    let exam = desk.cookoff().exam();
    let mut report =
        json!(ByDimension::from_fn(|dimension| rounded(board.report.gauges[dimension].value)));
    report["aggregate"] = rounded(board.report.aggregate).into();
    report["threshold"] = board.report.threshold.into();
    let mut result = json!({
        "spec": files::shown(&desk.place.spec),
        "grilled": files::shown(&desk.grilled_path()),
        "mode": exam.map(|exam| exam.setup.mode),
        "agents": exam.map(|exam| exam.setup.names()),
        "finished": board.finished,
        "ready": board.is_ready() && !desk.is_outdated(),
        "report": report,
        "decisions": board.decisions.iter().map(decision).collect::<Vec<_>>(),
        "tickets": [],
        "usage": usage,
        "exam_usage": exam.map(|exam| exam.usage),
    });
    for (key, value) in plan.map(super::tickets::json).iter().filter_map(Value::as_object).flatten()
    {
        result[key] = value.clone();
    }
    result
}

fn decision(decision: &Decision) -> Value {
    let Decision { id, tag, question, options, settled, .. } = decision;
    json!({
        "id": id,
        "tag": tag,
        "dimension": question.dimension,
        "stakes": question.stakes,
        "question": question.text,
        "lines": question.lines,
        "open": decision.is_open(),
        "why": decision.reason.to_string(),
        "only": decision.only.map(Seat::name),
        "options": {"a": options[Seat::A], "b": options[Seat::B]},
        "recommended": decision.recommended(),
        "answer": settled,
    })
}
