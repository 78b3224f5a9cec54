//! `cook scan`.

use jeff::build::scan;

use crate::support::Project;

#[test]
fn each_category_is_found_and_its_safe_twin_is_not() {
    // Split, so that this file holds no secret itself.
    let key = concat!("key = \"AKIA", "IOSFODNN7QWERTYU\"");
    let cases = [
        ("secrets", key, "key = os.environ[\"AWS_KEY\"]"),
        (
            "secrets",
            concat!("const password = \"hunter2", "hunter2\";"),
            "const password = \"change-me-123\";",
        ),
        (
            "secrets",
            concat!("postgres://app:s3cr3t", "pw@db.internal/app"),
            "postgres://app:${PASSWORD}@db/app",
        ),
        (
            "injection_sql",
            "db.execute(f\"SELECT * FROM users WHERE id = {user}\")",
            "db.execute(\"SELECT * FROM users WHERE id = %s\", (user,))",
        ),
        ("secrets", concat!("DB_PASSWORD=Zq8vLm2", "pXw91aa"), "password: ${DB_PASSWORD}"),
        (
            "injection_sql",
            "query(\"DELETE FROM t WHERE id = \" + id)",
            "label = \"Select a file from the list\"",
        ),
        ("injection_command", "os.system(f\"rm {name}\")", "subprocess.run([\"rm\", name])"),
        (
            "injection_command",
            "execSync(`git show ${ref}`)",
            "const found = pattern.exec(`${line}`)",
        ),
        (
            "path_traversal",
            "res.sendFile(path.join(root, req.params.name))",
            "path.join(root, path.basename(req.params.name))",
        ),
        (
            "insecure_deserialization",
            "data = yaml.load(body)",
            "data = yaml.load(body, Loader=yaml.SafeLoader)",
        ),
        ("weak_crypto", "hashlib.md5(password)", "hashlib.md5(body, usedforsecurity=False)"),
        ("dynamic_execution", "return eval(source)", "model.eval()"),
        ("tls_transport", "requests.get(url, verify=False)", "// never pass verify=False"),
        ("xss", "node.innerHTML = comment.text", "node.innerHTML = \"\""),
        (
            "sensitive_logging",
            "log.info(\"login\", user.password)",
            "log.info(\"wrong password for\", user.name)",
        ),
        ("insecure_permissions", "chmod -R 777 uploads", "chmod 755 run.sh"),
    ];
    for (category, unsafe_line, safe_line) in cases {
        let found: Vec<_> =
            scan::line("src/app", 1, unsafe_line).iter().map(|hit| hit.category).collect();
        assert_eq!(found, [category], "{unsafe_line}");
        assert_eq!(scan::line("src/app", 1, safe_line), [], "{safe_line}");
    }
}

#[test]
fn only_added_lines_count_a_hit_requires_the_audit_and_no_secret_is_printed() {
    let project = Project::new();
    project.write("old file.py", "eval(source)\n");
    project.cook(&["lite"]).ok();
    project.cook(&["add", "Work"]).ok();
    project.commit("Start");
    project.git(&["switch", "-qc", "work"]);
    project.cook(&["scan", "--task", "1"]).ok().prints("PASS");
    assert_eq!(project.task("1")["audit"]["required"], false);

    project.write("old file.py", "eval(source)\n++ b/decoy\nget(url, verify=False)\n");
    project.commit("Fetch");
    project
        .cook(&["scan", "--task", "1"])
        .exits(1)
        .prints("old file.py:3: certificate checks")
        .prints("REVIEW (1 hit ");
    project.write("new.env", concat!("TOKEN=ghp_", "0123456789abcdefghijklmnopqrstuvwxyz\n"));
    assert!(
        !project.cook(&["scan"]).exits(2).prints("new.env:1: critical").out.contains("0123456789")
    );

    std::fs::remove_file(project.path("new.env")).unwrap();
    project.cook(&["scan", "HEAD", "--task", "1"]).ok();
    assert_eq!(project.task("1")["audit"]["required"], true);
}
