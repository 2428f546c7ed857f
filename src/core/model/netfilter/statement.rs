//! A table as a list of statements, by which two states of it are compared and merged.

use std::collections::HashSet;
use std::fmt;

use indexmap::IndexMap;

use super::delta;
use super::iptables::{Dump, Table};
use super::snapshot::{TableKey, TableState};
use crate::core::model::merge::{Meaning, Merged, Versions};

/// One rule or element, or the definition of the chain or set that holds those.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Statement {
    /// As in `chain input`. Empty for the table itself.
    pub object: String,
    pub words: String,
    pub is_definition: bool,
}

/// What has become of one table.
pub struct TableChange {
    pub table: TableKey,
    pub removed: Vec<Statement>,
    pub added: Vec<Statement>,
}

impl Statement {
    pub fn in_chain(chain: &str, words: String, is_definition: bool) -> Self {
        Self {
            object: format!("chain {chain}"),
            words,
            is_definition,
        }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = if self.object.is_empty() {
            "table"
        } else {
            &self.object
        };
        match self.words.as_str() {
            "" => f.write_str(object),
            words => write!(f, "{object}: {words}"),
        }
    }
}

impl TableChange {
    pub fn between(table: &TableKey, [from, to]: [&TableState; 2]) -> Self {
        let [old, new] = [from, to].map(|state| state.statements(table));
        let (going, coming) = delta::edits(&old, &new);
        Self {
            table: table.clone(),
            removed: going.into_iter().map(|at| old[at].clone()).collect(),
            added: coming.into_iter().map(|(at, _)| new[at].clone()).collect(),
        }
    }
}

/// What is between the braces of `elements = { … }`, split at the commas that are in no string or braces.
fn elements(listed: &str) -> Vec<String> {
    let inside = listed
        .split_once('{')
        .and_then(|(_, rest)| rest.rsplit_once('}'));
    let mut depth = 0;
    let mut is_quoted = false;
    let parts = inside.map_or("", |(inside, _)| inside).split(|c| {
        is_quoted ^= c == '"';
        depth += i32::from(!is_quoted && c == '{') - i32::from(!is_quoted && c == '}');
        c == ',' && depth == 0 && !is_quoted
    });
    let mut all = Vec::from_iter(
        parts
            .map(|part| part.trim().to_owned())
            .filter(|it| !it.is_empty()),
    );
    all.sort();
    all
}

impl TableState {
    /// Without the elements that come and go by themselves.
    pub fn statements(&self, key: &TableKey) -> Vec<Statement> {
        let mut all = Vec::new();
        if let Self::Native { text, objects } = self {
            let passing = objects.passing_sets();
            let mut blocks = delta::blocks(text);
            blocks.entry("").or_default();
            blocks.sort_by(|one, _, other, _| one.cmp(other));
            for (title, block) in blocks {
                let start = block
                    .head
                    .iter()
                    .position(|line| line.starts_with("elements = "));
                let (head, listed) = block.head.split_at(start.unwrap_or(block.head.len()));
                let is_passing = title
                    .strip_prefix("set ")
                    .is_some_and(|name| passing.contains(name));
                let statement = |words, is_definition| Statement {
                    object: title.into(),
                    words,
                    is_definition,
                };
                let head = Vec::from_iter(head.iter().map(|line| line.trim_end_matches(';')));
                all.push(statement(head.join("; "), true));
                let elements = elements(&listed.join(" "))
                    .into_iter()
                    .filter(|_| !is_passing);
                let rules = block.rules.iter().map(|(rule, _)| String::from(*rule));
                all.extend(elements.chain(rules).map(|words| statement(words, false)));
            }
        } else if let Some(((_, table), dump)) = key.as_iptables().zip(self.dump()) {
            for (name, chain) in dump.chains(table) {
                let policy = chain.policy.map(|policy| format!("policy {policy}"));
                all.push(Statement::in_chain(name, policy.unwrap_or_default(), true));
                let rules = delta::rule_texts(Some(chain)).into_iter();
                all.extend(rules.map(|rule| Statement::in_chain(name, rule, false)));
            }
        }
        all
    }
}

impl Versions<&TableState> {
    /// Rule by rule. `None` if a rule would be left without its chain.
    pub fn merge_rules(self, key: &TableKey) -> Option<Merged<Vec<Statement>>> {
        let mut by_object = IndexMap::<String, [Vec<Statement>; 3]>::new();
        for (side, state) in [self.base, self.wanted, self.now].into_iter().enumerate() {
            for statement in state.statements(key) {
                by_object.entry(statement.object.clone()).or_default()[side].push(statement);
            }
        }
        let mut whole = Merged {
            result: Vec::new(),
            is_clean: true,
        };
        for sides in by_object.values() {
            let [base, wanted, now] = sides.each_ref().map(|all| all.split_at(all.len().min(1)));
            let sides = Versions { base, wanted, now };
            let definition = sides.map(|(definition, _)| definition).merge_whole();
            let rules = sides.map(|(_, rules)| rules).merge(&Meaning::of_rules());
            if definition.result.is_empty() && !rules.result.is_empty() {
                return None;
            }
            whole.is_clean &= definition.is_clean;
            whole
                .result
                .extend(definition.result.iter().cloned().chain(rules.result));
        }
        Some(whole)
    }
}

