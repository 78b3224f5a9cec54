//! Takes over the terminal, and gives it back however the program ends.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste,
    EnableFocusChange, EnableMouseCapture,
};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};
use rustix::process::{Signal, kill_current_process_group};
use tokio_util::sync::CancellationToken;

use crate::sys::env::variable;
use crate::sys::log::{self, ChildLog};
use crate::sys::{Context, Error, Result};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Cancelled when any thread panics: by then the terminal has been given back.
pub static PANICKED: LazyLock<CancellationToken> = LazyLock::new(|| {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore();
        PANICKED.cancel();
        report(panic);
        let _ = writeln!(
            io::stderr(),
            "This is a bug in jeff. Your decisions are saved, and the same command resumes."
        );
    }));
    CancellationToken::new()
});

pub struct Tty {
    /// Never dropped, since on a terminal that has hung up its drop would panic.
    terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<io::BufWriter<io::Stdout>>>>,
    mouse: bool,
}

/// Whether a person can see and use a screen.
pub fn is_available() -> bool {
    io::stdout().is_terminal()
        && variable("TERM").is_none_or(|name| name != "dumb")
        && std::fs::File::open("/dev/tty").is_ok()
}

impl Tty {
    pub fn take(mouse: bool) -> Result<Self> {
        LazyLock::force(&PANICKED);
        let backend = CrosstermBackend::new(io::BufWriter::with_capacity(1 << 16, io::stdout()));
        let terminal = std::mem::ManuallyDrop::new(on_terminal(Terminal::new(backend))?);
        let mut screen = Self { terminal, mouse };
        log::set_under_screen(true);
        screen.enter()?;
        Ok(screen)
    }

    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) -> Result<()> {
        on_terminal(queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate))?;
        on_terminal(self.terminal.draw(view))?;
        self.send(EndSynchronizedUpdate)
    }

    pub fn send(&mut self, command: impl crossterm::Command) -> Result<()> {
        on_terminal(execute!(self.terminal.backend_mut(), command))
    }

    pub fn set_mouse(&mut self, mouse: bool) -> Result<()> {
        self.mouse = mouse;
        if mouse { self.send(EnableMouseCapture) } else { self.send(DisableMouseCapture) }
    }

    /// Gives the terminal back while `work` runs.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> Result<T> {
        restore();
        let result = work();
        self.enter().map(|()| result)
    }

    /// Returns once the shell has brought jeff back.
    pub fn suspend(&mut self) -> Result<()> {
        self.lend(|| kill_current_process_group(Signal::TSTP)).map(drop)
    }

    fn enter(&mut self) -> Result<()> {
        IS_TAKEN.store(true, Ordering::SeqCst);
        on_terminal(terminal::enable_raw_mode())?;
        on_terminal(execute!(
            self.terminal.backend_mut(),
            EnterAlternateScreen,
            EnableBracketedPaste,
            EnableFocusChange
        ))?;
        self.set_mouse(self.mouse)?;
        // Clears, and forgets the last frame so that the next one is drawn whole.
        let size = on_terminal(self.terminal.size())?;
        on_terminal(self.terminal.resize(size.into()))
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        restore();
        log::set_under_screen(false);
    }
}

fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let mut out = io::stdout();
        let _ = execute!(
            out,
            EndSynchronizedUpdate,
            DisableMouseCapture,
            DisableFocusChange,
            DisableBracketedPaste
        );
        let _ = execute!(out, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

fn on_terminal<T>(result: io::Result<T>) -> Result<T> {
    result.cannot("use", Path::new("the terminal"))
}

/// Opens `file` in the user's editor and waits for it.
pub fn edit(file: &Path) -> Result<()> {
    let editor = variable("VISUAL").or_else(|| variable("EDITOR")).unwrap_or_else(|| "vi".into());
    let failed = |why: String| {
        Error::new(format!("the editor `{editor}` {why}")).with_hint("Set $VISUAL or $EDITOR.")
    };
    let words = shell_words::split(&editor).unwrap_or_default();
    let (program, arguments) =
        words.split_first().ok_or_else(|| failed("is not a command".into()))?;
    // Stdin may be the pipe that the spec came through.
    let keyboard = std::fs::File::open("/dev/tty").cannot("open", Path::new("the terminal"))?;
    let mut command = std::process::Command::new(program);
    match ChildLog::status(command.args(arguments).arg(file).stdin(keyboard)) {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(failed(format!("ended with {status}"))),
        Err(error) => Err(failed(format!("could not be started: {error}"))),
    }
}

/// Asks the terminal, before any key is read.
pub fn has_light_background() -> bool {
    let mode = terminal_colorsaurus::theme_mode(terminal_colorsaurus::QueryOptions::default());
    mode.is_ok_and(|mode| mode == terminal_colorsaurus::ThemeMode::Light)
}
