//! `handrail firewall add`

use anyhow::Result;
use clap::Args;

use super::flags::{RuleArgs, TableArgs, rule_number};
use crate::core::model::netfilter::iptables::ChainName;
use crate::core::ops::firewall::FirewallChange;
use crate::core::step::iptables::Position;

/// Add a rule, first in its chain unless told otherwise
#[derive(Args)]
#[command(
    after_help = "Nothing changes if the same rule is already there with nothing before it that \
        could override it.\n\nExamples:
  sudo handrail firewall add INPUT -p tcp --dport 22 -j ACCEPT
  sudo handrail firewall add -A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT"
)]
pub struct Add {
    /// INPUT, OUTPUT, FORWARD or another chain
    chain: ChainName,
    /// The same as --position
    #[arg(value_parser = rule_number, conflicts_with_all = ["position", "append"])]
    number: Option<usize>,
    #[command(flatten)]
    table: TableArgs,
    /// Make it rule number N
    #[arg(long, value_name = "N", value_parser = rule_number)]
    position: Option<usize>,
    /// Put it last
    #[arg(short = 'A', long, conflicts_with = "position")]
    append: bool,
    #[command(flatten)]
    rule: RuleArgs,
}

impl Add {
    pub fn change(self) -> Result<FirewallChange> {
        let position = match self.position.or(self.number) {
            Some(number) => Position::Number(number),
            None if self.append => Position::Last,
            None => Position::First,
        };
        self.table.chain(self.chain).add(self.rule.into(), position)
    }
}
