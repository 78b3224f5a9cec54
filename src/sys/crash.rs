//! Reports what should never happen: a panic, or an error that nothing a user does explains.

use std::io::{self, IsTerminal, Write};

use color_eyre::config::{HookBuilder, Theme};
use color_eyre::eyre;

use super::{env, log};

/// Call it before the screen is taken, whose own hook gives the terminal back and then calls this.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        let (hook, _) = reporter().panic_section(request()).into_hooks();
        let _ = writeln!(io::stderr(), "{}", hook.panic_report(panic));
    }));
}

/// The text for an unexpected error.
pub fn report(cause: &str) -> String {
    tracing::error!("{cause}");
    let _ = reporter().theme(Theme::new()).into_hooks().1.install();
    format!("{:?}\n\n{}", eyre::eyre!("{cause}"), request())
}

/// Built only when it is needed, so that no start pays for it.
fn reporter() -> HookBuilder {
    let has_colour = io::stderr().is_terminal() && env::variable("NO_COLOR").is_none();
    HookBuilder::blank()
        .theme(if has_colour { Theme::dark() } else { Theme::new() })
        .add_default_filters()
        .display_env_section(false)
}

fn request() -> String {
    format!("Please report this. {}", log::whereabouts().unwrap_or_default())
}
