//! The shapes of `task.json` and of each specialist's return.

use serde_json::Value;

use super::shape::FILLED;
use super::shape::Shape::{self, *};

const ANY: Shape = Is("anything", |_| true);
const STRING: Shape = Is("a string", Value::is_string);
const NOT_BLANK: Shape = Is("a string that is not blank", |value| {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
});
const BOOL: Shape = Is("true or false", Value::is_boolean);
const INT: Shape = Is("a whole number", |value| whole(value).is_some());
const POSITIVE: Shape = Is("a whole number above 0", |value| whole(value) > Some(0.0));
const ID: Shape = Is("a string or a number", |value| value.is_string() || value.is_number());
const NUMBER: Shape = Is("a number", Value::is_number);
const TIME: Shape =
    Is("a time such as 2026-03-09T09:00:00Z", |value| value.as_str().is_some_and(is_time));
const SLUG: Shape =
    Is("lower-case words joined by hyphens", |value| value.as_str().is_some_and(is_slug));
const MAYBE_STRING: Shape = OrNull(&STRING);

const STAGE: Shape = Word("capture plan test implement refactor review audit done");
const COMPLEXITY: Shape = Word("simple complex");
const SOURCE: Shape = Word("review review2 audit");
const LENS: Shape = Word("integrity security pragmatist");
const OUTCOME: Shape = OrNull(&Word("shipped scoped-fix-shipped blocked-to-operator"));
const COUNTER: Shape = Open(&[("blockingKickbacks", INT)]);

/// What full mode asks beyond [`TASK`].
pub const FULL_MODE: Shape = Open(&[("id?", POSITIVE), ("slug?", SLUG)]);

#[rustfmt::skip]
pub const TASK: Shape = Open(&[
    ("schemaVersion", Is("1", |value| whole(value) == Some(1.0))),
    ("id", ID),
    ("slug", STRING),
    ("title", STRING),
    ("status", Word("pending in_progress blocked done abandoned")),
    ("stage", STAGE),
    ("priority", Word("p0 p1 p2 p3 p4")),
    ("deps", List(&ID)),
    ("createdAt", TIME),
    ("updatedAt", TIME),
    ("complexity?", COMPLEXITY),
    ("externalRef?", STRING),
    ("branch?", MAYBE_STRING),
    ("plan?", Open(&[("refactorOpportunity?", OrNull(&NOT_BLANK))])),
    ("agents", Open(&[
        ("implementer_agent_id", MAYBE_STRING),
        ("reviewer_agent_id", MAYBE_STRING),
        ("audit_agent_id", MAYBE_STRING),
        ("reviewer2_agent_id?", MAYBE_STRING),
    ])),
    ("tests", Open(&[
        ("authored_by_agent_id", MAYBE_STRING),
        ("green", Is("true, false or \"na\"", |value| value.is_boolean() || value == "na")),
        ("evidence", List(&ANY)),
        ("gate?", Open(&[("hash", STRING), ("clean", BOOL), ("green", BOOL), ("command", STRING), ("at", TIME)])),
    ])),
    ("review", Open(&[("verdict", OrNull(&Word("pass needs-work na"))), ("reviewer_agent_id", MAYBE_STRING), ("evidence", List(&ANY))])),
    ("review2?", OrNull(&Open(&[("verdict", OrNull(&Word("pass needs-work"))), ("reviewer_agent_id", MAYBE_STRING), ("evidence", List(&ANY))]))),
    ("audit", Open(&[("required", BOOL), ("verdict", Word("pass needs-work na")), ("audit_agent_id", MAYBE_STRING), ("evidence", List(&ANY))])),
    ("commits", List(&ANY)),
    ("kickbacks", List(&Open(&[
        ("from", Word("capture plan test implement refactor review audit done verify")),
        ("to", STAGE),
        ("reason", STRING),
        ("at", TIME),
    ]))),
    ("blockedReason", MAYBE_STRING),
    ("abandonReason", MAYBE_STRING),
    ("convergence?", Open(&[("cap", INT), ("stages", Open(&[("review", COUNTER), ("audit", COUNTER)])), ("council", STORED_COUNCIL)])),
]);

#[rustfmt::skip]
const STORED_COUNCIL: Shape = Open(&[
    ("convened", BOOL),
    ("stage", OrNull(&Word("review audit"))),
    ("members", List(&Open(&[("agent_id", STRING), ("lens", LENS), ("temperature?", OrNull(&NUMBER))]))),
    ("findings", List(&Open(&[
        ("id", STRING),
        ("summary", STRING),
        ("source?", SOURCE),
        ("blockingVotes", INT),
        ("survived", BOOL),
        ("followupTaskId?", OrNull(&ID)),
    ]))),
    ("verdict", OrNull(&Word("ship block"))),
    ("outcome", OUTCOME),
]);

/// What the rules need of a judge's record once a council has read it.
pub const JUDGED: Shape = Open(&[
    ("review?", HAS_FINDINGS),
    ("review2?", OrNull(&HAS_FINDINGS)),
    ("audit?", HAS_FINDINGS),
]);
const HAS_FINDINGS: Shape = Open(&[(
    "findings?",
    Is("findings that are not null", |value| {
        !value.as_array().is_some_and(|findings| findings.contains(&Value::Null))
    }),
)]);

const STRINGS: Shape = List(&FILLED);
const RUN: Shape = Closed(&[("command", OrNull(&FILLED)), ("output", FILLED)]);
const EVIDENCE: Shape = NonEmptyList(&Closed(&[("command", FILLED), ("output", FILLED)]));
const SEVERITY: Shape = Word("critical high medium low");
const CLASS: Shape = Word("blocking follow-up");
const DISPOSITION: Shape = Word("write revise reuse delete skip");
pub const CATEGORIES: &str = "secrets injection_sql injection_command path_traversal insecure_deserialization weak_crypto \
    dynamic_execution tls_transport xss sensitive_logging insecure_permissions";

