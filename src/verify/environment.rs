//! The variables that a check sees: an allowlist, and what the policy and the user add to it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::start_folder::nearest_with;
use crate::base::error::{Error, Result};
use crate::git::layout::Layout;
use crate::git::{REPOSITORY_VARIABLES, Repo};
use crate::model::policy::{Definition, Patterns};
use crate::os::supervisor::Variables;

/// Where tools are and how to reach a registry, but nothing that steers a build or picks tests: no RUSTFLAGS,
/// GOFLAGS, NODE_OPTIONS or PYTEST_ADDOPTS. A closing `*` stands for any text. Case does not matter.
const ALLOWED: &str = "
    PATH HOME USER LOGNAME TMPDIR LANG LANGUAGE LC_* TERM COLORTERM NO_COLOR
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY FTP_PROXY
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS NIX_SSL_CERT_FILE
    CARGO_HOME RUSTUP_HOME RUSTUP_AUTO_INSTALL RUSTUP_DIST_SERVER GOPATH GOMODCACHE GOCACHE ANDROID_HOME
    DOTNET_ROOT DEVELOPER_DIR PYENV_ROOT RBENV_ROOT NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL ASDF_DIR
    ASDF_DATA_DIR MISE_DATA_DIR MAMBA_ROOT_PREFIX GRADLE_USER_HOME
    MISE_CONFIG_DIR MISE_CACHE_DIR MISE_STATE_DIR MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_SDK_ROOT ANDROID_NDK_HOME SDKMAN_DIR
    CARGO_HTTP_* CARGO_NET_* CARGO_REGISTRIES_* GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB COREPACK_*
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_NO_INDEX PIP_TRUSTED_HOST PIP_CERT PIP_CLIENT_CERT PIP_PROXY
    PIP_CONFIG_FILE PIP_CACHE_DIR PIP_DEFAULT_TIMEOUT PIP_TIMEOUT PIP_RETRIES PIP_DISABLE_PIP_VERSION_CHECK
    UV_INDEX* UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_OFFLINE UV_CACHE_DIR UV_NATIVE_TLS UV_SYSTEM_CERTS
    UV_HTTP_* UV_PYTHON_INSTALL_DIR UV_PYTHON_DOWNLOADS
    NPM_CONFIG_REGISTRY NPM_CONFIG_USERCONFIG NPM_CONFIG_CACHE NPM_CONFIG_CAFILE NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY
    NPM_CONFIG_OFFLINE YARN_REGISTRY YARN_NPM_REGISTRY_SERVER YARN_CACHE_FOLDER
";

/// Which compiler or interpreter is meant, and where its libraries are. Builds under other values are not reused.
const TOOLCHAIN: &str = "
    CC CXX CPP FC AR AS LD NM RANLIB STRIP OBJCOPY PKG_CONFIG PKG_CONFIG_PATH PKG_CONFIG_LIBDIR CMAKE_PREFIX_PATH
    CMAKE_GENERATOR CMAKE_TOOLCHAIN_FILE VCPKG_ROOT CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH
    DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH MACOSX_DEPLOYMENT_TARGET OPENSSL_DIR OPENSSL_LIB_DIR OPENSSL_INCLUDE_DIR
    LIBCLANG_PATH LLVM_CONFIG PROTOC CUDA_HOME CUDA_PATH CONDA_BUILD_SYSROOT NIX_CC* NIX_BINTOOLS* NIX_CFLAGS_COMPILE
    NIX_LDFLAGS NIX_LD NIX_LD_LIBRARY_PATH GEM_HOME GEM_PATH GOTOOLCHAIN RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION
    NODENV_VERSION JAVA_HOME GOROOT SDKROOT
";
/// Of these only the options pass that say where headers and libraries are. `-DNDEBUG` would switch assertions off.
const COMPILER_FLAGS: [&str; 4] = ["CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"];
/// How those options start. The folder follows.
const FOLDER_OPTIONS: [&str; 6] = ["-I", "-L", "-isystem", "-Wl,-rpath,", "-Wl,-rpath-link,", "--sysroot="];
/// A variable, and a file in which a tree pins the version that the variable would overrule.
const PINS: [(&str, &str); 5] = [
    ("RUSTUP_TOOLCHAIN", "rust-toolchain.toml"),
    ("RUSTUP_TOOLCHAIN", "rust-toolchain"),
    ("PYENV_VERSION", ".python-version"),
    ("RBENV_VERSION", ".ruby-version"),
    ("NODENV_VERSION", ".node-version"),
];

/// The environment of whoever called git-shadow.
pub struct Environment {
    variables: Variables,
    /// The names in `shadow.passEnv`.
    passed_by_user: Patterns,
    pub work_trees: Vec<PathBuf>,
}

