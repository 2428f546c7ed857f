//! The parts of a host that steps change.

use std::fmt;
use std::path::PathBuf;

use crate::core::base::text;
use crate::core::host::net::target::Target;

/// Something on the host that only one change at a time may have its hands on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// All of it, since any rule can change what another does.
    Firewall,
    /// The links, addresses, routes and routing rules.
    Network,
    File(PathBuf),
    Sysctl(String),
    Service(String),
    AuditRules,
    Mount(String),
    /// A lab device's configuration, by the device's name.
    Device(String),
    Elsewhere(Target, Box<Resource>),
}

impl Resource {
    pub fn is_per_namespace(&self) -> bool {
        matches!(self, Self::Firewall | Self::Network)
            || matches!(self, Self::Sysctl(key) if key.starts_with("net."))
    }

    pub fn into_file(self) -> Option<PathBuf> {
        if let Self::File(path) = self {
            Some(path)
        } else {
            None
        }
    }

    /// The word by which the safeguards know it.
    pub fn subject(&self) -> &'static str {
        match self {
            Self::Firewall => "firewall",
            Self::File(_) => "file",
            Self::Sysctl(_) => "sysctl",
            Self::Service(_) => "service",
            Self::Network
            | Self::AuditRules
            | Self::Mount(_)
            | Self::Device(_)
            | Self::Elsewhere(..) => "",
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Firewall => f.write_str("the firewall"),
            Self::File(path) => f.write_str(&text::of_path(path)),
            Self::Network => f.write_str("the network"),
            Self::AuditRules => f.write_str("the audit rules"),
            Self::Sysctl(name) | Self::Service(name) | Self::Mount(name) => f.write_str(name),
            Self::Device(name) => write!(f, "the configuration of {}", text::printable(name)),
            Self::Elsewhere(target, resource) => write!(f, "{resource} of {}", target.name),
        }
    }
}
