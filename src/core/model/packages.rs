//! dpkg's list of packages.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub const STATUS: &str = "/var/lib/dpkg/status";
pub const INFO: &str = "/var/lib/dpkg/info";
/// The files that maintainer scripts manage by way of ucf, each after its package's name.
pub const UCF_REGISTRY: &str = "/var/lib/ucf/registry";

/// The installed packages, by name.
pub type Packages = BTreeMap<String, Package>;

/// One installed package.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Package {
    pub version: String,
    /// Its configuration files, each with the hash of the version that it came with.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub conffiles: BTreeMap<String, String>,
}

pub fn parse(status: &str) -> Packages {
    let package = |stanza: &str| {
        let field = |name: &str| stanza.lines().find_map(|line| line.strip_prefix(name));
        let state = field("Status: ")?.rsplit(' ').next()?;
        let listed = stanza
            .split_once("\nConffiles:\n")
            .map_or("", |(_, rest)| rest);
        let conffiles = listed.lines().map_while(|line| {
            let line = line
                .trim_end_matches(" remove-on-upgrade")
                .trim_end_matches(" obsolete");
            let (path, hash) = line.strip_prefix(' ')?.rsplit_once(' ')?;
            Some((path.into(), hash.into()))
        });
        let package = Package {
            version: field("Version: ")?.into(),
            conffiles: conffiles.collect(),
        };
        let is_there = state != "not-installed" && state != "config-files";
        is_there.then_some((field("Package: ")?.into(), package))
    };
    status.split("\n\n").filter_map(package).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_that_has_left_only_its_configuration_is_not_installed() {
        let all = super::parse(
            "Package: a\nStatus: install ok installed\nVersion: 1\nConffiles:\n /etc/a b 12\n /etc/c 34 obsolete\n\
             Description: x\n y z\n\nPackage: b\nStatus: deinstall ok config-files\nVersion: 2\n",
        );
        assert_eq!(Vec::from_iter(all.keys()), ["a"]);
        assert_eq!(
            format!("{:?}", all["a"].conffiles),
            r#"{"/etc/a b": "12", "/etc/c": "34"}"#
        );
    }
}
