//! Which files' contents must never be shown.

use std::path::Path;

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
