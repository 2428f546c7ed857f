//! Puts a setting where sshd will take it: the first value counts, and a few keys add up.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use indexmap::IndexMap;

use super::config::{self, Config, Line};
use super::wildcard;
use crate::core::base::problem::Problem;
use crate::core::base::text::{is_among, quoted};

pub const DROP_IN: &str = "00-handrail.conf";
const CUMULATIVE: &str = "port listenaddress hostkey hostcertificate allowusers denyusers \
    allowgroups denygroups acceptenv";

/// A keyword of sshd's, and the value that it is to be given.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn name(&self) -> String {
        config::canonical(&self.key)
    }

    pub fn adds_up(&self) -> bool {
        is_among(&self.name(), CUMULATIVE)
    }

    pub fn line(&self) -> String {
        format!("{} {}\n", self.key, self.value)
    }
}

impl FromStr for Setting {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let is_key = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric());
        let parts = text
            .split_once('=')
            .map(|(key, value)| (key.trim(), value.trim()));
        match parts.filter(|(key, value)| {
            is_key(key) && !value.is_empty() && !value.contains(char::is_control)
        }) {
            Some((key, _)) if is_among(&key.to_ascii_lowercase(), "match include subsystem") => {
                Err(
                    Problem::invalid(format!("{key} is not a setting that handrail changes"))
                        .hint("edit sshd's configuration for that"),
                )
            }
            Some((key, value)) => Ok(Self {
                key: key.into(),
                value: value.into(),
            }),
            None => Err(
                Problem::invalid(format!("{} is not KEY=VALUE", quoted(text)))
                    .hint("write, for example: PasswordAuthentication=no"),
            ),
        }
    }
}

impl Config {
    /// The earlier line that gives another value to the key on this one, and so wins.
    pub fn overruling(&self, file: &Path, number: usize) -> Option<&Line> {
        let global = self.lines.iter().filter(|line| line.condition.is_none());
        let own = global
            .clone()
            .find(|line| line.file == file && line.number == number)?;
        let is_for_all = |line: &&Line| {
            line.condition
                .iter()
                .any(|it| it.eq_ignore_ascii_case("all"))
        };
        let for_all = self.lines.iter().filter(is_for_all);
        let first = for_all.chain(global).find(|line| line.key == own.key)?;
        let counts_once =
            !is_among(&own.key, CUMULATIVE) && !is_among(&own.key, "include subsystem");
        (counts_once && !first.value.eq_ignore_ascii_case(&own.value)).then_some(first)
    }

    /// The new text of each file that sets the key `name` for everybody, with those lines commented out.
    pub fn without(&self, name: &str) -> IndexMap<PathBuf, String> {
        let is_for_all = |line: &&Line| {
            line.condition
                .iter()
                .all(|it| it.eq_ignore_ascii_case("all"))
        };
        let mut files = IndexMap::<PathBuf, Vec<String>>::new();
        for line in self
            .lines
            .iter()
            .filter(is_for_all)
            .filter(|line| line.key == name)
        {
            let old = || {
                self.files[&line.file]
                    .split_inclusive('\n')
                    .map(Into::into)
                    .collect()
            };
            let text = &mut files.entry(line.file.clone()).or_insert_with(old)[line.number - 1];
            *text = format!("#{}", text.trim_start_matches('#'));
        }
        files
            .into_iter()
            .map(|(path, lines)| (path, lines.concat()))
            .collect()
    }

