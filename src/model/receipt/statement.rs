//! The stored form of statements. Every later release must read what these types wrote.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use crate::model::census::Census;
use crate::model::keys::PublicKey;

pub const STATEMENT: &str = "https://in-toto.io/Statement/v1";

// The predicate type of each kind of statement.
pub const TEST_RESULT: &str = "https://in-toto.io/attestation/test-result/v0.1";
pub const LOOP_START: &str = "urn:git-shadow:loop-start:v1";
pub const EVIDENCE: &str = "urn:git-shadow:evidence:v1";
pub const GRANT: &str = "urn:git-shadow:grant:v1";
pub const APPROVAL: &str = "urn:git-shadow:approval:v1";
pub const WAIVER: &str = "urn:git-shadow:waiver:v1";
pub const MESSAGE: &str = "urn:git-shadow:message:v1";

/// An in-toto Statement v1.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement<P> {
    #[serde(rename = "_type")]
    #[schemars(extend("const" = STATEMENT))]
    pub kind: String,
    pub subject: [Subject; 1],
    pub predicate_type: String,
    pub predicate: P,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub digest: SubjectDigest,
    pub annotations: SubjectAnnotations,
}

/// The id of the object that the note is attached to.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SubjectDigest {
    GitTree(String),
    GitBlob(String),
    /// For a private note, which speaks of no object.
    Sha256(String),
}

/// The signer stands here in every kind of statement, so that a server can check kinds that it does not know.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SubjectAnnotations {
    pub signer: PublicKey,
}

/// The outcome of one check on one tree.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TestResult {
    pub result: Outcome,
    pub configuration: [Configuration; 1],
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Outcome {
    Passed,
    Failed,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Configuration {
    /// The check's name.
    pub name: String,
    /// The digest of the check's definition.
    pub digest: Sha256Digest,
    pub annotations: Run,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sha256Digest {
    pub sha256: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// When the check ended (RFC 3339).
    #[serde(with = "time::serde::rfc3339")]
    #[schemars(with = "String")]
    pub time: OffsetDateTime,
    pub duration_ms: u64,
    pub exit_code: i32,
    /// The operating system: `linux` or `macos`.
    pub platform: String,
    /// The SHA-256 of the log, which stays on the signer's machine.
    pub log_digest: String,
    /// Absent if the command printed no counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<Census>,
    /// Only for a check that has `history`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<SeenHistory>,
}

/// What a run saw of git's history.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SeenHistory {
    /// The commit that it compared with; null for a repository's first commit.
    pub base: Option<String>,
    /// The base's tree, or the part that `inputs` names.
    pub base_tree: String,
    /// Only under `history = "commit"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// A maintainer's consent to the policy that is the subject. The empty blob stands for removing the policy.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Consent {
    /// The commit that last changed the policy being replaced.
    pub replaces: String,
    /// The policy may appear in a branch's history, but not at its tip.
    #[serde(default, rename = "inPassing", skip_serializing_if = "std::ops::Not::not")]
    pub in_passing: bool,
    /// When it was signed (RFC 3339).
    #[serde(with = "time::serde::rfc3339")]
    #[schemars(with = "String")]
    pub time: OffsetDateTime,
}

/// A maintainer lets the subject, which is a whole tree, through the gates without a pass of one check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exception {
    /// The check's name.
    pub check: String,
    /// The digest of the check's definition.
    pub definition: String,
    pub reason: String,
    /// When it was signed (RFC 3339).
    #[serde(with = "time::serde::rfc3339")]
    #[schemars(with = "String")]
    pub time: OffsetDateTime,
}

/// How much proof a loop needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Tiny,
    Standard,
    Critical,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tiny => "tiny",
            Self::Standard => "standard",
            Self::Critical => "critical",
        }
    }
}

/// A loop began, or took on stricter terms. The subject is the tree of its base commit.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoopStart {
    /// A random name.
    pub r#loop: String,
    pub mode: Mode,
    pub base: String,
    /// The SHA-256 of each entry under Never Touch.
    pub never_touch: Vec<String>,
    #[serde(with = "time::serde::rfc3339")]
    #[schemars(with = "String")]
    pub time: OffsetDateTime,
}

/// A command was run for a loop. The subject is the working tree at the time.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub r#loop: String,
    /// The SHA-256 of the row's label and command, with single spaces.
    pub row: String,
    /// The SHA-256 of the command, with its secrets masked.
    pub command: String,
    /// The tree that it ran on: the subject, or the base with the subject's tests.
    pub ran_on: String,
    /// Whether that tree had the base's code.
    pub on_base: bool,
    /// The base's tree with the subject's tests laid over it, which changes only when the tests do.
    pub tests: String,
    pub exit_code: i32,
    #[serde(with = "time::serde::rfc3339")]
    #[schemars(with = "String")]
    pub time: OffsetDateTime,
    pub log_digest: String,
}

/// Who let a command run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grantor {
    Model,
    Person,
}

/// A private note: this command may run again. The subject binds the command, its folder and every file that it runs.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    pub by: Grantor,
    /// Cut short, and with its secrets masked.
    pub command: String,
    pub folder: String,
    /// The first few of those files.
    pub scripts: Vec<String>,
    #[serde(with = "time::serde::rfc3339")]
    #[schemars(with = "String")]
    pub time: OffsetDateTime,
}
