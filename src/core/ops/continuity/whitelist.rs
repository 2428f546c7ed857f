//! The addresses that must never be banned outright.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use ipnet::IpNet;

use crate::core::base::problem::Problem;
use crate::core::base::text::{numbered_lines, quoted};
use crate::core::host::fs::files::{self, MIB};
use crate::core::host::net::docker;
use crate::core::host::net::target::TargetName;
use crate::core::model::netfilter::{self, Family};

const USUAL_PLACES: [&str; 2] = [
    "config/wazuh_cluster/etc/lists/active-response-whitelist",
    "/var/ossec/etc/lists/active-response-whitelist",
];
const MOST_ADDRESSES: usize = 10_000;

/// The addresses that have to keep their way into the lab, such as the attack machine's.
#[derive(Clone)]
pub struct Whitelist {
    pub addresses: IndexSet<IpAddr>,
    /// The containers on it that are stopped, or on no network of their own.
    pub without_address: Vec<String>,
}

/// What one line names.
#[derive(Debug, PartialEq)]
enum Entry {
    Address(IpAddr),
    Container(String),
}

impl Entry {
    /// The error says what it is instead.
    fn parse(entry: &str) -> Result<Self, &'static str> {
        // Wazuh's lists have `key:value`, with quotes around a key that has colons itself.
        let keys = [
            Some(entry),
            entry
                .strip_prefix('"')
                .and_then(|rest| Some(rest.split_once('"')?.0)),
            entry.strip_suffix(':'),
            entry.split_once(':').map(|(key, _)| key),
        ];
        let mut keys = keys.into_iter().flatten().map(str::trim);
        match keys.clone().find_map(netfilter::network) {
            Some(net) if net.prefix_len() < net.max_prefix_len() => {
                Err("a subnet, not one address")
            }
            Some(net) => one_address(&net.addr().to_string())
                .map(Self::Address)
                .ok_or("not an address"),
            None => {
                let is_a_name = |name: &str| name.contains(|c: char| c.is_ascii_alphabetic());
                let may_be_ipv6 = entry.matches(':').count() > 1;
                let container = keys.find_map(|key| match key.parse() {
                    Ok(TargetName::Docker(name)) if is_a_name(&name) && !may_be_ipv6 => Some(name),
                    _ => None,
                });
                container.map(Self::Container).ok_or("not an address")
            }
        }
    }
}

impl Whitelist {
    pub fn families(&self) -> BTreeSet<Family> {
        self.addresses
            .iter()
            .map(|&source| Family::of(source))
            .collect()
    }

    pub fn usual_place() -> Result<PathBuf, Problem> {
        let found = USUAL_PLACES
            .into_iter()
            .map(PathBuf::from)
            .find(|path| path.exists());
        found.ok_or_else(|| {
            Problem::invalid(format!(
                "there is no whitelist at {}",
                USUAL_PLACES.join(" or ")
            ))
            .hint("name one with --whitelist, or in the config")
        })
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let text = files::read_named_up_to(path, 4 * MIB)
            .map_err(|problem| problem.within("the whitelist"))?;
        let addresses_of = |name: &str| Ok(docker::inspect(name)?.addresses());
        Self::parse(&text, addresses_of).map_err(|problem| problem.within(path.display()))
    }

    /// `addresses_of` looks a container up.
    pub fn parse(
        text: &str,
        addresses_of: fn(&str) -> Result<Vec<IpNet>, Problem>,
    ) -> Result<Self, Problem> {
        let hint = "write one address or container's name a line; an address may end in /32, \
            /128 or a colon";
        let mut list = Self {
            addresses: IndexSet::new(),
            without_address: Vec::new(),
        };
        for (number, line) in numbered_lines(text) {
            let entry = line.split('#').next().unwrap_or_default().trim();
            if entry.is_empty() {
                continue;
            }
            let refuse = |fault: &str| {
                let entry = quoted(&entry.chars().take(80).collect::<String>());
                Problem::invalid(format!("line {number}: {entry} is {fault}")).hint(hint)
            };
            match Entry::parse(entry).map_err(refuse)? {
                Entry::Address(address) => _ = list.addresses.insert(address),
                Entry::Container(name) => {
                    let addresses = addresses_of(&name)
                        .map_err(|problem| refuse(&format!("not an address, and {problem}")))?;
                    list.without_address
                        .extend(addresses.is_empty().then_some(name));
                    list.addresses.extend(addresses.iter().map(IpNet::addr));
                }
            }
        }
        match list.addresses.len() + list.without_address.len() {
            0 => Err(
                Problem::invalid("the whitelist is empty, so it would protect nobody").hint(hint),
            ),
            1..=MOST_ADDRESSES => Ok(list),
            _ => Err(Problem::invalid(format!(
                "the whitelist is over the limit of {MOST_ADDRESSES} addresses"
            ))
            .hint("list only the attack machines")),
        }
    }
}

/// One literal address that a machine can have.
pub fn one_address(text: &str) -> Option<IpAddr> {
    text.parse::<IpAddr>()
        .ok()
        .map(|address| address.to_canonical())
        .filter(|address| !address.is_unspecified())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn parse(text: &str) -> Result<Whitelist, Problem> {
        Whitelist::parse(text, |_| {
            Err(Problem::invalid("there is no such container"))
        })
    }

    #[test]
    fn a_list_is_addresses_comments_and_blank_lines() {
        let list =
            parse("# red\r\n 10.0.0.1 # kali\r\n\n10.0.0.1/32\nFD00::1/128\n::ffff:10.0.0.2")
                .unwrap();
        assert_eq!(
            Vec::from_iter(list.addresses.iter().map(ToString::to_string)),
            ["10.0.0.1", "fd00::1", "10.0.0.2"]
        );
        for bad in [
            "10.0.0.0/24",
            "fd00::/32",
            "10.0.0.1/128",
            "fd00::g",
            "kali",
            "10.0.0.1 10.0.0.2",
            "10.0.0.:",
            "010.0.0.1",
            "0.0.0.0",
        ] {
            assert!(
                parse(&format!("10.0.0.9\n\n{bad}"))
                    .err()
                    .unwrap()
                    .message
                    .starts_with("line 3"),
                "{bad}"
            );
        }
        assert!(parse("# nobody\n").is_err());
    }

    #[test]
    fn a_line_may_be_one_of_wazuhs_or_name_a_container() {
        let address = |text: &str| Entry::Address(text.parse().unwrap());
        for (line, entry) in [
            ("10.0.0.9:", address("10.0.0.9")),
            ("10.0.0.9 : the attack machine", address("10.0.0.9")),
            (r#""fd00::9":kali"#, address("fd00::9")),
            ("fd00::9:", address("fd00::9")),
            ("fd00::9:1", address("fd00::9:1")),
            ("kali", Entry::Container("kali".into())),
            ("kali:", Entry::Container("kali".into())),
            ("docker:lab-kali-1", Entry::Container("lab-kali-1".into())),
        ] {
            assert_eq!(Entry::parse(line), Ok(entry), "{line}");
        }
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]
        #[test]
        fn every_address_reads_back(address: IpAddr, space in "[ \t]*", comment in "(#[ -~]*)?") {
            let line = format!("{space}{address}{space}{comment}\n");
            let read = parse(&line).ok().map(|list| list.addresses[0]);
            let expected = Some(address.to_canonical()).filter(|address| !address.is_unspecified());
            prop_assert_eq!(read, expected);
        }
    }
}
