//! A view's firewall: as iptables lists it, as whole tables, and as the kernel would run it.

use std::collections::{BTreeMap, HashMap};
use std::iter::once;
use std::rc::Rc;

use serde_json::Value;

use super::part::{Derived, Edited};
use super::{Part, Reading, View};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::net::nftables::Outline;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::compile;
use crate::core::model::netfilter::compile::{Compiler, RuleCache};
use crate::core::model::netfilter::ipset::Ipsets;
use crate::core::model::netfilter::iptables::{Backend, ChainName, Dump, Rule, Table, Tool};
use crate::core::model::netfilter::nft::{Listing, TableName};
use crate::core::model::netfilter::ruleset::{self, Firewall, Statement, Test};
use crate::core::model::netfilter::snapshot::{Snapshot, TableKey, TableState};

/// What a view has read of the firewall, in each of its forms, and the edits that steps would make.
#[derive(Clone, Default)]
pub(super) struct Rules {
    dumps: Part<Tool, Dump>,
    edited_dumps: Part<Tool, Edited<Dump>>,
    /// What was read before a step changed one table.
    earlier: Option<(Tool, Table, Rc<Dump>)>,
    has_legacy: Part<Family, bool>,
    outline: Part<(), Outline>,
    listing: Part<(), Listing>,
    edited_listing: Option<Rc<Edited<Listing>>>,
    texts: Part<TableName, String>,
    nft_rules: Part<(TableName, u64), Option<String>>,
    saved_ipsets: Part<(), String>,
    edited_ipsets: Option<Rc<Edited<String>>>,
    /// The nf_tables tables that steps have replaced whole.
    replaced: BTreeMap<TableName, Rc<TableState>>,
    compiled: Rc<Compiled>,
}

/// What has been worked out from rules that many views have.
#[derive(Default)]
struct Compiled {
    rules: RuleCache,
    ipsets: Derived<(), Ipsets>,
    native_tables: Derived<TableName, ruleset::Table>,
    /// By the tool, and by whether steps have edited its rules. `None` if they name sets.
    iptables: Derived<(Tool, bool), Option<Vec<Rc<ruleset::Table>>>>,
}

