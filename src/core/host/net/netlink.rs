//! Asks the kernel one question over netlink.

use std::io;
use std::net::IpAddr;

use netlink_packet_core::{
    DefaultNla, Emitable, NLM_F_ACK, NLM_F_CREATE, NLM_F_DUMP, NLM_F_DUMP_INTR, NLM_F_REQUEST,
    NetlinkBuffer, NetlinkHeader, Nla, NlasIterator,
};
use nix::libc::{NLMSG_DONE, NLMSG_ERROR};
use rustix::buffer::spare_capacity;
use rustix::net::{AddressFamily, Protocol, RecvFlags, SendFlags, SocketFlags, SocketType};

use crate::core::base::text;
use crate::core::model::netfilter::Family;

/// One message to the kernel, without its netlink header.
pub struct Request {
    /// `None` is the routing protocol.
    pub protocol: Option<Protocol>,
    pub kind: u16,
    pub payload: Vec<u8>,
}

impl Request {
    pub fn attribute(mut self, kind: u16, value: &[u8]) -> Self {
        self.payload.extend(encoded(kind, value));
        self
    }

    /// The payload of the one answer.
    pub fn ask(&self) -> io::Result<Vec<u8>> {
        let mut answer = Vec::new();
        self.exchange(0, |payload| answer = payload.to_vec())?;
        Ok(answer)
    }

    /// Makes an object of this kind.
    pub fn create(&self) -> io::Result<()> {
        self.exchange(NLM_F_CREATE | NLM_F_ACK, |_| ())
    }

    /// Hands over the payload of each object of this kind.
    pub fn dump(&self, each: impl FnMut(&[u8])) -> io::Result<()> {
        self.exchange(NLM_F_DUMP, each)
    }

    /// Sends it between `frame`'s two messages, in the one datagram that a transaction needs.
    pub fn commit(&self, frame: [Self; 2]) -> io::Result<()> {
        let [begin, end] = frame;
        let messages = [begin.bytes(0)?, self.bytes(NLM_F_ACK)?, end.bytes(0)?];
        self.send(&messages.concat(), false, |_| ())
    }

    fn exchange(&self, flags: u16, each: impl FnMut(&[u8])) -> io::Result<()> {
        self.send(&self.bytes(flags)?, flags & NLM_F_DUMP != 0, each)
    }

    fn bytes(&self, flags: u16) -> io::Result<Vec<u8>> {
        let mut header = NetlinkHeader::default();
        header.length = u32::try_from(size_of::<nix::libc::nlmsghdr>() + self.payload.len())
            .map_err(io::Error::other)?;
        header.message_type = self.kind;
        header.flags = NLM_F_REQUEST | flags;
        let mut message = Vec::new();
        header.emit(&mut message).map_err(io::Error::other)?;
        message.extend(&self.payload);
        Ok(message)
    }

    fn send(&self, message: &[u8], is_dump: bool, mut each: impl FnMut(&[u8])) -> io::Result<()> {
        let socket = rustix::net::socket_with(
            AddressFamily::NETLINK,
            SocketType::RAW,
            SocketFlags::CLOEXEC,
            self.protocol,
        )?;
        rustix::net::send(&socket, message, SendFlags::empty())?;
        let mut buffer = Vec::with_capacity(1 << 16);
        loop {
            buffer.clear();
            rustix::net::recv(&socket, spare_capacity(&mut buffer), RecvFlags::empty())?;
            let mut rest = &buffer[..];
            while !rest.is_empty() {
                let reply = NetlinkBuffer::new(rest).map_err(io::Error::other)?;
                if reply.flags() & NLM_F_DUMP_INTR != 0 {
                    return Err(io::Error::new(
                        io::ErrorKind::Interrupted,
                        "it changed while it was being read",
                    ));
                }
                if matches!(reply.message_type().into(), NLMSG_DONE | NLMSG_ERROR) {
                    return match reply
                        .payload()
                        .first_chunk()
                        .map_or(0, |code| i32::from_ne_bytes(*code))
                    {
                        0 => Ok(()),
                        code => Err(io::Error::from_raw_os_error(-code)),
                    };
                }
                each(reply.payload());
                rest = rest
                    .get((reply.length() as usize).next_multiple_of(4)..)
                    .unwrap_or_default();
            }
            if !is_dump {
                return Ok(());
            }
        }
    }
}

pub fn encoded(kind: u16, value: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    DefaultNla::new(kind, value.to_vec())
        .emit(&mut bytes)
        .expect("names and addresses fit an attribute");
    bytes
}

pub fn attributes(bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    NlasIterator::new(bytes)
        .into_iter()
        .flatten()
        .map(|attribute| (attribute.kind_bare(), attribute.value()))
}

/// The value of the first attribute of this kind.
pub fn attribute(bytes: &[u8], kind: u16) -> Option<&[u8]> {
    attributes(bytes)
        .find(|&(found, _)| found == kind)
        .map(|(_, value)| value)
}

/// A number in network byte order.
pub fn number(bytes: &[u8], kind: u16) -> Option<u64> {
    Some(
        attribute(bytes, kind)?
            .iter()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)),
    )
}

pub fn string(bytes: &[u8], kind: u16) -> Option<String> {
    Some(text::decode(attribute(bytes, kind)?.strip_suffix(&[0])?))
}

pub fn address(bytes: &[u8]) -> Option<IpAddr> {
    <[u8; 4]>::try_from(bytes)
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from))
        .ok()
}

pub fn octets(address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(v4) => v4.octets().into(),
        IpAddr::V6(v6) => v6.octets().into(),
    }
}

pub fn family_number(family: Family) -> u8 {
    if family == Family::V4 { 2 } else { 10 }
}
