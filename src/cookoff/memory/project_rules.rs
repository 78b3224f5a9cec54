//! Turns a constitution, a steering file or OpenSpec's settings into a note.

use std::path::Path;

use crate::spec::{Spec, markdown};

/// Markdown. Empty if the file holds no rule that applies unasked.
pub fn as_note(path: &Path, saved: &str) -> String {
    let spec = Spec::new(saved);
    let text = spec.text();
    let front = &text[..markdown::front_matter_len(text)];
    let is_on_request =
        front.lines().any(|line| line.starts_with("inclusion:") && line.contains("manual"));
    // Spec Kit installs its constitution as a form to fill in.
    if is_on_request || text.contains("[PRINCIPLE_1_NAME]") {
        String::new()
    } else if path.extension().is_some_and(|ending| ending == "yaml") {
        context_and_rules(text)
    } else {
        text.to_owned()
    }
}

/// What stands under those two keys, which is prose and lists.
fn context_and_rules(yaml: &str) -> String {
    let (mut note, mut is_wanted) = (String::new(), false);
    for line in yaml.lines().filter(|line| !line.starts_with('#')) {
        match line.split_once(':').filter(|_| !line.starts_with([' ', '-'])) {
            Some((key, value)) => {
                is_wanted = ["context", "rules"].contains(&key);
                if is_wanted {
                    let value = value.trim().trim_start_matches(['|', '>', '-', '+']);
                    note += &format!("\n# {key}\n\n{value}\n");
                }
            }
            None if is_wanted => note.extend([line.trim(), "\n"]),
            None => {}
        }
    }
    note
}
