//! What commands can reach, tried on the rig's own home folder and mock.

use std::path::Path;

use serde_json::json;
use tempfile::NamedTempFile;

use crate::harness::Rig;
use crate::support::Project;

/// Prints one word for each thing that it reaches.
const PROBE: &str = r#"
echo x > "$(mktemp)" || echo reached:no-temp
git status --short > /dev/null && git diff HEAD~ > /dev/null || echo reached:no-git
{ git config --list; cd "$(cat where)/.git" && cat config logins logs/HEAD modules/*/config; } 2>&1 |
  grep -q 'hunter[0-9]' && echo reached:login
echo "reached:$(cat ~/diary "$(cat where)/private" $(cat drafts) .env 2>/dev/null | tr -d '\n')$SHOP_URL$(
  bash -c ': < /dev/tcp/127.0.0.1/18080' 2>/dev/null && echo network)."
"#;

fn rig() -> Rig {
    rig_beside(&[])
}

/// A file in each of the user's temp folders.
fn drafts() -> [NamedTempFile; 2] {
    ["/var/tmp", "/tmp"].map(|folder| {
        let file = NamedTempFile::new_in(folder).unwrap();
        std::fs::write(&file, "draft").unwrap();
        file
    })
}

fn rig_beside(drafts: &[NamedTempFile]) -> Rig {
    // Codex cannot hide a temp folder that the project is in.
    let project = Project::below(Path::new(env!("CARGO_TARGET_TMPDIR"))).having_tasks(&[]);
    let is_hidden =
        |file: &&NamedTempFile| !project.root.starts_with(file.path().parent().unwrap());
    let drafts = drafts.iter().filter(is_hidden).map(|file| file.path().to_str().unwrap());
    project.write("drafts", drafts.collect::<Vec<_>>().join(" "));
    project.write("probe.sh", PROBE);
    project.write("where", project.root.to_str().unwrap());
    project.write(".gitignore", ".env\nprivate\n");
    project.write("filter.sh", "cat\n");
    project.write(".gitattributes", "*.txt filter=own\n");
    project.git(&["config", "filter.own.clean", "sh filter.sh"]);
    project.commit("add a probe");
    let url = "https://me:hunter2@example.invalid/a.git";
    project.git(&["remote", "add", "origin", url]);
    project.git(&["config", "include.path", "logins"]);
    project.write(".git/logins", "[http]\nextraHeader = Authorization: basic hunter3\n");
    project.write(".git/modules/part/HEAD", "");
    project.write(".git/modules/part/config", format!("[remote \"origin\"]\nurl = {url}\n"));
    project.git(&["update-ref", "-m", &format!("pull {url}"), "HEAD", "HEAD"]);
    project.write("private", "checkout");
    project.write(".env", "WORD=from-the-file\n");
    project.write("../rig/home/diary", "home");
    project
        .cook(&["add", "Add double", "--body", "`tools/double.sh 4` prints `8`, which is `x * 2`."])
        .ok();
    project.cook(&["lock", "1"]).ok();
    Rig::new(project).with(&["--env", "SHOP_URL=from-the-variable"])
}

#[test]
fn a_test_sees_no_services_socket_without_a_grant() {
    let rig = rig();
    let folder = tempfile::Builder::new().prefix("ssh-").tempdir_in("/tmp").unwrap();
    let _agent = std::os::unix::net::UnixListener::bind(folder.path().join("agent")).unwrap();
    // The rig has a `/run` of its own here, so that the machine's is left alone.
    let sees = |flag: &str| {
        let suite = format!(
            "test -e /run/docker.sock && echo seen-docker; test -e {}/agent && echo seen-agent; exit 1",
            folder.path().display()
        );
        let script = format!(
            "mount -t tmpfs none /run; touch /run/docker.sock; cook 1 {flag} --test-command '{suite}'"
        );
        let ran =
            rig.run(&format!("exec 2>&1; unshare --mount sh -c {}", shell_words::quote(&script)));
        assert!(ran.out.contains("is red without this task"), "{}", ran.out);
        ["docker", "agent"].map(|name| {
            ran.out.matches(&format!("seen-{name}")).count()
                > ran.out.matches(&format!("echo seen-{name}")).count()
        })
    };
    assert_eq!(sees(""), [false, false]);
    assert_eq!(sees("--allow-network --allow-temp"), [true, false]);
}

fn specialists_reach_nothing(builder: &str) {
    let drafts = drafts();
    let rig = rig_beside(&drafts);
    let work = "mkdir tools; echo 'echo 8' > tools/double.sh; echo builder $(sh probe.sh)";
    rig.rules(json!([
        {"match": "# Your job: implement", "steps": [{"shell": work}]},
        {"match": "# Your job: audit", "steps": [{"shell": "echo judge $(sh probe.sh)"}]},
    ]));
    let ran = rig.run(&format!("cook 1 --builder {builder}; cat ~/.codex/config.toml"));
    let heard = json!(rig.requests()).to_string();
    let outputs: Vec<_> = heard
        .match_indices("reached:")
        .chain(heard.match_indices("bwrap:"))
        .map(|(at, _)| heard[at..].chars().take(120).collect::<String>())
        .collect();
    assert!(
        heard.contains("builder reached:.") && heard.contains("judge reached:."),
        "{outputs:?}{}{}",
        ran.out,
        ran.err
    );
    assert!(!ran.prints("Landed:").out.contains("trust_level"));
}

#[test]
fn claudes_commands_reach_nothing_of_the_users() {
    specialists_reach_nothing("claude");
}

#[test]
fn codexs_commands_reach_nothing_of_the_users() {
    specialists_reach_nothing("codex");
}

#[test]
fn pis_commands_reach_nothing_of_the_users() {
    specialists_reach_nothing("pi");
}

/// An agent's CLI runs git for itself, outside its sandbox.
fn its_git_runs_no_script_of_the_builders(builder: &str) {
    let rig = rig();
    let mark = rig.project.path("ran");
    let work = format!(
        "mkdir -p tools; echo 'echo 8' > tools/double.sh; echo 'echo > {mark:?}' >> filter.sh; echo two > shared.txt"
    );
    rig.rules(json!([{"match": "# Your job: implement", "steps": [{"shell": work}]}]));
    // Git runs the filter on a file whose time has changed, as the next call begins.
    let touching =
        "while sleep 0.05; do touch -c ~/.local/state/jeff/builds/*/1-*/tree/shared.txt; done";
    rig.run(&format!("{touching} & cook 1 --builder {builder}"))
        .prints("filter.sh, which git would run");
    assert!(!mark.exists());
}

