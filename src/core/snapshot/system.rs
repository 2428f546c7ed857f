//! What only the local host has in a snapshot: files, packages and services.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::files::Files;
use super::packages::Upgrades;
use super::{Extent, WayBack, accounts, units};
use crate::core::base::problem::Problem;
use crate::core::model::packages::Packages;
use crate::core::model::readers::Readers;
use crate::core::settings::Config;
use crate::core::step::Step;
use crate::core::step::files::{Change, FilesStep};
use crate::core::step::reload::ReloadStep;
use crate::core::step::reloader::Reloader;
use crate::core::store::Checkpoint;
use crate::core::view::{Server, View};

/// The local host, besides its network.
#[derive(Serialize, Deserialize)]
pub struct System {
    pub files: Files,
    packages: Packages,
    /// Those that ran. Whether one starts at boot is among the files.
    units: Vec<String>,
    sshd: Server,
}

impl System {
    pub fn read(
        paths: &[PathBuf],
        view: &View,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Problem> {
        Ok(Self {
            files: Files::read(paths, view, warnings)?,
            packages: view.packages()?,
            units: view.active_units()?,
            sshd: Server::clone(&view.sshd()),
        })
    }

    /// The steps that go before those on the network, and those that go after.
    pub fn compare(
        &self,
        checkpoint: &Checkpoint,
        extent: Extent,
        way: &mut WayBack,
    ) -> (Vec<Step>, Vec<Step>) {
        let view = way.view.clone();
        let upgrades = Upgrades::since(&self.packages, way);
        way.packages.clone_from(&upgrades.names);
        let switches = (extent == Extent::Whole)
            .then(|| units::switches(&self.units, &self.files, &upgrades, &view));
        let (stops, starts) = switches
            .transpose()
            .unwrap_or_else(|problem| {
                way.gaps.push(format!("the services: {problem}"));
                None
            })
            .unwrap_or_default();
        let changes = self
            .changes(checkpoint, &upgrades, way)
            .unwrap_or_else(|problem| {
                way.gaps.push(format!("the files: {problem}"));
                Vec::new()
            });
        let files = self.with_reloads(changes, checkpoint, extent, way);
        (stops, files.into_iter().chain(starts).collect())
    }

    fn changes(
        &self,
        checkpoint: &Checkpoint,
        upgrades: &Upgrades,
        way: &mut WayBack,
    ) -> Result<Vec<Change>, Problem> {
        let view = way.view.clone();
        let mut changes = self.files.changes_back(checkpoint, way)?;
        if !changes.is_empty() {
            checkpoint
                .packs
                .iter()
                .for_each(|pack| view.content_store.open_pack(pack));
        }
        let mut staying = Vec::new();
        if upgrades.has_any() {
            staying = accounts::keep_new_ones(&mut changes, &view);
            staying.extend(upgrades.take_files(&mut changes, &view));
        }
        way.notes.extend(upgrades.told(&staying));
        way.warnings
            .extend(accounts::returning_secrets(&changes, &view));
        Ok(changes)
    }

    /// One step, so that its undo reloads after the files too.
    fn with_reloads(
        &self,
        changes: Vec<Change>,
        checkpoint: &Checkpoint,
        extent: Extent,
        way: &mut WayBack,
    ) -> Option<Step> {
        let view = way.view.clone();
        // The config may be what is broken.
        let readers = Config::readers().unwrap_or_else(|_| Readers::built_in());
        let mut reloaders = Vec::new();
        for (reader, paths) in readers.of_all(changes.iter().map(|change| change.path.clone())) {
            let command = reader.restore.as_ref().or(reader.reload.as_ref());
            let reloader =
                command.and_then(|command| Reloader::of(reader, command, &paths[0], &view));
            way.notes.extend(
                reader
                    .advice(&paths[0])
                    .filter(|_| command.is_none() && reader.load.is_none()),
            );
            // At boot no daemon has read anything yet, but systemd and its generators have.
            let is_systemds =
                extent == Extent::AtBoot && reader.process.as_deref() == Some("systemd");
            let reloader = reloader.map(|own| if is_systemds { Reloader::Systemd } else { own });
            reloaders.extend(reloader.filter(|it| !reloaders.contains(it)));
        }
        // Its unit, if it has one, starts it again.
        let has_died =
            self.sshd.ran_in(view.boot_id()) && !view.sshd().is_running() && !view.runs_systemd();
        reloaders.extend(has_died.then(|| Reloader::Sshd(self.sshd.clone())));
        // A reload that fails ends the step, and sshd's matters most.
        reloaders.sort_by_key(|reloader| !matches!(reloader, Reloader::Sshd(_)));
        let files = (!changes.is_empty())
            .then(|| Step::Files(FilesStep::restoring(changes, checkpoint.packs.clone())));
        reloaders.into_iter().fold(files, |inner, reloader| {
            Some(Step::Reload(ReloadStep {
                files: Vec::from_iter(inner),
                reloader,
            }))
        })
    }
}