impl Environment {
    pub fn of_caller(repo: &Repo) -> Result<Self> {
        let mut environment = Self {
            variables: std::env::vars_os().collect(),
            passed_by_user: pass_env_setting(repo)?,
            work_trees: repo.work_trees(),
        };
        // An activated venv or node_modules/.bin would bring the working tree's code along.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let outside =
            std::env::split_paths(&path).filter(|folder| folder.is_absolute() && !environment.is_in_work_tree(folder));
        let path = std::env::join_paths(outside).unwrap_or_default();
        environment.variables.insert("PATH".into(), path);
        Ok(environment)
    }

    /// PATH, without the folders that are relative or in a working tree.
    pub fn search_path(&self) -> OsString {
        self.variables.get(OsStr::new("PATH")).cloned().unwrap_or_default()
    }

    /// Whether the path, or a folder on the way to it, really lies in a working tree.
    pub fn is_in_work_tree(&self, path: &Path) -> bool {
        let mut real_paths = path.ancestors().filter_map(|part| part.canonicalize().ok());
        real_paths.any(|real| self.work_trees.iter().any(|top| real.starts_with(top)))
    }

    /// The caller's variables that a check gets, and those of its `env`.
    pub fn for_check(&self, definition: &Definition, layout: &Layout) -> Variables {
        let mut variables = Variables::new();
        for (name, value) in &self.variables {
            let Some(name) = name.to_str() else { continue };
            if let Some(value) = self.value_for_check(name, value, definition, layout) {
                variables.insert(name.into(), value);
            }
        }
        for (name, value) in &definition.env {
            variables.insert(name.into(), value.into());
        }
        variables
    }

    /// Of those, PATH alone.
    pub fn path_for_check(&self, definition: &Definition) -> Variables {
        let callers = self.variables.iter().find(|(name, _)| name.as_os_str() == "PATH").map(|(_, path)| path.clone());
        let path = definition.env.get("PATH").map(OsString::from).or(callers);
        Variables::from_iter(path.map(|path| ("PATH".into(), path)))
    }

    /// Whether the check's `pass_env` or the user's `shadow.passEnv` asks for the variable.
    pub fn is_declared(&self, name: &str, definition: &Definition) -> bool {
        definition.pass_env.matches(name) || self.passed_by_user.matches(name)
    }

    /// What a check gets of one of the caller's variables.
    fn value_for_check(&self, name: &str, value: &OsStr, definition: &Definition, layout: &Layout) -> Option<OsString> {
        if REPOSITORY_VARIABLES.contains(&name) {
            return None;
        }
        if self.is_declared(name, definition) || matches!(name, "PATH" | "HOME") {
            return Some(value.to_owned());
        }
        let mut pins = PINS.iter().filter(|(variable, _)| *variable == name);
        if pins.any(|(_, file)| nearest_with(layout, definition.folder(), file).is_some()) {
            return None;
        }
        if COMPILER_FLAGS.contains(&name) {
            return self.folder_options(value.to_str()?);
        }
        if !is_allowed(name) {
            return None;
        }
        // direnv and the like point GOPATH and other homes at the project.
        if std::env::split_paths(value).any(|path| path.is_absolute() && self.is_in_work_tree(&path)) {
            return None;
        }
        Some(value.to_owned())
    }

    /// Those of a compiler's options that name a folder outside the working trees, if there are any.
    fn folder_options(&self, flags: &str) -> Option<OsString> {
        let flags = flags.replace("-isystem ", "-isystem");
        let mut options = Vec::new();
        for option in flags.split_whitespace() {
            let Some(folder) = FOLDER_OPTIONS.iter().find_map(|start| option.strip_prefix(start)) else { continue };
            let folder = Path::new(folder);
            if folder.is_absolute() && !self.is_in_work_tree(folder) {
                options.push(option);
            }
        }
        if options.is_empty() { None } else { Some(options.join(" ").into()) }
    }

    /// The names of the caller's variables that are not among those `given` to a check.
    pub fn withheld(&self, given: &Variables) -> Vec<&str> {
        self.variables.keys().filter(|name| !given.contains_key(*name)).filter_map(|name| name.to_str()).collect()
    }
}

fn pass_env_setting(repo: &Repo) -> Result<Patterns> {
    let names = repo.settings("shadow.passenv").flat_map(|list| list.split([' ', ',']));
    let names: Vec<_> = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
    Patterns::try_from(names)
        .map_err(|why| Error::config("shadow.passEnv").because(why).hint("mend it with `git config`"))
}

/// Whether a check gets the variable without asking for it.
pub fn is_allowed(name: &str) -> bool {
    is_listed(ALLOWED, &name.to_ascii_uppercase()) || is_listed(TOOLCHAIN, name)
}

/// Whether builds made under another value of the variable must not be reused.
pub fn picks_toolchain(name: &str) -> bool {
    is_listed(TOOLCHAIN, name) || COMPILER_FLAGS.contains(&name)
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| match listed.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == listed,
    })
}

/// Sets a variable, unless it is set already. Case does not matter, as it does not to npm.
pub fn set_default(variables: &mut Variables, name: &str, value: impl Into<OsString>) {
    if !variables.keys().any(|given| given.eq_ignore_ascii_case(name)) {
        variables.insert(name.into(), value.into());
    }
}
