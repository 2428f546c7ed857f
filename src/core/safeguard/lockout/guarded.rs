//! The connections that a change is checked against, and all that each needs in order to work.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use crate::core::host::network::{self, LiveNetwork};
use crate::core::host::sockets::{Role, Socket};
use crate::core::host::ssh::Whose;
use crate::core::host::{Host, files};
use crate::core::netfilter::numbers::{self, TCP};
use crate::core::netfilter::trace::{Connection, Phase, Tuple};
use crate::core::netfilter::{Family, is_link_local, ports};
use crate::core::problem::Problem;
use crate::core::safety::BlockerCode;
use crate::core::text::quoted;

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    StayUp,
    Connect,
    FindNeighbour,
}

pub struct Guarded {
    /// As in "this would cut …".
    pub name: String,
    /// `None` where a cut is only worth a warning.
    pub code: Option<BlockerCode>,
    pub protocol: u8,
    /// As the client sends it.
    pub tuple: Tuple,
    /// The socket that it has to reach. `None` for whichever it reaches now.
    pub server: Option<SocketAddr>,
    pub needs: Vec<(Need, Connection)>,
}

impl Guarded {
    pub fn family(&self) -> Family {
        Family::of(self.tuple.source.ip())
    }

    pub fn connection(&self, wanted: Need) -> Option<&Connection> {
        self.needs
            .iter()
            .find(|(need, _)| *need == wanted)
            .map(|(_, connection)| connection)
    }

    /// For a client that has to be able to make `connection` afresh.
    fn connecting(
        what: &str,
        code: Option<BlockerCode>,
        connection: Connection,
        network: &LiveNetwork,
    ) -> Self {
        let Connection {
            protocol, tuple, ..
        } = connection;
        let (client, own) = (tuple.source.ip(), tuple.destination.ip());
        let finding = network.neighbour_finding(client, own, connection.interface.as_deref());
        let needs = [(
            Need::Connect,
            Connection {
                is_busy: true,
                ..connection
            },
        )]
        .into_iter()
        .chain(finding.map(|finding| (Need::FindNeighbour, finding)));
        Self {
            name: format!("{what} ({client} → {})", tuple.destination),
            code,
            protocol,
            tuple,
            server: None,
            needs: needs.collect(),
        }
    }

    fn open(
        what: &str,
        code: Option<BlockerCode>,
        socket: &Socket,
        host: &Host,
        network: &LiveNetwork,
    ) -> Self {
        let served = Tuple {
            source: socket.remote,
            destination: socket.local,
        };
        let entry = host.tracked(socket);
        // Conntrack may have taken it up from one of the server's packets.
        let tuple = entry.as_ref().map_or(served, |entry| {
            if entry.original == served.reversed() {
                entry.reply
            } else {
                entry.original
            }
        });
        let interface =
            network::interface_name(socket.interface).filter(|_| is_link_local(socket.remote.ip()));
        let open = Connection {
            protocol: socket.protocol,
            tuple,
            phase: Phase::Open { served, entry },
            interface,
            user: Some(socket.user),
            is_busy: true,
        };

        // The next connection comes from another port, which the kernel picks near this one.
        let next = SocketAddr::new(tuple.source.ip(), tuple.source.port() ^ 2);
        let again = Connection {
            phase: Phase::New,
            tuple: Tuple {
                source: next,
                ..tuple
            },
            ..open.clone()
        };
        let mut guarded = Self::connecting(what, code, again, network);
        guarded.needs.insert(0, (Need::StayUp, open));
        Self {
            server: Some(socket.local),
            ..guarded
        }
    }
}

