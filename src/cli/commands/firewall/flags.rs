//! iptables' own flags, shared by the firewall commands.

use clap::Args;

use crate::core::base::problem::Problem;
use crate::core::base::text::quoted;
use crate::core::model::netfilter::iptables::{ChainName, RuleFlags, Table};
use crate::core::ops::firewall::NamedChain;

/// Which table, of which IP version.
#[derive(Args)]
pub struct TableArgs {
    /// filter, nat, mangle, raw or security
    #[arg(short, long, default_value = "filter")]
    pub table: Table,
    /// Use the IPv6 rules; an IPv6 address in a rule implies it
    #[arg(short = '6', long)]
    pub ipv6: bool,
}

impl TableArgs {
    pub fn chain(self, chain: ChainName) -> NamedChain {
        NamedChain {
            ipv6: self.ipv6,
            table: self.table,
            chain,
        }
    }
}

/// What a rule matches, and what it does.
#[derive(Args)]
#[command(next_help_heading = "The rule")]
pub struct RuleArgs {
    /// tcp, udp, icmp, icmpv6, all, or another name or number
    #[arg(short, long, alias = "proto")]
    protocol: Option<String>,
    /// An address or network; a comma-separated list makes a rule for each
    #[arg(short, long, alias = "src", value_name = "ADDRESS")]
    source: Option<String>,
    /// An address or network, or a list of them
    #[arg(short, long, alias = "dst", value_name = "ADDRESS")]
    destination: Option<String>,
    /// The interface that packets come in on; eth+ is all that start with eth
    #[arg(short, long, value_name = "NAME")]
    in_interface: Option<String>,
    /// The interface that packets leave by
    #[arg(short, long, value_name = "NAME")]
    out_interface: Option<String>,
    /// Source ports, written like --dport
    #[arg(long, aliases = ["sports", "source-port"], value_name = "PORTS")]
    sport: Option<String>,
    /// Destination ports: 22, 8000:8100, 80,443 or https
    #[arg(long, aliases = ["dports", "destination-port"], value_name = "PORTS")]
    dport: Option<String>,
    /// ACCEPT, DROP, REJECT, another target, or a chain
    #[arg(short, long, value_name = "TARGET")]
    jump: Option<String>,
    /// One line of text, up to 255 bytes; write --comment=-x if it starts with a dash
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    /// Further matches, negations and target options, in iptables' words; the -- is optional
    #[arg(last = true, value_name = "MATCH")]
    extra: Vec<String>,
}

impl From<RuleArgs> for RuleFlags {
    fn from(args: RuleArgs) -> Self {
        Self {
            protocol: args.protocol,
            source: args.source,
            destination: args.destination,
            in_interface: args.in_interface,
            out_interface: args.out_interface,
            source_ports: args.sport,
            destination_ports: args.dport,
            comment: args.comment,
            target: args.jump,
            extra: args.extra,
        }
    }
}

/// A rule's number in its chain.
pub fn rule_number(text: &str) -> Result<usize, Problem> {
    text.parse::<std::num::NonZeroU32>()
        .map(|number| number.get() as usize)
        .map_err(|_| {
            Problem::invalid(format!("{} is not a rule number", quoted(text)))
                .hint("rules are numbered from 1, as `handrail firewall list` shows")
        })
}
