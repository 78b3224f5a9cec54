//! Errors as the command line words them.

use crate::sys::{Error, ErrorKind, Hint, crash, files, log};

pub fn in_full(error: &Error) -> String {
    match error.kind {
        ErrorKind::Failed | ErrorKind::Usage => worded(&error.cause, error.hint.as_ref()),
        ErrorKind::Unexpected => crash::report(&error.cause),
    }
}

pub fn worded(cause: &str, hint: Option<&Hint>) -> String {
    let lines = [Some(cause.to_owned()), hint.map(next_step), log::whereabouts()];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub fn next_step(hint: &Hint) -> String {
    match hint {
        Hint::Retry(first) if first.is_empty() => "Run the same command again to go on.".into(),
        Hint::Retry(first) => format!("{first}, then run the same command again."),
        Hint::Examine(spec) => format!("Run `jeff cookoff {}` first.", files::as_argument(spec)),
        Hint::Decide(spec) => {
            format!("Settle cards with `jeff decide {}`.", files::as_argument(spec))
        }
        Hint::NameTestCommand(usual) => {
            let guess = usual.as_deref().unwrap_or("make test");
            format!(
                "Name the whole suite's once: add `--test-command '{guess}'` to `cook all` or to `--go`."
            )
        }
        Hint::Install { how, flags } => format!("Install it with {how}, or use {flags}."),
        Hint::Advice(advice) => advice.clone(),
    }
}
