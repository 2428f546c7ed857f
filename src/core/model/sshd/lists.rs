//! Adding to one of sshd's lists, and taking from it.

use std::str::FromStr;

use indexmap::IndexSet;

use super::{Config, Effective, Setting};
use crate::core::base::problem::Problem;
use crate::core::base::text::is_among;

const BY_SPACES: &str = "allowusers denyusers allowgroups denygroups acceptenv";
const BY_COMMAS: &str = "ciphers macs kexalgorithms hostkeyalgorithms pubkeyacceptedalgorithms \
    hostbasedacceptedalgorithms casignaturealgorithms";
const BY_LINES: &str = "port listenaddress hostkey";

/// What is asked of one keyword.
#[derive(Clone, Debug)]
pub enum Wish {
    Set(Setting),
    Add(Setting),
    Remove(Setting),
}

impl FromStr for Wish {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let (key, value) = text.split_once('=').unwrap_or_default();
        let Some(name) = key.trim().strip_suffix(['+', '-']) else {
            return text.parse().map(Self::Set);
        };
        let setting: Setting = format!("{name}={value}").parse()?;
        if ![BY_SPACES, BY_COMMAS, BY_LINES]
            .iter()
            .any(|lists| is_among(&setting.name(), lists))
        {
            return Err(Problem::invalid(format!("{} is not a list", setting.key))
                .hint(format!("give it whole: {}=VALUE", setting.key)));
        }
        Ok(if key.contains('+') {
            Self::Add(setting)
        } else {
            Self::Remove(setting)
        })
    }
}

impl Wish {
    pub fn setting(&self) -> &Setting {
        let (Self::Set(setting) | Self::Add(setting) | Self::Remove(setting)) = self;
        setting
    }
}

/// The plain settings that `wishes` come to, for a server that has `config`, and so the `present` values.
pub fn granted(
    wishes: &[Wish],
    config: &Config,
    present: &Effective,
) -> Result<Vec<Setting>, Problem> {
    let mut settings = Vec::new();
    for name in IndexSet::<_>::from_iter(wishes.iter().map(|wish| wish.setting().name())) {
        let own = Vec::from_iter(wishes.iter().filter(|wish| wish.setting().name() == name));
        if own.iter().all(|wish| matches!(wish, Wish::Set(_))) {
            settings.extend(own.iter().map(|wish| wish.setting().clone()));
            continue;
        }
        let key = &own[0].setting().key;
        let old = items_of(&name, config, present);
        let mut items = old.clone();
        for wish in own {
            let given = split(&name, &wish.setting().value);
            match wish {
                Wish::Set(_) => items = given.collect(),
                Wish::Add(_) => items.extend(given),
                Wish::Remove(_) => given.for_each(|item| _ = items.shift_remove(&item)),
            }
        }
        if items == old {
            continue;
        }
        if items.is_empty() {
            return Err(Problem::invalid(format!(
                "that would empty {key}, and sshd takes that for no limit, or for its default"
            ))
            .hint(format!(
                "if that is meant: handrail access ssh --unset {key}"
            )));
        }
        let items = Vec::from_iter(items);
        let values = match &*name {
            name if is_among(name, BY_LINES) => items,
            name if is_among(name, BY_COMMAS) => vec![items.join(",")],
            _ => vec![items.join(" ")],
        };
        settings.extend(values.into_iter().map(|value| Setting {
            key: key.clone(),
            value,
        }));
    }
    Ok(settings)
}

fn items_of(name: &str, config: &Config, present: &Effective) -> IndexSet<String> {
    // sshd lists each address once for every port, and its default as if that had been set.
    if name == "listenaddress" {
        let lines = config.lines.iter().filter(|line| line.key == name);
        return lines.map(|line| line.value.clone()).collect();
    }
    let quoted = |value: &String| {
        if value.contains(' ') {
            format!("\"{value}\"")
        } else {
            value.clone()
        }
    };
    present
        .all(name)
        .iter()
        .flat_map(|value| Vec::from_iter(split(name, &quoted(value))))
        .collect()
}

/// A name with a space in it keeps its quotes.
fn split(name: &str, list: &str) -> impl Iterator<Item = String> {
    let separators: &[char] = if is_among(name, BY_SPACES) {
        &[' ']
    } else {
        &[' ', ',']
    };
    let mut is_quoted = false;
    let items = list.split(move |c| {
        is_quoted ^= c == '"';
        !is_quoted && separators.contains(&c)
    });
    items.filter(|item| !item.is_empty()).map(Into::into)
}
