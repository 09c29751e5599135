//! Checking signatures, one at a time or many at once.
//!
//! For ed25519 the equation is that of RFC 8032, section 5.1.7, with the cofactor, as ZIP 215 spells it out. Only under
//! that one does a batch accept just what single checks accept, so two gates cannot disagree.

use std::collections::BTreeSet;

use ed25519_zebra::{Signature, VerificationKeyBytes, batch};
use getrandom::SysRng;
use getrandom::rand_core::UnwrapErr;
use ring::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};

use super::keys::PublicKey;

/// That a key has signed a message.
///
/// Anyone can turn one ECDSA signature into a second one for the same message, and signing twice gives two. So a
/// statement is known by what it says, and never by the bytes of its line.
pub struct Claim {
    pub key: PublicKey,
    pub message: Vec<u8>,
    pub signature: Vec<u8>,
}

impl Claim {
    pub fn holds(&self) -> bool {
        match &self.key {
            PublicKey::Ed25519(key) => is_sound(key) && self.for_batch().is_some_and(|it| it.verify_single().is_ok()),
            PublicKey::P256(point) => {
                UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, point).verify(&self.message, &self.signature).is_ok()
            }
        }
    }

    fn ed25519_key(&self) -> Option<&[u8; 32]> {
        if let PublicKey::Ed25519(key) = &self.key { Some(key) } else { None }
    }

    fn for_batch(&self) -> Option<batch::Item> {
        let signature = Signature::from_slice(&self.signature).ok()?;
        Some((VerificationKeyBytes::from(*self.ed25519_key()?), signature, &self.message).into())
    }
}

/// What [`Claim::holds`] says of each, but faster if they all hold.
pub fn which_hold(claims: &[&Claim]) -> Vec<bool> {
    let ed25519: Vec<_> = claims.iter().copied().filter(|claim| claim.ed25519_key().is_some()).collect();
    let is_batch_valid = ed25519.len() > 1 && hold_as_batch(&ed25519);
    claims.iter().map(|claim| (is_batch_valid && claim.ed25519_key().is_some()) || claim.holds()).collect()
}

fn hold_as_batch(claims: &[&Claim]) -> bool {
    let mut batch = batch::Verifier::new();
    for claim in claims {
        let Some(item) = claim.for_batch() else { return false };
        batch.queue(item);
    }
    let keys: BTreeSet<_> = claims.iter().filter_map(|claim| claim.ed25519_key()).collect();
    keys.into_iter().all(is_sound) && batch.verify(UnwrapErr(SysRng)).is_ok()
}

/// ZIP 215 allows a key of small order, which would accept anyone's signature.
fn is_sound(key: &[u8; 32]) -> bool {
    ed25519_dalek::VerifyingKey::from_bytes(key).is_ok_and(|key| !key.is_weak())
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::constants::EIGHT_TORSION;
    use curve25519_dalek::{EdwardsPoint, Scalar};
    use sha2::{Digest, Sha512};

    use super::*;

    fn hashed(bytes: &[u8]) -> Scalar {
        Scalar::from_bytes_mod_order_wide(&Sha512::digest(bytes).into())
    }

    /// Checkers differ where the key or R has a part of small order. The numbers pick those parts, and 0 is none.
    fn signed(secret: Scalar, key_part: usize, r_part: usize) -> Claim {
        let key = (EdwardsPoint::mul_base(&secret) + EIGHT_TORSION[key_part]).compress().to_bytes();
        let message = format!("message {key_part} {r_part}").into_bytes();
        let nonce = hashed(&message);
        let r = (EdwardsPoint::mul_base(&nonce) + EIGHT_TORSION[r_part]).compress().to_bytes();
        let s = nonce + hashed(&[&r[..], &key, &message].concat()) * secret;
        Claim { key: PublicKey::Ed25519(key), message, signature: [r, s.to_bytes()].concat() }
    }

    fn with_s(mut claim: Claim, change: impl Fn(Scalar) -> [u8; 32]) -> Claim {
        let s = change(Scalar::from_bytes_mod_order(claim.signature[32..].try_into().unwrap()));
        claim.signature[32..].copy_from_slice(&s);
        claim
    }

    /// S plus the order of the group, which is the same number to a lax check.
    fn unreduced(s: Scalar) -> [u8; 32] {
        let order_less_one = (-Scalar::ONE).to_bytes();
        let mut carry = 1;
        std::array::from_fn(|at| {
            let sum = u16::from(s.as_bytes()[at]) + u16::from(order_less_one[at]) + carry;
            carry = sum >> 8;
            sum as u8
        })
    }

    #[test]
    fn a_signature_has_the_same_verdict_alone_and_in_a_batch() {
        let secret = hashed(b"secret");
        let honest = signed(hashed(b"other secret"), 0, 0);
        for (key_part, r_part) in (0..64).map(|n| (n / 8, n % 8)) {
            let claim = || signed(secret, key_part, r_part);
            assert!(claim().holds() && hold_as_batch(&[&honest, &claim()]));
            for forged in [
                signed(Scalar::ZERO, key_part, r_part),
                with_s(claim(), unreduced),
                with_s(claim(), |s| (s + Scalar::ONE).to_bytes()),
                Claim { message: b"another".to_vec(), ..claim() },
                Claim { key: honest.key, ..claim() },
                Claim { signature: vec![0; 63], ..claim() },
            ] {
                assert!(!forged.holds());
                assert_eq!(which_hold(&[&honest, &forged, &claim()]), [true, false, true]);
            }
        }
    }

    #[test]
    fn two_wrong_signatures_do_not_make_up_for_each_other() {
        let too_large = with_s(signed(hashed(b"secret"), 0, 0), |s| (s + Scalar::ONE).to_bytes());
        let too_small = with_s(signed(hashed(b"secret"), 0, 1), |s| (s - Scalar::ONE).to_bytes());
        assert_eq!(which_hold(&[&too_large, &too_small]), [false, false]);
    }

    #[test]
    fn a_valid_batch_does_not_vouch_for_a_key_of_another_kind() {
        let honest = signed(hashed(b"secret"), 0, 0);
        let forged = Claim { key: PublicKey::P256([4; 65]), ..signed(hashed(b"secret"), 0, 0) };
        assert_eq!(which_hold(&[&honest, &forged, &honest]), [true, false, true]);
    }
}