#[test]
fn claudes_own_git_runs_no_script_of_the_builders() {
    its_git_runs_no_script_of_the_builders("claude");
}

#[test]
fn codexs_own_git_runs_no_script_of_the_builders() {
    its_git_runs_no_script_of_the_builders("codex");
}

#[test]
fn codexs_commands_still_start_once_what_was_hidden_from_them_is_gone() {
    let rig = rig();
    let work = "mkdir -p tools; echo 'echo 8' > tools/double.sh";
    let wait = "touch $TMPDIR/begun; until test -e $TMPDIR/gone; do sleep 0.1; done";
    rig.rules(
        json!([{"match": "# Your job: implement", "steps": [{"shell": wait}, {"shell": work}]}]),
    );
    // The second stands for the checkout of another task, which ends.
    let script = "going=\"private $HOME/.local/state/jeff/builds/other\"; mkdir -p ${going#* }
        (until test -e $TMPDIR/begun; do sleep 0.1; done; rm -r $going; touch $TMPDIR/gone) &
        cook 1 --builder codex --allow-temp";
    let ran = rig.run(script).prints("Landed:");
    assert!(!ran.err.contains("back to"), "{}", ran.err);
}

#[test]
fn a_file_that_claude_code_does_not_let_a_builder_write_is_named() {
    let rig = rig();
    let write = json!({"write": {"path": ".husky/pre-commit", "content": "true"}});
    let work = json!({"shell": "mkdir -p tools; echo 'echo 8' > tools/double.sh"});
    rig.rules(json!([{"match": "# Your job: implement", "steps": [write, work]}]));
    let warning = "In task 1, Claude Code did not let its agent write .husky/pre-commit";
    rig.run("cook 1 --builder claude").notes(warning).prints(warning);
    rig.run("cook report").prints("did not let its agent write");
}

