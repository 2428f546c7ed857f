//! Scripts that change only the rules that differ, so that the others keep their counters, and a
//! rule that is added at the same moment stays.

use std::collections::HashMap;

use indexmap::IndexMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::iptables::{Chain, Dump, Table};
use super::nft::TableName;

/// The places in `old` of the lines that go, and those in `new` of the lines that come, each with
/// the place in `old` of the next line that stays.
pub(super) fn edits<T: Ord + std::hash::Hash>(
    old: &[T],
    new: &[T],
) -> (Vec<usize>, Vec<(usize, usize)>) {
    let mut going = Vec::new();
    let mut coming = Vec::new();
    let mut waiting = Vec::new();
    for edit in capture_diff_slices(Algorithm::Patience, old, new) {
        if edit.tag() == DiffTag::Equal {
            coming.extend(waiting.drain(..).map(|at| (at, edit.old_range().start)));
        } else {
            going.extend(edit.old_range());
            waiting.extend(edit.new_range());
        }
    }
    coming.extend(waiting.into_iter().map(|at| (at, old.len())));
    (going, coming)
}

pub(super) fn rule_texts(chain: Option<&Chain>) -> Vec<String> {
    let entries = chain.into_iter().flat_map(|chain| &chain.entries);
    entries.map(|entry| entry.rule.saved_text()).collect()
}

/// For `iptables-restore --noflush`.
pub fn of_iptables(table: Table, old: &Dump, new: &Dump) -> String {
    let mut chains = String::new();
    let mut rules = String::new();
    for (name, chain) in new.chains(table) {
        let was = old.chain(table, name);
        let is_new_table = !old.tables.contains_key(&table);
        if is_new_table || was.is_none_or(|was| was.policy != chain.policy) {
            let policy = chain.policy.map_or("-".into(), |policy| policy.to_string());
            chains += &format!(":{name} {policy} [0:0]\n");
        }
        let had = rule_texts(was);
        let has = rule_texts(Some(chain));
        let (going, coming) = edits(&had, &has);
        let mut copies = HashMap::<_, usize>::new();
        had.iter()
            .for_each(|rule| *copies.entry(rule).or_default() += 1);
        if !had.is_empty() && going.len() == had.len() && had.len() > 100 {
            rules += &format!("-F {name}\n");
        } else {
            // By its words where those are unique, since numbers move when a ban arrives.
            rules.extend(going.iter().rev().map(|&at| match copies[&had[at]] {
                1 => format!("-D {name} {}\n", had[at]),
                _ => format!("-D {name} {}\n", at + 1),
            }));
        }
        for (at, next) in coming {
            rules += &if next == had.len() {
                format!("-A {name} {}\n", has[at])
            } else {
                format!("-I {name} {} {}\n", at + 1, has[at])
            };
        }
    }
    let mut gone = old.chains(table);
    gone.retain(|(name, _)| new.chain(table, name).is_none());
    for verb in ["-F", "-X"] {
        rules.extend(gone.iter().map(|(name, _)| format!("{verb} {name}\n")));
    }
    format!("*{table}\n{chains}{rules}COMMIT\n")
}

/// A chain, set or other object, as nft lists it.
#[derive(Default)]
pub(super) struct Block<'t> {
    /// All of it but its rules.
    pub head: Vec<&'t str>,
    /// Each with its handle, if that is listed.
    pub rules: Vec<(&'t str, &'t str)>,
}

/// The objects of one table, by kind and name. The table's own flags are under an empty name.
pub(super) fn blocks(listing: &str) -> IndexMap<&str, Block<'_>> {
    let mut blocks = IndexMap::<_, Block>::new();
    let mut name = "";
    for line in listing.lines().filter(|line| line.starts_with('\t')) {
        let (line, handle) = line.rsplit_once(" # handle ").unwrap_or((line, ""));
        let is_inside = line.starts_with("\t\t");
        let words = line.trim();
        if !is_inside {
            name = words.strip_suffix(" {").unwrap_or_default();
        }
        let block = blocks.entry(name).or_default();
        let is_head = ["type ", "comment "]
            .iter()
            .any(|start| words.starts_with(start));
        if is_inside && name.starts_with("chain ") && !is_head {
            block.rules.push((words, handle));
        } else if is_inside || name.is_empty() && words != "}" {
            block.head.push(words);
        }
    }
    blocks
}

