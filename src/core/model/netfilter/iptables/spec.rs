//! A rule as a user asks for it: checked once, then spelled for iptables.

use std::net::IpAddr;

use ipnet::IpNet;

use super::{ChainName, Rule, Table, extra, target};
use crate::core::base::problem::Problem;
use crate::core::base::text::{self, quoted};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::{self, PROTOCOLS};
use crate::core::model::netfilter::ports::{Ports, Services};

const LONGEST_COMMENT: usize = 255;
const LONGEST_INTERFACE: usize = 15;
/// What one multiport match holds; a range counts twice.
const MOST_PORTS: usize = 15;

/// That lists of sources and destinations make.
const MOST_RULES: usize = 20_000;

/// A source and a destination. `None` is any.
type Pair = (Option<IpNet>, Option<IpNet>);

const PROTOCOLS_WITH_PORTS: &[&str] = &["tcp", "udp", "sctp", "dccp", "udplite"];

/// The flags as they were typed.
#[derive(Debug, Default, PartialEq)]
pub struct RuleFlags {
    pub protocol: Option<String>,
    pub source: Option<String>,
    pub destination: Option<String>,
    pub in_interface: Option<String>,
    pub out_interface: Option<String>,
    pub source_ports: Option<String>,
    pub destination_ports: Option<String>,
    pub comment: Option<String>,
    pub target: Option<String>,
    pub extra: Vec<String>,
}

/// The parts of a rule that a user asks for, from which iptables' arguments are made.
#[derive(Clone, Debug)]
pub struct RuleSpec {
    pub family: Family,
    protocol: Option<String>,
    source: Option<IpNet>,
    destination: Option<IpNet>,
    in_interface: Option<String>,
    out_interface: Option<String>,
    source_ports: Option<Ports>,
    destination_ports: Option<Ports>,
    comment: Option<String>,
    target: Option<String>,
    extra: Vec<String>,
}

impl RuleFlags {
    /// One rule for each pair of source and destination, as iptables makes them.
    pub fn check(self, ipv6: bool, services: &Services) -> Result<Vec<RuleSpec>, Problem> {
        if self == Self::default() {
            return Err(Problem::invalid("no rule was given")
                .hint("describe one, as in: -p tcp --dport 22 -j ACCEPT"));
        }
        extra::check(&self.extra)?;
        let sources = networks(self.source.as_deref())?;
        let destinations = networks(self.destination.as_deref())?;
        let in_extra: Vec<IpNet> = extra::addresses(&self.extra)
            .map(network)
            .collect::<Result<_, _>>()?;
        let pairs = pairs(&sources, &destinations)?;

        let protocol = self
            .protocol
            .as_deref()
            .map(protocol)
            .transpose()?
            .flatten();
        let ports = |list: Option<String>| {
            list.map(|list| ports(&list, protocol.as_deref(), services))
                .transpose()
        };
        let spec = RuleSpec {
            family: Family::V4,
            source: None,
            destination: None,
            in_interface: self.in_interface.map(interface).transpose()?,
            out_interface: self.out_interface.map(interface).transpose()?,
            source_ports: ports(self.source_ports)?,
            destination_ports: ports(self.destination_ports)?,
            comment: self.comment.map(comment).transpose()?,
            target: self
                .target
                .map(|name| name.parse::<ChainName>().map(|_| name))
                .transpose()?,
            extra: self.extra,
            protocol,
        };
        let ipv6 = ipv6 || extra::implies_ipv6(&spec.extra);
        let for_pair = |(source, destination): (Option<IpNet>, Option<IpNet>)| {
            let named = Vec::from_iter(in_extra.iter().copied().chain(source).chain(destination));
            let family = family(ipv6, &named, spec.protocol.as_deref())?;
            Ok(RuleSpec {
                family,
                source,
                destination,
                ..spec.clone()
            })
        };
        pairs.into_iter().map(for_pair).collect()
    }
}

