//! `handrail firewall list`

use clap::Args;

use super::flags::TableArgs;
use crate::cli::request::Request;
use crate::cli::ui::{Output, Render};
use crate::core::api::firewall::{self, ListRequest, ListedChain, ListedTable, Listing};
use crate::core::base::text;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::{ChainName, Policy};

/// Show all that filters this host, and which tool manages it
#[derive(Args)]
#[command(
    after_help = "-v adds the packets and bytes that each rule has matched.\n\nExamples:\n  sudo \
        handrail firewall list\n  \
        sudo handrail firewall list PREROUTING -t nat"
)]
pub struct List {
    /// Only this chain
    chain: Option<ChainName>,
    #[command(flatten)]
    table: TableArgs,
}

impl List {
    pub fn request(self) -> Request {
        let request = ListRequest {
            family: Family::v6_if(self.table.ipv6),
            table: self.table.table,
            chain: self.chain,
        };
        Request::call(move |context| firewall::list(context, &request))
    }
}

impl Render for Listing {
    fn remarks_before(&self, out: &Output) {
        self.error
            .iter()
            .for_each(|error| out.note(&format!("{error}, so its rules have no numbers")));
    }

    fn remarks_after(&self, out: &Output) {
        let own_view = match self.managers.first() {
            Some(&"ufw") => "handrail firewall ufw status",
            Some(&"firewalld") => "firewall-cmd --list-all",
            _ => return,
        };
        if !out.is_json() {
            out.note(&format!("for only what you have allowed: sudo {own_view}"));
        }
    }

    fn text(&self) -> String {
        let is_idle =
            |chain: &ListedChain| chain.rules.is_empty() && chain.policy == Some(Policy::Accept);
        let has_others = !self.other_tables.is_empty();
        let is_unused = has_others && self.chains.iter().all(is_idle);
        let is_plain = !has_others && self.managers.iter().all(|name| *name == "iptables");
        let head = (!is_plain).then(|| format!("Managed by {}.", text::list(&self.managers)));
        let chains = self.chains.iter().filter(|_| !is_unused).map(chain_text);
        let others = self.other_tables.iter().map(table_text);
        Vec::from_iter(head.into_iter().chain(chains).chain(others)).join("\n\n")
    }
}

fn table_text(table: &ListedTable) -> String {
    let lines = table.rules.lines().filter(|line| !line.trim().is_empty());
    let lines = lines.map(|line| format!("\n  {}", text::printable(&line.replace('\t', "  "))));
    format!(
        "Table {} ({}){}",
        text::printable(&table.name),
        table.manager,
        String::from_iter(lines)
    )
}

fn chain_text(chain: &ListedChain) -> String {
    let mut text = format!("Chain {}", chain.name);
    if let Some(policy) = chain.policy {
        text += &format!(" (policy {policy})");
    }
    if chain.rules.is_empty() {
        text += "\n      no rules";
    }
    for listed in &chain.rules {
        let counters = listed
            .packets
            .zip(listed.bytes)
            .map(|(packets, bytes)| format!("{packets:>9} packets {bytes:>12} bytes  "));
        text += &format!(
            "\n{:>4}  {}{}",
            listed.number,
            counters.unwrap_or_default(),
            listed.rule
        );
    }
    text
}
