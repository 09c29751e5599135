//! The user's signing key: the default one, another OpenSSH key file, or one held by ssh-agent.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use ed25519_dalek::{SECRET_KEY_LENGTH, SigningKey};
use ssh_key::private::{Ed25519Keypair, Ed25519PrivateKey};
use ssh_key::public::Ed25519PublicKey;
use ssh_key::{LineEnding, PrivateKey};

use super::key_file::{self, Secret};
use super::ssh_agent;
use crate::base::error::{Context, Error, Result};
use crate::base::text;
use crate::git::Repo;
use crate::model::keys::{self, PublicKey};
use crate::model::receipt::{Payload, envelope};
use crate::model::signature::Claim;
use crate::os::dirs;

pub struct Key {
    pub public: PublicKey,
    /// `None` when only ssh-agent can sign.
    secret: Option<Secret>,
}

impl Key {
    /// The key that `shadow.key` names in this repository or in the user's settings, or else the default one.
    pub fn of_user(repo: Option<&Repo>) -> Result<Self> {
        Self::load(Repo::key_setting(repo)?.as_deref())
    }

    /// The key that this value of `shadow.key` names, or else the default key, made on first use.
    pub fn load(setting: Option<&str>) -> Result<Self> {
        let Some(setting) = setting else { return Self::load_default() };
        Self::load_named(setting).map_err(|error| {
            error.hint(
                "set `git config shadow.key` to an ed25519 or ECDSA P-256 key, or unset it to use the default key",
            )
        })
    }

    fn load_default() -> Result<Self> {
        let path = default_path()?;
        if path.symlink_metadata().is_err() {
            create(&path)?;
        }
        Self::read(&path).map_err(|error| error.hint("restore that file, or move it away to get a new key"))
    }

    /// The setting is a public key, or the path of a key file.
    fn load_named(setting: &str) -> Result<Self> {
        // `key::` is how git's own user.signingKey spells a literal key.
        let literal = setting.strip_prefix("key::").unwrap_or(setting);
        if literal != setting || keys::is_key_line(literal) {
            return literal.parse().map(Self::in_agent).map_err(|error| Error::config("shadow.key").because(error));
        }
        Self::read(&dirs::expand_home(setting))
    }

    /// For commands that only read: it never makes a key.
    pub fn existing(setting: Option<&str>) -> Result<Option<Self>> {
        if setting.is_none() && !default_path()?.exists() {
            return Ok(None);
        }
        Self::load(setting).map(Some)
    }

    fn in_agent(public: PublicKey) -> Self {
        Self { public, secret: None }
    }

    fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).cannot("read the key", path)?;
        let text = text::decode(&bytes);
        let text = text.trim();
        let unusable = || Error::config(format!("cannot use the key {}", path.display()));
        let is_private_key = text.starts_with("-----");
        if !is_private_key {
            return text.parse().map(Self::in_agent).map_err(|error| unusable().because(error));
        }
        let (public, secret) = key_file::parse(text).map_err(|error| unusable().because(error))?;
        Ok(Self { public, secret })
    }

    /// Fails now if signing would fail later, so that no long check runs in vain.
    pub fn ready(&self) -> Result<()> {
        if self.secret.is_some() {
            return Ok(());
        }
        ssh_agent::check_holds(&self.public).map_err(|error| self.agent_failed(error))
    }

    /// Gives the signed statement as one line of a note.
    pub fn sign(&self, payload: &Payload) -> Result<String> {
        let message = envelope::pae(payload.as_bytes());
        let signature = match &self.secret {
            Some(secret) => secret.sign(&message).ok_or_else(|| Error::system("cannot get random numbers to sign"))?,
            None => ssh_agent::sign(&self.public, &message).map_err(|error| self.agent_failed(error))?,
        };
        let claim = Claim { key: self.public, message, signature };
        if !claim.holds() {
            return Err(Error::config(format!("the key {} made a bad signature", self.public.fingerprint())));
        }
        Ok(envelope::seal(payload.as_bytes(), &self.public, &claim.signature))
    }

    fn agent_failed(&self, why: io::Error) -> Error {
        Error::config(format!("ssh-agent cannot sign with the key {}", self.public.fingerprint()))
            .because(why)
            .hint("load the key with `ssh-add`: a public key, or one with a passphrase, signs through the agent")
    }
}

fn default_path() -> Result<PathBuf> {
    Ok(dirs::config()?.join("signing.key"))
}

fn create(path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    dirs::create_private(folder)?;
    let mut seed = [0; SECRET_KEY_LENGTH];
    getrandom::fill(&mut seed).context("cannot make a key")?;
    let pair = Ed25519Keypair {
        public: Ed25519PublicKey(SigningKey::from_bytes(&seed).verifying_key().to_bytes()),
        private: Ed25519PrivateKey::from_bytes(&seed),
    };
    let text = PrivateKey::from(pair).to_openssh(LineEnding::LF).context("cannot make a key")?;
    let mut file = tempfile::NamedTempFile::new_in(folder).cannot("write in", folder)?;
    file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_all()).cannot("write", path)?;
    // Of several first uses at once, all take the key that landed first.
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error).cannot("write", path),
        _ => Ok(()),
    }
}
