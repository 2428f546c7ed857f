//! The host's sockets, from sock_diag: `/proc/net/tcp` walks a table that can take 10 ms to read.

use std::io;

use super::Host;
use super::netlink::Request;

// From linux/sock_diag.h and linux/inet_diag.h.
const BY_FAMILY: u16 = 20;
const REQUEST_SIZE: usize = 56;
const INET: u8 = 2;
const INET6: u8 = 10;
const TCP: u8 = 6;
const LISTENING: u32 = 1 << 10;

impl Host {
    pub fn listening_tcp_ports(&self) -> io::Result<Vec<u16>> {
        let mut ports = Vec::new();
        for family in [INET, INET6] {
            let mut payload = [[family, TCP, 0, 0], LISTENING.to_ne_bytes()].concat();
            payload.resize(REQUEST_SIZE, 0);
            let request = Request {
                protocol: Some(rustix::net::netlink::SOCK_DIAG),
                kind: BY_FAMILY,
                payload,
            };
            request.dump(|socket| {
                if let [_, _, _, _, high, low, ..] = *socket {
                    ports.push(u16::from_be_bytes([high, low]));
                }
            })?;
        }
        Ok(ports)
    }
}
