//! Which of the user's variables a command gets.

use std::path::{Path, PathBuf};

/// Beside every variable whose name ends in `_API_KEY`.
const LOGINS: &str = "ANTHROPIC_AUTH_TOKEN ANTHROPIC_OAUTH_TOKEN AWS_BEARER_TOKEN_BEDROCK \
    AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN CLAUDE_CODE_OAUTH_TOKEN COPILOT_GITHUB_TOKEN GH_TOKEN \
    GITHUB_TOKEN HF_TOKEN";
/// Who and where the user is, and where toolchains are. A `*` stands for any ending.
const FOR_ALL: &str = "PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LANGUAGE LC_* CI NO_COLOR \
    RUSTUP_HOME RUSTUP_TOOLCHAIN PYENV_ROOT PYENV_VERSION NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR \
    MISE_DATA_DIR RBENV_ROOT GOROOT GOTOOLCHAIN JAVA_HOME DOTNET_ROOT SDKROOT DEVELOPER_DIR CC CXX \
    PKG_CONFIG_PATH LD_LIBRARY_PATH";
/// Registries, proxies and certificates, in either case.
const FOR_SET_UP: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_* NIX_SSL_CERT_FILE \
    CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_* XDG_CONFIG_HOME NPM_CONFIG_* \
    PNPM_CONFIG_* YARN_* COREPACK_* PIP_* UV_* POETRY_* CARGO_REGISTRIES_* CARGO_REGISTRY_DEFAULT \
    CARGO_HTTP_* CARGO_NET_* GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB GOINSECURE";
/// These would have set-up install into an environment of the user's.
const DESTINATIONS: &str = "PIP_TARGET PIP_PREFIX PIP_USER PIP_PYTHON UV_PROJECT_ENVIRONMENT \
    UV_SYSTEM_PYTHON NPM_CONFIG_PREFIX NPM_CONFIG_LOCAL_PREFIX NPM_CONFIG_GLOBAL";

fn is_among(names: &str, name: &str) -> bool {
    let fits = |known: &str| known.strip_suffix('*').map_or(known == name, |s| name.starts_with(s));
    names.split(' ').any(fits)
}

pub fn is_for_all(name: &str) -> bool {
    is_among(FOR_ALL, name)
}

pub fn is_for_set_up(name: &str) -> bool {
    let name = name.to_uppercase();
    is_among(FOR_SET_UP, &name) && !is_among(DESTINATIONS, &name)
}

pub fn is_login(name: &str) -> bool {
    name.ends_with("_API_KEY") || is_among(LOGINS, name)
}

pub fn names() -> impl Iterator<Item = String> {
    std::env::vars_os().filter_map(|(name, _)| name.into_string().ok())
}

pub fn logins_in_environment() -> impl Iterator<Item = String> {
    names().filter(|name| is_login(name))
}

/// Whether the variable holds a path into `checkout`, by which a test could find the user's code.
pub fn points_into(name: &str, checkout: &Path) -> bool {
    let value = std::env::var_os(name).unwrap_or_default();
    std::env::split_paths(&value).any(|path| path.is_absolute() && lies_in(&path, checkout))
}

/// The PATH without the checkout, and without virtual environments, which may have it installed.
pub fn search_path(checkout: &Path) -> Vec<PathBuf> {
    let is_virtual = |folder: &Path| folder.with_file_name("pyvenv.cfg").exists();
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute() && !lies_in(folder, checkout) && !is_virtual(folder))
        .collect()
}

pub fn lies_in(path: &Path, folder: &Path) -> bool {
    path.starts_with(folder) || path.canonicalize().is_ok_and(|real| real.starts_with(folder))
}
