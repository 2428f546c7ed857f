//! A whole rule set, read from the text that `iptables-save` or `iptables -S` prints.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Policy, Rule, Table};
use crate::core::problem::Problem;
use crate::core::text::quoted;

/// Tells a rule from its identical twins. Only the nft back end has such a thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleId {
    pub epoch: u64,
    pub handle: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub rule: Rule,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<RuleId>,
}

impl From<Rule> for Entry {
    fn from(rule: Rule) -> Self {
        Self { rule, id: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    /// Only built-in chains have one.
    pub policy: Option<Policy>,
    pub entries: Vec<Entry>,
    /// Names one life of its table. A reload or a reboot starts another, with new handles.
    pub epoch: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dump {
    /// The tables that exist, each with its chains by name.
    pub tables: IndexMap<Table, IndexMap<String, Chain>>,
    /// Tables that hold nftables rules which iptables can't show.
    pub foreign: Vec<Table>,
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

    pub fn parse(text: &str) -> Result<Self, Problem> {
        let mut dump = Self::default();
        let mut table = Table::Filter;
        let mut lines = Lines {
            rest: text,
            number: 0,
        };
        while let Some((number, words)) = lines.next() {
            dump.take(&mut table, words).map_err(|problem| Problem {
                message: format!("line {number}: {problem}"),
                ..problem
            })?;
        }
        Ok(dump)
    }

    fn take(&mut self, table: &mut Table, mut words: Vec<String>) -> Result<(), Problem> {
        if words
            .first()
            .is_some_and(|word| word.starts_with('[') && word.ends_with(']'))
        {
            words.remove(0);
        }
        let head: Vec<&str> = words.iter().take(5).map(String::as_str).collect();
        match head[..] {
            [] | ["COMMIT"] => {}
            ["#", "Table", name, _, "incompatible," | "incompatible"] => {
                self.foreign
                    .extend(name.trim_matches(['`', '\'']).parse::<Table>());
            }
            [comment, ..] if comment.starts_with('#') => {}
            [name] if name.starts_with('*') => {
                *table = name[1..].parse()?;
                self.table_mut(*table);
            }
            [name, policy, ..] if name.starts_with(':') => {
                self.declare(*table, &name[1..], policy)?
            }
            ["-P", name, policy] => self.declare(*table, name, policy)?,
            ["-N", name] => self.declare(*table, name, "-")?,
            ["-A", name, ..] => {
                let Some(chain) = self.table_mut(*table).get_mut(name) else {
                    return Err(Problem::invalid(format!(
                        "chain {} was not declared",
                        quoted(name)
                    )));
                };
                chain.entries.push(Rule::from_iter(words.drain(2..)).into());
            }
            [other, ..] => {
                return Err(Problem::invalid(format!(
                    "{} starts no line of a rule set",
                    quoted(other)
                )));
            }
        }
        Ok(())
    }

    fn declare(&mut self, table: Table, name: &str, policy: &str) -> Result<(), Problem> {
        let chain = self.table_mut(table).entry(name.into()).or_default();
        if policy != "-" {
            chain.policy = Some(policy.parse()?);
        }
        Ok(())
    }
}

/// Splits a dump into lines of words. A quoted value may hold line breaks.
struct Lines<'t> {
    rest: &'t str,
    number: usize,
}

impl Lines<'_> {
    fn next(&mut self) -> Option<(usize, Vec<String>)> {
        if self.rest.is_empty() {
            return None;
        }
        self.number += 1;
        let first_line = self.number;
        let mut words: Vec<String> = Vec::new();
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
            if self.rest.is_empty() || self.rest.starts_with('\n') {
                self.rest = self.rest.get(1..).unwrap_or("");
                return Some((first_line, words));
            }
            // iptables quotes only the values of long options; a quote elsewhere is part of a name.
            let is_comment = words.first().is_some_and(|word| word.starts_with('#'));
            let may_span_lines =
                !is_comment && words.last().is_some_and(|word| word.starts_with("--"));
            words.push(
                self.quoted_word(may_span_lines)
                    .unwrap_or_else(|| self.bare_word()),
            );
        }
    }

    fn bare_word(&mut self) -> String {
        let end = self
            .rest
            .find([' ', '\t', '\r', '\n'])
            .unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        word.into()
    }

    fn quoted_word(&mut self, may_span_lines: bool) -> Option<String> {
        let mut chars = self.rest.strip_prefix('"')?.chars();
        let mut word = String::new();
        loop {
            match chars.next()? {
                '"' => break,
                '\\' => word.push(chars.next()?),
                '\n' if !may_span_lines => return None,
                c => word.push(c),
            }
        }
        self.rest = chars.as_str();
        self.number += word.matches('\n').count();
        Some(word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn input_rules(text: &str) -> Vec<Vec<String>> {
        let dump = Dump::parse(text).unwrap();
        dump.chain(Table::Filter, "INPUT")
            .unwrap()
            .entries
            .iter()
            .map(|entry| entry.rule.words().to_vec())
            .collect()
    }

    #[test]
    fn a_comment_cannot_forge_a_rule() {
        let rules =
            input_rules("-A INPUT -m comment --comment \"a\n-A INPUT -j DROP\" -j ACCEPT\n");
        assert_eq!(
            rules,
            [[
                "-m",
                "comment",
                "--comment",
                "a\n-A INPUT -j DROP",
                "-j",
                "ACCEPT"
            ]]
        );
    }

    #[test]
    fn a_quote_in_a_name_cannot_hide_a_rule() {
        assert_eq!(
            input_rules("-A INPUT -i \"a\n-A INPUT -i b\"\n"),
            [["-i", "\"a"], ["-i", "b\""]]
        );
    }

    #[test]
    fn a_table_that_iptables_cannot_show_is_not_taken_for_empty() {
        let dump = Dump::parse("# Table `filter' is incompatible, use 'nft' tool.\n").unwrap();
        assert_eq!(dump.foreign, [Table::Filter]);
    }

    #[test]
    fn an_error_names_its_line() {
        let problem = Dump::parse("*filter\n\n-A nowhere -j DROP\n").unwrap_err();
        assert_eq!(problem.message, "line 3: chain 'nowhere' was not declared");
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn any_comment_reads_back(comment in "(?s).{0,20}|[\"'\\\\ \n#-]{0,8}") {
            let saved = comment.replace('\\', "\\\\").replace('"', "\\\"").replace('\'', "\\'");
            let rules = input_rules(&format!("*filter\n[1:2] -A INPUT --comment \"{saved}\" -j DROP\nCOMMIT\n"));
            prop_assert_eq!(rules, [["--comment", &comment, "-j", "DROP"]]);
        }

        #[test]
        fn any_text_is_read_or_refused_by_line(text in "([*:#\"\\\\ \n\\[\\]é]|-A |-P |INPUT|filter|DROP|--x){0,24}") {
            if let Err(problem) = Dump::parse(&text) {
                prop_assert!(problem.message.starts_with("line "));
            }
        }
    }
}
