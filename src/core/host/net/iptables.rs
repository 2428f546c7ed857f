//! Reads and changes rules through the host's own iptables.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::{nftables, scratch};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::Host;
use crate::core::host::system::program::Program;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::{
    Backend, ChainName, Dump, Rule, RuleId, Table, Tool,
};

/// The legacy back end has one lock for everyone; without this it gives up at once.
pub const WAIT_FOR_LOCK: [&str; 2] = ["-w", "30"];
/// How long rules that keep changing are read again, before they are taken without their handles.
const WAIT_FOR_CALM: Duration = Duration::from_secs(2);
/// iptables' exit code for a command line that it doesn't accept.
const PARAMETER_PROBLEM: i32 = 2;

impl Host {
    /// What plain `iptables` or `ip6tables` manages here.
    pub fn default_tool(&self, family: Family) -> Tool {
        let find = || self.backend_of(Tool::plain_name(family));
        let backend = *self.backends[family as usize].get_or_init(find);
        Tool { family, backend }
    }

    /// The name that a user would type for `tool`.
    pub fn iptables_name(&self, tool: Tool) -> String {
        if self.default_tool(tool.family) == tool {
            Tool::plain_name(tool.family).into()
        } else {
            tool.to_string()
        }
    }

    pub fn has_iptables(&self, tool: Tool) -> bool {
        self.program(&self.iptables_name(tool)).is_ok()
    }

    pub fn read_iptables(&self, tool: Tool) -> Result<Dump, Problem> {
        let name = self.iptables_name(tool);
        self.program(&name)?;
        let save = self.program(&format!("{name}-save"))?;
        self.require_network_rights()?;

        let started = Instant::now();
        let mut readings = 0;
        loop {
            readings += 1;
            let generation = (tool.backend == Backend::Nft && !self.is_behind_exec())
                .then(nftables::generation)
                .flatten();
            // Side by side, since each is slow on a large rule set.
            let (dump, handles) = std::thread::scope(|scope| {
                let handles =
                    generation.map(|_| scope.spawn(|| handles_of_each_table(tool.family)));
                let dump = self.saved_rules(&save, tool.backend);
                (dump, handles.and_then(|thread| thread.join().ok()))
            });
            // Handles are matched to rules by position, so both must be of the same moment.
            match handles {
                Some(handles) if nftables::generation() == generation => {
                    return Ok(self.with_ids(
                        Dump {
                            generation,
                            ..dump?
                        },
                        &handles,
                    ));
                }
                Some(_) if readings < 3 || started.elapsed() < WAIT_FOR_CALM => {}
                _ => return dump,
            }
        }
    }

    /// Reads only `table`, if the kernel has counted just one change since `earlier`, and that was there.
    pub fn read_iptables_again(&self, tool: Tool, table: Table, earlier: &Dump) -> Option<Dump> {
        const FEWEST_SPARED: usize = 500;
        let others = earlier.tables.iter().filter(|(other, _)| **other != table);
        let spared: usize = others
            .flat_map(|(_, chains)| chains.values())
            .map(|it| it.entries.len())
            .sum();
        let generation = Some(earlier.generation? + 1);
        let old = earlier.tables.get(&table);
        if spared < FEWEST_SPARED
            || earlier.foreign.contains(&table)
            || nftables::generation() != generation
        {
            return None;
        }
        // Unlike iptables-save, this fetches no other table's rules.
        let listed = self
            .program(&self.iptables_name(tool))
            .ok()?
            .output(["-t", table.name(), "-S"])
            .ok()?;
        let handles = BTreeMap::from([(table, nftables::handles(tool.family, table.name()).ok()?)]);
        let mut own = self.with_ids(
            Dump::parse(&format!("*{table}\n{listed}COMMIT\n")).ok()?,
            &handles,
        );
        let chains = own
            .tables
            .swap_remove(&table)
            .filter(|chains| Some(chains) != old)?;
        let mut dump = Dump {
            generation,
            ..earlier.clone()
        };
        dump.tables.insert(table, chains);
        dump.native_rules.retain(|(other, _)| *other != table);
        dump.native_rules.extend(own.native_rules);
        (own.foreign.is_empty() && nftables::generation() == generation).then_some(dump)
    }

