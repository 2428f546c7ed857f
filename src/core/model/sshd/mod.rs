//! sshd's configuration, and whom it lets in. A model: it does no I/O.

mod config;
mod edit;
pub mod keys;
mod lists;
pub mod login;
pub mod stand_in;
pub mod wildcard;

use std::collections::HashMap;

use wildmatch::WildMatch;

pub use self::config::Config;
pub use self::edit::{DROP_IN, Setting};
pub use self::lists::{Wish, granted};

pub const MAIN: &str = "/etc/ssh/sshd_config";
pub const USUAL_PAM_SERVICE: &str = "sshd";

/// The values that `sshd -T` prints, by key in lower case.
#[derive(Clone, Default, PartialEq)]
pub struct Effective(HashMap<String, Vec<String>>);

impl Effective {
    pub fn listen_addresses(&self) -> impl Iterator<Item = std::net::SocketAddr> {
        let lines = self.all("listenaddress").iter();
        lines.filter_map(|line| line.split(' ').next()?.parse().ok())
    }

    pub fn parse(dump: &str) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for (key, value) in dump.lines().filter_map(|line| line.split_once(' ')) {
            all.entry(key.to_ascii_lowercase())
                .or_default()
                .push(value.into());
        }
        Self(all)
    }

    pub fn all(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// `None` for `none` too.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key)
            .first()
            .map(String::as_str)
            .filter(|value| *value != "none")
    }

    /// `None` without `UsePAM`.
    pub fn pam_service(&self) -> Option<String> {
        let named = self.all("pamservicename").first();
        self.is_on("usepam")
            .then(|| pam_service(named.map_or(USUAL_PAM_SERVICE, String::as_str)))
    }

    fn is_on(&self, key: &str) -> bool {
        self.get(key) == Some("yes")
    }
}

/// libpam drops a folder, and reads the name in lower case.
fn pam_service(named: &str) -> String {
    let name = named.rsplit('/').next().unwrap_or(named);
    name.to_ascii_lowercase()
}

/// Whether a list of wildcards and subnets, some perhaps negated, has the address. `None` if that
/// takes DNS.
fn has_address(list: &str, address: std::net::IpAddr, uses_dns: bool) -> Option<bool> {
    let is_it = |pattern: &str| {
        pattern.parse::<ipnet::IpNet>().map_or_else(
            |_| WildMatch::new(pattern).matches(&address.to_string()),
            |net| net.contains(&address),
        )
    };
    // One network with host bits set voids the whole list.
    let is_malformed = |pattern: &str| {
        pattern
            .trim_start_matches('!')
            .parse()
            .is_ok_and(|net: ipnet::IpNet| net != net.trunc())
    };
    if list
        .split(',')
        .any(|pattern| is_malformed(pattern) || pattern.strip_prefix('!').is_some_and(is_it))
    {
        return Some(false);
    }
    let has_names = uses_dns
        && list
            .split(',')
            .any(|pattern| pattern.contains(char::is_alphabetic) && !pattern.contains(':'));
    Some(list.split(',').any(is_it)).filter(|is_listed| *is_listed || !has_names)
}