impl View<'_> {
    /// What plain `iptables` or `ip6tables` manages here.
    pub fn default_tool(&self, family: Family) -> Tool {
        self.host.default_tool(family)
    }

    pub fn has_iptables(&self, tool: Tool) -> bool {
        self.host.has_iptables(tool)
    }

    pub fn require_network_rights(&self) -> Result<(), Problem> {
        self.host.require_network_rights()
    }

    pub fn iptables(&self, tool: Tool) -> Reading<Dump> {
        match self.rules.edited_dumps.prediction(&tool) {
            Some(edited) => Ok(edited.value()),
            None => self.ask(&self.rules.dumps, tool, || {
                let earlier = self.rules.earlier.as_ref().filter(|(its, ..)| *its == tool);
                let narrowly = earlier
                    .and_then(|(_, table, dump)| self.host.read_iptables_again(tool, *table, dump));
                narrowly.map_or_else(|| self.host.read_iptables(tool), Ok)
            }),
        }
    }

    /// For a fresh view that is to read back a change to one table of what `before` has read.
    pub fn follow(&mut self, before: &Self, tool: Tool, table: Table) {
        self.rules.earlier = before.iptables(tool).ok().map(|dump| (tool, table, dump));
    }

    /// For rules that need no ipset. It compiles each only once for all of the views.
    pub fn compiler(&self, family: Family) -> Compiler<'_> {
        Compiler {
            cache: Some(&self.rules.compiled.rules),
            ..Compiler::bare(family)
        }
    }

    /// The rule set, provided that iptables can show all of `table`.
    pub fn iptables_with(&self, tool: Tool, table: Table) -> Reading<Dump> {
        let dump = self.iptables(tool)?;
        if dump.foreign.contains(&table) {
            let message =
                format!("the {table} table holds nftables rules that iptables can't read");
            return Err(Problem::failed(ErrorCode::ForeignTable, message)
                .hint("see them with: nft list ruleset"));
        }
        Ok(dump)
    }

    /// How iptables would list a rule. `None` when that can't be tried here; an error when
    /// iptables says that the rule is wrong.
    pub fn rehearse_rule(
        &self,
        tool: Tool,
        table: Table,
        chain: &ChainName,
        rule: &Rule,
    ) -> Result<Option<Rule>, Problem> {
        self.host.rehearse_rule(tool, table, chain, rule)
    }

    /// Whether iptables itself finds `rule` in the chain as it is now.
    pub fn iptables_finds(&self, tool: Tool, table: Table, chain: &ChainName, rule: &Rule) -> bool {
        self.host.iptables_finds(tool, table, chain, rule)
    }

    pub fn predict_iptables(&mut self, tool: Tool, edit: impl Fn(&mut Dump) + 'static) {
        let edited = match self.rules.edited_dumps.prediction(&tool) {
            Some(earlier) => Ok(earlier.then(edit)),
            None => self.iptables(tool).map(|dump| Edited::of(dump).then(edit)),
        };
        if let Ok(edited) = edited {
            self.rules.edited_dumps.predict(tool, edited);
        }
    }

    /// In nft's own syntax. `None` if the table has no such handle.
    pub fn nft_rule(&self, table: &TableName, handle: u64) -> Result<Option<String>, Problem> {
        let read = || {
            if self.outline()?.contains_key(table) {
                self.host.nftables_rule(table, handle)
            } else {
                Ok(None)
            }
        };
        Ok(Option::clone(
            &*self.rules.nft_rules.get((table.clone(), handle), read)?,
        ))
    }

    pub fn predict_nft_rule(
        &mut self,
        table: &TableName,
        handle: u64,
        text: String,
        edit: impl Fn(&mut Vec<Value>) + 'static,
    ) {
        let table = table.clone();
        let rule = (table.clone(), handle);
        self.rules.nft_rules.predict(rule, Some(text));
        let edit_listing = move |listing: &mut Listing| {
            let tables = listing.0.get_mut(&table).into_iter();
            let mut objects = tables.flat_map(|table| &mut table.objects);
            let rule = objects.find(|object| object["rule"]["handle"] == handle);
            if let Some(Value::Array(statements)) = rule.map(|rule| &mut rule["rule"]["expr"]) {
                edit(statements);
            }
        };
        let original = || Rc::new(Edited::of(self.listing().unwrap_or_default()));
        let earlier = self.rules.edited_listing.clone().unwrap_or_else(original);
        self.rules.edited_listing = Some(earlier.then(edit_listing).into());
    }

    /// The text of `ipset save`.
    pub fn saved_ipsets(&self) -> Reading<String> {
        match &self.rules.edited_ipsets {
            Some(edited) => Ok(edited.value()),
            None => self.ask(&self.rules.saved_ipsets, (), || self.host.read_ipsets()),
        }
    }

    pub fn ipsets(&self) -> Option<Rc<Ipsets>> {
        let saved = self.saved_ipsets().ok()?;
        Some(
            self.rules
                .compiled
                .ipsets
                .get((), saved, |saved| Ipsets::parse(saved)),
        )
    }

    pub fn predict_ipsets(&mut self, edit: impl Fn(&mut String) + 'static) {
        let original = || Rc::new(Edited::of(self.saved_ipsets().unwrap_or_default()));
        let earlier = self.rules.edited_ipsets.clone().unwrap_or_else(original);
        self.rules.edited_ipsets = Some(earlier.then(edit).into());
    }

    /// Every table, in a form that loads it back.
    pub fn snapshot(&self) -> Result<Snapshot, Problem> {
        let mut tables = BTreeMap::new();
        for tool in Family::ALL.into_iter().flat_map(Tool::all_for) {
            let dump = self.iptables_in_use(tool)?;
            tables.extend(dump.tables.keys().map(|&table| {
                (
                    TableKey::of_iptables(tool, table),
                    TableState::Iptables(dump.table_text(table)),
                )
            }));
        }
        for (name, outline) in self
            .outline()?
            .iter()
            .filter(|(name, _)| !self.rules.replaced.contains_key(name))
        {
            let key = TableKey::native(name);
            let is_plain = !(outline.is_dormant
                || outline.has_odd_chain
                || outline.has_objects
                || self.has_native_rules(name));
            if !(is_plain && tables.contains_key(&key)) {
                let text = self
                    .rules
                    .texts
                    .get(name.clone(), || self.host.nftables_text(name))?
                    .to_string();
                tables.insert(
                    key,
                    TableState::Native {
                        text,
                        objects: self.listing()?.0.get(name).cloned().unwrap_or_default(),
                    },
                );
            }
        }
        let native = self
            .rules
            .replaced
            .iter()
            .filter(|(_, state)| state.is_native());
        tables
            .extend(native.map(|(name, state)| (TableKey::native(name), TableState::clone(state))));
        Ok(Snapshot(tables))
    }

    pub fn predict_tables(&mut self, tables: &Snapshot) {
        for (key, state) in &tables.0 {
            let state = Rc::new(state.clone());
            if let Some((tool, table)) = key.as_iptables() {
                let listed = state.dump().unwrap_or_default();
                let is_native = state.is_native();
                self.predict_iptables(tool, move |dump| {
                    dump.replace_table(table, listed.clone());
                    dump.foreign.extend(is_native.then_some(table));
                });
            }
            if !key.is_legacy {
                self.rules.replaced.insert(key.name.clone(), state);
            }
        }
    }

    /// All that the kernel consults for one IP version. A table that can't be read may do anything.
    pub fn firewall(&self, family: Family) -> Result<Firewall, Problem> {
        let outline = self.outline()?;
        let mut tables = HashMap::new();
        for tool in Tool::all_for(family) {
            match self.iptables_in_use(tool) {
                Ok(dump) => tables.extend(self.compile(tool, dump)),
                Err(problem) if tool.backend == Backend::Legacy => {
                    let unread = ruleset::Table::unread(&tool.to_string(), &problem.message);
                    tables.insert(TableKey::of_iptables(tool, Table::Filter), unread.into());
                }
                // nft will tell what those tables hold.
                Err(_) => {}
            }
        }
        for (name, outline) in outline
            .iter()
            .filter(|(name, _)| !self.rules.replaced.contains_key(name))
        {
            let key = TableKey::native(name);
            let listed = tables.remove(&key);
            let table = match listed {
                _ if outline.is_dormant || !key.concerns(family) => continue,
                Some(listed) if !outline.has_odd_chain && !self.has_native_rules(name) => listed,
                Some(listed) => self.corrected(Rc::unwrap_or_clone(listed), name).into(),
                None => self.native(name).unwrap_or_else(|problem| {
                    ruleset::Table::unread(&name.to_string(), &problem.message).into()
                }),
            };
            tables.insert(key, table);
        }
        for (name, state) in &self.rules.replaced {
            if let TableState::Native { objects, .. } = &**state {
                let known = &self.rules.compiled.native_tables;
                let table = known.get(name.clone(), state.clone(), |_| {
                    compile::nft_table(name, objects)
                });
                tables.insert(TableKey::native(name), table);
            }
        }
        Ok(BTreeMap::from_iter(tables).into_values().collect())
    }

    fn compile(&self, tool: Tool, dump: Rc<Dump>) -> Vec<(TableKey, Rc<ruleset::Table>)> {
        let with = |ipsets| {
            let compiler = Compiler {
                ipsets,
                ..self.compiler(tool.family)
            };
            Vec::from_iter(
                compiler
                    .tables(&dump, tool.backend)
                    .into_iter()
                    .map(Rc::new),
            )
        };
        let compiled = &self.rules.compiled;
        let is_edited = self.rules.edited_dumps.prediction(&tool).is_some();
        let without_sets = compiled.iptables.get((tool, is_edited), dump.clone(), |_| {
            compiled.rules.has_met_a_set.set(false);
            Some(with(None)).filter(|_| !compiled.rules.has_met_a_set.get())
        });
        // The sets are read only if a rule turns out to need them.
        let ipsets = without_sets.is_none().then(|| self.ipsets()).flatten();
        let tables = Option::clone(&without_sets).unwrap_or_else(|| with(ipsets.as_deref()));
        let keys = dump
            .tables
            .keys()
            .map(|&table| TableKey::of_iptables(tool, table));
        keys.zip(tables).collect()
    }

    fn native(&self, name: &TableName) -> Reading<ruleset::Table> {
        let compile = |listing: &Listing| {
            compile::nft_table(name, listing.0.get(name).unwrap_or(&Default::default()))
        };
        let known = &self.rules.compiled.native_tables;
        Ok(known.get(name.clone(), self.listing()?, compile))
    }

    /// For a table that both iptables and nft have written to: each is asked about its own part.
    fn corrected(&self, mut listed: ruleset::Table, name: &TableName) -> ruleset::Table {
        let native = self.native(name);
        let not_iptables = self.native_handles(name);
        for (chain_name, chain) in &mut listed.chains {
            let twin = native
                .as_ref()
                .ok()
                .and_then(|native| native.chains.get(chain_name));
            if let Some((base, real)) = chain
                .base
                .as_mut()
                .zip(twin.and_then(|twin| twin.base.as_ref()))
            {
                (base.hook, base.priority) = (real.hook, real.priority);
            }
            for rule in chain.rules.iter_mut().filter(|rule| {
                rule.handle
                    .is_some_and(|handle| not_iptables.contains(&handle))
            }) {
                match twin
                    .and_then(|twin| twin.rules.iter().find(|other| other.handle == rule.handle))
                {
                    Some(real) if real.has_iptables_part() => {}
                    Some(real) => *rule = real.clone(),
                    None => {
                        let doubt = Test::Undecidable("whether iptables lists all of it".into());
                        let listed = rule.statements.iter().cloned();
                        rule.statements = once(Statement::Test(doubt)).chain(listed).collect();
                    }
                }
            }
        }
        for (chain_name, chain) in native.iter().flat_map(|native| native.chains.clone()) {
            let slot = listed
                .chains
                .entry(chain_name)
                .or_insert_with(|| chain.clone());
            slot.base = slot.base.take().or(chain.base);
        }
        listed
    }

    /// Empty, without running anything, where that tool has no table.
    pub fn iptables_in_use(&self, tool: Tool) -> Reading<Dump> {
        let is_ours = |name: &TableName| {
            name.as_iptables()
                .is_some_and(|(family, _)| family == tool.family)
        };
        let is_in_use = match tool.backend {
            _ if self.rules.edited_dumps.prediction(&tool).is_some() => true,
            Backend::Legacy => {
                let read = || Ok(self.host.has_legacy_tables(tool.family));
                *self.ask(&self.rules.has_legacy, tool.family, read)?
            }
            Backend::Nft => self.outline()?.keys().any(is_ours) && self.host.has_iptables(tool),
        };
        if is_in_use {
            self.iptables(tool)
        } else {
            Ok(Rc::default())
        }
    }

    fn native_handles(&self, name: &TableName) -> Vec<u64> {
        let handles = name.as_iptables().and_then(|(family, table)| {
            let dump = self
                .iptables_in_use(Tool {
                    family,
                    backend: Backend::Nft,
                })
                .ok()?;
            Some(
                dump.native_rules
                    .iter()
                    .filter(|(own, _)| *own == table)
                    .map(|&(_, handle)| handle)
                    .collect(),
            )
        });
        handles.unwrap_or_default()
    }

    fn has_native_rules(&self, name: &TableName) -> bool {
        !self.native_handles(name).is_empty()
    }

    /// The tables that the kernel lets only their makers change.
    pub fn owned_tables(&self) -> Result<Vec<TableName>, Problem> {
        let outline = self.outline()?;
        let owned = outline.iter().filter(|(_, table)| table.is_owned);
        Ok(owned.map(|(name, _)| name.clone()).collect())
    }

    fn outline(&self) -> Reading<Outline> {
        self.ask(&self.rules.outline, (), || self.host.nftables_outline())
    }

    fn listing(&self) -> Reading<Listing> {
        let read = || self.host.read_nftables(&*self.outline()?);
        match &self.rules.edited_listing {
            Some(edited) => Ok(edited.value()),
            None => self.ask(&self.rules.listing, (), read),
        }
    }
}
