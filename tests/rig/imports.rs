//! An issue as a spec, through the real `gh`.

use serde_json::json;

use crate::support::Project;
use crate::tickets::GitHub;

#[test]
fn an_issue_comes_with_the_comments_that_its_page_shows() {
    let github = GitHub::new(Project::new(), json!({}));
    let posts = json!([
        {"author": {"login": "owner"}, "authorAssociation": "OWNER", "body": "The limit is TBD."},
        {"author": null, "authorAssociation": "NONE", "body": "Me too."},
        {"author": {"login": "spammer"}, "isMinimized": true, "body": "Buy now."},
    ]);
    let project = &github.0.project;
    project.edit("../github.json", r#""body":null"#, &format!(r#""body":null,"posts":{posts}"#));
    github
        .run("jeff cookoff '#1' --offline")
        .ok()
        .prints("### From owner (on the team)\n\n> The limit is TBD.")
        .prints("### From a deleted account");
    assert!(!project.read(".jeff/specs/github.com/acme/shop/issue-1.md").contains("Buy now"));
    github.run("jeff cookoff '#2'").fails("is a pull request");
    github.run("jeff cookoff https://github.com/acme/shop/issues/9").fails("has no issue #9");
}
