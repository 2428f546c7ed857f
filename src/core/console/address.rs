//! Where a console is, and connecting to it.

use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self, UnixDatagram};
use std::str::FromStr;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{printable, quoted};
use crate::core::host::system::signals::Stop;

const CONNECT_WITHIN: Duration = Duration::from_secs(10);
const WAIT_FOR_TURN: Duration = Duration::from_secs(300);

/// The host and TCP port at which a device's console listens.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

/// While it is held, no other handrail on this host types at the console.
pub(super) type Turn = Option<UnixDatagram>;

impl Address {
    pub(super) fn connect(&self, stop: &Stop) -> Result<(TcpStream, Turn), Problem> {
        let unreachable = |cause: &dyn std::fmt::Display| {
            Problem::failed(
                ErrorCode::NoConnection,
                format!("can't connect to {self}: {cause}"),
            )
            .hint(
                "check the address, and that the node is started; a .gns3 file doesn't say which \
                 address its server is on, but --server asks",
            )
        };
        let mut failure = unreachable(&"it has no address");
        for peer in (self.host.as_str(), self.port)
            .to_socket_addrs()
            .map_err(|error| unreachable(&error))?
        {
            let turn = take_turn(peer, stop)?;
            match TcpStream::connect_timeout(&peer, CONNECT_WITHIN) {
                Ok(stream) => return Ok((stream, turn)),
                Err(error) => failure = unreachable(&error),
            }
        }
        Err(failure)
    }
}

/// An abstract socket is a lock that all users share, and that no crash leaves behind.
fn take_turn(peer: SocketAddr, stop: &Stop) -> Result<Turn, Problem> {
    let started = Instant::now();
    while started.elapsed() < WAIT_FOR_TURN && !stop.is_asked() {
        match net::SocketAddr::from_abstract_name(format!("handrail console {peer}"))
            .and_then(|name| UnixDatagram::bind_addr(&name))
        {
            Err(error) if error.kind() == std::io::ErrorKind::AddrInUse => {
                std::thread::sleep(Duration::from_millis(50))
            }
            taken => return Ok(taken.ok()),
        }
    }
    Err(Problem::failed(
        ErrorCode::ConsoleBusy,
        format!("another handrail is using the console at {peer}"),
    )
    .hint("try again when it has finished"))
}

impl FromStr for Address {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let parsed = text
            .trim()
            .trim_start_matches("telnet://")
            .rsplit_once(':')
            .and_then(|(host, port)| {
                let is_plain = |c: char| c.is_alphanumeric() || "-_.:%".contains(c);
                let host = Some(host.trim_matches(['[', ']']))
                    .filter(|host| !host.is_empty() && host.chars().all(is_plain))?;
                Some(Self {
                    host: host.into(),
                    port: port.parse().ok().filter(|&port| port > 0)?,
                })
            });
        parsed.ok_or_else(|| {
            Problem::invalid(format!("{} is not a host and port", quoted(text)))
                .hint("write, for example: R1=127.0.0.1:5000")
        })
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let host = printable(&self.host);
        let port = self.port;
        if host.contains(':') {
            write!(f, "[{host}]:{port}")
        } else {
            write!(f, "{host}:{port}")
        }
    }
}
