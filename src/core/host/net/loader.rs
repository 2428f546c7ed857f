//! Has the host's own programs load rules, or make another change.

use std::collections::BTreeMap;
use std::io::Write;

use super::iptables::WAIT_FOR_LOCK;
use super::scratch::unavailable;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::host::Host;
use crate::core::model::netfilter::delta;
use crate::core::model::netfilter::snapshot::{Loader, Snapshot, TableKey, TableState};

impl Host {
    /// The program that loads a script, and the words before the script's path.
    pub fn loader_command(&self, loader: Loader) -> Vec<String> {
        match loader {
            Loader::Nft => vec!["nft".into(), "-f".into()],
            Loader::Iptables(tool) => [format!("{}-restore", self.iptables_name(tool))]
                .into_iter()
                .chain(WAIT_FOR_LOCK.map(Into::into))
                .collect(),
        }
    }

    pub fn load(&self, loader: Loader, script: &str) -> Result<(), Problem> {
        self.load_with(loader, None, script)
    }

    fn load_with(&self, loader: Loader, option: Option<&str>, script: &str) -> Result<(), Problem> {
        if self.is_behind_exec() {
            return Err(unavailable("the container is reached by docker exec"));
        }
        let failed = crate::core::host::fs::paths::temporary_file_failure;
        let mut file = tempfile::NamedTempFile::new().map_err(failed)?;
        file.write_all(&text::encode(script)).map_err(failed)?;
        self.run_command(
            &[
                self.loader_command(loader),
                Vec::from_iter(option.map(Into::into)),
                vec![file.path().to_string_lossy().into()],
            ]
            .concat(),
        )
    }

    /// Changes only what differs between the two, in one transaction a table, and leaves the rest of
    /// `to` for [`Self::load`].
    pub fn load_difference(&self, from: &Snapshot, to: &Snapshot) -> Snapshot {
        let mut scripts = BTreeMap::<_, (String, Vec<_>)>::new();
        for (key, new) in &to.0 {
            if let Some((loader, lines)) = self.difference(key, from.get(key), new) {
                let (script, tables) = scripts.entry(loader).or_default();
                *script += &lines;
                tables.push(key);
            }
        }
        let mut rest = to.clone();
        for (loader, (script, tables)) in scripts {
            let options = (loader != Loader::Nft).then_some("--noflush");
            if self.load_with(loader, options, &script).is_ok() {
                rest.0.retain(|key, _| !tables.contains(&key));
            }
        }
        rest
    }

    fn difference(
        &self,
        key: &TableKey,
        old: &TableState,
        new: &TableState,
    ) -> Option<(Loader, String)> {
        match (old, new) {
            (TableState::Iptables(_), TableState::Iptables(_)) => {
                let (tool, table) = key.as_iptables()?;
                Some((
                    Loader::Iptables(tool),
                    delta::of_iptables(table, &old.dump()?, &new.dump()?),
                ))
            }
            (TableState::Native { .. }, TableState::Native { text, .. }) => {
                let name = &key.name;
                let listing = self.program("nft").ok()?.output([
                    "-s",
                    "-a",
                    "list",
                    "table",
                    &name.family,
                    &name.name,
                ]);
                Some((Loader::Nft, delta::of_nft(name, &listing.ok()?, text)?))
            }
            _ => None,
        }
    }

    pub fn load_ipsets(&self, script: &str) -> Result<(), Problem> {
        self.program("ipset")?
            .fed(script)
            .output(["-exist", "restore"])
            .map(drop)
    }

    /// Runs a program by its name and arguments.
    pub fn run_command(&self, words: &[String]) -> Result<(), Problem> {
        let (name, arguments) = words
            .split_first()
            .ok_or_else(|| Problem::failed(ErrorCode::Failed, "the command is empty"))?;
        self.program(name)?.output(arguments).map(drop)
    }
}
