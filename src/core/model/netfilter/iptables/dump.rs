//! A whole rule set: one IP version, on one back end.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Policy, Rule, Table};

/// Tells a rule from its identical twins. Only the nft back end has such a thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleId {
    pub epoch: u64,
    pub handle: u64,
}

/// A rule as it stands in a chain, with its identity where the back end gives it one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub rule: Rule,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<RuleId>,
}

impl Entry {
    /// Whether they can be one rule, read twice. Without ids, any twin can.
    pub fn may_be(&self, other: &Self) -> bool {
        self.rule == other.rule && (self.id == other.id || self.id.and(other.id).is_none())
    }
}

impl From<Rule> for Entry {
    fn from(rule: Rule) -> Self {
        Self { rule, id: None }
    }
}

/// A chain's rules in order, and its policy, as iptables lists them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    /// Only built-in chains have one.
    pub policy: Option<Policy>,
    pub entries: Vec<Entry>,
    /// Names one life of its table. A reload or a reboot starts another, with new handles.
    pub epoch: Option<u64>,
}

/// The tables and chains that `iptables-save` prints for one IP version on one back end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dump {
    /// The tables that exist, each with its chains by name.
    pub tables: IndexMap<Table, IndexMap<String, Chain>>,
    /// Tables that hold nftables rules which iptables can't show.
    pub foreign: Vec<Table>,
    /// The handles of rules that iptables lists but didn't write, and so may list wrongly.
    pub native_rules: Vec<(Table, u64)>,
    /// nf_tables' count of changes when it was read, if that stood still meanwhile.
    pub generation: Option<u64>,
}

static UNUSED_BUILT_IN: Chain = Chain {
    policy: Some(Policy::Accept),
    entries: Vec::new(),
    epoch: None,
};

impl Dump {
    /// The kernel makes a table on first use, so built-in chains count as always there.
    pub fn chain(&self, table: Table, name: &str) -> Option<&Chain> {
        match self.tables.get(&table) {
            Some(chains) => chains.get(name),
            None => table.has_built_in(name).then_some(&UNUSED_BUILT_IN),
        }
    }

    pub fn chains(&self, table: Table) -> Vec<(&str, &Chain)> {
        match self.tables.get(&table) {
            Some(chains) => chains
                .iter()
                .map(|(name, chain)| (name.as_str(), chain))
                .collect(),
            None => table
                .built_in_chains()
                .iter()
                .map(|&name| (name, &UNUSED_BUILT_IN))
                .collect(),
        }
    }

    pub fn table_mut(&mut self, table: Table) -> &mut IndexMap<String, Chain> {
        self.tables.entry(table).or_insert_with(|| {
            table
                .built_in_chains()
                .iter()
                .map(|&name| (name.into(), UNUSED_BUILT_IN.clone()))
                .collect()
        })
    }

    /// Takes `table` as it is in `other`, which may not have it.
    pub fn replace_table(&mut self, table: Table, mut other: Self) {
        self.tables.shift_remove(&table);
        self.tables.extend(other.tables.shift_remove_entry(&table));
        self.foreign.retain(|&own| own != table);
        self.native_rules.retain(|&(own, _)| own != table);
    }

    /// The chains with a rule that jumps to `name`.
    pub fn callers(&self, table: Table, name: &str) -> Vec<&str> {
        let calls = |chain: &Chain| {
            chain
                .entries
                .iter()
                .any(|entry| entry.rule.target() == Some(name))
        };
        self.chains(table)
            .into_iter()
            .filter(|(_, chain)| calls(chain))
            .map(|(caller, _)| caller)
            .collect()
    }

    /// Whether packets that enter the chain `from` can get to the chain `to`.
    pub fn leads_to(&self, table: Table, from: &str, to: &str) -> bool {
        let mut reached = indexmap::indexset![from];
        let mut visited = 0;
        while let Some(&name) = reached.get_index(visited) {
            let rules = self
                .chain(table, name)
                .into_iter()
                .flat_map(|chain| &chain.entries);
            reached.extend(rules.filter_map(|entry| entry.rule.target()));
            visited += 1;
        }
        reached.contains(to)
    }

    /// One table as `iptables-restore` reads it. The same rules always give the same text.
    pub fn table_text(&self, table: Table) -> String {
        let mut chains = self.chains(table);
        chains.sort_by_key(|&(name, _)| {
            (
                table
                    .built_in_chains()
                    .iter()
                    .position(|&built_in| built_in == name)
                    .unwrap_or(usize::MAX),
                name,
            )
        });
        let mut lines = vec![format!("*{table}")];
        for (name, chain) in &chains {
            lines.push(format!(
                ":{name} {} [0:0]",
                chain.policy.map_or("-".into(), |policy| policy.to_string())
            ));
        }
        for (name, chain) in &chains {
            lines.extend(chain.entries.iter().map(|entry| {
                format!("-A {name} {}", entry.rule.saved_text())
                    .trim_end()
                    .into()
            }));
        }
        lines.join("\n") + "\nCOMMIT\n"
    }

    pub fn text(&self) -> String {
        Table::ALL
            .into_iter()
            .filter(|table| self.tables.contains_key(table))
            .map(|table| self.table_text(table))
            .collect()
    }

    /// Whether the table does anything that a missing one wouldn't.
    pub fn is_used(&self, table: Table) -> bool {
        self.chains(table)
            .iter()
            .any(|(_, chain)| !chain.entries.is_empty() || chain.policy != Some(Policy::Accept))
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.tables
            .values()
            .flat_map(IndexMap::values)
            .flat_map(|chain| &chain.entries)
            .map(|entry| &entry.rule)
    }
}
