//! Builds in real kinds of project, with their package managers. `matrix` says what each must show.

use std::path::Path;
use std::process::Command;

use crate::harness::HERE;
use crate::support::{JEFF, Ran};

fn prove(words: &str) {
    let folder = |name| std::env::var(name).expect("see AGENTS.md for the rig's variables");
    let mut command = Command::new(format!("{HERE}/matrix"));
    command.args([folder("JEFF_RIG_CLIS"), folder("JEFF_RIG_TOOLCHAINS")]).args(words.split(' '));
    Ran::from(command.env("JEFF_BIN", Path::new(JEFF).parent().unwrap()).output().unwrap()).ok();
}

macro_rules! rows {
    ($($name:ident: $words:literal,)*) => { $(#[test] fn $name() { prove($words); })* };
}

// The builders take turns, since every row with each would take twice as long.
rows! {
    npm_with_a_build_at_set_up_with_claude: "prepare claude",
    an_npm_workspace_with_no_sandbox: "workspace codex --unsandboxed",
    large_files_with_codex: "lfs codex",
    pnpm_with_typescript_vitest_and_eslint_with_codex: "pnpm codex",
    uv_with_an_active_editable_install_with_codex: "uv codex",
    poetry_with_codex: "poetry codex",
    cargo_with_claude: "cargo claude",
}