pub fn of_return(stage: &str) -> Option<Shape> {
    RETURNS.iter().find(|(name, _)| *name == stage).map(|(_, shape)| *shape)
}

#[rustfmt::skip]
const RETURNS: [(&str, Shape); 7] = [
    ("plan", Closed(&[
        ("stage", Word("plan")),
        ("agent_id", FILLED),
        ("result", Word("red plan escalation")),
        ("complexity", COMPLEXITY),
        ("auditRequired", BOOL),
        ("refactorOpportunity", OrNull(&NOT_BLANK)),
        ("slices", STRINGS),
        ("testFiles", STRINGS),
        ("redRun", RUN),
        ("escalation", OrNull(&Closed(&[("fork", FILLED), ("options", STRINGS)]))),
    ])),
    ("implement", Closed(&[
        ("stage", Word("implement")),
        ("agent_id", FILLED),
        ("result", Word("green kickback")),
        ("files", STRINGS),
        ("greenRun", RUN),
        ("kickback", OrNull(&Closed(&[("to", Word("plan")), ("reason", FILLED)]))),
    ])),
    ("refactor", Closed(&[
        ("stage", Word("refactor")),
        ("agent_id", FILLED),
        ("result", Word("refactored clean")),
        ("files", STRINGS),
        ("outsideDiff", STRINGS),
        ("greenRun", RUN),
        ("summary", STRINGS),
    ])),
    ("review", Closed(&[
        ("stage", Word("review")),
        ("agent_id", FILLED),
        ("cycle", INT),
        ("verdict", Word("pass needs-work")),
        ("findings", List(&Closed(&[
            ("file", FILLED),
            ("line", POSITIVE),
            ("severity", SEVERITY),
            ("class", CLASS),
            ("kickTo", Word("capture plan implement refactor")),
            ("what", FILLED),
            ("why", FILLED),
        ]))),
        ("evidence", EVIDENCE),
        ("acLedger", List(&Closed(&[("ac", FILLED), ("claimed", DISPOSITION), ("rederived", DISPOSITION), ("ok", BOOL)]))),
    ])),
    ("audit", Closed(&[
        ("stage", Word("audit")),
        ("agent_id", FILLED),
        ("cycle", INT),
        ("verdict", Word("pass needs-work na")),
        ("findings", List(&Closed(&[
            ("file", FILLED),
            ("line", POSITIVE),
            ("severity", SEVERITY),
            ("class", CLASS),
            ("kickTo", Word("plan implement refactor")),
            ("what", FILLED),
            ("why", FILLED),
            ("cwe", OrNull(&FILLED)),
        ]))),
        ("evidence", EVIDENCE),
        ("scan", Closed(&[("command", FILLED), ("recommendation", Word("PASS REVIEW BLOCK")), ("reportPath", FILLED)])),
        ("coverage", List(&Closed(&[("category", Word(CATEGORIES)), ("status", Word("covered_with_hits covered_no_hits not_covered"))]))),
    ])),
    ("refute", Closed(&[
        ("stage", Word("refute")),
        ("agent_id", FILLED),
        ("cycle", INT),
        ("source?", SOURCE),
        ("finding", FILLED),
        ("verdict", Word("survives refuted")),
        ("rationale", FILLED),
        ("evidence", EVIDENCE),
    ])),
    ("council", Closed(&[
        ("stage", Word("council")),
        ("council", Closed(&[
            ("convened", Is("true", |value| value == true)),
            ("stage", Word("review audit")),
            ("members", List(&Closed(&[("agent_id", FILLED), ("lens", LENS), ("temperature", OrNull(&NUMBER))]))),
            ("findings", NonEmptyList(&Closed(&[
                ("id", FILLED),
                ("summary", FILLED),
                ("source?", SOURCE),
                ("blockingVotes", INT),
                ("survived", BOOL),
                ("followupTaskId", OrNull(&ID)),
            ]))),
            ("verdict", Word("ship block")),
            ("outcome", OUTCOME),
        ])),
    ])),
];

/// `7.0` counts, as it does in JavaScript.
fn whole(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| number.fract() == 0.0)
}

fn is_slug(text: &str) -> bool {
    text.split('-').all(|word| {
        !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    })
}

/// Stricter than RFC 3339 parsers are: upper case only, and no leap second.
fn is_time(text: &str) -> bool {
    let fits = |text: &str, mask: &str| {
        text.len() == mask.len()
            && text
                .bytes()
                .zip(mask.bytes())
                .all(|(byte, mask)| if mask == b'0' { byte.is_ascii_digit() } else { byte == mask })
    };
    let Some((moment, rest)) =
        text.split_at_checked(19).filter(|(moment, _)| fits(moment, "0000-00-00T00:00:00"))
    else {
        return false;
    };
    let zone = match rest.strip_prefix('.') {
        Some(fraction) if fraction.starts_with(|c: char| c.is_ascii_digit()) => {
            fraction.trim_start_matches(|c: char| c.is_ascii_digit())
        }
        _ => rest,
    };
    let is_offset =
        |offset: &str| fits(offset, "00:00") && &offset[..2] <= "23" && &offset[3..] <= "59";
    let is_zone = zone == "Z" || zone.strip_prefix(['+', '-']).is_some_and(is_offset);
    is_zone && &moment[17..] <= "59" && moment.parse::<jiff::civil::DateTime>().is_ok()
}
