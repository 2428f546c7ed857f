//! The applications that handrail looks out for, and which operations concern each.

/// A kind of application that handrail looks for on the host, since a change may disturb it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum App {
    VsCode,
    Docker,
    McpServers,
    Databases,
    WebServers,
}

use super::probes::{DATABASES, WEB_SERVERS};
use App::{Databases, Docker, McpServers, VsCode, WebServers};

const OF_THE_FIREWALL: &str =
    "firewall iptables nftables ufw port chain microsegmentation wireguard";
/// An operation whose name holds one of the words concerns those applications.
const CONCERNS: &[(&str, &[App])] = &[
    (
        "container docker apparmor seccomp namespace image rootless",
        &[Docker],
    ),
    (
        OF_THE_FIREWALL,
        &[Docker, Databases, WebServers, McpServers],
    ),
    (
        "service systemd systemctl enable disable start stop restart daemon",
        &[Docker, WebServers],
    ),
    ("database postgres mysql mongo redis port", &[Databases]),
    ("nginx apache httpd webserver tls cert", &[WebServers]),
];

impl App {
    pub const ALL: [Self; 5] = [VsCode, Docker, McpServers, Databases, WebServers];

    pub fn name(self) -> &'static str {
        match self {
            VsCode => "VS Code",
            Docker => "Docker",
            McpServers => "MCP servers",
            Databases => "Databases",
            WebServers => "Web servers",
        }
    }

    pub fn warning(self) -> &'static str {
        match self {
            VsCode => "VS Code is in use here",
            Docker => "Docker containers may be affected",
            McpServers => "MCP servers may be affected",
            Databases => "database connections may be affected",
            WebServers => "web server traffic may be affected",
        }
    }

    pub fn is_concerned_by(self, operation: &str) -> bool {
        self == VsCode || self.concerns(operation).next().is_some()
    }

    /// Whether it is for more than what the operation does to connections, which a trace can tell.
    pub fn is_concerned_beyond_the_firewall(self, operation: &str) -> bool {
        self == VsCode
            || self
                .concerns(operation)
                .any(|words| words != OF_THE_FIREWALL)
    }

    fn concerns(self, operation: &str) -> impl Iterator<Item = &'static str> {
        let operation = operation.to_lowercase();
        let own = CONCERNS
            .iter()
            .filter(move |(_, apps)| apps.contains(&self));
        own.map(|(words, _)| *words)
            .filter(move |words| words.split(' ').any(|word| operation.contains(word)))
    }

    /// The one that a service is part of, by its port and the program that holds it.
    pub fn behind(port: u16, program: &str) -> Option<Self> {
        if DATABASES.iter().any(|(known, _)| *known == port) {
            Some(Databases)
        } else if WEB_SERVERS.contains(&program) {
            Some(WebServers)
        } else if program == "node" || program.starts_with("python") {
            Some(McpServers)
        } else {
            program.starts_with("sshd").then_some(VsCode)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operation_concerns_the_applications_that_its_words_name() {
        let concerned = |name| {
            App::ALL
                .into_iter()
                .filter(|app| app.is_concerned_by(name))
                .collect::<Vec<_>>()
        };
        assert_eq!(concerned("firewall_iptables_add"), App::ALL);
        assert_eq!(
            concerned("Harden Service STOP"),
            [VsCode, Docker, WebServers]
        );
        assert_eq!(concerned("container seccomp"), [VsCode, Docker]);
        assert_eq!(concerned("postgres tls"), [VsCode, Databases, WebServers]);
        assert_eq!(concerned("harden umask"), [VsCode]);
    }
}
