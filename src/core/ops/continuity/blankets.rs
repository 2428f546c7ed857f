//! Finds the blanket bans: the only ones that are lifted by default.

use std::net::IpAddr;

use super::Whitelist;
use crate::core::base::problem::Problem;
use crate::core::model::netfilter::iptables::{Entry, Rule, Table, Tool};
use crate::core::step::iptables::ChainPath;
use crate::core::view::View;

/// A rule in filter's INPUT that refuses one whitelisted address, and has no other match.
pub struct Blanket {
    pub at: ChainPath,
    pub source: IpAddr,
    pub entry: Entry,
}

pub fn input_of(tool: Tool) -> ChainPath {
    ChainPath {
        tool,
        table: Table::Filter,
        chain: "INPUT".parse().expect("it is a chain's name"),
    }
}

fn banned_outright(rule: &Rule) -> Option<IpAddr> {
    let is_no_match = rule.clauses().all(|clause| {
        matches!(
            (clause.option, clause.value()),
            ("-s" | "--comment" | "--reject-with" | "-j", _) | ("-m", "comment")
        )
    });
    rule.only_address("-s")
        .filter(|_| is_no_match && matches!(rule.target(), Some("DROP" | "REJECT")))
}

/// Last first.
pub fn blankets(view: &View, whitelist: &Whitelist) -> Result<Vec<Blanket>, Problem> {
    let mut found = Vec::new();
    for family in whitelist.families() {
        for at in Tool::all_for(family).map(input_of) {
            let dump = view.iptables_in_use(at.tool)?;
            let entries = dump
                .chain(at.table, at.chain.as_str())
                .map_or(&[][..], |chain| &chain.entries);
            for entry in entries.iter().rev() {
                let Some(source) = banned_outright(&entry.rule)
                    .filter(|source| whitelist.addresses.contains(source))
                else {
                    continue;
                };
                // iptables may leave out a match of a rule that nft made.
                let made_by_nft = entry
                    .id
                    .filter(|id| dump.native_rules.contains(&(at.table, id.handle)));
                let has_no_more = |handle| {
                    let firewall = view.firewall(family).unwrap_or_default();
                    let filter = firewall
                        .iter()
                        .filter(|table| table.label == at.table.name());
                    filter
                        .flat_map(|table| table.rules())
                        .any(|rule| rule.handle == Some(handle) && rule.statements.len() == 2)
                };
                if made_by_nft.is_none_or(|id| has_no_more(id.handle)) {
                    found.push(Blanket {
                        at: at.clone(),
                        source,
                        entry: entry.clone(),
                    });
                }
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rule_with_no_other_match_is_a_blanket_ban() {
        for (rule, is_one) in [
            ("-s 10.0.0.1/32 -j DROP", true),
            (
                "-s fd00::1/128 -m comment --comment -p -j REJECT --reject-with \
                 icmp6-port-unreachable",
                true,
            ),
            ("! -s 10.0.0.1/32 -j DROP", false),
            ("-s 10.0.0.0/31 -j DROP", false),
            ("-s 10.0.0.1/32 -i eth0 -j DROP", false),
            ("-s 10.0.0.1/32 -f -j DROP", false),
            (
                "-s 10.0.0.1/32 -p tcp -j REJECT --reject-with tcp-reset",
                false,
            ),
            ("-s 10.0.0.1/32 -m socket -j DROP", false),
            ("-s 10.0.0.1/32 -g DROP", false),
            ("-s 10.0.0.1/32 -j bans", false),
            ("-d 10.0.0.1/32 -j DROP", false),
        ] {
            assert_eq!(banned_outright(&rule.into()).is_some(), is_one, "{rule}");
        }
    }
}
