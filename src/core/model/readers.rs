//! The programs that read configuration files: how each tests one, and how it takes in a change.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::core::base::problem::Problem;
use crate::core::base::{shell, text};

/// Readers by name. The first that has a path is its reader.
#[derive(Debug, Default, PartialEq)]
pub struct Readers(Vec<Reader>);

/// One program, and what it takes to change its files. `docs/edit.md` explains the fields.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reader {
    #[serde(skip)]
    pub name: String,
    paths: Vec<Pattern>,
    #[serde(default)]
    skips: Vec<Pattern>,
    pub only_with: Option<PathBuf>,
    pub test: Option<Template>,
    #[serde(default)]
    pub on_host: bool,
    ignore: Option<String>,
    pub load: Option<Template>,
    pub unit: Option<String>,
    pub reload: Option<Template>,
    pub restore: Option<Template>,
    pub process: Option<String>,
    #[serde(default)]
    pub has_workers: bool,
    by_hand: Option<String>,
    pub mode: Option<Mode>,
}

/// A path, in which `*` stands for any text.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Pattern {
    /// Before its first wildcard. Most paths fail on this, which is quick.
    start: String,
    whole: WildMatch,
}

/// A command, in which `{}` stands for a file and `{unit}` for the unit that it is of.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(Vec<String>);

/// A file's mode, as it is written in octal.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Mode(pub u32);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(given: String) -> Result<Self, String> {
        let given = given.trim();
        let start = given.split(['*', '?']).next().unwrap_or_default();
        if !start.starts_with('/') {
            return Err(format!("{} doesn't start with /", text::quoted(given)));
        }
        Ok(Self {
            start: start.into(),
            whole: WildMatch::new(given),
        })
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(given: String) -> Result<Self, String> {
        let words = shlex::split(&given).filter(|words| !words.is_empty());
        words
            .map(Self)
            .ok_or(format!("{} is not a command", text::quoted(&given)))
    }
}

impl TryFrom<String> for Mode {
    type Error = String;

    fn try_from(given: String) -> Result<Self, String> {
        let mode = u32::from_str_radix(given.trim(), 8)
            .ok()
            .filter(|mode| *mode <= 0o777);
        mode.map(Self).ok_or(format!(
            "{} is not a mode such as 640",
            text::quoted(&given)
        ))
    }
}

impl Template {
    /// Whether it is run for each file, and not once for them all.
    pub fn is_for_one_file(&self) -> bool {
        self.0.iter().any(|word| word == "{}" || word == "{unit}")
    }

    /// Only a whole word is replaced, so that a file's name never becomes part of a script.
    pub fn words_for(&self, path: &Path) -> Vec<String> {
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        let folder = text::of_path(folder.as_ref());
        let name = text::of_path(path.file_name().unwrap_or_default().as_ref());
        let unit = folder.strip_suffix(".d").unwrap_or(&name);
        let filled = |word: &String| match word.as_str() {
            "{}" => text::of_path(path),
            "{unit}" => unit.into(),
            _ => word.clone(),
        };
        self.0.iter().map(filled).collect()
    }
}

impl Reader {
    /// Whether it takes no notice of a file by this name.
    pub fn skips(&self, path: &Path) -> bool {
        self.skips
            .iter()
            .any(|it| it.whole.matches(&text::of_path(path)))
    }

    /// The lines of a test's output that say what is wrong.
    pub fn faults_in<'s>(&self, said: &'s str) -> Vec<&'s str> {
        let ignored = self.ignore.as_deref().and_then(|it| Regex::new(it).ok());
        let counts =
            |line: &&str| !line.trim().is_empty() && !ignored.iter().any(|it| it.is_match(line));
        said.lines().filter(counts).map(str::trim).collect()
    }

    /// What a person would run to have it take in a change to `path`.
    pub fn advice(&self, path: &Path) -> Option<String> {
        let own = self.reload.as_ref().or(self.load.as_ref());
        let own = own.map(|command| shell::join(command.words_for(path)));
        let command = self.by_hand.clone().or(own)?;
        Some(format!(
            "{} needs reloading afterwards: sudo {command}",
            self.name
        ))
    }
}

