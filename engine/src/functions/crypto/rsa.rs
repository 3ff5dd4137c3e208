//! RSA decryption with PKCS #1 v1.5 padding.
//!
//! The key and the message both come from the configuration, so nothing here hides its timing.

use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;

use crate::functions::encoding::from_base64;

/// Decrypting takes time cubic in this.
const LARGEST_KEY_BYTES: usize = 2048;

pub(super) struct PrivateKey {
    modulus: UBig,
    exponent: UBig,
}

impl PrivateKey {
    /// An unencrypted key in PEM: PKCS #1, PKCS #8 or OpenSSH.
    pub fn parse(pem: &str) -> Option<PrivateKey> {
        let (label, rest) = pem.split_once("-----BEGIN ")?.1.split_once("-----")?;
        let body = from_base64(&rest.split_once("-----END ")?.0.replace([' ', '\t'], ""))?;
        let (modulus, exponent) = match label {
            "RSA PRIVATE KEY" => pkcs1(&body)?,
            "PRIVATE KEY" => pkcs1(der_members(der_members(&body).next()?).nth(2)?)?,
            "OPENSSH PRIVATE KEY" => openssh(&body)?,
            _ => return None,
        };
        let key =
            PrivateKey { modulus: UBig::from_be_bytes(modulus), exponent: UBig::from_be_bytes(exponent) };
        (key.exponent < key.modulus && key.size() <= LARGEST_KEY_BYTES).then_some(key)
    }

    fn size(&self) -> usize {
        self.modulus.to_be_bytes().len()
    }

    pub fn decrypt(&self, ciphertext: &[u8]) -> Option<Vec<u8>> {
        let number = Some(UBig::from_be_bytes(ciphertext)).filter(|number| *number < self.modulus)?;
        let ring = ConstDivisor::new(self.modulus.clone());
        let padded = ring.reduce(number).pow(&self.exponent).residue().to_be_bytes();
        // The number lacks the padding's first byte, a zero.
        let rest = padded.strip_prefix(&[2]).filter(|_| padded.len() + 1 == self.size())?;
        let filler = rest.iter().position(|&byte| byte == 0).filter(|&length| length >= 8)?;
        Some(rest[filler + 1..].to_vec())
    }
}

/// The contents of consecutive DER values.
fn der_members(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = match rest.split_off(..2)?[1] {
            short @ ..0x80 => short.into(),
            long => big_endian(rest.split_off(..usize::from(long & 0x7f))?),
        };
        rest.split_off(..length)
    })
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn pkcs1(der: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut members = der_members(der_members(der).next()?);
    Some((members.nth(1)?, members.nth(1)?))
}

fn openssh<'a>(body: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let string = |rest: &mut &'a [u8]| {
        let length = big_endian(rest.split_off(..4)?);
        rest.split_off(..length)
    };
    // No cipher, no key derivation, one key.
    let mut rest = body.strip_prefix(b"openssh-key-v1\0\0\0\0\x04none\0\0\0\x04none\0\0\0\0\0\0\0\x01")?;
    let _public_key = string(&mut rest)?;
    let mut key = string(&mut rest)?.get(8..)?.strip_prefix(b"\0\0\0\x07ssh-rsa")?;
    let (modulus, _public_exponent) = (string(&mut key)?, string(&mut key)?);
    Some((modulus, string(&mut key)?))
}
