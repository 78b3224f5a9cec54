//! What is generated from the help.

use std::collections::BTreeSet;
use std::fmt::Write;

use clap::{Arg, Command};
use regex::Regex;

use crate::support::{Project, assert_generated};

const PREFACE: &str = "# Commands

Generated from `--help` by `UPDATE_DOCS=1 cargo test`. `jeff cook` is the same as `cook`. Every command
takes `--flavor kitchen|plain` and [`--verbose`](logs.md), and those that report take `--json`.
Those that call an agent take [`--max-wait TIME` and `--allow-overage`](unattended.md).
";

fn row(argument: &Arg) -> String {
    let values: Vec<_> =
        argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if argument.get_action().takes_values() {
        if !values.is_empty() {
            write!(help, " ({})", values.join(", ")).unwrap();
        }
        for default in argument.get_default_values().iter().filter(|value| !value.is_empty()) {
            write!(help, " [default: {}]", default.display()).unwrap();
        }
    }
    assert!(!help.is_empty(), "{argument} has no help");
    format!(
        "| `{}` | {} |\n",
        argument.to_string().replace('|', "\\|"),
        help.trim().replace('|', "\\|")
    )
}

fn describe(command: &mut Command, page: &mut String) {
    let name = command.get_bin_name().unwrap().to_owned();
    if command.is_hide_set() || command.get_name() == "help" || name == "jeff cook" {
        return;
    }
    if name.contains(' ') && !command.is_subcommand_required_set() {
        let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
        let usage =
            command.render_usage().to_string().replace("Usage: ", "").replace("       ", "");
        let about = about.replace("\n\n", ". ");
        write!(page, "\n## {name}\n\n{}.\n\n```\n{usage}\n```\n", about.trim_end_matches('.'))
            .unwrap();
        let own = command.get_arguments().filter(|a| !a.is_global_set() && a.get_id() != "help");
        let rows: String = own.map(row).collect();
        if !rows.is_empty() {
            write!(page, "\n| Argument | Meaning |\n|---|---|\n{rows}").unwrap();
        }
    }
    command.get_subcommands_mut().for_each(|inner| describe(inner, page));
}

fn reference() -> String {
    let mut page = PREFACE.to_owned();
    for mut program in jeff::cli::manual::programs() {
        program.set_bin_name(program.get_name().to_owned());
        program.build();
        describe(&mut program, &mut page);
    }
    page
}

#[test]
fn the_command_reference_is_current() {
    assert_generated("docs/commands.md", &reference());
}

#[test]
fn the_skills_use_only_flags_that_exist() {
    let flags = |text: &str| -> BTreeSet<String> {
        let found = Regex::new(r"--[a-z][a-z-]*").unwrap();
        found.find_iter(text).map(|flag| flag.as_str().to_owned()).collect()
    };
    let skills =
        [include_str!("../../skills/cook/SKILL.md"), include_str!("../../skills/cookoff/SKILL.md")];
    let used = flags(&skills.concat().replace("cargo install --locked --path", ""));
    assert_eq!(&used - &flags(&reference()), BTreeSet::new());
}

#[test]
fn completions_and_man_pages_cover_both_programs() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish"] {
        project.run(&["completions", shell]).ok().prints("to-tickets").prints("abandon");
        assert!(
            !project
                .run(&["completions", shell, "cook"])
                .ok()
                .prints("abandon")
                .out
                .contains("cookoff")
        );
    }
    project.run(&["man"]).ok().prints(".TH jeff 1");
    project.run(&["man", "pages"]).ok();
    assert!(project.read("pages/jeff-cookoff.1").contains(r"\-\-offline"));
    assert!(project.read("pages/cook-add.1").contains("priority"));
}
