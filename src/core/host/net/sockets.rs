//! The host's sockets, from sock_diag: `/proc/net/tcp` walks a table that can take 10 ms to read.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use super::netlink::{self, Request};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{self, printable};
use crate::core::host::Host;
use crate::core::host::system::process::Process;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::TCP;
use crate::core::model::netfilter::trace::Tuple;

// From linux/sock_diag.h and linux/inet_diag.h.
const BY_FAMILY: u16 = 20;
const REQUEST_SIZE: usize = 56;
const ANSWER_SIZE: usize = 72;
const ESTABLISHED: u32 = 1 << 1;
const UNCONNECTED: u32 = 1 << 7;
const LISTENING: u32 = 1 << 10;
const V6_ONLY: u16 = 11;

/// Whether a socket waits for clients or has a peer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Listening,
    Connected,
}

/// One open socket, as the kernel reports it.
#[derive(Clone, Debug, PartialEq)]
pub struct Socket {
    pub protocol: u8,
    pub local: SocketAddr,
    pub remote: SocketAddr,
    /// The index of the interface that it is tied to, or 0.
    pub interface: u32,
    pub user: u32,
    pub inode: u32,
    /// Whether it listens on IPv6 and takes IPv4 too.
    pub is_dual: bool,
}

/// Whether the calling thread's namespace has a Unix socket whose name ends so.
pub fn is_bound(name: &str) -> bool {
    let sockets = std::fs::read("/proc/thread-self/net/unix").unwrap_or_default();
    text::decode(&sockets)
        .lines()
        .any(|line| line.ends_with(name))
}

impl Socket {
    /// From its peer to it.
    pub fn tuple(&self) -> Tuple {
        Tuple {
            source: self.remote,
            destination: self.local,
        }
    }

    /// Whether, as a listener, it takes connections to the address `own`.
    pub fn serves(&self, own: IpAddr) -> bool {
        let bound = self.local.ip();
        let has_its_version = bound.is_ipv4() == own.is_ipv4() || self.is_dual;
        bound == own || bound.is_unspecified() && has_its_version
    }
}

impl Host {
    pub fn sockets(&self, protocol: u8, role: Role) -> Result<Vec<Socket>, Problem> {
        if self.is_behind_exec() {
            let message = "can't list the sockets: docker exec doesn't show them";
            return Err(Problem::failed(ErrorCode::Failed, message));
        }
        let states = match role {
            Role::Connected => ESTABLISHED,
            Role::Listening if protocol == TCP => LISTENING,
            Role::Listening => UNCONNECTED,
        };
        let mut sockets = Vec::new();
        for family in Family::ALL {
            let mut payload = [
                [netlink::family_number(family), protocol, 0, 0],
                states.to_ne_bytes(),
            ]
            .concat();
            payload.resize(REQUEST_SIZE, 0);
            let request = Request {
                protocol: Some(rustix::net::netlink::SOCK_DIAG),
                kind: BY_FAMILY,
                payload,
            };
            request
                .dump(|answer| sockets.extend(read(answer, family, protocol)))
                .map_err(|error| {
                    Problem::failed(
                        ErrorCode::Failed,
                        format!("can't list the sockets: {error}"),
                    )
                })?;
        }
        Ok(sockets)
    }

    /// The name of a process that holds the socket, and whether that has loaded libwrap.
    pub fn wrapped_holder(&self, inode: u32) -> Option<(String, bool)> {
        let holds = |process: &Process| process.sockets().is_ok_and(|all| all.contains(&inode));
        let holder = Process::all_by_name().ok()?.into_iter().find(holds)?;
        let code = std::fs::read(format!("/proc/{}/maps", holder.pid)).ok()?;
        Some((holder.name, text::decode(&code).contains("/libwrap.")))
    }

    /// The name of a process that holds each socket, by inode. This reads all of /proc.
    pub fn socket_holders(&self) -> HashMap<u32, String> {
        let processes = Process::all_by_name().unwrap_or_default();
        let held = processes.iter().flat_map(|process| {
            process
                .sockets()
                .unwrap_or_default()
                .into_iter()
                .map(|inode| (inode, printable(&process.name)))
        });
        held.collect()
    }
}

fn read(answer: &[u8], family: Family, protocol: u8) -> Option<Socket> {
    let (fixed, attributes) = answer.split_at_checked(ANSWER_SIZE)?;
    let word =
        |at: usize| u32::from_ne_bytes([fixed[at], fixed[at + 1], fixed[at + 2], fixed[at + 3]]);
    let end = |port: usize, address: usize| {
        let address =
            netlink::address(&fixed[address..address + if family == Family::V4 { 4 } else { 16 }])?;
        Some(SocketAddr::new(
            address.to_canonical(),
            u16::from_be_bytes([fixed[port], fixed[port + 1]]),
        ))
    };
    let is_dual = netlink::number(attributes, V6_ONLY) == Some(0);
    Some(Socket {
        protocol,
        local: end(4, 8)?,
        remote: end(6, 24)?,
        interface: word(40),
        user: word(64),
        inode: word(68),
        is_dual,
    })
}
