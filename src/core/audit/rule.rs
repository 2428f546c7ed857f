//! One audit rule.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::core::problem::Problem;
use crate::core::text::{is_among, is_unprintable, quoted};

const UNSET: &str = "-1";

/// Two are equal if the kernel would take them for the same, since auditctl lists in other words than it takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rule {
    words: Vec<String>,
    /// The action, the list, the system calls and the fields, each in one spelling.
    conditions: BTreeSet<String>,
    keys: BTreeSet<String>,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.records_as(other) && self.keys == other.keys
    }
}

impl Rule {
    /// Whether they differ in nothing but their keys.
    pub fn records_as(&self, other: &Self) -> bool {
        self.conditions == other.conditions
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    /// Whether it keeps every system call from being audited.
    pub fn silences_all(&self) -> bool {
        let has = |condition: &str| self.conditions.contains(condition);
        let is_unconditional = self.conditions.iter().all(|condition| {
            is_among(condition, "never task exit") || condition.starts_with("arch=")
        });
        has("never") && is_unconditional || has("exclude") && has("msgtype=SYSCALL")
    }

    /// The file or folder that it is about.
    pub fn path(&self) -> Option<&str> {
        self.conditions
            .iter()
            .find_map(|condition| condition.strip_prefix("path="))
    }

    /// auditctl's arguments.
    pub fn adding(&self) -> Vec<String> {
        self.words.clone()
    }

    pub fn deleting(&self) -> Vec<String> {
        let opposite = if self.words[0] == "-w" { "-W" } else { "-d" };
        [&[opposite.into()], &self.words[1..]].concat()
    }

    /// For a watch: as the rule that it stands for, on a file and on a folder.
    pub fn deleting_in_full(&self) -> [Vec<String>; 2] {
        ["path", "dir"].map(|kind| {
            let permissions = self
                .conditions
                .iter()
                .find(|condition| condition.starts_with("perm="))
                .map_or("perm=rwxa", String::as_str);
            let keys: String = self.keys.iter().map(|key| format!(" -k {key}")).collect();
            format!(
                "-d always,exit -F {kind}={} -F {permissions}{keys}",
                self.path().unwrap_or_default()
            )
            .split(' ')
            .map(Into::into)
            .collect()
        })
    }

    fn take(&mut self, option: &str, value: &str) -> Option<()> {
        let conditions = match option {
            "-a" => {
                let parts: Vec<_> = value.split(',').map(String::from).collect();
                let has = |list| parts.iter().any(|part| is_among(part, list));
                (parts.len() == 2
                    && has("always never")
                    && has("exit task user exclude filesystem io_uring"))
                .then_some(parts)?
            }
            "-w" if value.starts_with('/') => vec![
                "always".into(),
                "exit".into(),
                field(&format!("path={value}"))?,
            ],
            "-p" => vec![field(&format!("perm={value}"))?],
            "-S" => value
                .split(',')
                .filter(|call| *call != "all")
                .map(|call| format!("call {call}"))
                .collect(),
            "-k" => {
                self.keys.insert(value.into());
                Vec::new()
            }
            "-F" if value.starts_with("key=") => return self.take("-k", &value["key=".len()..]),
            "-F" => vec![field(value)?],
            "-C" => {
                let (left, right) = value.split_once('=')?;
                let names = BTreeSet::from([left.trim_end_matches('!'), right]);
                vec![format!("{names:?} differ: {}", left.ends_with('!'))]
            }
            _ => return None,
        };
        // A watch with no permissions has them all.
        self.conditions.extend(
            conditions
                .into_iter()
                .filter(|condition| condition != "perm=rwxa"),
        );
        Some(())
    }
}

fn field(text: &str) -> Option<String> {
    let is_operator = |c| "=!<>&".contains(c);
    let (name, rest) = text.split_at(text.find(is_operator).filter(|&at| at > 0)?);
    let (operator, value) = rest.split_at(rest.find(|c| !is_operator(c))?);
    let is_an_id = name.ends_with("uid") || name.ends_with("gid") || name == "sessionid";
    let value = match (name, value) {
        ("path" | "dir", path) => {
            return Some(format!("path{operator}{}", path.trim_end_matches('/')));
        }
        ("perm", letters) if letters.chars().any(|letter| !"rwxa".contains(letter)) => return None,
        ("perm", letters) => "rwxa"
            .chars()
            .filter(|&letter| letters.contains(letter))
            .collect(),
        ("arch", "x86_64" | "aarch64") => "b64".into(),
        ("arch", "i386" | "i686") => "b32".into(),
        ("a0" | "a1" | "a2" | "a3", number) => number
            .strip_prefix("0x")
            .and_then(|digits| u64::from_str_radix(digits, 16).ok())
            .map_or(number.into(), |number| number.to_string()),
        (_, "unset" | "4294967295") if is_an_id => UNSET.into(),
        (_, "root") if is_an_id => "0".into(),
        _ => value.into(),
    };
    Some(format!(
        "{}{operator}{value}",
        name.replace("loginuid", "auid")
    ))
}

impl FromStr for Rule {
    type Err = Problem;

