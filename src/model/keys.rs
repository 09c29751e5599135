//! Public keys in OpenSSH's notation. Private keys are `keystore`'s job.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const ED25519: &str = "ssh-ed25519";
const P256: &str = "ecdsa-sha2-nistp256";
/// What stands before the key's bytes in the SSH wire form (RFC 8709).
const ED25519_WIRE_PREFIX: &[u8] = b"\0\0\0\x0bssh-ed25519\0\0\0\x20";
/// The same for a point (RFC 5656).
const P256_WIRE_PREFIX: &[u8] = b"\0\0\0\x13ecdsa-sha2-nistp256\0\0\0\x08nistp256\0\0\0\x41";
// What stands before them in the multibase form: the multicodec code of the key's type.
const ED25519_MULTICODEC: &[u8] = &[0xed, 0x01];
const P256_MULTICODEC: &[u8] = &[0x80, 0x24];
/// RFC 4251 sets this limit for the name of a key's type.
const LONGEST_TYPE_NAME: usize = 64;

/// An OpenSSH public key line, ed25519 or ECDSA P-256, as `git shadow key` prints it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend("pattern" = "^\\s*(ssh-ed25519|ecdsa-sha2-nistp256)\\s"))]
pub enum PublicKey {
    Ed25519([u8; 32]),
    /// An uncompressed point: the byte 4, x and y.
    P256([u8; 65]),
}

/// The name of a key's notes ref: the first 8 bytes of its SSH fingerprint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyId([u8; 8]);

impl PublicKey {
    /// `None` if it is damaged, or of a type that cannot sign here.
    pub fn from_wire(wire: &[u8]) -> Option<Self> {
        match wire.strip_prefix(ED25519_WIRE_PREFIX) {
            Some(bytes) => bytes.try_into().ok().map(Self::Ed25519),
            None => wire.strip_prefix(P256_WIRE_PREFIX)?.try_into().ok().map(Self::P256),
        }
    }

    /// The key as SSH encodes it.
    pub fn wire(&self) -> Vec<u8> {
        match self {
            Self::Ed25519(bytes) => [ED25519_WIRE_PREFIX, bytes].concat(),
            Self::P256(point) => [P256_WIRE_PREFIX, point].concat(),
        }
    }

    fn type_name(&self) -> &'static str {
        match self {
            Self::Ed25519(_) => ED25519,
            Self::P256(_) => P256,
        }
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        format!("SHA256:{}", STANDARD_NO_PAD.encode(Sha256::digest(self.wire())))
    }

    /// As Shadownet and did:key write it: `z6Mk...`, or `zDn...` for P-256.
    pub fn multibase(&self) -> String {
        let bytes = match self {
            Self::Ed25519(bytes) => [ED25519_MULTICODEC, bytes].concat(),
            // The compressed point: whether y is odd, and x.
            Self::P256(point) => [P256_MULTICODEC, &[2 + point[64] % 2], &point[1..33]].concat(),
        };
        format!("z{}", bs58::encode(bytes).into_string())
    }

    pub fn id(&self) -> KeyId {
        let digest = Sha256::digest(self.wire());
        KeyId(std::array::from_fn(|i| digest[i]))
    }
}

/// Whether the text starts as a public key line of any type does, and so is not the name of a file.
pub fn is_key_line(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.next().is_some_and(is_type_name) && words.next().is_some_and(|key| key.starts_with("AAAA"))
}

fn is_type_name(word: &str) -> bool {
    word.len() <= LONGEST_TYPE_NAME && ["ssh-", "ecdsa-", "sk-"].iter().any(|start| word.starts_with(start))
}

/// Why a key that names this type was not read.
pub fn why_unusable(type_name: &str) -> String {
    if type_name == ED25519 || type_name == P256 {
        "this key is cut short or damaged".to_owned()
    } else if is_type_name(type_name) {
        format!("`{type_name}` keys cannot sign receipts; use ed25519, as `git shadow key` makes, or ECDSA P-256")
    } else {
        format!("a key must be an `{ED25519}` or `{P256}` public key line, as `git shadow key` prints it")
    }
}

impl FromStr for PublicKey {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        let mut words = line.split_whitespace();
        let type_name = words.next().unwrap_or_default();
        let wire = words.next().and_then(|text| STANDARD.decode(text).ok()).unwrap_or_default();
        match Self::from_wire(&wire) {
            Some(key) if key.type_name() == type_name => Ok(key),
            _ => Err(why_unusable(type_name)),
        }
    }
}

impl TryFrom<String> for PublicKey {
    type Error = String;

    fn try_from(line: String) -> Result<Self, Self::Error> {
        line.parse()
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.type_name(), STANDARD.encode(self.wire()))
    }
}

impl KeyId {
    /// Lower case only, so that one key has one ref.
    pub fn from_hex(text: &str) -> Option<Self> {
        let mut bytes = [0; 8];
        hex::decode_to_slice(text, &mut bytes).ok()?;
        let id = Self(bytes);
        (id.to_string() == text).then_some(id)
    }
}

impl fmt::Display for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