/// Each source with each destination of its IP version. None may be left without a partner.
fn pairs(sources: &[Option<IpNet>], destinations: &[Option<IpNet>]) -> Result<Vec<Pair>, Problem> {
    let fits = |one: &Option<IpNet>, other: &Option<IpNet>| {
        one.zip(*other)
            .is_none_or(|(one, other)| one.addr().is_ipv4() == other.addr().is_ipv4())
    };
    for (side, others) in [(sources, destinations), (destinations, sources)] {
        if let Some(Some(lone)) = side
            .iter()
            .find(|one| !others.iter().any(|other| fits(one, other)))
        {
            let family = Family::of(lone.addr());
            let message = format!(
                "{} is {family}, but the rule is for {}",
                lone.addr(),
                family.other()
            );
            return Err(
                Problem::invalid(message).hint("give -s and -d addresses of the same IP versions")
            );
        }
    }
    if sources.len() * destinations.len() > MOST_RULES {
        return Err(
            Problem::invalid(format!("that is over the limit of {MOST_RULES} rules"))
                .hint("put the addresses in an ipset, and match that"),
        );
    }
    let all = sources
        .iter()
        .flat_map(|&source| destinations.iter().map(move |&to| (source, to)));
    Ok(all
        .filter(|(source, destination)| fits(source, destination))
        .collect())
}

impl RuleSpec {
    /// Fits the rule to its chain. As in iptables, a chain called `drop` is not the target DROP.
    pub fn for_chain(
        mut self,
        table: Table,
        chain: &ChainName,
        is_chain: impl Fn(&str) -> bool,
    ) -> Result<Self, Problem> {
        if let Some(name) = self.target.as_deref().filter(|name| !is_chain(name)) {
            self.target = Some(target::built_in(name).unwrap_or(name).into());
        }
        let refuse = |message: String, hint: &str| Err(Problem::invalid(message).hint(hint));
        match (chain.as_str(), self.target.as_deref()) {
            ("INPUT" | "PREROUTING", _) if self.out_interface.is_some() => refuse(
                format!("packets in {chain} have no outgoing interface"),
                "use -i instead of -o",
            ),
            ("OUTPUT" | "POSTROUTING", _) if self.in_interface.is_some() => refuse(
                format!("packets in {chain} have no incoming interface"),
                "use -o instead of -i",
            ),
            (_, Some(target)) if Table::Mangle.has_built_in(target) || target == chain.as_str() => {
                refuse(
                    format!("a rule in {chain} can't jump to {target}"),
                    "jump to a target such as ACCEPT, or to another chain of your own",
                )
            }
            (_, Some(target @ ("DROP" | "REJECT"))) if table == Table::Nat => refuse(
                format!("the nat table can't {target}"),
                "filter in the filter table: leave out -t",
            ),
            (_, Some(target @ ("DNAT" | "SNAT" | "MASQUERADE" | "REDIRECT" | "NETMAP")))
                if table != Table::Nat =>
            {
                refuse(
                    format!("{target} works only in the nat table"),
                    "add -t nat",
                )
            }
            _ => Ok(self),
        }
    }

    /// The words to give iptables.
    pub fn spelled(&self) -> Rule {
        let address = |net: IpNet| {
            if net.prefix_len() == net.max_prefix_len() {
                net.addr().to_string()
            } else {
                net.to_string()
            }
        };
        let mut words = Words::default();
        words.option("-p", self.protocol.as_ref());
        words.option("-s", self.source.map(address));
        words.option("-d", self.destination.map(address));
        words.option("-i", self.in_interface.as_ref());
        words.option("-o", self.out_interface.as_ref());
        self.matches_and_target(&mut words, false);
        words.0.into_iter().collect()
    }

    /// How iptables will list the rule; only a guess unless [`Self::listing_is_certain`].
    pub fn listed(&self) -> Rule {
        let address = |net: Option<IpNet>| {
            net.filter(|net| net.prefix_len() > 0)
                .map(|net| net.trunc())
        };
        let mut words = Words::default();
        words.option("-s", address(self.source));
        words.option("-d", address(self.destination));
        words.option("-i", self.in_interface.as_ref());
        words.option("-o", self.out_interface.as_ref());
        words.option("-p", self.protocol.as_ref());
        self.matches_and_target(&mut words, true);
        if self.target.as_deref() == Some("REJECT") && self.extra.is_empty() {
            let icmp = if self.family == Family::V4 {
                "icmp"
            } else {
                "icmp6"
            };
            words.option("--reject-with", Some(format!("{icmp}-port-unreachable")));
        }
        words.0.into_iter().collect()
    }