/// For nft. `old` is listed with handles. `None` where only replacing the table will do.
pub fn of_nft(table: &TableName, old: &str, new: &str) -> Option<String> {
    let old = blocks(old);
    let new = blocks(new);
    let nothing = Block::default();
    let head = |all: &IndexMap<&str, Block>| all.get("").unwrap_or(&nothing).head.concat();
    if head(&old) != head(&new) {
        return None;
    }
    let mut objects = String::new();
    let mut rules = String::new();
    for (title, block) in new.iter().filter(|(title, _)| !title.is_empty()) {
        let (kind, name) = title.rsplit_once(' ')?;
        let was = old.get(title);
        let has_state = !["chain", "set", "map"].contains(&kind);
        if was.is_none_or(|was| was.head != block.head) {
            let definition = |block: &Block| {
                let lines = block
                    .head
                    .iter()
                    .take_while(|line| !line.starts_with("elements"));
                Vec::from_iter(lines.map(|line| line.split("policy").next().map(String::from)))
            };
            if was.is_some_and(|was| has_state || definition(was) != definition(block)) {
                return None;
            }
            objects.extend(
                was.filter(|_| kind != "chain")
                    .map(|_| format!("flush {kind} {table} {name}\n")),
            );
            objects += &format!(
                "table {table} {{\n{title} {{\n{}\n}}\n}}\n",
                block.head.join("\n")
            );
        }
        let had = &was.unwrap_or(&nothing).rules;
        let [old, new] =
            [had, &block.rules].map(|all| Vec::from_iter(all.iter().map(|(rule, _)| rule)));
        let (going, coming) = edits(&old, &new);
        for (at, next) in coming {
            let rule = &block.rules[at].0;
            rules += &match had.get(next) {
                Some((_, handle)) => {
                    format!("insert rule {table} {name} position {handle} {rule}\n")
                }
                None => format!("add rule {table} {name} {rule}\n"),
            };
        }
        let handles = going.iter().map(|&at| had[at].1);
        rules.extend(handles.map(|handle| format!("delete rule {table} {name} handle {handle}\n")));
    }
    let gone = old.keys().filter(|title| !new.contains_key(*title));
    let gone = Vec::from_iter(gone.filter_map(|title| title.rsplit_once(' ')));
    let chains = gone.iter().filter(|(kind, _)| *kind == "chain");
    rules.extend(chains.map(|(_, name)| format!("flush chain {table} {name}\n")));
    rules.extend(
        gone.iter()
            .map(|(kind, name)| format!("delete {kind} {table} {name}\n")),
    );
    Some(objects + &rules)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::core::model::netfilter::snapshot::TableState;

    /// A chain with a rule for each number. From 100 on they are bans.
    fn table(rules: &[u8]) -> String {
        let line = |number: &u8| match number {
            100.. => format!("-A INPUT -s 192.0.2.{number}/32 -j DROP\n"),
            _ => format!("-A INPUT -i eth{number} -j ACCEPT\n"),
        };
        let lines = String::from_iter(rules.iter().map(line));
        let text = format!("*filter\n:INPUT ACCEPT [0:0]\n{lines}COMMIT\n");
        Dump::parse(&text).unwrap().table_text(Table::Filter)
    }

    /// Does to `rules` what iptables would.
    fn run(script: &str, rules: &mut Vec<String>) {
        for line in script.lines().filter(|line| line.starts_with('-')) {
            let (verb, rest) = line.split_once(" INPUT ").unwrap();
            match (verb, rest.parse::<usize>()) {
                ("-A", _) => rules.push(rest.into()),
                ("-D", Ok(number)) => drop(rules.remove(number - 1)),
                ("-D", _) => drop(rules.remove(rules.iter().position(|it| it == rest).unwrap())),
                _ => {
                    let (number, rule) = rest.split_once(' ').unwrap();
                    rules.insert(number.parse::<usize>().unwrap() - 1, rule.into());
                }
            }
        }
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn a_script_leads_from_any_chain_to_any_other(
            old in prop::collection::vec(0..6_u8, 0..9),
            new in prop::collection::vec(0..6_u8, 0..9),
        ) {
            let [old, new] = [old, new].map(|rules| Dump::parse(&table(&rules)).unwrap());
            let mut rules = rule_texts(old.chain(Table::Filter, "INPUT"));
            run(&of_iptables(Table::Filter, &old, &new), &mut rules);
            prop_assert_eq!(rules, rule_texts(new.chain(Table::Filter, "INPUT")));
        }
    }

    #[test]
    fn a_ban_keeps_its_place_through_a_change_and_any_other_rule_is_drift() {
        for (from, now, to, merged) in [
            (
                &[1, 2][..],
                &[100, 1, 2][..],
                &[3, 2][..],
                Some(&[100, 3, 2][..]),
            ),
            (&[1, 2], &[1, 100, 2], &[3, 1, 2], Some(&[3, 1, 100, 2])),
            (&[100, 1], &[1], &[100, 1, 2], Some(&[1, 2])),
            (&[1], &[100, 1], &[100, 1, 2], Some(&[100, 1, 2])),
            (&[1], &[100, 1], &[], Some(&[100])),
            (&[1], &[4, 1], &[1, 2], None),
            (&[1, 2], &[100, 2], &[1, 2, 3], None),
        ] {
            let [from, now, to] = [from, now, to].map(|rules| TableState::Iptables(table(rules)));
            let found = now.merged(&from, &to, Table::Filter);
            assert_eq!(found.map(|it| it.text().to_owned()), merged.map(table));
        }
    }
}
