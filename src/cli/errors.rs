//! Errors as the command line words them.

use crate::sys::{AgentOffer, Error, ErrorKind, Hint, crash, files, log};

pub fn in_full(error: &Error) -> String {
    match error.kind {
        ErrorKind::Failed | ErrorKind::Usage => worded(&error.cause, error.hint.as_ref()),
        ErrorKind::Unexpected => crash::report(&error.cause),
    }
}

pub fn on_one_line(error: &Error) -> String {
    in_full(error).replace(".\n", "\n").replace('\n', ". ")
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
                "Give the command that runs all your tests, once: add `--test-command '{guess}'` to `cook all` or to `--go`."
            )
        }
        Hint::Install { how, flags } => format!("Install it with {how}, or use {flags}."),
        Hint::ChooseAgents(offer) => offered(offer, "jeff cookoff SPEC"),
        Hint::Advice(advice) => advice.clone(),
    }
}

/// Words an offer of agents as the command that was typed, ready to run with each pair.
pub fn with_this_command(error: Error) -> Error {
    let typed = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    with_command(error, &format!("jeff {}", shell_words::join(typed)))
}

/// Words an offer of agents as `command`, with each pair.
pub fn with_command(error: Error, command: &str) -> Error {
    let Some(Hint::ChooseAgents(offer)) = &error.hint else { return error };
    let advice = offered(offer, command);
    error.with_hint(advice)
}

fn offered(offer: &AgentOffer, command: &str) -> String {
    let otherwise = match &offer.otherwise {
        Some(Hint::Install { how, .. }) => format!("Install it with {how}."),
        Some(hint) => next_step(hint),
        None => String::new(),
    };
    format!("{otherwise} Or use agents that work here:\n{}", with_each(command, &offer.pairs))
}

/// One indented line for each pair.
pub fn with_each(command: &str, pairs: &[[String; 2]]) -> String {
    // Behind `--`, a flag would be taken for a spec.
    let (before, after) = command.split_at(command.find(" -- ").unwrap_or(command.len()));
    let lines = pairs.iter().map(|[a, b]| format!("  {before} --agents {a},{b}{after}"));
    lines.collect::<Vec<_>>().join("\n")
}