    /// Whether every version of iptables accepts this rule and lists it as [`Self::listed`] says.
    pub fn listing_is_certain(&self, table: Table) -> bool {
        let plain_target = self.target.as_deref().is_none_or(|target| {
            !target::is_extension(target) || (target == "REJECT" && table == Table::Filter)
        });
        // The C library prints the addresses just above :: in a form of its own.
        let odd_address = |net: &IpNet| match net.network() {
            IpAddr::V6(v6) => (2..1 << 48).contains(&v6.to_bits()),
            IpAddr::V4(_) => false,
        };
        let all_ports = |ports: &Ports| ports.0 == [0..=u16::MAX];
        self.extra.is_empty()
            && plain_target
            && matches!(
                self.protocol.as_deref(),
                None | Some("tcp" | "udp" | "icmp")
            )
            && !self.source.iter().chain(&self.destination).any(odd_address)
            && !self
                .source_ports
                .iter()
                .chain(&self.destination_ports)
                .any(all_ports)
            && !self
                .in_interface
                .iter()
                .chain(&self.out_interface)
                .any(|name| name == "+")
    }

    fn matches_and_target(&self, words: &mut Words, name_the_protocol_match: bool) {
        let protocol = self.protocol.as_deref();
        let given = [
            ("--sport", &self.source_ports),
            ("--dport", &self.destination_ports),
        ];
        let (lists, singles): (Vec<_>, Vec<_>) = given
            .into_iter()
            .filter_map(|(option, ports)| Some((option, ports.as_ref()?)))
            .partition(|(_, ports)| ports.0.len() > 1 || protocol == Some("udplite"));
        // Single ports go first: once multiport is loaded, `--dport` abbreviates its `--dports`.
        words.option(
            "-m",
            protocol.filter(|_| name_the_protocol_match && !singles.is_empty()),
        );
        for (option, ports) in singles {
            words.option(option, Some(ports));
        }
        for (option, ports) in lists {
            words.option("-m", Some("multiport"));
            words.option(&format!("{option}s"), Some(ports));
        }

        // The extra words may be the target's own options, which have to follow it.
        let target = self.target.as_deref();
        let target_first = !self.extra.is_empty() && target.is_some_and(target::is_extension);
        words.option("-j", target.filter(|_| target_first));
        words.0.extend_from_slice(&self.extra);
        words.option("-m", self.comment.as_ref().map(|_| "comment"));
        words.option("--comment", self.comment.as_ref());
        words.option("-j", target.filter(|_| !target_first));
    }
}

#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn option(&mut self, name: &str, value: Option<impl ToString>) {
        self.0.extend(
            value
                .into_iter()
                .flat_map(|value| [name.into(), value.to_string()]),
        );
    }
}

fn networks(list: Option<&str>) -> Result<Vec<Option<IpNet>>, Problem> {
    match list {
        Some(list) => list
            .split(',')
            .map(|item| network(item.trim()).map(Some))
            .collect(),
        None => Ok(vec![None]),
    }
}

fn network(text: &str) -> Result<IpNet, Problem> {
    let parsed =
        match text.split_once('/') {
            None => text.parse::<IpAddr>().ok().map(IpNet::from),
            Some((address, mask)) => address.parse().ok().and_then(|address: IpAddr| match mask
                .parse::<IpAddr>(
            ) {
                Ok(mask) if mask.is_ipv4() == address.is_ipv4() => {
                    IpNet::with_netmask(address, mask).ok()
                }
                _ if mask.starts_with('+') => None,
                _ => IpNet::new(address, mask.parse().ok()?).ok(),
            }),
        };
    parsed.ok_or_else(|| {
        Problem::invalid(format!("{} is not an IP address or network", quoted(text))).hint(
            if text.starts_with('!') {
                "a negation stands before its option, as in: ! -s 10.0.0.0/8"
            } else {
                "give one like 192.0.2.7, 10.0.0.0/8 or 2001:db8::/32; host names are not looked up"
            },
        )
    })
}

fn family(ipv6: bool, named: &[IpNet], protocol: Option<&str>) -> Result<Family, Problem> {
    let of = |family| named.iter().find(|net| Family::of(net.addr()) == family);
    let is_v6 = ipv6 || protocol == Some("icmpv6") || of(Family::V6).is_some();
    match (is_v6, of(Family::V4)) {
        (true, Some(net)) => Err(Problem::invalid(format!(
            "{} is IPv4, but the rule is for IPv6",
            net.addr()
        ))
        .hint("make one rule for each IP version")),
        (true, None) if protocol == Some("icmp") => Err(Problem::invalid(
            "an IPv6 rule for -p icmp would match nothing",
        )
        .hint("use -p icmpv6")),
        (true, None) => Ok(Family::V6),
        (false, _) => Ok(Family::V4),
    }
}

