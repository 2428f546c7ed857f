//! Whether a line of `authorized_keys` gives its holder a shell.

use std::net::IpAddr;

use base64::Engine;

use super::{Effective, has_address};
use crate::core::base::text::is_among;

pub const FEWEST_RSA_BITS: usize = 1024;
const HARMLESS_OPTIONS: &str = "restrict pty no-pty port-forwarding no-port-forwarding \
    agent-forwarding no-agent-forwarding x11-forwarding no-x11-forwarding user-rc no-user-rc \
    environment permitopen permitlisten tunnel no-touch-required verify-required";

/// Splits at each `separator` that is outside quotes.
fn split(text: &str, separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let mut previous = ' ';
    let is_between = move |c| {
        is_quoted ^= c == '"' && previous != '\\';
        previous = c;
        !is_quoted && separator(c)
    };
    text.split(is_between).filter(|part| !part.is_empty())
}

pub fn signs_with(kind: &str, algorithm: &str) -> bool {
    algorithm == kind || kind == "ssh-rsa" && is_among(algorithm, "rsa-sha2-256 rsa-sha2-512")
}

/// One key in a file of them.
pub struct Line<'l> {
    pub options: Option<&'l str>,
    pub kind: &'l str,
    /// In base 64.
    pub key: &'l str,
    pub blob: Vec<u8>,
}

/// The strings that a key is made of, each after its length.
fn fields(mut rest: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        let (field, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        fields.push(field);
        rest = after;
    }
    Some(fields)
}

impl<'l> Line<'l> {
    pub fn parse(line: &'l str) -> Option<Self> {
        let words: Vec<_> = split(line, char::is_whitespace).take(3).collect();
        let has_options = !["ssh-", "ecdsa-", "sk-"]
            .iter()
            .any(|start| words.first().is_some_and(|first| first.starts_with(start)));
        let (options, &[kind, key, ..]) = words
            .split_at_checked(usize::from(has_options))
            .filter(|_| !line.trim_start().starts_with('#'))?
        else {
            return None;
        };
        let blob = base64::prelude::BASE64_STANDARD.decode(key).ok()?;
        let is_of_its_kind = matches!(fields(&blob)?[..], [name, _, ..] if name == kind.as_bytes());
        is_of_its_kind.then(|| Self {
            options: options.first().copied(),
            kind,
            key,
            blob,
        })
    }

    pub fn rsa_bits(&self) -> Option<usize> {
        let modulus = *fields(&self.blob)?.get(2)?;
        Some(modulus.iter().skip_while(|byte| **byte == 0).count() * 8)
    }
}

/// The key itself, and whether it works: `None` if that can't be told.
pub fn judge<'l>(
    line: &'l str,
    config: &Effective,
    client: Option<IpAddr>,
) -> Option<(&'l str, Option<bool>)> {
    let line = Line::parse(line)?;
    let Line {
        options, kind, key, ..
    } = line;
    let accepted = config
        .get("pubkeyacceptedalgorithms")
        .or(config.get("pubkeyacceptedkeytypes"));
    let fewest_bits = config
        .get("requiredrsasize")
        .and_then(|bits| bits.parse().ok())
        .unwrap_or(FEWEST_RSA_BITS);
    let is_too_short = kind == "ssh-rsa" && line.rsa_bits().is_none_or(|bits| bits < fewest_bits);
    let mut answers = vec![Some(
        !is_too_short
            && accepted
                .is_none_or(|list| list.split(',').any(|algorithm| signs_with(kind, algorithm))),
    )];
    answers.extend(
        options
            .iter()
            .flat_map(|options| split(options, |c| c == ','))
            .map(|option| {
                let (name, value) = option.split_once('=').unwrap_or((option, ""));
                match name.to_ascii_lowercase().as_str() {
                    "from" => client.map_or(Some(true), |client| {
                        has_address(value.trim_matches('"'), client, config.is_on("usedns"))
                    }),
                    "cert-authority" | "principals" | "expiry-time" => None,
                    name => Some(is_among(name, HARMLESS_OPTIONS)),
                }
            }),
    );
    Some((
        key,
        if answers.contains(&Some(false)) {
            Some(false)
        } else {
            answers
                .into_iter()
                .collect::<Option<Vec<_>>>()
                .map(|_| true)
        },
    ))
}
