//! The only way out: results to stdout, all else to stderr, and no control bytes to either.

use std::io::{self, BufRead, IsTerminal, Write};
use std::path::Path;

use serde::Serialize;

use crate::sys::text::printable;
use crate::sys::{Context, Result};

const WIDEST: usize = 100;

pub fn print(text: &str) -> Result<()> {
    exact(&format!("{}\n", printable(text.trim_end())))
}

pub fn json(value: &impl Serialize) -> Result<()> {
    print(&format!("{:#}", serde_json::json!(value)))
}

/// Byte for byte, unless it is a terminal that would get them.
pub fn exact(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let text = if stdout.is_terminal() { printable(text) } else { text.into() };
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has all that it wanted.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.cannot("write to", Path::new("stdout")),
    }
}

/// A run must not end because nobody reads its progress.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(format!("{}\n", printable(text)).as_bytes());
}

/// Asks at the terminal. With none, the answer is no.
pub fn confirm(question: &str) -> bool {
    ask(&format!("{question} [y/N]")).is_some_and(|answer| ["y", "yes"].contains(&&*answer))
}

/// One line from the keyboard, trimmed and in lower case. `None` where there is nobody to ask.
pub fn ask(question: &str) -> Option<String> {
    let keyboard = std::fs::File::open("/dev/tty").ok().filter(|_| io::stderr().is_terminal())?;
    let _ = write!(io::stderr(), "{} ", printable(question));
    let mut answer = String::new();
    io::BufReader::new(keyboard).read_line(&mut answer).ok()?;
    Some(answer.trim().to_lowercase())
}

/// `text` behind `lead`, with a hanging indent on a terminal and on one line in a pipe.
pub fn hanging(lead: &str, text: &str) -> String {
    if !io::stdout().is_terminal() {
        return format!("{lead}{text}");
    }
    let columns = crossterm::terminal::size().map_or(0, |(columns, _)| usize::from(columns));
    let indent = " ".repeat(textwrap::core::display_width(lead));
    let options = textwrap::Options::new(if columns < 40 { WIDEST } else { columns.min(WIDEST) });
    textwrap::fill(
        text,
        options
            .initial_indent(lead)
            .subsequent_indent(&indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}
