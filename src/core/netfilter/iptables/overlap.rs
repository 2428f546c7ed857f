//! Whether an earlier rule could take packets away from a later one. In doubt, it could.

use ipnet::IpNet;

use super::Rule;
use super::rule::Clause;
use crate::core::netfilter::ports::{Ports, Services};

/// Targets that neither decide a packet's fate nor change it.
const ONLY_WATCH: &[&str] = &["LOG", "NFLOG", "AUDIT", "TRACE"];

/// Both rules are as iptables lists them.
pub fn could_override(earlier: &Rule, later: &Rule) -> bool {
    fn action(rule: &Rule) -> Vec<Clause<'_>> {
        rule.clauses()
            .skip_while(|clause| !matches!(clause.option, "-j" | "-g"))
            .collect()
    }
    // A `recent` match keeps a list, so it matters which rules see a packet.
    let keeps_a_list = later
        .clauses()
        .any(|clause| clause.option == "-m" && clause.value() == "recent");
    let only_watches = earlier
        .target()
        .is_none_or(|target| ONLY_WATCH.contains(&target));
    let harmless = !keeps_a_list && (only_watches || action(earlier) == action(later));
    let apart = earlier
        .clauses()
        .any(|one| later.clauses().any(|other| exclude_each_other(one, other)));
    !harmless && !apart
}

fn exclude_each_other(one: Clause, other: Clause) -> bool {
    if one.negated || other.negated {
        return false;
    }
    let (a, b) = (one.value(), other.value());
    match (one.option, other.option) {
        ("-p", "-p") => a != b,
        ("-s", "-s") | ("-d", "-d") => match (a.parse::<IpNet>(), b.parse::<IpNet>()) {
            (Ok(a), Ok(b)) => !a.contains(&b) && !b.contains(&a),
            _ => false,
        },
        ("-i", "-i") | ("-o", "-o") => {
            let covers = |wild: &str, name: &str| {
                wild.strip_suffix('+')
                    .is_some_and(|stem| name.starts_with(stem))
            };
            a != b && !covers(a, b) && !covers(b, a)
        }
        ("--dport" | "--dports", "--dport" | "--dports")
        | ("--sport" | "--sports", "--sport" | "--sports") => {
            let ports = |list| Ports::parse(list, "", &Services::default());
            let (Ok(a), Ok(b)) = (ports(a), ports(b)) else {
                return false;
            };
            !a.0.iter().any(|a| {
                b.0.iter()
                    .any(|b| a.start() <= b.end() && b.start() <= a.end())
            })
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SSH: &str = "-s 10.0.0.0/24 -i eth0 -p tcp -m tcp --dport 22 -j ACCEPT";

    #[test]
    fn a_rule_that_may_see_the_same_packets_and_do_otherwise_overrides() {
        for earlier in [
            "-j DROP",
            "-j RETURN",
            "-j bans",
            "-s 10.0.0.7/32 -j DROP",
            "-s 10.0.0.0/8 -j DROP",
            "-i eth+ -j DROP",
            "! -p udp -j DROP",
            "-p tcp -m multiport --dports 80,20:25 -j REJECT",
            "-m set --match-set bans src -j DROP",
        ] {
            assert!(could_override(&earlier.into(), &SSH.into()), "{earlier}");
        }
    }

    #[test]
    fn a_rule_for_other_packets_or_with_the_same_outcome_does_not() {
        for earlier in [
            "-j ACCEPT",
            "-j LOG",
            "-p tcp",
            "-p udp -j DROP",
            "-s 10.0.1.0/24 -j DROP",
            "-i wg+ -j DROP",
            "-p tcp -m multiport --dports 80,443 -j DROP",
        ] {
            assert!(!could_override(&earlier.into(), &SSH.into()), "{earlier}");
        }
    }
}
