//! The variables that a check sees: an allowlist, and what the policy and the user add to it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::git::{REPOSITORY_VARIABLES, Repo};
use crate::policy::{Definition, Patterns};

/// Where tools are and how to reach a registry, but nothing that steers a build or picks tests: no RUSTFLAGS,
/// GOFLAGS, NODE_OPTIONS or PYTEST_ADDOPTS. A closing `*` stands for any text. Case does not matter.
const ALLOWED: &str = "
    PATH HOME USER LOGNAME TMPDIR LANG LANGUAGE LC_* TERM COLORTERM NO_COLOR
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY FTP_PROXY
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS NIX_SSL_CERT_FILE
    CARGO_HOME RUSTUP_HOME RUSTUP_AUTO_INSTALL RUSTUP_DIST_SERVER GOROOT GOPATH GOMODCACHE GOCACHE JAVA_HOME ANDROID_HOME
    DOTNET_ROOT DEVELOPER_DIR SDKROOT PYENV_ROOT RBENV_ROOT NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL ASDF_DIR
    ASDF_DATA_DIR MISE_DATA_DIR MAMBA_ROOT_PREFIX GRADLE_USER_HOME
    CARGO_HTTP_* CARGO_NET_* CARGO_REGISTRIES_* GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB COREPACK_*
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_NO_INDEX PIP_TRUSTED_HOST PIP_CERT PIP_CLIENT_CERT PIP_PROXY
    PIP_CONFIG_FILE PIP_CACHE_DIR PIP_DEFAULT_TIMEOUT PIP_TIMEOUT PIP_RETRIES PIP_DISABLE_PIP_VERSION_CHECK
    UV_INDEX* UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_OFFLINE UV_CACHE_DIR UV_NATIVE_TLS UV_SYSTEM_CERTS
    UV_HTTP_* UV_PYTHON_INSTALL_DIR UV_PYTHON_DOWNLOADS
    NPM_CONFIG_REGISTRY NPM_CONFIG_USERCONFIG NPM_CONFIG_CACHE NPM_CONFIG_CAFILE NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY
    NPM_CONFIG_OFFLINE YARN_REGISTRY YARN_NPM_REGISTRY_SERVER YARN_CACHE_FOLDER
";

pub type Variables = BTreeMap<OsString, OsString>;

pub struct Environment {
    callers: Variables,
    /// `shadow.passEnv`
    personal: Patterns,
    pub work_trees: Vec<PathBuf>,
}

impl Environment {
    pub fn of_caller(repo: &Repo) -> Result<Self> {
        let names: Vec<_> = repo
            .settings("shadow.passenv")
            .flat_map(|list| list.split([' ', ',']))
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect();
        let personal = names
            .try_into()
            .map_err(|why| Error::new(format!("shadow.passEnv: {why}")).hint("mend it with `git config`"))?;
        let mut environment = Self { callers: std::env::vars_os().collect(), personal, work_trees: repo.work_trees() };
        // An activated venv or node_modules/.bin would bring the working tree's code along.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let outside =
            std::env::split_paths(&path).filter(|folder| folder.is_absolute() && !environment.is_in_work_tree(folder));
        let path = std::env::join_paths(outside).unwrap_or_default();
        environment.callers.insert("PATH".into(), path);
        Ok(environment)
    }

    pub fn is_in_work_tree(&self, path: &Path) -> bool {
        let inside = |path: &Path| self.work_trees.iter().any(|top| path.starts_with(top));
        path.ancestors().any(|part| part.canonicalize().is_ok_and(|real| inside(&real)))
    }

    pub fn for_check(&self, definition: &Definition) -> Variables {
        // direnv and the like point GOPATH and other homes at the project.
        let leads_inside = |name: &str, value: &OsString| {
            name != "HOME" && std::env::split_paths(value).any(|path| path.is_absolute() && self.is_in_work_tree(&path))
        };
        let passes = |name: &str, value: &OsString| {
            let is_declared = definition.pass_env.matches(name) || self.personal.matches(name);
            !REPOSITORY_VARIABLES.contains(&name)
                && (is_declared || name == "PATH" || (is_allowed(name) && !leads_inside(name, value)))
        };
        let passed = self
            .callers
            .clone()
            .into_iter()
            .filter(|(name, value)| name.to_str().is_some_and(|name| passes(name, value)));
        passed.chain(definition.env.iter().map(|(name, value)| (name.into(), value.into()))).collect()
    }

    /// The names of the caller's variables that a check did not get.
    pub fn withheld<'a>(&'a self, given: &'a Variables) -> impl Iterator<Item = &'a str> {
        self.callers.keys().filter(|name| !given.contains_key(*name)).filter_map(|name| name.to_str())
    }
}

pub fn is_allowed(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ALLOWED
        .split_ascii_whitespace()
        .any(|allowed| allowed.strip_suffix('*').map_or(allowed == name, |start| name.starts_with(start)))
}