    /// The new text of each file that has to change for `settings`, which share a key, to be in
    /// effect.
    pub fn setting(&self, settings: &[&Setting]) -> IndexMap<PathBuf, String> {
        let name = settings[0].name();
        let new = settings
            .iter()
            .map(|setting| setting.line())
            .collect::<String>();
        let global = || self.lines.iter().filter(|line| line.condition.is_none());
        let present: Vec<_> = global().filter(|line| line.key == name).collect();
        // A drop-in wins only if nothing that sshd reads before it has the key.
        let drop_in = global()
            .take_while(|line| line.key != name)
            .find_map(drop_in_for)
            .filter(|drop_in| {
                present.iter().all(|line| {
                    line.file != *drop_in
                        && (line.file.parent() != drop_in.parent() || line.file > *drop_in)
                })
            });
        let mut files = IndexMap::<PathBuf, Vec<String>>::new();
        let mut edit = |path: &Path, change: &dyn Fn(&mut Vec<String>)| {
            let old = || {
                self.files
                    .get(path)
                    .map_or("", String::as_str)
                    .split_inclusive('\n')
                    .map(Into::into)
                    .collect()
            };
            change(files.entry(path.into()).or_insert_with(old));
        };
        let outdated = match (drop_in, present.first()) {
            (None, Some(first)) => {
                edit(&first.file, &|lines| lines[first.number - 1] = new.clone());
                &present[1..]
            }
            (drop_in, _) => {
                let path = drop_in
                    .or_else(|| self.files.keys().next().cloned())
                    .unwrap_or_else(|| super::MAIN.into());
                let first_match = self
                    .lines
                    .iter()
                    .find(|line| line.file == path && line.key == "match");
                edit(&path, &|lines| match first_match {
                    Some(line) => lines[line.number - 1].insert_str(0, &new),
                    None if lines.last().is_some_and(|last| !last.ends_with('\n')) => {
                        lines.push(format!("\n{new}"))
                    }
                    None => lines.push(new.clone()),
                });
                &present[..]
            }
        };
        for line in outdated.iter().filter(|_| settings[0].adds_up()) {
            edit(&line.file, &|lines| lines[line.number - 1].insert(0, '#'));
        }
        files
            .into_iter()
            .map(|(path, lines)| (path, lines.concat()))
            .collect()
    }
}

fn drop_in_for(line: &Line) -> Option<PathBuf> {
    let pattern = line
        .patterns()
        .into_iter()
        .next()
        .filter(|_| line.key == "include")?;
    (wildcard::fits(&pattern, DROP_IN) && pattern.starts_with("/etc"))
        .then(|| pattern.with_file_name(DROP_IN))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAIN: &str = crate::core::model::sshd::MAIN;
    const OURS: &str = "/etc/ssh/d/00-handrail.conf";

    #[track_caller]
    fn check(files: &[(&str, &str)], setting: &str, expected: &[(&str, &str)]) {
        let changed = Config::read(MAIN.as_ref(), &files.to_vec())
            .unwrap()
            .setting(&[&setting.parse().unwrap()]);
        assert_eq!(
            Vec::from_iter(
                changed
                    .iter()
                    .map(|(path, text)| (path.to_str().unwrap(), text.as_str()))
            ),
            expected
        );
    }

    #[test]
    fn a_setting_goes_where_sshd_reads_it_first() {
        check(
            &[
                (MAIN, "Include d/*.conf\nA 1\n"),
                ("/etc/ssh/d/50.conf", "a=2"),
            ],
            "A=3",
            &[(OURS, "A 3\n")],
        );
        check(
            &[(MAIN, "a = 1\nInclude d/*.conf\n")],
            "A=3",
            &[(MAIN, "A 3\nInclude d/*.conf\n")],
        );
        check(
            &[(MAIN, "Include d/*.conf"), ("/etc/ssh/d/00-a.conf", "A 2")],
            "A=3",
            &[("/etc/ssh/d/00-a.conf", "A 3\n")],
        );
        check(
            &[(MAIN, "Include d/*.conf"), (OURS, "A 2\nB 1\n")],
            "A=3",
            &[(OURS, "A 3\nB 1\n")],
        );
        check(
            &[(MAIN, "B 1\nMatch User x\nInclude d/*.conf\nA 1\n")],
            "A=3",
            &[(MAIN, "B 1\nA 3\nMatch User x\nInclude d/*.conf\nA 1\n")],
        );
        check(
            &[(MAIN, "Include d/*.conf\nPort 22\n")],
            "Port=2",
            &[(OURS, "Port 2\n"), (MAIN, "Include d/*.conf\n#Port 22\n")],
        );
    }
}
