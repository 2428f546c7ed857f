//! Credentials that are written out, as against references to them and placeholders.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use super::wiring::Word;
use crate::core::base::text::is_among;

/// The forms that issuers give their tokens.
static ISSUED: LazyLock<Regex> = pattern!(
    r"(?x-u) \b(?: gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{40,} | glpat-[\w-]{20,}
        | sk-[\w-]{24,} | [sr]k_(?:live|test)_\w{16,} | xox[abprs]-[\w-]{20,}
        | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35} | (?:hf|npm|ntn|sbp)_[A-Za-z0-9]{30,}
        | eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,} )
    | -----BEGIN\x20[A-Z\x20]*PRIVATE\x20KEY"
);
static IN_URL: LazyLock<Regex> =
    pattern!(r"://[^/\s:@]*:([^/\s@]+)@|://([A-Za-z0-9_-]{20,})@|\w:([^/\s@]+)@tcp\(");
/// `name=value`, `--name=value`, `Name: value` and `"name": "value"`.
static ASSIGNED: LazyLock<Regex> = pattern!(concat!(
    r#"([A-Za-z][A-Za-z0-9_-]*)\\?["']?\s*[=:]\s*\\?["']?"#,
    r#"((?:(?i:bearer|basic|token)\s+)?[^\s"'&;,\\/?=][^\s"'&;,\\]*)?"#,
));
/// The password of `curl -u name:password`. To other programs, such as docker, `-u` names a group there.
static LOGIN: LazyLock<Regex> = pattern!(concat!(
    r"\bcurl(?:\.exe)?\s(?:[^|;]*?\s)??(?:-[A-Za-z]*[uU]\s*|--(?:proxy-)?user[\s=]+)",
    r#"["']?[^\s:"']*:([^\s"']+)"#,
));
static PLACEHOLDER: LazyLock<Regex> = pattern!(concat!(
    r"(?i)\$\{|\$\(|^\$\w+$|%\w+%|\{\{|^[<\[{]|[>\]}]$|://",
    r"|your|xxxx|\.\.\.|…|\*\*\*|example|change.?me|placeholder|replace|insert|[-_ ]here",
    r"|todo|dummy|redacted|^(env|file|keychain):",
    r"|^(true|false|null|none|enabled|disabled|required|optional|prompt)$",
));

const SECRET_WORDS: &str = "key apikey token secret password passwd pass pwd passphrase \
    credential credentials auth authorization pat cookie";
/// A name that ends so is about a secret, and is not one.
const ABOUT_ONE: &str = "file path dir url uri id name type mode env var header method provider \
    endpoint port ttl timeout limit count scope scopes prefix enabled";

fn parts(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (c, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        spaced.extend((c.is_ascii_uppercase() && before.is_ascii_lowercase()).then_some(' '));
        spaced.push(c.to_ascii_lowercase());
    }
    spaced
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty())
        .map(Into::into)
        .collect()
}

fn is_real(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_a_name = !has_digit
        && (value.chars().all(|c| c.is_ascii_uppercase() || c == '_')
            || ["key", "token", "secret", "pass", "pwd"]
                .iter()
                .any(|word| lower.contains(word)));
    let is_a_path =
        value.starts_with(['/', '~']) || value.starts_with("./") || value.get(1..3) == Some(":\\");
    !is_a_name && !is_a_path && !PLACEHOLDER.is_match(value)
}

/// Whether a variable, an option or a header of this name and value is a credential.
pub fn is_credential(name: &str, value: &str) -> bool {
    let parts = parts(name);
    let is_password = parts
        .iter()
        .any(|part| part.ends_with("password") || is_among(part, "passwd pass pwd passphrase"));
    let is_secret = is_password
        || parts.iter().any(|part| {
            is_among(part, SECRET_WORDS)
                || ["token", "apikey"].iter().any(|end| part.ends_with(end))
        });
    if !is_secret
        || parts.last().is_some_and(|last| is_among(last, ABOUT_ONE))
        || parts
            .iter()
            .any(|part| is_among(part, "public publishable max no"))
    {
        return false;
    }
    let value = value.trim();
    let value = value
        .strip_prefix("${")
        .and_then(|reference| reference.strip_suffix('}')?.split_once(":-"))
        .map_or(value, |(_, default)| default);
    let value = value
        .split_once(' ')
        .filter(|(scheme, _)| is_among(&scheme.to_ascii_lowercase(), "bearer basic token"))
        .map_or(value, |(_, token)| token.trim());
    // A token is random, where a setting such as `oauth2` or `service-account` is a word.
    let has = |kind: fn(&u8) -> bool| value.bytes().any(|byte| kind(&byte));
    let looks_random = value.len() >= 12
        && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
        && !value.contains(' ');
    (looks_random || is_password && value.len() >= 6) && !value.starts_with('-') && is_real(value)
}

/// Whether a text has one anywhere in it.
pub fn holds_credential(text: &str) -> bool {
    ISSUED.find_iter(text).any(|token| {
        token.as_str().starts_with('-')
            || is_real(token.as_str())
                && token
                    .as_str()
                    .contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    }) || IN_URL.captures_iter(text).any(|found| {
        found
            .iter()
            .skip(1)
            .flatten()
            .any(|password| is_real(password.as_str()))
    }) || has_assigned(text)
}

/// Whether a command line gives curl a password.
pub fn logs_in(words: &[Word]) -> bool {
    let line = Vec::from_iter(words.iter().map(|word| word.text.as_str())).join(" ");
    let is_a_name = |text: &str| text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let mut passwords = LOGIN
        .captures_iter(&line)
        .map(|found| found.extract::<1>().1[0]);
    passwords.any(|password| !PLACEHOLDER.is_match(password) && !is_a_name(password))
}

fn has_assigned(text: &str) -> bool {
    let mut from = 0;
    // From the end of each name, since a value may be an assignment itself: `--env=TOKEN=…`.
    while let Some((name, value)) = ASSIGNED
        .captures_at(text, from)
        .and_then(|found| Some((found.get(1)?, found.get(2))))
    {
        if value.is_some_and(|value| is_credential(name.as_str(), value.as_str())) {
            return true;
        }
        from = name.end();
    }
    false
}
