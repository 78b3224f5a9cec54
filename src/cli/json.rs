//! The JSON of `cookoff` and `decide`. Its keys are a public interface.

use std::cell::LazyCell;

use serde_json::{Value, json};

use crate::agent::Usage;
use crate::app::tasks::trace::SpecCommits;
use crate::cookoff::rules::rubric::rounded;
use crate::cookoff::rules::{Assessment, Choice, Decision};
use crate::cookoff::store::CookoffHandle;
use crate::cookoff::{Answer, ByDimension, Need, Seat};
use crate::spec::{Spec, SpecFile};
use crate::sys::files;
use crate::tickets::{Plan, Ticket};

/// `usage` is what this command has used.
pub fn cookoff(
    handle: &CookoffHandle,
    assessment: &Assessment,
    plan: Option<&Plan>,
    commits: &SpecCommits,
    usage: Usage,
) -> Value {
    let (exam, spec) = (handle.cookoff().exam(), &handle.cookoff().spec);
    let file = |file: &SpecFile| {
        json!({
            "path": files::shown(&handle.paths.other_file(&file.name)),
            "kind": file.kind,
            "lines": [file.lines.start(), file.lines.end()],
        })
    };
    let mut report =
        json!(ByDimension::from_fn(|dimension| rounded(assessment.report.gauges[dimension].value)));
    report["aggregate"] = rounded(assessment.report.aggregate).into();
    report["threshold"] = assessment.report.threshold.into();
    report["errata"] = json!(assessment.errata);
    let mut result = json!({
        "spec": files::shown(&handle.paths.spec),
        "files": spec.files().iter().map(file).collect::<Vec<_>>(),
        "grilled": files::shown(&handle.grilled_path()),
        "mode": exam.map(|exam| exam.setup.mode),
        "agents": exam.map(|exam| exam.setup.names()),
        "finished": assessment.finished,
        "ready": assessment.is_ready() && !handle.is_outdated(),
        "unchecked_answers": handle.unchecked_answers(),
        "report": report,
        "decisions": assessment.decisions.iter().map(|it| decision(it, spec)).collect::<Vec<_>>(),
        "tickets": [],
        "usage": usage,
        "exam_usage": exam.map(|exam| exam.usage),
    });
    let listed = result["decisions"].as_array_mut().into_iter().flatten();
    // The spec may have been edited since, and no longer hold what was written into it.
    let on_disk = LazyCell::new(|| Spec::new(&handle.read_spec().unwrap_or_default()));
    for (entry, decision) in listed.zip(assessment.decisions.iter()) {
        let item = &handle.cookoff().items[&decision.id];
        let is_there =
            || item.past.written_in(&on_disk).any(|it| Some(it) == item.applied.as_ref());
        entry["applied"] = (decision.is_applied && is_there()).into();
        let tickets = plan.into_iter().flat_map(|plan| plan.touched_by(decision.id));
        entry["tickets"] = tickets.map(Ticket::id).collect();
        entry["commits"] = json!(commits.built_on(decision));
    }
    for (key, value) in
        plan.map(super::ticket_report::json).iter().filter_map(Value::as_object).flatten()
    {
        result[key] = value.clone();
    }
    result
}

fn decision(decision: &Decision, spec: &Spec) -> Value {
    let Decision { id, tag, question, choices, needs, settled, .. } = decision;
    let pick = |seat| {
        decision.pick_of(seat).map(|choice| answer(&choice.to_answer(), needs[seat].as_ref()))
    };
    json!({
        "id": id,
        "tag": tag,
        "kind": question.kind,
        "dimension": question.dimension,
        "stakes": question.stakes,
        "question": question.text,
        "also_asked": decision.also_asked,
        "lines": question.lines,
        "places": question.lines.iter().map(|line| spec.place(*line)).collect::<Vec<_>>(),
        "open": decision.is_open(),
        "why": decision.why(),
        "against": decision.against,
        "only": decision.only.map(Seat::name),
        "choices": choices.iter().map(choice).collect::<Vec<_>>(),
        "options": {"a": pick(Seat::A), "b": pick(Seat::B)},
        "recommended": decision.recommended().map(|choice| choice.key),
        "applied": decision.is_applied,
        "ruled": decision.ruled.as_ref().map(|ruled| json!({"by": ruled.by, "at": ruled.at})),
        "answer": settled.as_ref().map(|settled| answer(settled, None)),
    })
}

fn choice(choice: &Choice) -> Value {
    json!({
        "key": choice.key,
        "decision": choice.answer.decision,
        "also_worded": choice.other_wordings.iter().filter(|other| **other != choice.answer.decision).collect::<Vec<_>>(),
        "price": choice.answer.price,
        "picked_by": choice.picked_by,
        "quotes": choice.quotes,
        "overruled_words": choice.answer.overrules,
        "clashes_with": choice.clashes_with,
    })
}

fn answer(answer: &Answer, need: Option<&Need>) -> Value {
    let mut lines: Vec<_> = answer.overrules.iter().map(|words| words.line).collect();
    lines.dedup();
    json!({
        "certainty": match need {
            None => "firm",
            Some(Need { blocks: false, .. }) => "owner_knows",
            Some(Need { blocks: true, .. }) => "owner_must_act",
        },
        "decision": answer.decision,
        "consequence": answer.price,
        "check": answer.check,
        "needs": need.map(|need| &need.what),
        "overrules": lines,
        "overruled_words": answer.overrules,
        "basis": answer.basis,
    })
}
