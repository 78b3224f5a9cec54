//! What commands see of the home folder, and the caches that they get in place of the user's.

use std::path::{Path, PathBuf};

use crate::sys::env::{home, variable};
use crate::sys::git::places::PINNING;

const TOOLCHAINS: &str = ".rustup .cargo/bin .cargo/config .cargo/config.toml .pyenv .nvm .volta \
    .fnm .asdf .rbenv .sdkman .bun/bin .deno/bin .nix-profile .tool-versions sdk .local/bin \
    .local/lib .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools \
    .local/share/mise .local/share/fnm .local/share/pypoetry/venv .local/share/pnpm/global \
    .local/share/pnpm/.tools .local/share/claude";
const TOOLCHAIN_VARIABLES: &str =
    "RUSTUP_HOME PYENV_ROOT NVM_DIR VOLTA_HOME ASDF_DATA_DIR MISE_DATA_DIR GOROOT JAVA_HOME";
const REGISTRY_SETTINGS: &str = ".npmrc .yarnrc .yarnrc.yml .pip .config/pip .config/uv \
    .config/pnpm .config/pypoetry .config/go/env .cargo/credentials.toml Library/Preferences/pnpm";
const SETTINGS_VARIABLES: &str = "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE \
    NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO PIP_CERT PIP_CONFIG_FILE PIP_FIND_LINKS UV_CONFIG_FILE \
    CARGO_HTTP_CAINFO NPM_CONFIG_USERCONFIG npm_config_userconfig NPM_CONFIG_CAFILE";
/// Tests read packages from these, so only set-up may write there.
const PACKAGES: &str = "CARGO_HOME GOMODCACHE COREPACK_HOME PNPM_HOME YARN_GLOBAL_FOLDER \
    YARN_CACHE_FOLDER PLAYWRIGHT_BROWSERS_PATH";
/// Tools write to these whatever they do. Set-up has its own, since it may run what it finds there.
const SCRATCH: &str = "XDG_CACHE_HOME npm_config_cache PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR \
    CARGO_TARGET_DIR GOCACHE GOPATH PYTHONPYCACHEPREFIX";

fn listed(below_home: &str, variables: &str) -> Vec<PathBuf> {
    let named = variables.split(' ').filter_map(variable).map(PathBuf::from);
    below_home.split(' ').map(|name| home().join(name)).chain(named).collect()
}

/// Sorted, and without those that lie in another.
pub fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

/// The well-known ones, and what is on the PATH.
pub fn toolchains(search_path: &[PathBuf]) -> Vec<PathBuf> {
    [listed(TOOLCHAINS, TOOLCHAIN_VARIABLES), installations(search_path)].concat()
}

/// The folders of the PATH, each with the installation that it is part of.
pub fn installations(search_path: &[PathBuf]) -> Vec<PathBuf> {
    let above = search_path.iter().filter_map(|folder| folder.parent()).filter(|above| {
        (above.join("lib").is_dir() || above.ends_with("node_modules"))
            && !above.ends_with(".local")
    });
    above.map(Path::to_owned).chain(search_path.iter().cloned()).collect()
}

pub fn registry_settings() -> Vec<PathBuf> {
    listed(REGISTRY_SETTINGS, SETTINGS_VARIABLES)
}

/// The variables that lead tools away from the user's caches.
pub fn caches(downloads: &Path, scratch: &Path) -> Vec<(&'static str, PathBuf)> {
    let below = |names: &'static str, folder: &Path| -> Vec<_> {
        names.split(' ').map(|name| (name, folder.join(name.to_lowercase()))).collect()
    };
    let mut all = [below(PACKAGES, downloads), below(SCRATCH, scratch)].concat();
    if !home().join(".local/share/uv/python").exists() {
        all.extend(below("UV_PYTHON_INSTALL_DIR", downloads));
    }
    all
}

/// Git LFS stores each file that it is shown, even for `git diff`, and `.git` is read-only.
pub fn large_files(git_folder: &Path, scratch: &Path) -> Vec<(&'static str, PathBuf)> {
    if !git_folder.join("lfs").is_dir() {
        return Vec::new();
    }
    PINNING.into_iter().zip(["1".into(), "lfs.storage".into(), scratch.join("lfs")]).collect()
}

/// Cargo keeps its settings beside its downloads, so they are linked to from jeff's.
pub fn link_cargo_settings(downloads: &Path) {
    let users = variable("CARGO_HOME").map_or_else(|| home().join(".cargo"), PathBuf::from);
    let ours = downloads.join("cargo_home");
    let _ = std::fs::create_dir(&ours);
    for name in ["config", "config.toml", "credentials.toml"] {
        if users.join(name).exists() && !ours.is_symlink() {
            let _ = std::os::unix::fs::symlink(users.join(name), ours.join(name));
        }
    }
}
