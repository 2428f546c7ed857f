//! How a cut is put to the user: the connection, the rule, and what to do about it.

use super::guarded::{Guarded, Need};
use crate::core::checks::{IF_MEANT, hints};
use crate::core::model::netfilter::iptables::Table;
use crate::core::model::netfilter::numbers::transport_name;
use crate::core::model::netfilter::trace::Hit;
use crate::core::model::netfilter::{Family, SEGMENT};
use crate::core::step::Step;
use crate::core::step::iptables::{Edit, IptablesStep, Position};
use crate::core::view::{FirewallManager, View};

pub fn cut(guarded: &Guarded, need: Need, hit: &Hit) -> String {
    let name = &guarded.name;
    let cause = hit.foreseen();
    match need {
        Need::Connect if guarded.connection(Need::StayUp).is_some() => {
            format!(
                "{name} would stay up, but this would stop that client from connecting again\n  \
                 {cause}"
            )
        }
        Need::ConnectAt(port) => format!(
            "this would stop the client of {name} from connecting again at port {port}, where \
             sshd listens by then\n  {cause}"
        ),
        Need::ConnectLater => format!(
            "the client of {name} could connect again only until a set's element expires at its timeout\n  then {cause}"
        ),
        Need::FindNeighbour => {
            let protocol = if guarded.family() == Family::V6 {
                "neighbour discovery"
            } else {
                "ARP"
            };
            format!("this would cut {name} within a minute, by dropping {protocol}\n  {cause}")
        }
        Need::StayUp | Need::Connect => format!("this would cut {name}\n  {cause}"),
    }
}

pub fn may_cut(guarded: &Guarded, doubts: &[String]) -> String {
    format!(
        "this might cut {}; that depends on what handrail can't decide:\n  {}",
        guarded.name,
        doubts.join("\n  ")
    )
}

pub fn way_out(guarded: &Guarded, need: Need, hit: &Hit, step: &Step, before: &View) -> String {
    let protocol = transport_name(guarded.protocol);
    let port = match need {
        Need::ConnectAt(port) => port,
        _ => guarded.served().port(),
    };
    let connection = guarded.connection(Need::Connect);
    let sources = connection.and_then(|it| hints::sources(it, before));
    let is_a_ports = hit.from_client && need != Need::FindNeighbour && before.is_local();
    let open = connection
        .filter(|_| is_a_ports)
        .map(|it| hints::open(port, it, before));
    let main_tool = before.firewall_tools().unwrap_or_default().first().copied();
    let matches = match (need, hit.from_client) {
        (Need::FindNeighbour, _) if guarded.family() == Family::V6 => "-p icmpv6".into(),
        (Need::FindNeighbour, _) => return "leave ARP alone on that interface".into(),
        (_, true) => {
            let from = sources
                .as_ref()
                .map_or(String::new(), |all| format!("-s {all} "));
            format!("{from}-p {protocol} --dport {port}")
        }
        (_, false) => format!("-p {protocol} --sport {port}"),
    };
    let allow = |step: &IptablesStep, chain: &str| {
        format!(
            "handrail firewall add {chain}{} {matches} -j ACCEPT",
            step.at.flags()
        )
    };
    match step {
        _ if hit.at.is_some_and(|at| at.chain.starts_with(SEGMENT)) => {
            format!("add {} to the segment's --allow", guarded.tuple.source.ip())
        }
        _ if need == Need::ConnectLater => {
            format!("let it in for good first: {}", open.unwrap_or_default())
        }
        Step::Sysctl(_) => format!(
            "first have the rules accept {protocol} port {port} in any state, and its replies"
        ),
        Step::Service(_) if open.is_some() => {
            format!("allow it first: {}", open.unwrap_or_default())
        }
        Step::Iptables(step) => {
            // The chain that loses the packet may be another than the one that changes.
            let is_own_table = |label: &str| label.ends_with(step.at.table.name());
            let chain = hit
                .at
                .filter(|at| is_own_table(&at.table.label))
                .map_or(step.at.chain.as_str(), |at| at.chain);
            match &step.edit {
                Edit::Insert { position, .. }
                    if *position != Position::Last
                        && *position != Position::Back
                        && chain == step.at.chain.as_str()
                        && step.number() == Some(1) =>
                {
                    format!(
                        "narrow the rule, or allow it first and put this rule after that, with \
                         --position 2: {}",
                        allow(step, chain)
                    )
                }
                Edit::Delete { .. } => format!(
                    "add the rule that replaces this one first, as in: {}",
                    allow(step, chain)
                ),
                Edit::Policy { .. }
                    if chain == "INPUT"
                        && step.at.table == Table::Filter
                        && main_tool == Some(FirewallManager::IPTABLES) =>
                {
                    format!(
                        "allow it first: {}",
                        open.unwrap_or_else(|| allow(step, chain))
                    )
                }
                _ => format!("allow it first: {}", allow(step, chain)),
            }
        }
        Step::Command(command)
            if command.words[0] == "ufw" && hit.from_client && need != Need::FindNeighbour =>
        {
            match hit.rule() {
                Some(_) => format!(
                    "narrow the rule, or allow it ahead of the others: handrail firewall ufw \
                     prepend allow from {} to any port {port} proto {protocol}",
                    guarded.tuple.source.ip()
                ),
                None if before.ufw_is_on() => {
                    format!("allow it first: {}", open.unwrap_or_default())
                }
                // Until it is on, ufw is not the tool that a port is opened in.
                None => {
                    let rule = match sources {
                        Some(_) => format!(
                            "from {} to any port {port} proto {protocol}",
                            guarded.tuple.source.ip()
                        ),
                        None => format!("{port}/{protocol}"),
                    };
                    format!("allow it first: handrail firewall ufw allow {rule}")
                }
            }
        }
        Step::Command(command) if command.words[0] == "firewall-cmd" && is_a_ports => {
            let zone = command.effects.iter().find_map(|effect| match effect {
                Step::Firewalld(runtime) => runtime.difference.new_zone(),
                _ => None,
            });
            let client = guarded.tuple.source.ip();
            match zone {
                _ if command.words.iter().any(|it| it.starts_with("--remove")) => {
                    format!(
                        "let your client in by another rule first: {}",
                        open.unwrap_or_default()
                    )
                }
                Some(zone) => format!(
                    "allow it first in the zone that it would meet: handrail firewall firewalld -- --zone={zone} \
                     --add-rich-rule='rule family=ipv{} source address={client} port port={port} \
                     protocol={protocol} accept'",
                    guarded.family().version()
                ),
                None => IF_MEANT.into(),
            }
        }
        _ if need == Need::FindNeighbour => {
            "have the new rules accept ICMPv6 in both directions".into()
        }
        _ => format!(
            "have the new rules accept {protocol} port {port} from {}, and its replies",
            guarded.tuple.source.ip()
        ),
    }
}
