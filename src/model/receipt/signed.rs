//! Verifies a line of a note, and reads the statement in it.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::envelope::{self, Unverified};
use super::statement::{
    self, Consent, Evidence, Exception, LoopStart, Outcome, Run, Statement, Subject, SubjectDigest, TestResult,
};
use crate::base::id::{CommitId, Id, TreeId};
use crate::model::keys::{KeyId, PublicKey};
use crate::model::signature::{self, Claim};

/// The longest line that is read, in bytes. A receipt takes about 1 KiB.
pub const MAX_LINE: usize = 64 << 10;

/// Why a line does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    NotAStatement,
    BadSignature,
    OtherSubject,
    OtherKey,
}

/// A statement of any kind that its signer really signed, about the object that it was found on.
pub struct Signed {
    key: PublicKey,
    /// `None` if what it names is no id.
    subject: Option<Id>,
    is_on_tree: bool,
    predicate_type: String,
    payload: Vec<u8>,
}

/// A line that was found in `owner`'s ref, in the note on `subject`.
pub struct NoteLine {
    pub bytes: Vec<u8>,
    pub owner: KeyId,
    pub subject: Id,
}

/// A statement, which counts only if the claim holds.
struct Unchecked {
    claim: Claim,
    statement: Signed,
}

impl Unchecked {
    fn read(line: &[u8]) -> Result<Self, Flaw> {
        if line.len() > MAX_LINE {
            return Err(Flaw::NotAStatement);
        }
        let Unverified { payload, signature } = envelope::unpack(line).ok_or(Flaw::NotAStatement)?;
        let head: Statement<IgnoredAny> = serde_json::from_slice(&payload).map_err(|_| Flaw::NotAStatement)?;
        if head.kind != statement::STATEMENT {
            return Err(Flaw::NotAStatement);
        }
        let [Subject { digest, annotations }] = head.subject;
        let key = annotations.signer;
        let (SubjectDigest::GitTree(id) | SubjectDigest::GitBlob(id) | SubjectDigest::Sha256(id)) = &digest;
        Ok(Self {
            claim: Claim { key, message: envelope::pae(&payload), signature },
            statement: Signed {
                key,
                subject: Id::from_hex(id),
                is_on_tree: matches!(digest, SubjectDigest::GitTree(_)),
                predicate_type: head.predicate_type,
                payload,
            },
        })
    }
}

impl Signed {
    /// [`Signed::open_all`] gains little from more lines at once.
    pub const BATCH: usize = 64;

    /// Opens a line that was found in `owner`'s ref, in the note on `subject`.
    pub fn open(line: &[u8], owner: KeyId, subject: Id) -> Result<Self, Flaw> {
        Self::verify(line)?.found_at(owner, subject)
    }

    /// The same for each of these, but faster.
    pub fn open_all(lines: &[NoteLine]) -> Vec<Result<Self, Flaw>> {
        let read: Vec<_> = lines.iter().map(|line| Unchecked::read(&line.bytes)).collect();
        let claims: Vec<_> = read.iter().flatten().map(|unchecked| &unchecked.claim).collect();
        let mut verdicts = signature::which_hold(&claims).into_iter();
        let mut open = |read: Result<Unchecked, Flaw>, line: &NoteLine| {
            let Unchecked { statement, .. } = read?;
            if verdicts.next() != Some(true) {
                return Err(Flaw::BadSignature);
            }
            statement.found_at(line.owner, line.subject)
        };
        read.into_iter().zip(lines).map(|(read, line)| open(read, line)).collect()
    }

    /// Checks the signature alone. The caller must see that the signer and the subject are the right ones.
    pub(super) fn verify(line: &[u8]) -> Result<Self, Flaw> {
        let Unchecked { claim, statement } = Unchecked::read(line)?;
        if claim.holds() { Ok(statement) } else { Err(Flaw::BadSignature) }
    }

    fn found_at(self, owner: KeyId, subject: Id) -> Result<Self, Flaw> {
        if self.subject != Some(subject) {
            return Err(Flaw::OtherSubject);
        }
        if self.key.id() != owner {
            return Err(Flaw::OtherKey);
        }
        Ok(self)
    }

    pub(super) fn key(&self) -> PublicKey {
        self.key
    }

    /// The subject, if it is a tree.
    pub(super) fn tree(&self) -> Option<TreeId> {
        if self.is_on_tree { self.subject.map(TreeId) } else { None }
    }

    /// What the statement says, if it is of this type and well formed.
    pub fn predicate<P: DeserializeOwned>(&self, predicate_type: &str) -> Option<P> {
        if self.predicate_type != predicate_type {
            return None;
        }
        serde_json::from_slice::<Statement<P>>(&self.payload).ok().map(|statement| statement.predicate)
    }

    pub fn receipt(&self) -> Option<Receipt> {
        if !self.is_on_tree {
            return None;
        }
        let TestResult { result, configuration: [check] } = self.predicate(statement::TEST_RESULT)?;
        Some(Receipt {
            key: self.key,
            passed: result == Outcome::Passed && check.annotations.exit_code == 0,
            check: check.name,
            definition: check.digest.sha256,
            run: check.annotations,
            verified: (),
        })
    }

    pub fn waiver(&self) -> Option<Waiver> {
        if !self.is_on_tree {
            return None;
        }
        Some(Waiver { key: self.key, exception: self.predicate(statement::WAIVER)?, verified: () })
    }

    pub fn loop_start(&self) -> Option<(PublicKey, LoopStart)> {
        Some((self.key, self.predicate(statement::LOOP_START)?))
    }

    pub fn evidence(&self) -> Option<Evidence> {
        self.predicate(statement::EVIDENCE)
    }

    pub fn approval(&self) -> Option<Approval> {
        if self.is_on_tree {
            return None;
        }
        let consent: Consent = self.predicate(statement::APPROVAL)?;
        Some(Approval {
            key: self.key,
            replaces: CommitId(Id::from_hex(consent.replaces)?),
            in_passing: consent.in_passing,
            verified: (),
        })
    }
}

/// The outcome of one check on one tree, whose signature verified.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::manual_non_exhaustive, reason = "other modules of this crate must not make one either")]
pub struct Receipt {
    pub key: PublicKey,
    pub check: String,
    /// The digest of the check's definition.
    pub definition: String,
    pub passed: bool,
    pub run: Run,
    verified: (),
}

/// A waiver of one check on one tree, whose signature verified. Whether the key is a maintainer's is for the rule to say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::manual_non_exhaustive, reason = "other modules of this crate must not make one either")]
pub struct Waiver {
    pub key: PublicKey,
    pub exception: Exception,
    verified: (),
}

/// An approval of a policy, whose signature verified. Whether the key is a maintainer's is for the rule to say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::manual_non_exhaustive, reason = "other modules of this crate must not make one either")]
pub struct Approval {
    pub key: PublicKey,
    /// The commit that last changed the policy being replaced.
    pub replaces: CommitId,
    /// The policy may appear in a branch's history, but not at its tip.
    pub in_passing: bool,
    verified: (),
}