/// `None` if a rule would jump to a chain that isn't among them.
pub fn as_iptables(statements: &[Statement], table: Table) -> Option<TableState> {
    let line = |statement: &Statement| {
        let chain = statement.object.trim_start_matches("chain ");
        let policy = statement.words.strip_prefix("policy ").unwrap_or("-");
        if statement.is_definition {
            format!(":{chain} {policy} [0:0]\n")
        } else {
            format!("-A {chain} {}\n", statement.words)
        }
    };
    let (chains, rules): (Vec<_>, Vec<_>) = statements.iter().partition(|it| it.is_definition);
    let lines = String::from_iter(chains.into_iter().chain(rules).map(line));
    let dump = Dump::parse(&format!("*{table}\n{lines}COMMIT\n")).ok()?;
    let names = HashSet::<_>::from_iter(dump.chains(table).into_iter().map(|(name, _)| name));
    let mut jumps = dump.rules().filter(|rule| rule.jumps_to_a_chain());
    let is_whole = jumps.all(|rule| rule.target().is_none_or(|name| names.contains(name)));
    is_whole.then(|| TableState::Iptables(dump.table_text(table)))
}

/// What has nft put them in the place of the table. Without any, the table goes.
pub fn nft_script(statements: &[Statement], key: &TableKey) -> String {
    let table = &key.name;
    let mut script = format!("table {table}\ndelete table {table}\n");
    let mut rest = String::new();
    for of_object in statements.chunk_by(|one, next| one.object == next.object) {
        let Statement {
            object,
            words: definition,
            ..
        } = &of_object[0];
        let members = Vec::from_iter(of_object[1..].iter().map(|it| it.words.as_str()));
        script += &match object.as_str() {
            "" => format!("table {table} {{\n{definition}\n}}\n"),
            _ => format!("table {table} {{\n{object} {{\n{definition}\n}}\n}}\n"),
        };
        // After all of the definitions, since they may name any.
        rest += &match object.split_once(' ') {
            _ if members.is_empty() => String::new(),
            Some(("set" | "map", name)) => {
                format!("add element {table} {name} {{ {} }}\n", members.join(", "))
            }
            _ => format!(
                "table {table} {{\n{object} {{\n{}\n}}\n}}\n",
                members.join("\n")
            ),
        };
    }
    script + &rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::model::netfilter::Family;
    use crate::core::model::netfilter::nft::TableName;

    /// Each text has a comma for a line break.
    fn merged(texts: [&str; 3]) -> Option<(String, bool)> {
        let key = TableKey::native(&TableName::of_iptables(Family::V4, Table::Filter));
        let states = texts.map(|text| {
            let dump = Dump::parse(&format!("*filter\n{}\nCOMMIT\n", text.replace(',', "\n")));
            TableState::Iptables(dump.unwrap().table_text(Table::Filter))
        });
        let [base, wanted, now] = states.each_ref();
        let merged = Versions { base, wanted, now }.merge_rules(&key)?;
        let state = as_iptables(&merged.result, Table::Filter)?;
        let rules = state.text().lines().filter(|line| line.starts_with("-A"));
        Some((Vec::from_iter(rules).join(","), merged.is_clean))
    }

    #[test]
    fn rules_merge_one_by_one_but_none_is_left_without_its_chain() {
        assert_eq!(
            merged([
                "-A INPUT -i a,-A INPUT -i b",
                "-A INPUT -i z,-A INPUT -i b",
                "-A INPUT -i a,-A INPUT -i c"
            ]),
            Some(("-A INPUT -i z,-A INPUT -i c".into(), true))
        );
        assert_eq!(
            merged([":web - [0:0]", "", ":web - [0:0],-A web -i a"]),
            None
        );
        assert_eq!(
            merged([":web - [0:0]", "", ":web - [0:0],-A INPUT -j web"]),
            None
        );
    }

    #[test]
    fn elements_part_only_at_their_own_commas() {
        assert_eq!(
            elements(r#"elements = { 2 comment "a, }", 1 : jump { x, y } }"#),
            ["1 : jump { x, y }", r#"2 comment "a, }""#]
        );
    }
}
