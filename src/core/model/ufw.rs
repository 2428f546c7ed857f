//! The file in which ufw keeps the user's rules. Each is a `### tuple ###` line, which ufw reads
//! back, and the lines for iptables that it made of that.

use std::net::IpAddr;

use super::netfilter::{self, ports::Ports};
use super::rewrite::Rewrite;

const START: &str = "### tuple ### ";

pub fn rules_file(address: IpAddr) -> &'static str {
    if address.is_ipv4() {
        "/etc/ufw/user.rules"
    } else {
        "/etc/ufw/user6.rules"
    }
}

/// What takes `address` out of the first rule of `chain` that refuses it on many ports.
pub fn sparing(address: IpAddr, by_destination: bool, chain: &str, text: &str) -> Option<Rewrite> {
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    (0..lines.len()).find_map(|place| {
        let tuple = Vec::from_iter(lines[place].strip_prefix(START)?.split_whitespace());
        let [
            action,
            _protocol,
            ports,
            destination,
            source_ports,
            source,
            ..,
        ] = tuple[..]
        else {
            return None;
        };
        let named = if by_destination { destination } else { source };
        let network = netfilter::network_around(address, named)?;
        let own = lines[place + 1..]
            .iter()
            .take_while(|line| line.starts_with("-A "));
        let block = &lines[place..=place + own.count()];
        // ufw writes a blank line before each, and writes the file anew when it reloads.
        let place = place
            .checked_sub(1)
            .filter(|&before| lines[before] == "\n")?;
        let is_wide = |ports: &str| ports == "any" || Ports::are_many(ports);
        let is_it = (action.contains("deny") || action.contains("reject"))
            && is_wide(ports)
            && is_wide(source_ports)
            && block
                .iter()
                .any(|line| line.split(' ').nth(1) == Some(chain));
        let banning = format!("\n{}", block.concat());
        let pieces = netfilter::all_but(address, network).into_iter();
        let blocks =
            pieces.map(|piece| banning.replace(&format!(" {named} "), &format!(" {piece} ")));
        let sparing = blocks.collect();
        is_it.then_some(Rewrite {
            place,
            banning,
            sparing,
        })
    })
}