    fn from_str(line: &str) -> Result<Self, Problem> {
        let words: Vec<_> = line
            .split([' ', '\t', '\r'])
            .filter(|word| !word.is_empty())
            .map(String::from)
            .collect();
        let mut rule = Self {
            words: words.clone(),
            conditions: BTreeSet::new(),
            keys: BTreeSet::new(),
        };
        let starts_right = words.first().is_some_and(|first| is_among(first, "-a -w"));
        let is_rule = starts_right
            && words.len() % 2 == 0
            && !words.concat().contains(is_unprintable)
            && words
                .chunks(2)
                .all(|pair| rule.take(&pair[0], &pair[1]).is_some());
        match words.first().map(String::as_str) {
            _ if is_rule => Ok(rule),
            Some("-e") => Err(Problem::invalid("-e turns auditing off or locks it, and only a reboot undoes a lock").hint("if that is what you want, put it in a file of your own in /etc/audit/rules.d")),
            _ => Err(Problem::invalid(format!("{} is not an audit rule", quoted(line))).hint("write it like -w /etc/hosts -p wa -k hosts, or like -a always,exit -F arch=b64 -S mount; no word can hold a space")),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.join(" "))
    }
}

impl TryFrom<String> for Rule {
    type Error = Problem;

    fn try_from(line: String) -> Result<Self, Problem> {
        line.parse()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rule(line: &str) -> Rule {
        line.parse().unwrap()
    }

    #[test]
    fn a_rule_equals_its_listing() {
        for (typed, listed) in [
            ("-w /etc/ssh/ -k ssh -p aw", "-w /etc/ssh -p wa -k ssh"),
            ("-w /etc/hosts", "-w /etc/hosts -p rwxa"),
            (
                "-a exit,always -F path=/a -F perm=x -k a",
                "-w /a -p x -k a",
            ),
            (
                "-a always,exit -F path=/a -F perm=x -F auid!=unset",
                "-a always,exit -S all -F path=/a -F perm=x -F auid!=-1",
            ),
            (
                "-a always,exit -F arch=b64 -S b -S a -C euid!=uid -F a0=16 -k k",
                "-a always,exit -F arch=b64 -S a,b -C uid!=euid -F a0=0x10 -F key=k",
            ),
        ] {
            assert_eq!(rule(typed), rule(listed));
        }
        assert_ne!(rule("-w /a -p w"), rule("-w /a -p wa"));
        assert_ne!(rule("-w /a -k x"), rule("-w /a -k y"));
        assert_ne!(
            rule("-a always,exit -F auid>=1000"),
            rule("-a always,exit -F auid=1000")
        );
    }

    #[test]
    fn only_a_rule_that_spares_nothing_silences_all() {
        let rules = [
            "-a task,never",
            "-a never,exit -F arch=b64 -S all",
            "-a always,exclude -F msgtype=SYSCALL",
            "-a never,exit -S read",
            "-a always,exclude -F msgtype=CWD",
        ];
        assert_eq!(
            rules.map(|line| rule(line).silences_all()),
            [true, true, true, false, false]
        );
    }

    #[test]
    fn settings_and_second_lines_are_not_rules() {
        for line in [
            "",
            "-D",
            "-e 2",
            "-w /a -e 2",
            "-w /a\n-D",
            "-w a",
            "-w /a b",
            "-a always",
            "-w /a -p z",
        ] {
            assert!(line.parse::<Rule>().is_err(), "{line}");
        }
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]
        #[test]
        fn what_parses_reads_back_the_same(line in "(-w /é?|-a always,exit)( -[pSkFC] [a-cé=!<&,]{0,5}){0,3}") {
            if let Ok(parsed) = line.parse::<Rule>() {
                prop_assert_eq!(rule(&parsed.to_string()), parsed);
            }
        }
    }
}
