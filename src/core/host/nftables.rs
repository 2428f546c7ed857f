//! What nf_tables tells over netlink that iptables' listings leave out.

use std::collections::HashMap;
use std::io;

use super::netlink::{self, Request};
use crate::core::netfilter::Family;
use crate::core::text;

// From linux/netfilter/nf_tables.h.
const SUBSYSTEM: u16 = 10 << 8;
const GET_TABLE: u16 = 1;
const GET_RULE: u16 = 7;
const GET_GENERATION: u16 = 16;
const GENERATION_ID: u16 = 1;
const TABLE_NAME: u16 = 1;
const TABLE_HANDLE: u16 = 4;
const RULE_CHAIN: u16 = 2;
const RULE_HANDLE: u16 = 3;

fn request(kind: u16, family: Option<Family>) -> Request {
    let family = match family {
        None => 0,
        Some(Family::V4) => 2,
        Some(Family::V6) => 10,
    };
    Request {
        protocol: Some(rustix::net::netlink::NETFILTER),
        kind: SUBSYSTEM | kind,
        payload: vec![family, 0, 0, 0],
    }
}

fn field(message: &[u8], kind: u16) -> Option<&[u8]> {
    netlink::attribute(message.get(4..)?, kind)
}

fn number(message: &[u8], kind: u16) -> Option<u64> {
    Some(
        field(message, kind)?
            .iter()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)),
    )
}

fn name(message: &[u8], kind: u16) -> Option<String> {
    Some(text::decode(field(message, kind)?.strip_suffix(&[0])?))
}

/// A number that grows with every change to any nf_tables rule set.
pub fn generation() -> Option<u64> {
    number(&request(GET_GENERATION, None).ask().ok()?, GENERATION_ID)
}

pub struct Handles {
    pub table: u64,
    /// For each chain that has rules, theirs in order.
    pub rules: HashMap<String, Vec<u64>>,
}

pub fn handles(family: Family, table: &str) -> io::Result<Handles> {
    let about_table =
        |kind| request(kind, Some(family)).attribute(TABLE_NAME, format!("{table}\0").as_bytes());
    let table =
        number(&about_table(GET_TABLE).ask()?, TABLE_HANDLE).ok_or(io::ErrorKind::Unsupported)?;
    let mut rules = HashMap::<_, Vec<_>>::new();
    about_table(GET_RULE).dump(|rule| {
        if let Some((chain, handle)) = name(rule, RULE_CHAIN).zip(number(rule, RULE_HANDLE)) {
            rules.entry(chain).or_default().push(handle);
        }
    })?;
    Ok(Handles { table, rules })
}
