//! What a trial login puts in the place of an admin's key or password.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use sha2::{Digest, Sha256};

use super::keys::Line;

/// It opens nothing but a twin, which has no way in.
pub const PASSWORD: &str = "stand-in";

/// [`PASSWORD`] as crypt(3) hashes it by each method. The last has no prefix.
const HASHES: [&str; 8] = [
    "$y$j9T$handrailhandrailhandr.$dr2vaSTr4wcswumtfsMXyPZruZWPJZLoPEKU3NhqidB",
    "$gy$j9T$handrailhandrailhandr.$DFspeXohBSct/dN0Zo1.cBDHYp.4mh6ZVMrnvUcHLN3",
    "$7$CU..../....handrail$.3OiJqzxcRGWYGZyCi.EbyKbINVu5kUjKdsA6jj8k76",
    "$2b$05$handrailhandrailhandrejJlvADGsQirSHQ8Vq0zuACoIpb/rZSK",
    "$6$handrail$XzaSy083Or.jM2pbABS3dRXJyo7xwgWOmQ5ZiLh9shervulTmkfl2rieYMlt9mp4X25BC9.xP.XPJohIfjUwG.",
    "$5$handrail$RJ24Sfy.CZw12yc86DP4LFT/9u8SgMidiPDpwK5bLNA",
    "$1$handrail$XMwp1TyBAsdT37A3n8eF81",
    "haN6rAmsAMnB6",
];

/// A type and size of key, as ssh-keygen takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeyKind {
    pub name: &'static str,
    pub bits: usize,
}

/// A hash of [`PASSWORD`] by the same method. `None` if `hash` is cut short, or is no hash at all.
pub fn hash_like(hash: &str) -> Option<&'static str> {
    let last_part = |hash: &str| hash.rsplit('$').next().map(str::len);
    HASHES.into_iter().find(|own| {
        let is_of_its_method =
            !own.starts_with('$') && !hash.contains(['$', '!', '*']) || hash.starts_with(&own[..2]);
        is_of_its_method && last_part(own) == last_part(hash)
    })
}

/// The user's hash in the text of `/etc/shadow` or `/etc/passwd`.
pub fn hash_of<'t>(user: &str, table: &'t str) -> Option<&'t str> {
    let rest = |line: &'t str| line.strip_prefix(user)?.strip_prefix(':');
    table.lines().find_map(rest)?.split(':').next()
}

/// `table`, with the stand-in for the user's hash, if that is one that a password opens.
pub fn with_password(user: &str, table: &str) -> String {
    let swap = |line: &str| {
        let hash = hash_of(user, line)?;
        Some(line.replacen(&format!(":{hash}"), &format!(":{}", hash_like(hash)?), 1))
    };
    let lines = table.split_inclusive('\n');
    lines
        .map(|line| swap(line).unwrap_or_else(|| line.into()))
        .collect()
}

impl Line<'_> {
    /// A key in a hardware token gets a plain one on the same curve. An RSA key is slow to make, so
    /// it is no longer than it takes to have `enough_bits`.
    pub fn stand_in(&self, enough_bits: usize) -> Option<KeyKind> {
        let (name, bits) = match self.kind.trim_start_matches("sk-").split('@').next()? {
            "ssh-ed25519" => ("ed25519", 256),
            "ssh-rsa" => ("rsa", self.rsa_bits()?.min(enough_bits)),
            "ssh-dss" => ("dsa", 1024),
            other => (
                "ecdsa",
                other.strip_prefix("ecdsa-sha2-nistp")?.parse().ok()?,
            ),
        };
        Some(KeyKind { name, bits })
    }

    /// As sshd logs it.
    pub fn fingerprint(&self) -> String {
        format!(
            "SHA256:{}",
            BASE64_STANDARD_NO_PAD.encode(Sha256::digest(&self.blob))
        )
    }
}

/// A file of keys, with the `public` key wherever it has `key`.
pub fn with_key(file: &str, key: &str, public: &str) -> String {
    let swap = |line: &str| {
        let its = Line::parse(line).filter(|its| its.key == key)?;
        Some(format!(
            "{} {}\n",
            its.options.unwrap_or_default(),
            public.trim()
        ))
    };
    let lines = file.split_inclusive('\n');
    lines
        .map(|line| swap(line).unwrap_or_else(|| line.into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_hash_that_a_password_opens_gets_a_stand_in() {
        let real = format!("$6$rounds=9000$salt${}", "a".repeat(86));
        let line = |user: &str, hash: &str| format!("{user}:{hash}:19000:0:99999:7:::\n");
        let table = line("al", &real) + &line("alice", &real);
        assert_eq!(
            with_password("alice", &table),
            line("al", &real) + &line("alice", HASHES[4])
        );
        for shut in [
            &format!("!{real}"),
            "*",
            "",
            "x",
            "!",
            &real[..60],
            "*************",
        ] {
            assert_eq!(with_password("al", &line("al", shut)), line("al", shut));
        }
        for hash in HASHES {
            assert_eq!(hash_like(hash), Some(hash));
        }
    }

    #[test]
    fn a_stand_in_key_keeps_the_options_and_leaves_a_comment_a_comment() {
        let key = "AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
        let file = format!("# ssh-ed25519 {key}\nfrom=\"a b\",no-pty ssh-ed25519 {key} laptop\n");
        assert_eq!(
            with_key(&file, key, "ssh-ed25519 NEW \n"),
            format!("# ssh-ed25519 {key}\nfrom=\"a b\",no-pty ssh-ed25519 NEW\n")
        );
    }
}
