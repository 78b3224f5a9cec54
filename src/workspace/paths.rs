//! Every file and folder that jeff keeps in a project, from its root.

pub const STATE: &str = ".jeff";
pub const CONFIG: &str = ".jeff/config.json";
pub const PROFILE: &str = ".jeff/profile.md";
pub const MEMORY: &str = ".jeff/memory";
pub const TASKS: &str = ".jeff/tasks";
pub const BACKLOG: &str = ".jeff/BACKLOG.md";
pub const TEST_RUNS: &str = ".jeff/test-runs.jsonl";
/// Specs that came without a file.
pub const PASTED_SPECS: &str = ".jeff/specs";
/// The journals. Git never sees them.
pub const COOKOFFS: &str = ".jeff/cookoffs";
/// All else that is jeff's but never committed.
pub const LOCAL: &str = ".jeff/local";
/// Below that, the folders of the tasks that a full store has pruned.
pub const PRUNED: &str = "pruned";
/// In [`LOCAL`]: the plans of Claude Code and Codex, as specs.
pub const PLANS: &str = "plans";