impl Readers {
    pub fn built_in() -> Self {
        let table = include_str!("readers.toml").parse().expect("it is TOML");
        Self::parse(toml::Value::Table(table)).expect("its entries are valid")
    }

    pub fn parse(table: toml::Value) -> Result<Self, Problem> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Problem::invalid(format!("readers: {}", cause.to_string().trim().replace('\n', " "))).hint(
                "under [readers.NAME], write paths = [\"/etc/app/*\"], and perhaps test, reload and mode",
            )
        };
        let named: IndexMap<String, Reader> = table.try_into().map_err(|error| refuse(&error))?;
        let mut all = Vec::new();
        for (name, reader) in named {
            if let Some(Err(error)) = reader.ignore.as_deref().map(regex_syntax::parse) {
                return Err(refuse(&format!("{name}: {error}")));
            }
            all.push(Reader { name, ..reader });
        }
        Ok(Self(all))
    }

    /// These, and after them those of `others` that have other names.
    pub fn over(mut self, mut others: Self) -> Self {
        let is_replaced = |other: &Reader| {
            self.0
                .iter()
                .any(|own| own.name.eq_ignore_ascii_case(&other.name))
        };
        others.0.retain(|other| !is_replaced(other));
        self.0.extend(others.0);
        self
    }

    pub fn of(&self, path: &Path) -> Option<&Reader> {
        let path = path.to_string_lossy();
        let fits =
            |pattern: &Pattern| path.starts_with(&pattern.start) && pattern.whole.matches(&path);
        self.0.iter().find(|reader| reader.paths.iter().any(fits))
    }

    /// The readers of some files, each with those that it reads.
    pub fn of_all(&self, paths: impl IntoIterator<Item = PathBuf>) -> Vec<(&Reader, Vec<PathBuf>)> {
        let mut all = IndexMap::<&str, (&Reader, Vec<PathBuf>)>::new();
        for path in paths {
            if let Some(reader) = self.of(&path) {
                all.entry(&reader.name)
                    .or_insert((reader, Vec::new()))
                    .1
                    .push(path);
            }
        }
        all.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Result<Readers, Problem> {
        Readers::parse(toml::Value::Table(text.parse().unwrap()))
    }

    #[test]
    fn a_config_adds_readers_and_replaces_those_of_the_same_name() {
        let own = parsed("[app]\npaths = ['/etc/cron.d/app']\n[NGINX]\npaths = ['/opt/nginx/*']");
        let all = own.unwrap().over(Readers::built_in());
        let name = |path: &str| all.of(path.as_ref()).map(|reader| reader.name.as_str());
        assert_eq!(
            [
                "/etc/cron.d/app",
                "/etc/cron.d/x",
                "/opt/nginx/a/b",
                "/etc/nginx/a"
            ]
            .map(name),
            [Some("app"), Some("cron"), Some("NGINX"), None]
        );
    }

    #[test]
    fn an_entry_that_would_be_misread_is_refused() {
        for line in [
            "tset = 'a'",
            "test = \"'\"",
            "mode = '99'",
            "ignore = '('",
            "reload = ''",
        ] {
            assert!(
                parsed(&format!("[app]\npaths = ['/a']\n{line}")).is_err(),
                "{line}"
            );
        }
        assert!(parsed("[app]\npaths = ['etc/a']").is_err());
    }

    #[test]
    fn a_file_fills_only_whole_words_and_a_drop_in_names_its_unit() {
        let command = Template::try_from("sh -c 'cat {}' {} {unit}".to_owned()).unwrap();
        assert_eq!(
            command.words_for("/a.service.d/$(b).conf".as_ref()),
            ["sh", "-c", "cat {}", "/a.service.d/$(b).conf", "a.service"]
        );
    }
}