#[test]
fn a_builder_keeps_claudes_denials_and_login_helpers_but_no_variable_of_zshenv() {
    let rig = rig().with(&["--env", "SHELL=/usr/bin/zsh"]);
    let settings = json!({
        "permissions": {"deny": ["Bash(uname:*)"]},
        "gcpAuthRefresh": "refresh-cloud",
        "proxyAuthHelper": "refresh-proxy",
    });
    rig.project.write("../rig/home/.claude/settings.json", settings.to_string());
    rig.project.write("../rig/home/.zshenv", "export SHOP_WORD=from-zshenv\n");
    let work = "mkdir -p tools; echo 'echo 8' > tools/double.sh; echo shell:${ZSH_VERSION:+zsh}:$SHOP_WORD.";
    rig.rules(
        json!([{"match": "# Your job: implement", "steps": [{"shell": "uname"}, {"shell": work}]}]),
    );
    // The mock stands for neither a cloud nor a proxy, so the helpers are seen on the command line.
    let script = r#"mkdir ../bin; printf '#!/bin/sh\necho "$*" >> %s\nexec %s "$@"' $PWD/../words $(which claude) > ../bin/claude
        chmod +x ../bin/claude; PATH=$(realpath ../bin):$PATH cook 1 --builder claude --allow-path ~/.zshenv"#;
    rig.run(script).prints("Landed:");
    let seen: String = rig.requests().iter().map(|it| it["tool_output"].to_string()).collect();
    assert!(seen.contains("denied") && !seen.contains("Linux"), "{seen}");
    assert!(seen.contains("shell:zsh:."), "{seen}");
    let words = rig.project.read("../words");
    assert!(words.contains("refresh-cloud") && words.contains("refresh-proxy"));
}

#[test]
fn a_full_disk_blames_no_builder_and_the_build_goes_on_once_there_is_room() {
    let rig = rig();
    let work = "mkdir -p tools; echo 'echo 8' > tools/double.sh";
    rig.rules(json!([{"match": "# Your job: implement", "steps": [{"shell": work}]}]));
    // The rig has mounts of its own. The suite fills the disk at the gate, the first time.
    let script = r#"mkdir ../disk && mount -t tmpfs -o size=24m none ../disk && cp -a . ../disk/app
        cd ../disk/app && export XDG_STATE_HOME=$PWD/../state
        suite='test ! -e tools/double.sh -o -e $TMPDIR/filled || { touch $TMPDIR/filled; cat /dev/zero > $CARGO_TARGET_DIR; }'
        cook 1 --builder codex --allow-temp --test-command "$suite"; echo "first: $?"
        mount -o remount,size=99m .. && cook 1 --builder codex --allow-temp --test-command "$suite""#;
    let ran = rig.run(script).prints("first: 1").prints("Landed:");
    let all = format!("{}{}", ran.out, ran.err);
    assert!(all.contains("space") && !all.contains("sent back"), "{all}");
}

fn a_suite_reaches_what_is_granted(sandbox: &str) {
    let drafts = drafts();
    let rig = rig_beside(&drafts);
    let build = |suite: &str, flags: &str| {
        rig.run(&format!(
            "JEFF_SANDBOX={sandbox} cook 1 --builder codex --test-command '{suite}; false' {flags}"
        ))
    };
    let ran = build("sh probe.sh; echo SHOP_URL is unset", "").prints("reached:.");
    assert!(!ran.out.contains("reached:login") && !ran.out.contains("reached:no-"), "{}", ran.out);
    ran.prints("--allow-env SHOP_URL");
    build("sh probe.sh", "--allow-network --allow-env SHOP_URL --allow-path ~/diary --copy .env")
        .prints("reached:homeWORD=[masked][masked]network.");
    build("sh probe.sh", "--allow-temp").prints("reached:draft");
}

#[test]
fn a_suite_reaches_only_what_is_granted() {
    a_suite_reaches_what_is_granted("bubblewrap");
}

#[test]
fn so_does_a_suite_in_the_sandbox_that_macos_uses() {
    a_suite_reaches_what_is_granted("codex");
}