    /// Names one life of the table that has this handle.
    pub fn epoch_of(&self, table_handle: u64) -> u64 {
        let life = format!("{} {} {table_handle}", self.boot_id, self.namespace);
        Sha256::digest(life)[..6]
            .iter()
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn with_ids(&self, mut dump: Dump, handles: &BTreeMap<Table, nftables::Handles>) -> Dump {
        for (&table, chains) in &mut dump.tables {
            let Some(handles) = handles.get(&table) else {
                continue;
            };
            let epoch = self.epoch_of(handles.table);
            dump.native_rules
                .extend(handles.native.iter().map(|&handle| (table, handle)));
            for (name, chain) in chains {
                let of_chain = handles
                    .rules
                    .get(name)
                    .filter(|handles| handles.len() == chain.entries.len());
                chain.epoch = of_chain.map(|_| epoch);
                for (entry, &handle) in chain.entries.iter_mut().zip(of_chain.into_iter().flatten())
                {
                    entry.id = Some(RuleId { epoch, handle });
                }
            }
        }
        dump
    }

    /// Whether the legacy back end has any table loaded.
    pub fn has_legacy_tables(&self, family: Family) -> bool {
        if self.is_behind_exec() {
            return self.has_iptables(Tool {
                family,
                backend: Backend::Legacy,
            });
        }
        let list = if family == Family::V4 {
            "ip_tables_names"
        } else {
            "ip6_tables_names"
        };
        match std::fs::read(format!("/proc/thread-self/net/{list}")) {
            Ok(names) => !names.is_empty(),
            Err(error) => error.kind() != std::io::ErrorKind::NotFound,
        }
    }

    /// Packets and bytes, for each rule of each chain in `table`.
    pub fn read_counters(
        &self,
        tool: Tool,
        table: Table,
    ) -> Result<BTreeMap<String, Vec<(u64, u64)>>, Problem> {
        let save = self.program(&format!("{}-save", self.iptables_name(tool)))?;
        let saved = save.output(["-c", "-t", table.name()])?;
        let counted = saved.lines().filter_map(|line| {
            let (counters, rule) = line.strip_prefix('[')?.split_once("] -A ")?;
            let (packets, bytes) = counters.split_once(':')?;
            Some((
                rule.split(' ').next()?,
                (packets.parse().ok()?, bytes.parse().ok()?),
            ))
        });
        let mut chains = BTreeMap::<_, Vec<_>>::new();
        for (chain, counters) in counted {
            chains.entry(chain.to_owned()).or_default().push(counters);
        }
        Ok(chains)
    }

    /// The text of `ipset save`.
    pub fn read_ipsets(&self) -> Result<String, Problem> {
        self.program("ipset")?.output(["save"])
    }

    pub fn run_iptables(&self, tool: Tool, args: &[String]) -> Result<(), Problem> {
        let args = WAIT_FOR_LOCK
            .into_iter()
            .chain(args.iter().map(String::as_str));
        self.program(&self.iptables_name(tool))?
            .output(args)
            .map(drop)
    }

    /// Whether iptables itself finds `rule` in the chain.
    pub fn iptables_finds(&self, tool: Tool, table: Table, chain: &ChainName, rule: &Rule) -> bool {
        let check = ["-t", table.name(), "-C", chain.as_str()].map(String::from);
        self.run_iptables(tool, &[&check, rule.words()].concat())
            .is_ok()
    }

    /// How iptables lists `rule`, learnt by adding it in a scratch network namespace.
    /// `None` when that can't be done here; an error when iptables says the rule is wrong.
    pub fn rehearse_rule(
        &self,
        tool: Tool,
        table: Table,
        chain: &ChainName,
        rule: &Rule,
    ) -> Result<Option<Rule>, Problem> {
        if self.is_behind_exec() {
            return Ok(None);
        }
        let Ok(iptables) = self.program(&self.iptables_name(tool)) else {
            return Ok(None);
        };
        let Some(sets) = self.set_definitions(rule) else {
            return Ok(None);
        };
        let run = |words: &[&str], rule: &[String]| {
            let options = WAIT_FOR_LOCK
                .into_iter()
                .chain(["-t", table.name()])
                .chain(words.iter().copied());
            iptables
                .run(options.chain(rule.iter().map(String::as_str)))
                .ok()
        };
        let rehearsal = scratch::run(|| {
            for set in &sets {
                self.program("ipset")
                    .ok()?
                    .output(set.split_whitespace())
                    .ok()?;
            }
            let callee = rule.target().filter(|_| rule.jumps_to_a_chain());
            for name in callee
                .into_iter()
                .chain([chain.as_str()])
                .filter(|name| !table.has_built_in(name))
            {
                run(&["-N", name], &[])?;
            }
            let added = run(&["-A", chain.as_str()], rule.words())?;
            Some((added, run(&["-S"], &[])?))
        });
        let Some((added, listing)) = rehearsal.ok().flatten() else {
            return Ok(None);
        };
        // The kernel says "Invalid argument" of a match or target in the wrong table or chain.
        if added.status.code() == Some(PARAMETER_PROBLEM)
            || added.complaint().contains("Invalid argument")
        {
            return Err(Problem::invalid(format!(
                "iptables refuses this rule: {}",
                added.complaint()
            ))
            .hint(
                "man iptables-extensions says which options, tables and chains each match and \
                 target takes",
            ));
        }
        let listed = Dump::parse(&format!("*{table}\n{}COMMIT\n", listing.stdout)).ok();
        let entries = listed
            .as_ref()
            .and_then(|dump| dump.chain(table, chain.as_str()))
            .map(|chain| &chain.entries[..]);
        Ok(entries
            .and_then(<[_]>::first)
            .map(|entry| entry.rule.clone()))
    }

    fn saved_rules(&self, save: &Program, backend: Backend) -> Result<Dump, Problem> {
        let parse = |text: &str| {
            Dump::parse(text).map_err(|problem| {
                Problem::failed(
                    ErrorCode::ProgramFailed,
                    format!("iptables' listing, {problem}"),
                )
            })
        };
        let failure = match save.output_of(save.run::<&str>([])?) {
            Ok(text) => return parse(&text),
            Err(problem) if problem.message.contains("Permission denied") => {
                return Err(self.missing_network_rights());
            }
            Err(problem) if backend == Backend::Legacy => return Err(problem),
            Err(problem) => problem,
        };
        // It gives up at the first native rule that it can't spell, so each table is asked for
        // alone.
        let mut dump = Dump::default();
        for table in Table::ALL {
            let listed = save.run(["-t", table.name()])?;
            if !listed.status.success() {
                dump.foreign.push(table);
                continue;
            }
            let own = parse(&listed.stdout)?;
            dump.foreign.extend(&own.foreign);
            if own.is_used(table) {
                dump.tables.extend(own.tables);
            }
        }
        if dump.foreign.len() == Table::ALL.len() {
            return Err(failure);
        }
        Ok(dump)
    }

    fn backend_of(&self, name: &str) -> Backend {
        let Ok(program) = self.program(name) else {
            return Backend::Nft;
        };
        let real = program.path().canonicalize().unwrap_or_default();
        let says_nft = || {
            self.version_of(name)
                .is_ok_and(|said| said.contains("nf_tables"))
        };
        match real.file_name().and_then(|name| name.to_str()) {
            Some("xtables-nft-multi") => Backend::Nft,
            Some("xtables-legacy-multi" | "xtables-multi") => Backend::Legacy,
            _ if says_nft() => Backend::Nft,
            _ => Backend::Legacy,
        }
    }

    /// The `ipset create` lines of those sets in `rule` that exist.
    fn set_definitions(&self, rule: &Rule) -> Option<Vec<String>> {
        let mut names: Vec<_> = rule.sets().collect();
        names.sort_unstable();
        names.dedup();
        if names.is_empty() {
            return Some(Vec::new());
        }
        let saved = self.read_ipsets().ok()?;
        let defines_one = |line: &&str| {
            line.strip_prefix("create ")
                .and_then(|rest| rest.split(' ').next())
                .is_some_and(|name| names.contains(&name))
        };
        Some(saved.lines().filter(defines_one).map(Into::into).collect())
    }
}

fn handles_of_each_table(family: Family) -> BTreeMap<Table, nftables::Handles> {
    let of = |table: Table| Some((table, nftables::handles(family, table.name()).ok()?));
    Table::ALL.into_iter().filter_map(of).collect()
}
