//! Where the machine's services listen. A socket is a file, so having no network does not close it.

use std::path::PathBuf;

/// Whoever reaches one of these can sign as the user, or run a command outside the sandbox.
const OF_THE_USER: [&str; 3] = ["ssh-", "tmux-", ".X11-unix"];
/// What programs need of `/run`: name lookup, and on NixOS the programs themselves.
const NEEDED: [&str; 5] = [
    "/etc/resolv.conf",
    "/run/systemd/resolve",
    "/run/nscd",
    "/run/current-system",
    "/run/wrappers",
];

/// Docker and databases listen there.
pub const OF_SERVERS: &str = "/run";

/// The folders of the user's own sockets, which stay hidden where the rest of `/tmp` is shared.
pub fn in_temp() -> impl Iterator<Item = PathBuf> {
    let in_temp = std::fs::read_dir("/tmp").into_iter().flatten().flatten();
    let is_of_the_user = |entry: &std::fs::DirEntry| {
        let name = entry.file_name();
        OF_THE_USER.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
    };
    in_temp.filter(is_of_the_user).map(|entry| entry.path())
}

pub fn needed() -> impl Iterator<Item = PathBuf> {
    NEEDED.into_iter().map(PathBuf::from)
}
