//! `handrail firewall list`

use anyhow::{Result, bail};
use clap::Args;
use serde_json::{Value, json};

use super::flags::TableArgs;
use crate::cli::global::Global;
use crate::cli::output::Output;
use crate::core::netfilter::Family;
use crate::core::netfilter::iptables::{Chain, ChainName};
use crate::core::problem::Exit;

use crate::core::step::iptables::ChainPath;

/// Show a table's rules, with their numbers
#[derive(Args)]
#[command(
    after_help = "Examples:\n  sudo handrail firewall list\n  sudo handrail firewall list PREROUTING -t nat"
)]
pub struct List {
    /// Only this chain
    chain: Option<ChainName>,
    #[command(flatten)]
    table: TableArgs,
}

impl List {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let table = self.table.table;
        let (tool, dump) = global.look(|view| {
            let tool = view.host.default_tool(Family::v6_if(self.table.ipv6));
            Ok((tool, view.iptables_with(tool, table)?))
        })?;
        let mut chains = dump.chains(table);
        if let Some(chain) = self.chain {
            chains.retain(|(name, _)| *name == chain.as_str());
            if chains.is_empty() {
                bail!(
                    ChainPath {
                        tool,
                        table,
                        chain: chain.clone()
                    }
                    .no_such_chain(&dump, chain.as_str(), false)
                );
            }
        }
        out.result(
            || json!({ "family": tool.family, "backend": tool.backend, "table": table, "chains": chains.iter().map(chain_json).collect::<Value>() }),
            || chains.iter().map(chain_text).collect::<Vec<_>>().join("\n\n"),
        );
        Ok(Exit::Done)
    }
}

fn chain_json((name, chain): &(&str, &Chain)) -> Value {
    let rules = (1..)
        .zip(&chain.entries)
        .map(|(number, entry)| json!({ "number": number, "rule": entry.rule.to_string() }));
    json!({ "name": name, "policy": chain.policy, "rules": rules.collect::<Value>() })
}

fn chain_text((name, chain): &(&str, &Chain)) -> String {
    let policy = chain
        .policy
        .map_or(String::new(), |policy| format!(" (policy {policy})"));
    let rules: String = (1..)
        .zip(&chain.entries)
        .map(|(number, entry)| format!("\n{number:>4}  {}", entry.rule))
        .collect();
    format!(
        "Chain {name}{policy}{}",
        if rules.is_empty() {
            "\n      no rules"
        } else {
            &rules
        }
    )
}