/// `None` is every protocol.
fn protocol(text: &str) -> Result<Option<String>, Problem> {
    let digits = text.parse::<u8>().ok().filter(|_| !text.starts_with('+'));
    let number = digits
        .map(u128::from)
        .or_else(|| numbers::named(PROTOCOLS, text));
    let Some(number) = number else {
        return Err(
            Problem::invalid(format!("{} is not a protocol", quoted(text)))
                .hint("give tcp, udp, icmp, icmpv6, sctp, all, or a number up to 255"),
        );
    };
    let known = PROTOCOLS
        .iter()
        .find(|&&(_, known)| u128::from(known) == number);
    Ok((number != 0).then(|| known.map_or_else(|| number.to_string(), |(name, _)| (*name).into())))
}

fn ports(list: &str, protocol: Option<&str>, services: &Services) -> Result<Ports, Problem> {
    let Some(protocol) = protocol.filter(|name| PROTOCOLS_WITH_PORTS.contains(name)) else {
        return Err(
            Problem::invalid("a port needs a protocol that has ports").hint("add -p tcp or -p udp")
        );
    };
    let ports = Ports::parse(list, protocol, services)?;
    if ports.0.contains(&(0..=0)) {
        return Err(Problem::invalid("0 is not a port that anything can use")
            .hint("ports run from 1 to 65535"));
    }
    let size: usize = ports.0.iter().map(|range| range.len().min(2)).sum();
    if size > MOST_PORTS {
        return Err(Problem::invalid(format!(
            "a rule holds at most {MOST_PORTS} ports, and a range counts as two"
        ))
        .hint("split the list over several rules"));
    }
    Ok(ports)
}

fn interface(name: String) -> Result<String, Problem> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-.:@".contains(c);
    let stem = name.strip_suffix('+').unwrap_or(&name);
    if (1..=LONGEST_INTERFACE).contains(&name.len())
        && stem.chars().all(allowed)
        && !name.starts_with('-')
    {
        return Ok(name);
    }
    Err(
        Problem::invalid(format!("{} is not an interface name", quoted(&name))).hint(format!(
            "give up to {LONGEST_INTERFACE} characters, like eth0, or eth+ for all that start so"
        )),
    )
}

fn comment(text: String) -> Result<String, Problem> {
    if text.contains(text::is_unprintable) {
        return Err(
            Problem::invalid("a comment is one line, with no control characters")
                .hint(format!("take them out of {}", quoted(&text))),
        );
    }
    if text.len() > LONGEST_COMMENT {
        return Err(
            Problem::invalid(format!("the comment is {} bytes long", text.len())).hint(format!(
                "iptables keeps at most {LONGEST_COMMENT}: shorten it"
            )),
        );
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tcp(flags: RuleFlags) -> Result<Vec<RuleSpec>, Problem> {
        RuleFlags {
            protocol: Some("TCP".into()),
            ..flags
        }
        .check(false, &Services::default())
    }

    #[test]
    fn address_lists_make_a_rule_for_each_pair() {
        let flags = RuleFlags {
            source: Some("10.0.0.1, 10.1.2.3/255.255.0.0".into()),
            ..Default::default()
        };
        let listed: Vec<_> = tcp(flags)
            .unwrap()
            .iter()
            .map(|spec| spec.listed().to_string())
            .collect();
        assert_eq!(listed, ["-s 10.0.0.1/32 -p tcp", "-s 10.1.0.0/16 -p tcp"]);
    }

    #[test]
    fn an_address_after_the_dashes_picks_the_ip_version() {
        let flags = RuleFlags {
            extra: vec!["!".into(), "-s".into(), "fd00::/8".into()],
            ..Default::default()
        };
        assert_eq!(tcp(flags).unwrap()[0].family, Family::V6);
    }

    #[test]
    fn what_is_no_literal_address_is_refused() {
        for bad in [
            "",
            "example.org",
            "10.0.0",
            "010.0.0.1",
            "10.0.0.1/33",
            "10.0.0.1/",
            "10.0.0.1/+8",
            "::1/255.0.0.0",
            "1.2.3.4;id",
        ] {
            assert!(network(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_chain_of_that_exact_name_beats_a_target_in_another_case() {
        let spec = tcp(RuleFlags {
            target: Some("reject".into()),
            ..Default::default()
        })
        .unwrap()
        .remove(0);
        let spelled = |exists: bool| {
            spec.clone()
                .for_chain(Table::Filter, &"INPUT".parse().unwrap(), |_| exists)
                .unwrap()
                .spelled()
        };
        assert_eq!(spelled(true).target(), Some("reject"));
        assert_eq!(spelled(false).target(), Some("REJECT"));
    }
}
