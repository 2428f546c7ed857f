//! Standing choices, from `config.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::truth;
use crate::core::base::problem::Problem;
use crate::core::base::text::quoted;
use crate::core::host::fs::files::{self, MIB};
use crate::core::host::fs::trust;
use crate::core::host::net::target::TargetName;
use crate::core::model::readers::Readers;

pub const SYSTEM: &str = "/etc/handrail/config.toml";

/// The choices that a `config.toml` makes. A field is `None` where it says nothing.
#[derive(Debug, Default, PartialEq)]
pub struct Config {
    pub dry_run: Option<bool>,
    pub whitelist: Option<PathBuf>,
    pub targets: Option<Vec<TargetName>>,
    pub readers: Readers,
    /// The reason for each check of `compliance` that is waived, by its id.
    pub waivers: BTreeMap<String, String>,
}

pub fn path_in(config_folder: &Path) -> PathBuf {
    config_folder.join("handrail/config.toml")
}

impl Config {
    /// This user's own, over the system's. A path in one is relative to its folder.
    pub fn standing() -> Result<Self> {
        let mut whole = Self::default();
        for path in dirs::config_dir()
            .map(|folder| path_in(&folder))
            .into_iter()
            .chain([SYSTEM.into()])
        {
            let config = Self::trusted(&path)?;
            whole.whitelist = whole.whitelist.or(config
                .whitelist
                .map(|list| path.with_file_name("").join(list)));
            whole.targets = whole.targets.or(config.targets);
            whole.readers = whole.readers.over(config.readers);
            whole.waivers = config.waivers.into_iter().chain(whole.waivers).collect();
        }
        Ok(whole)
    }

    /// Those of the standing config, and then handrail's own.
    pub fn readers() -> Result<Readers> {
        Ok(Self::standing()?.readers.over(Readers::built_in()))
    }

    /// Reads a config that root may act on.
    pub fn trusted(path: &Path) -> Result<Self> {
        if path.exists() {
            trust::require_root_only(path, "config")?;
        }
        Ok(Self::read(path)?)
    }

    /// A missing file is an empty config, and so is one in a folder that is closed to this user.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let in_file = |problem: Problem| Problem {
            message: format!("{}: {problem}", path.display()),
            ..problem
        };
        match files::read_text(path, MIB) {
            Ok(text) => Self::parse(&text.unwrap_or_default()).map_err(in_file),
            Err(_) if !path.exists() => Ok(Self::default()),
            Err(error) => Err(in_file(
                Problem::invalid(error.to_string())
                    .hint("make it a readable text file, or remove it"),
            )),
        }
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let text = with_lower_case_booleans(text);
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line = error
                .span()
                .map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            Problem::invalid(format!("line {line}: {}", error.message()))
                .hint("the file is TOML, with lines like: dry_run = true")
        })?;
        let mut config = Self::default();
        for (key, value) in table {
            match key.to_ascii_lowercase().replace('-', "_").as_str() {
                "dry_run" if config.dry_run.is_some() => {
                    return Err(
                        Problem::invalid("dry_run is set twice").hint("keep one of the two")
                    );
                }
                "dry_run" => {
                    let word = value.as_str().map_or_else(|| value.to_string(), Into::into);
                    config.dry_run = Some(truth(&word, "dry_run")?);
                }
                "whitelist" => {
                    let path = value.as_str().ok_or_else(|| {
                        Problem::invalid("whitelist is not a path")
                            .hint("write: whitelist = \"/etc/handrail/whitelist\"")
                    })?;
                    config.whitelist = Some(path.trim().into());
                }
                "targets" => {
                    let names: Vec<String> = value.try_into().map_err(|_| {
                        Problem::invalid("targets is not a list of names")
                            .hint("write: targets = [\"docker:web\", \"local\"]")
                    })?;
                    config.targets = Some(
                        names
                            .iter()
                            .map(|name| name.parse())
                            .collect::<Result<_, _>>()?,
                    );
                }
                "readers" => config.readers = Readers::parse(value)?,
                "waivers" => read_waivers("", value, &mut config.waivers)?,
                // A misspelt dry_run must not mean a live change.
                _ => {
                    return Err(
                        Problem::invalid(format!("{} is not a setting", quoted(&key))).hint(
                            "the settings are dry_run, whitelist, targets, readers and waivers",
                        ),
                    );
                }
            }
        }
        Ok(config)
    }
}

/// To TOML, an id without quotes is a table within a table.
fn read_waivers(
    id: &str,
    value: toml::Value,
    all: &mut BTreeMap<String, String>,
) -> Result<(), Problem> {
    match value {
        toml::Value::Table(parts) => parts.into_iter().try_for_each(|(part, value)| {
            read_waivers(
                format!("{id}.{}", part.trim()).trim_start_matches('.'),
                value,
                all,
            )
        }),
        toml::Value::String(reason) if !id.is_empty() && !reason.trim().is_empty() => {
            all.insert(id.to_lowercase(), reason.trim().into());
            Ok(())
        }
        _ => Err(
            Problem::invalid(format!("the waiver {} has no reason", quoted(id)))
                .hint("under [waivers], write: \"CHECK\" = \"why it may fail here\""),
        ),
    }
}

/// TOML knows only `true`, but people write `True`.
fn with_lower_case_booleans(text: &str) -> String {
    let lines = text.lines().map(|line| {
        let value = line
            .split_once('=')
            .and_then(|(_, value)| value.split('#').next())
            .map(str::trim);
        if value.is_some_and(|value| {
            ["true", "false"]
                .iter()
                .any(|word| value.eq_ignore_ascii_case(word))
        }) {
            line.to_ascii_lowercase()
        } else {
            line.into()
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everyday_spellings_read_alike() {
        for text in [
            "dry_run = true",
            "  Dry-Run=True  # always\r\n",
            "# mine\n\ndry_run = \" yes\"\n",
            "DRY_RUN = 1",
        ] {
            assert_eq!(
                Config::parse(text),
                Ok(Config {
                    dry_run: Some(true),
                    ..Config::default()
                }),
                "{text}"
            );
        }
    }

    #[test]
    fn what_could_be_a_mistyped_dry_run_is_refused() {
        for text in [
            "dryrun = true",
            "dry_run = ture",
            "dry_run = 2",
            "[general]\ndry_run = true",
            "dry_run = true\nDRY_RUN = false",
        ] {
            assert!(Config::parse(text).is_err(), "{text}");
        }
    }
}