pub fn logins(host: &Host, network: &LiveNetwork) -> io::Result<Vec<Guarded>> {
    // handrail came in through its own network namespace.
    if host.target().is_some() {
        return Ok(Vec::new());
    }
    let logins = host.logins()?;
    let open = logins.all.iter().map(|login| {
        let theirs = login
            .user
            .as_ref()
            .map_or("someone else's".into(), |user| format!("{user}'s"));
        let (what, code) = match login.whose {
            Whose::Yours => ("your SSH connection".into(), Some(BlockerCode::LOCKOUT)),
            Whose::MaybeYours => (
                "what may be your SSH connection".into(),
                Some(BlockerCode::LOCKOUT),
            ),
            Whose::SomeoneElses => (format!("{theirs} SSH connection"), None),
        };
        Guarded::open(&what, code, &login.socket, host, network)
    });
    let departed = logins.departed.map(
        |Tuple {
             source,
             destination,
         }| {
            Guarded::connecting(
                "your SSH connection, which has since closed",
                Some(BlockerCode::LOCKOUT),
                Connection::new(TCP, source, destination),
                network,
            )
        },
    );
    Ok(open.chain(departed).collect())
}

/// What `--protect` names: a client, and the port on this host that it has to reach.
#[derive(Clone, Debug, PartialEq)]
pub struct Protected {
    client: IpAddr,
    port: u16,
    protocol: u8,
}

impl FromStr for Protected {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let parts = text.trim().rsplit_once(':').and_then(|(client, service)| {
            let (port, protocol) = service.split_once('/').unwrap_or((service, "tcp"));
            Some((
                client.trim_matches(['[', ']']).parse::<IpAddr>().ok()?,
                port,
                numbers::transport_named(protocol)?,
            ))
        });
        let (client, port, protocol) = parts.ok_or_else(|| {
            Problem::invalid(format!("{} is not a client and a port", quoted(text))).hint("write one address and the port on this host: 10.0.0.7:5432, [fd00::7]:443 or 10.0.0.7:53/udp")
        })?;
        Ok(Self {
            client: client.to_canonical(),
            port: ports::single(port, numbers::transport_name(protocol), &files::services())?,
            protocol,
        })
    }
}

impl Protected {
    /// A new connection to each address that the service may be at, and those that are open now.
    pub(super) fn guarded(&self, host: &Host, network: &LiveNetwork) -> Vec<Guarded> {
        let (what, code) = ("the protected connection", Some(BlockerCode::PROTECTED));
        let on_its_port = |role| {
            host.sockets(self.protocol, role)
                .unwrap_or_default()
                .into_iter()
                .filter(|socket| socket.local.port() == self.port)
        };
        let facing = network.facing(self.client, None).own;
        let bound = on_its_port(Role::Listening).map(|socket| socket.local.ip());
        let bound = bound.filter(|&own| {
            Family::of(own) == Family::of(self.client)
                && !own.is_unspecified()
                && !own.is_loopback()
        });
        let addresses: indexmap::IndexSet<_> = [facing].into_iter().chain(bound).collect();

        let new = addresses.into_iter().map(|own| {
            let connection =
                Connection::from_client(self.protocol, self.client, (own, self.port).into());
            Guarded::connecting(what, code, connection, network)
        });
        // One of a pool stands for all.
        let open = on_its_port(Role::Connected)
            .find(|socket| socket.remote.ip() == self.client)
            .map(|socket| Guarded::open(what, code, &socket, host, network));
        let is_covered = |new: &Guarded| {
            open.as_ref()
                .is_some_and(|open| open.tuple.destination == new.tuple.destination)
        };
        let new: Vec<_> = new.filter(|new| !is_covered(new)).collect();
        open.into_iter().chain(new).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::netfilter::numbers::UDP;

    #[test]
    fn a_protected_connection_is_one_address_and_one_port() {
        for (text, client, port, protocol) in [
            ("10.0.0.7:5432", "10.0.0.7", 5432, TCP),
            ("[fd00::7]:53/UDP", "fd00::7", 53, UDP),
            (" fd00::7:22 ", "fd00::7", 22, TCP),
        ] {
            assert_eq!(
                text.parse(),
                Ok(Protected {
                    client: client.parse().unwrap(),
                    port,
                    protocol
                })
            );
        }
        for bad in [
            "",
            "10.0.0.7",
            "fd00::7",
            "10.0.0.0/24:22",
            "db:5432",
            "10.0.0.7:0",
            "10.0.0.7:70000",
            "10.0.0.7:1/icmp",
        ] {
            assert!(bad.parse::<Protected>().is_err(), "{bad}");
        }
    }
}
