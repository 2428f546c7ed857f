//! What must never be shown: some files' contents, and parts of some commands.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

use super::text;

const NAMES: &[&str] = &[
    "shadow",
    "gshadow",
    "opasswd",
    "htpasswd",
    "netrc",
    "pgpass",
    "env",
    "credentials",
];
const ENDINGS: &[&str] = &[
    ".key",
    "_key",
    ".keytab",
    ".secret",
    ".secrets",
    ".p12",
    ".pfx",
    "privatekey",
];
/// Keys, and the password hashes of crypt(3). In lower case.
const MARKS: &[&str] = &[
    "private key--",
    "private key block",
    "privatekey",
    "presharedkey",
    "psk=",
    "password=",
    "password =",
    "secret=",
    "secret_access_key",
    ":$y$",
    ":$6$",
    ":$5$",
    ":$1$",
    ":$2a$",
    ":$2b$",
    ":$2y$",
    ":!$",
];

/// The words after which a device's command holds a secret.
static SECRET_IN_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let keywords = concat!(
        r"(\S*[-_])?(pass(w\w*)?|secr?(et)?|token|key|key-string|psk|community|cipher|md5)",
        r"|sshpass|auth|priv|authentication|pas?|2c|ena\w* [ps]\w*|curl.* (-u|--user)",
    );
    let pattern = format!(
        concat!(
            r"(?im)(?<keyword>(^[ \t]*|[^|\s]\s+)({keywords})[ =]+)\S.*",
            r"|(?<login>://[^/:\s]+:)[^@\s]+|(?<option>^\s*mysql\w* .*?-p)\S+",
            r"|^.*\|\s*((sudo\s+)?(ch)?passwd|sudo\s+-S)\b",
        ),
        keywords = keywords
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A command for a device, as it may be shown and recorded.
pub fn masked(command: &str) -> String {
    SECRET_IN_COMMAND
        .replace_all(command, "${keyword}${login}${option}***")
        .into()
}

/// A line of a device's configuration, masked, and marked so that a change to its secret still shows.
pub fn sealed(line: &str) -> String {
    let hidden = masked(line);
    if hidden == line || is_sealed(line) {
        return line.into();
    }
    // Too short to find the secret by.
    let mark = text::hex(&Sha256::digest(line.trim())[..2]);
    format!("{hidden} (#{mark})")
}

pub fn is_sealed(line: &str) -> bool {
    line.contains("***")
        && line
            .rsplit_once(" (#")
            .is_some_and(|(_, mark)| mark.len() == "0000)".len())
}

pub fn is_secret(path: &Path, content: &str) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let stem = name
        .trim_start_matches('.')
        .split(['.', '-', '~'])
        .next()
        .unwrap_or_default();
    let content = content.to_lowercase();
    NAMES.contains(&stem)
        || ENDINGS.iter().any(|end| name.ends_with(end))
        || MARKS.iter().any(|mark| content.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_masked_from_its_secret_on() {
        for (command, shown) in [
            ("username a secret 0 b", "username a secret ***"),
            ("snmp-server community b RO", "snmp-server community ***"),
            (
                "ip ospf message-digest-key 1 md5 b",
                "ip ospf message-digest-key ***",
            ),
            ("copy ftp://a:b@c/d e", "copy ftp://a:***@c/d e"),
            ("echo a:b | chpasswd", "***"),
            (" password 7 b", " password ***"),
            ("ena s b", "ena s ***"),
            ("standby 1 authentication b", "standby 1 authentication ***"),
            ("curl -u a:b c", "curl -u ***"),
            ("mysql -pb c", "mysql -p*** c"),
            (
                "show run | include password a",
                "show run | include password ***",
            ),
            ("passive-interface lo", "passive-interface lo"),
        ] {
            assert_eq!(masked(command), shown);
        }
    }

    #[test]
    fn a_secret_is_known_by_its_name_or_by_what_it_holds() {
        for (path, content, secret) in [
            ("/etc/shadow-", "", true),
            ("/etc/ssh/ssh_host_rsa_key", "", true),
            ("/tmp/copy", "root:$y$j9T$abc:1:", true),
            ("/etc/wireguard/wg0.conf", "PrivateKey = x", true),
            ("/etc/ssl/a.pem", "-----BEGIN EC PRIVATE KEY-----", true),
            ("/etc/ssh/ssh_host_rsa_key.pub", "ssh-rsa AAAA", false),
            ("/etc/environment", "A=b", false),
            ("/etc/passwd", "root:x:0:0", false),
        ] {
            assert_eq!(is_secret(Path::new(path), content), secret, "{path}");
        }
    }
}
